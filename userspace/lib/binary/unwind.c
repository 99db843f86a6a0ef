// SPDX-License-Identifier: GPL-2.0
/*
 * libdw finds the rules in .eh_frame or .debug_frame, and they are applied here.  libdwfl could
 * do both, but where it has no rule it follows the frame pointer, and does not say that it did.
 */
#include <dwarf.h>

#include "binary/debuginfo.h"
#include "binary/elfsymbols.h"
#include "binary/unwind.h"

/* The longest rule that a linker writes, for a PLT, needs four. */
#define MAX_OPERANDS 16

struct evaluation {
	const struct unwind_state *state;
	u64 frame_address; /* the canonical one, which is the caller's stack pointer */
	u64 operands[MAX_OPERANDS];
	size_t count;
};

static size_t count_registers(const struct unwind_state *state)
{
	return state->is_32bit ? NR_REGISTERS / 2 : NR_REGISTERS;
}

/* Returns the index of the register that DWARF calls @number. */
static size_t index_of(const struct unwind_state *state, size_t number)
{
	static const u8 first[] = { REGISTER_AX, REGISTER_DX, REGISTER_CX, REGISTER_BX,
				    REGISTER_SI, REGISTER_DI, REGISTER_BP, REGISTER_SP };

	return !state->is_32bit && number < ARRAY_SIZE(first) ? first[number] : number;
}

static bool push(struct evaluation *evaluation, u64 value)
{
	if (evaluation->count == MAX_OPERANDS)
		return false;
	evaluation->operands[evaluation->count++] = evaluation->state->is_32bit ? (u32)value :
										  value;
	return true;
}

static bool push_register(struct evaluation *evaluation, u64 number, u64 offset)
{
	const struct unwind_state *state = evaluation->state;

	/* The instruction pointer follows the general registers. */
	if (number == count_registers(state))
		return push(evaluation, state->ip + offset);
	return number < count_registers(state) &&
	       push(evaluation, state->registers[index_of(state, number)] + offset);
}

static bool pop(struct evaluation *evaluation, u64 *value)
{
	if (!evaluation->count)
		return false;
	*value = evaluation->operands[--evaluation->count];
	return true;
}

static bool apply_binary(struct evaluation *evaluation, u8 atom)
{
	u64 left, right;

	if (!pop(evaluation, &right) || !pop(evaluation, &left))
		return false;
	switch (atom) {
	case DW_OP_plus:
		return push(evaluation, left + right);
	case DW_OP_minus:
		return push(evaluation, left - right);
	case DW_OP_mul:
		return push(evaluation, left * right);
	case DW_OP_and:
		return push(evaluation, left & right);
	case DW_OP_shl:
		return right < 64 && push(evaluation, left << right);
	case DW_OP_ge:
		return push(evaluation, (int64_t)left >= (int64_t)right);
	default:
		return false;
	}
}

static bool apply(struct evaluation *evaluation, const Dwarf_Op *op)
{
	u64 value;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(evaluation, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(evaluation, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(evaluation, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(evaluation, op->number, op->number2);
	case DW_OP_regx:
		return push_register(evaluation, op->number, 0);
	case DW_OP_call_frame_cfa:
		return push(evaluation, evaluation->frame_address);
	case DW_OP_plus_uconst:
		return pop(evaluation, &value) && push(evaluation, value + op->number);
	case DW_OP_deref:
		return pop(evaluation, &value) && unwind_read(evaluation->state, value, &value) &&
		       push(evaluation, value);
	case DW_OP_drop:
		return pop(evaluation, &value);
	case DW_OP_stack_value:
		return true;
	default:
		return apply_binary(evaluation, op->atom);
	}
}

static bool evaluate(struct evaluation *evaluation, const Dwarf_Op *rule, size_t length,
		     u64 *result)
{
	evaluation->count = 0;
	for (size_t i = 0; i < length; i++)
		if (!apply(evaluation, &rule[i]))
			return false;
	return pop(evaluation, result);
}

/* Set @value to what the caller had in register @number.  Returns UNWIND_CALLER if it did. */
static enum unwind_result restore(struct evaluation *evaluation, Dwarf_Frame *frame, int number,
				  u64 *value)
{
	Dwarf_Op room[3], *rule;
	size_t length;
	u64 result;

	if (dwarf_frame_register(frame, number, room, &rule, &length))
		return UNWIND_FAILED;
	if (!length)
		return rule ? UNWIND_OUTERMOST : UNWIND_FAILED;
	if (!evaluate(evaluation, rule, length, &result))
		return UNWIND_FAILED;
	if (rule[length - 1].atom != DW_OP_stack_value && rule->atom != DW_OP_regx &&
	    !unwind_read(evaluation->state, result, &result))
		return UNWIND_FAILED;
	*value = result;
	return UNWIND_CALLER;
}

static enum unwind_result follow(Dwarf_Frame *frame, struct unwind_state *state)
{
	const struct unwind_state callee = *state;
	struct evaluation evaluation = { &callee };
	enum unwind_result result;
	bool is_signal;
	Dwarf_Op *rule;
	size_t length;
	int column = dwarf_frame_info(frame, NULL, NULL, &is_signal);

	if (column < 0 || dwarf_frame_cfa(frame, &rule, &length) ||
	    !evaluate(&evaluation, rule, length, &evaluation.frame_address))
		return UNWIND_FAILED;
	result = restore(&evaluation, frame, column, &state->ip);
	if (result != UNWIND_CALLER)
		return result;
	state->registers[REGISTER_SP] = evaluation.frame_address;
	/* A register with no rule keeps its value. */
	for (size_t number = 0; number < count_registers(state); number++)
		restore(&evaluation, frame, (int)number,
			&state->registers[index_of(state, number)]);
	return is_signal ? UNWIND_INTERRUPTED : UNWIND_CALLER;
}

static Dwarf_Frame *find_rules(struct binaries *binaries, struct binary *binary, u64 address)
{
	Dwarf_Frame *frame = NULL;
	Dwarf_CFI *table;

	if (!binary->unwind_table)
		binary->unwind_table = dwarf_getcfi_elf(binary->elf);
	if (!dwarf_cfi_addrframe(binary->unwind_table, address, &frame))
		return frame;
	table = gelf_getclass(binary->elf) == ELFCLASS64 ?
			dwarf_getcfi(binary_dwarf(binaries, binary)) :
			NULL;
	return dwarf_cfi_addrframe(table, address, &frame) ? NULL : frame;
}

enum unwind_result unwind_step(struct binaries *binaries, struct binary *binary, u64 offset,
			       struct unwind_state *state)
{
	enum unwind_result result;
	Dwarf_Frame *frame;
	u64 address;

	if (!elf_address_of(binary->elf, offset, &address))
		return UNWIND_FAILED;
	frame = find_rules(binaries, binary, address);
	result = frame ? follow(frame, state) : UNWIND_NO_RULE;
	free(frame);
	return result;
}
