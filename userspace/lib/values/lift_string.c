// SPDX-License-Identifier: GPL-2.0
/* Lifting MOVS and STOS.  With a REP prefix, the trace shows neither's count. */
#include "values/lift.h"

#define OPCODE_MOVS 0xa4
#define OPCODE_STOS 0xaa

static bool is_string(const struct lifter *lifter, u8 opcode)
{
	const struct operation *operation = lifter->operation;

	return operation->category == ZYDIS_CATEGORY_STRINGOP &&
	       (operation->opcode & ~1) == opcode && !operation->operands[0].is_address32 &&
	       lifter->machine->direction == DIRECTION_UP;
}

/* Returns the word that REP STOS repeats, if it is the same at any alignment; else 0. */
static u32 fill_of(struct lifter *lifter, unsigned int size)
{
	const u64 each_byte = UINT64_C(0x0101010101010101);
	u32 value = lifter->machine->general[RAX];
	u64 number;

	if (size == 1)
		return lift_term(lifter, TERM_MULTIPLY, 64, lift_extract(lifter, 8, value, 0),
				 lift_constant(lifter, each_byte));
	return lift_is_constant(lifter, value, &number) && !number ? lift_constant(lifter, 0) : 0;
}

/* Run the instruction for @count elements. */
static void repeat(struct lifter *lifter, u32 count)
{
	unsigned int size = lifter->operation->operands[0].bits / 8;
	const u32 *general = lifter->machine->general;
	bool moves = is_string(lifter, OPCODE_MOVS);
	u32 length = size == 1 ? count :
				 lift_term(lifter, TERM_SHIFT_LEFT, 64, count,
					   lift_constant(lifter, __builtin_ctz(size)));

	lift_range(lifter, general[RDI], length, moves ? 0 : fill_of(lifter, size));
	lift_set(lifter, RDI, lift_term(lifter, TERM_ADD, 64, general[RDI], length));
	if (moves)
		lift_set(lifter, RSI, lift_term(lifter, TERM_ADD, 64, general[RSI], length));
}

bool lift_string(struct lifter *lifter)
{
	const struct operand *operands = lifter->operation->operands;
	const u32 *general = lifter->machine->general;
	bool moves = is_string(lifter, OPCODE_MOVS);

	if (!moves && !is_string(lifter, OPCODE_STOS))
		return false;
	if (lifter->operation->repeats) {
		repeat(lifter, general[RCX]);
		lift_set(lifter, RCX, lift_constant(lifter, 0));
		return true;
	}
	lift_write(lifter, &operands[0], lift_read(lifter, &operands[1]));
	lift_set(lifter, RDI, lift_plus(lifter, general[RDI], operands[0].bits / 8));
	if (moves)
		lift_set(lifter, RSI, lift_plus(lifter, general[RSI], operands[0].bits / 8));
	return true;
}

void lift_unfinished_string(struct lifter *lifter)
{
	u32 left;

	if (!is_string(lifter, OPCODE_MOVS) && !is_string(lifter, OPCODE_STOS)) {
		lift_opaque(lifter);
		return;
	}
	left = lift_term(lifter, TERM_OPAQUE, 64, lifter->machine->general[RCX], 0);
	repeat(lifter, lift_term(lifter, TERM_SUBTRACT, 64, lifter->machine->general[RCX], left));
	lift_set(lifter, RCX, left);
}
