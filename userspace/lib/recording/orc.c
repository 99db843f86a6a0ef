// SPDX-License-Identifier: GPL-2.0
/*
 * ORC is no stable format: Linux has renumbered both the types of its rules and their registers.
 * But at any function's first instruction the rule is the same, "a call, found from the stack
 * pointer".  So that rule tells which numbers this kernel uses.
 */
#include "recording/orc.h"

struct orc_rule {
	int16_t sp_offset;
	int16_t bp_offset;
	u8 bases; /* of the caller's stack pointer in the low half, and of its rbp in the high */
	u8 flags;
};

/* What an offset counts from.  A value below BASE_NONE is a register. */
enum base {
	BASE_R10 = 10,
	BASE_R13 = 13,
	BASE_NONE = NR_REGISTERS,
	BASE_CALLER_SP,
	BASE_AT_SP, /* the word at the stack pointer, where a switch of stacks saves the old one */
	BASE_AT_BP,
};

#define NR_BASES 11

static const u8 older_bases[NR_BASES] = {
	BASE_NONE, BASE_CALLER_SP, REGISTER_DX, REGISTER_DI, REGISTER_BP, REGISTER_SP,
	BASE_R10,  BASE_R13,	   BASE_AT_BP,	BASE_AT_SP,  BASE_NONE,
};

static const u8 newer_bases[NR_BASES] = {
	BASE_NONE, REGISTER_AX, REGISTER_DX,	REGISTER_SP, REGISTER_BP, REGISTER_DI,
	BASE_R10,  BASE_R13,	BASE_CALLER_SP, BASE_AT_SP,  BASE_AT_BP,
};

/* The types as they have been since Linux 6.4.  Before, the first two were told by other means. */
enum type {
	TYPE_UNDEFINED,
	TYPE_END,
	TYPE_CALL,
	TYPE_REGISTERS, /* the caller's stack pointer points to a struct pt_regs */
	TYPE_IRET, /* or to the end of one, which the processor pushed */
};

#define TYPE_MASK 7
#define OLDER_TYPE_MASK 3

/* Where struct pt_regs has each general register, in words; and where the processor's part starts. */
static const u8 saved_at[NR_REGISTERS] = { 10, 11, 12, 5, 19, 4, 13, 14, 9, 8, 7, 6, 3, 2, 1, 0 };
#define IRET_AT 16

static bool find_rule(const struct orc *orc, const char *module, u64 address, struct memory *memory,
		      struct orc_rule *rule)
{
	array_for_each(table, &orc->tables) {
		u64 low = 0, high = table->count;

		if (table->module != module)
			continue;
		while (low < high) {
			u64 middle = low + (high - low) / 2;
			u64 at = table->starts + middle * sizeof(int32_t);
			int32_t distance;

			if (!memory_read(memory, at, &distance, sizeof(distance)))
				return false;
			if (at + distance <= address)
				low = middle + 1;
			else
				high = middle;
		}
		return low && memory_read(memory, table->rules + (low - 1) * sizeof(*rule), rule,
					  sizeof(*rule));
	}
	return false;
}

static enum base base_of(const struct orc_rule *at_entry, u8 number)
{
	u8 sp = at_entry->bases % 16;

	if (number >= NR_BASES || sp >= NR_BASES)
		return BASE_NONE;
	if (older_bases[sp] == REGISTER_SP)
		return older_bases[number];
	return newer_bases[sp] == REGISTER_SP ? newer_bases[number] : BASE_NONE;
}

static enum type type_of(const struct orc_rule *at_entry, const struct orc_rule *rule)
{
	if ((at_entry->flags & TYPE_MASK) == TYPE_CALL)
		return rule->flags & TYPE_MASK;
	if (!(rule->bases % 16))
		return rule->flags & ~OLDER_TYPE_MASK ? TYPE_END : TYPE_UNDEFINED;
	return TYPE_CALL + (rule->flags & OLDER_TYPE_MASK);
}

static bool find_caller_sp(const struct unwind_state *state, enum base base, int offset, u64 *sp)
{
	if (base == BASE_AT_BP)
		return unwind_read(state, state->registers[REGISTER_BP] + offset, sp);
	if (base < BASE_NONE)
		*sp = state->registers[base];
	else if (base != BASE_AT_SP || !unwind_read(state, state->registers[REGISTER_SP], sp))
		return false;
	*sp += offset;
	return true;
}

/* Load the registers that an interrupt saved in the struct pt_regs at @saved. */
static enum unwind_result restore_interrupted(struct unwind_state *state, u64 saved, bool is_whole)
{
	for (size_t i = 0; i < NR_REGISTERS; i++)
		if ((is_whole || i == REGISTER_SP) &&
		    !unwind_read(state, saved + saved_at[i] * sizeof(u64), &state->registers[i]))
			return UNWIND_FAILED;
	if (!unwind_read(state, saved + IRET_AT * sizeof(u64), &state->ip))
		return UNWIND_FAILED;
	return is_kernel_address(state->registers[REGISTER_SP]) ? UNWIND_INTERRUPTED :
								  UNWIND_OUTERMOST;
}

enum unwind_result orc_step(const struct orc *orc, const char *module, u64 address,
			    struct unwind_state *state)
{
	u64 sp, *bp = &state->registers[REGISTER_BP];
	struct orc_rule rule, at_entry;
	enum base bp_base;
	enum type type;

	if (!find_rule(orc, NULL, orc->entry_point, state->memory, &at_entry) ||
	    !find_rule(orc, module, address, state->memory, &rule))
		return UNWIND_NO_RULE;
	type = type_of(&at_entry, &rule);
	if (type == TYPE_END)
		return UNWIND_OUTERMOST;
	if (type == TYPE_UNDEFINED || type > TYPE_IRET ||
	    !find_caller_sp(state, base_of(&at_entry, rule.bases % 16), rule.sp_offset, &sp))
		return UNWIND_FAILED;
	if (type == TYPE_REGISTERS)
		return restore_interrupted(state, sp, true);

	bp_base = base_of(&at_entry, rule.bases / 16);
	if (bp_base != BASE_NONE &&
	    !unwind_read(state, (bp_base == BASE_CALLER_SP ? sp : *bp) + rule.bp_offset, bp))
		return UNWIND_FAILED;
	if (type == TYPE_IRET)
		return restore_interrupted(state, sp - IRET_AT * sizeof(u64), false);
	state->registers[REGISTER_SP] = sp;
	return unwind_read(state, sp - sizeof(u64), &state->ip) ? UNWIND_CALLER : UNWIND_FAILED;
}
