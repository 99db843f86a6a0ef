// SPDX-License-Identifier: GPL-2.0
/* Lifting the moves and the arithmetic of the general registers. */
#include "values/lift.h"

#define M(name) ZYDIS_MNEMONIC_##name

static const struct operand *operand(const struct lifter *lifter, int index)
{
	return &lifter->operation->operands[index];
}

static u32 read_operand(struct lifter *lifter, int index)
{
	return lift_read(lifter, operand(lifter, index));
}

static unsigned int width(const struct lifter *lifter)
{
	return operand(lifter, 0)->bits;
}

static void write_result(struct lifter *lifter, u32 term)
{
	lift_write(lifter, operand(lifter, 0), term);
}

static void set_flags(struct lifter *lifter, enum flags_source source, u32 a, u32 b, u32 result)
{
	lifter->machine->flags = (struct flags){ source, width(lifter), a, b, result };
}

/* A logical operation sets the flags as comparing its result with zero does. */
static void set_logical_flags(struct lifter *lifter, u32 result)
{
	set_flags(lifter, FLAGS_COMPARE, result, lift_constant(lifter, 0), result);
}

static u32 compute(struct lifter *lifter, enum term_op op, u32 a, u32 b)
{
	return lift_term(lifter, op, width(lifter), a, b);
}

static u32 with_number(struct lifter *lifter, enum term_op op, u32 a, u64 number)
{
	return compute(lifter, op, a, lift_constant(lifter, number));
}

static bool has_one_register_twice(const struct lifter *lifter)
{
	const struct operand *a = operand(lifter, 0), *b = operand(lifter, 1);

	return a->type == OPERAND_GENERAL && b->type == OPERAND_GENERAL && a->reg == b->reg &&
	       a->shift == b->shift;
}

static void lift_zeroing(struct lifter *lifter)
{
	write_result(lifter, lift_constant(lifter, 0));
	set_logical_flags(lifter, lift_constant(lifter, 0));
}

static void lift_sum(struct lifter *lifter, enum term_op op)
{
	u32 a = read_operand(lifter, 0), b = read_operand(lifter, 1);
	u32 result = a == b ? with_number(lifter, TERM_SHIFT_LEFT, a, 1) :
			      compute(lifter, op, a, b);

	if (a == b && op == TERM_SUBTRACT)
		result = lift_constant(lifter, 0);
	set_flags(lifter, op == TERM_ADD ? FLAGS_ADD : FLAGS_COMPARE, a, b, result);
	write_result(lifter, result);
}

static void lift_with_carry(struct lifter *lifter, enum term_op op)
{
	u32 carry = lift_condition(lifter, CONDITION_BELOW);
	u32 a = read_operand(lifter, 0), b = read_operand(lifter, 1);
	u32 sum = a == b && op == TERM_SUBTRACT ? lift_constant(lifter, 0) :
						  compute(lifter, op, a, b);

	sum = compute(lifter, op, sum, carry);
	set_flags(lifter, FLAGS_RESULT, 0, 0, sum);
	write_result(lifter, sum);
}

static void lift_logical(struct lifter *lifter, enum term_op op, bool is_written)
{
	u32 a = read_operand(lifter, 0), b = read_operand(lifter, 1);
	u32 result = a == b && op != TERM_XOR ? a : compute(lifter, op, a, b);

	set_logical_flags(lifter, result);
	if (is_written)
		write_result(lifter, result);
}

static void lift_step_by(struct lifter *lifter, int64_t number)
{
	u32 result = with_number(lifter, TERM_ADD, read_operand(lifter, 0), number);

	set_flags(lifter, FLAGS_RESULT, 0, 0, result);
	write_result(lifter, result);
}

static void lift_negate(struct lifter *lifter)
{
	u32 zero = lift_constant(lifter, 0), a = read_operand(lifter, 0);
	u32 result = compute(lifter, TERM_SUBTRACT, zero, a);

	set_flags(lifter, FLAGS_COMPARE, zero, a, result);
	write_result(lifter, result);
}

/* @source is the operand that is shifted, and the next one is the count. */
static void lift_shift(struct lifter *lifter, enum term_op op, int source, bool is_reversed)
{
	const struct operand *counted = operand(lifter, source + 1);
	u32 value = read_operand(lifter, source), count = lift_read(lifter, counted), result;
	bool surely_shifts = counted->type == OPERAND_IMMEDIATE &&
			     (counted->number & (width(lifter) == 64 ? 63 : 31));

	if (is_reversed)
		count = lift_term(lifter, TERM_SUBTRACT, 8, lift_constant(lifter, 0), count);
	result = compute(lifter, op, value, count);
	if (lifter->operation->changes_flags)
		set_flags(lifter,
			  surely_shifts && op != TERM_ROTATE_LEFT ? FLAGS_RESULT : FLAGS_UNKNOWN, 0,
			  0, result);
	write_result(lifter, result);
}

/* The part of RAX or RDX that a multiplication or a division of this width uses. */
static struct operand implicit(const struct lifter *lifter, u8 reg)
{
	return (struct operand){ OPERAND_GENERAL, reg, .bits = width(lifter) };
}

static bool lift_multiply(struct lifter *lifter, bool is_signed)
{
	struct operand low = implicit(lifter, RAX), high = implicit(lifter, RDX);
	bool has_three = operand(lifter, 2)->type == OPERAND_IMMEDIATE;
	u32 a, b;

	if (!operand(lifter, 1)->is_hidden) {
		a = read_operand(lifter, has_three);
		write_result(lifter, compute(lifter, TERM_MULTIPLY, a,
					     read_operand(lifter, has_three + 1)));
	} else if (width(lifter) > 8) {
		a = lift_read(lifter, &low);
		b = read_operand(lifter, 0);
		lift_write(lifter, &low, compute(lifter, TERM_MULTIPLY, a, b));
		lift_write(lifter, &high,
			   lift_detailed(lifter, TERM_MULTIPLY_HIGH, width(lifter), a, b,
					 is_signed));
	} else {
		return false;
	}
	lifter->machine->flags.source = FLAGS_UNKNOWN;
	return true;
}

/* Does RDX only extend RAX, so that the dividend fits one register? */
static bool is_short_dividend(const struct lifter *lifter, bool is_signed)
{
	const struct term *terms = lifter->flow->terms.items;
	const u32 *general = lifter->machine->general;
	const struct term *high = &terms[general[RDX]];
	u64 number;

	if (!is_signed)
		return lift_is_constant(lifter, general[RDX], &number) && !number;
	return high->op == TERM_SHIFT_SIGNED && high->bits == width(lifter) &&
	       high->inputs[0] == general[RAX] &&
	       lift_is_constant(lifter, high->inputs[1], &number) && number == width(lifter) - 1;
}

static bool lift_divide(struct lifter *lifter, bool is_signed)
{
	struct operand low = implicit(lifter, RAX), high = implicit(lifter, RDX);
	u32 dividend = lifter->machine->general[RAX], divisor, quotient;

	if (width(lifter) < 32 || !is_short_dividend(lifter, is_signed))
		return false;
	divisor = read_operand(lifter, 0);
	quotient = lift_detailed(lifter, TERM_DIVIDE, width(lifter), dividend, divisor, is_signed);
	lift_write(lifter, &high,
		   compute(lifter, TERM_SUBTRACT, dividend,
			   compute(lifter, TERM_MULTIPLY, quotient, divisor)));
	lift_write(lifter, &low, quotient);
	lifter->machine->flags.source = FLAGS_UNKNOWN;
	return true;
}

static void lift_exchange(struct lifter *lifter, bool adds)
{
	u32 a = read_operand(lifter, 0), b = read_operand(lifter, 1);
	u32 result = adds ? compute(lifter, TERM_ADD, a, b) : b;

	if (adds)
		set_flags(lifter, FLAGS_ADD, a, b, result);
	lift_write(lifter, operand(lifter, 1), a);
	write_result(lifter, result);
}

/* If the comparison holds, no bit of RAX changes: not even those above a 32-bit operand. */
static bool lift_compare_exchange(struct lifter *lifter)
{
	u32 expected = lifter->machine->general[RAX], found, equal, loaded;
	unsigned int bits = width(lifter);

	if (operand(lifter, 0)->type != OPERAND_MEMORY)
		return false;
	found = read_operand(lifter, 0);
	equal = compute(lifter, TERM_EQUAL, expected, found);
	write_result(lifter, lift_select(lifter, bits, equal, read_operand(lifter, 1), found));
	loaded = bits < 32 ? compute(lifter, TERM_INSERT, expected, found) : found;
	lift_set(lifter, RAX,
		 bits == 32 ? lift_select(lifter, 64, equal, expected, loaded) : loaded);
	set_flags(lifter, FLAGS_COMPARE, expected, found, 0);
	return true;
}

/* With a register for its number, a bit in memory may be in any byte from the operand on. */
static void store_far_bit(struct lifter *lifter)
{
	struct access access = lift_access_of(lifter, operand(lifter, 0), 0, 1);
	u32 index = lift_detailed(lifter, TERM_EXTEND, 64, read_operand(lifter, 1), 0,
				  width(lifter));

	index = lift_term(lifter, TERM_SHIFT_SIGNED, 64, index, lift_constant(lifter, 3));
	access.address = lift_term(lifter, TERM_ADD, 64, access.address, index);
	access.form = FORM_POINTER;
	lift_store(lifter, access, lift_term(lifter, TERM_OPAQUE, 8, 0, 0));
}

/* @op changes the bit, or is TERM_CONSTANT to leave it. */
static bool lift_bit_test(struct lifter *lifter, enum term_op op)
{
	u32 value, number, bit;

	if (operand(lifter, 0)->type == OPERAND_MEMORY &&
	    operand(lifter, 1)->type == OPERAND_GENERAL) {
		if (op != TERM_CONSTANT)
			store_far_bit(lifter);
		lifter->machine->flags.source = FLAGS_UNKNOWN;
		return true;
	}
	value = read_operand(lifter, 0);
	number = with_number(lifter, TERM_AND, read_operand(lifter, 1), width(lifter) - 1);
	set_flags(lifter, FLAGS_CARRY,
		  lift_extract(lifter, 1, compute(lifter, TERM_SHIFT_RIGHT, value, number), 0), 0,
		  0);
	if (op == TERM_CONSTANT)
		return true;
	bit = compute(lifter, TERM_SHIFT_LEFT, lift_constant(lifter, 1), number);
	if (op == TERM_AND)
		bit = with_number(lifter, TERM_XOR, bit, UINT64_MAX);
	write_result(lifter, compute(lifter, op, value, bit));
	return true;
}

/* BSF and BSR leave their result undefined if no bit is set. */
static void lift_bit_scan(struct lifter *lifter, bool is_forward)
{
	u32 value = read_operand(lifter, 1), zero = lift_constant(lifter, 0);
	u32 found = compute(lifter, is_forward ? TERM_TRAILING_ZEROS : TERM_LEADING_ZEROS, value,
			    0);

	if (!is_forward)
		found = compute(lifter, TERM_SUBTRACT, lift_constant(lifter, width(lifter) - 1),
				found);
	if (width(lifter) == 16)
		found = lift_term(lifter, TERM_OPAQUE, 64, value, 0);
	lift_set(lifter, operand(lifter, 0)->reg,
		 lift_select(lifter, 64, compute(lifter, TERM_EQUAL, value, zero),
			     lift_term(lifter, TERM_OPAQUE, 64, 0, 0), found));
	set_flags(lifter, FLAGS_ZERO, 0, 0, value);
}

static void lift_count(struct lifter *lifter, enum term_op op)
{
	u32 result = compute(lifter, op, read_operand(lifter, 1), 0);

	set_flags(lifter, FLAGS_ZERO, 0, 0, result);
	write_result(lifter, result);
}

/* BLSR, BLSMSK and BLSI, which combine a value with itself less one, or with its negative. */
static void lift_lowest_bit(struct lifter *lifter, enum term_op op, bool negates)
{
	u32 value = read_operand(lifter, 1);
	u32 other = negates ? compute(lifter, TERM_SUBTRACT, lift_constant(lifter, 0), value) :
			      with_number(lifter, TERM_SUBTRACT, value, 1);
	u32 result = compute(lifter, op, value, other);

	set_flags(lifter, FLAGS_RESULT, 0, 0, result);
	write_result(lifter, result);
}

static void lift_zero_high(struct lifter *lifter)
{
	u32 value = read_operand(lifter, 1),
	    count = lift_extract(lifter, 8, read_operand(lifter, 2), 0);
	u32 mask = with_number(lifter, TERM_SUBTRACT,
			       compute(lifter, TERM_SHIFT_LEFT, lift_constant(lifter, 1), count),
			       1);
	u32 is_inside = with_number(lifter, TERM_BELOW, count, width(lifter));
	u32 result = lift_select(lifter, width(lifter), is_inside,
				 compute(lifter, TERM_AND, value, mask), value);

	set_flags(lifter, FLAGS_RESULT, 0, 0, result);
	write_result(lifter, result);
}

static bool lift_move(struct lifter *lifter)
{
	const struct operand *from = operand(lifter, 1);
	u32 value;

	switch (lifter->operation->mnemonic) {
	case M(MOV):
		if (from->type == OPERAND_OTHER || operand(lifter, 0)->type == OPERAND_OTHER)
			return false;
		/* fallthrough */
	case M(MOVNTI):
		value = lift_read(lifter, from);
		break;
	case M(MOVZX):
		value = lift_read(lifter, from);
		if (from->type != OPERAND_MEMORY)
			value = lift_extract(lifter, from->bits, value, 0);
		break;
	case M(MOVSX):
	case M(MOVSXD):
	case M(CBW):
	case M(CWDE):
	case M(CDQE):
		value = lift_detailed(lifter, TERM_EXTEND, width(lifter), lift_read(lifter, from),
				      0, min_u64(from->bits, width(lifter)));
		break;
	case M(CWD):
	case M(CDQ):
	case M(CQO):
		value = with_number(lifter, TERM_SHIFT_SIGNED, lift_read(lifter, from),
				    width(lifter) - 1);
		break;
	case M(LEA):
		value = lift_address(lifter, from);
		break;
	case M(MOVBE):
		value = compute(lifter, TERM_SWAP_BYTES, lift_read(lifter, from), 0);
		break;
	default:
		return false;
	}
	write_result(lifter, value);
	return true;
}

static bool lift_arithmetic(struct lifter *lifter)
{
	u32 first;

	switch (lifter->operation->mnemonic) {
	case M(ADD):
		lift_sum(lifter, TERM_ADD);
		return true;
	case M(SUB):
		lift_sum(lifter, TERM_SUBTRACT);
		return true;
	case M(CMP):
		first = read_operand(lifter, 0);
		set_flags(lifter, FLAGS_COMPARE, first, read_operand(lifter, 1), 0);
		return true;
	case M(ADC):
	case M(SBB):
		lift_with_carry(lifter,
				lifter->operation->mnemonic == M(ADC) ? TERM_ADD : TERM_SUBTRACT);
		return true;
	case M(INC):
	case M(DEC):
		lift_step_by(lifter, lifter->operation->mnemonic == M(INC) ? 1 : -1);
		return true;
	case M(NEG):
		lift_negate(lifter);
		return true;
	case M(MUL):
	case M(IMUL):
		return lift_multiply(lifter, lifter->operation->mnemonic == M(IMUL));
	case M(DIV):
	case M(IDIV):
		return lift_divide(lifter, lifter->operation->mnemonic == M(IDIV));
	case M(XCHG):
	case M(XADD):
		lift_exchange(lifter, lifter->operation->mnemonic == M(XADD));
		return true;
	case M(CMPXCHG):
		return lift_compare_exchange(lifter);
	default:
		return false;
	}
}

static bool lift_logic(struct lifter *lifter)
{
	u32 result;

	switch (lifter->operation->mnemonic) {
	case M(TEST):
	case M(AND):
		lift_logical(lifter, TERM_AND, lifter->operation->mnemonic == M(AND));
		return true;
	case M(OR):
		lift_logical(lifter, TERM_OR, true);
		return true;
	case M(XOR):
		if (has_one_register_twice(lifter))
			lift_zeroing(lifter);
		else
			lift_logical(lifter, TERM_XOR, true);
		return true;
	case M(NOT):
		write_result(lifter,
			     with_number(lifter, TERM_XOR, read_operand(lifter, 0), UINT64_MAX));
		return true;
	case M(ANDN):
		result = with_number(lifter, TERM_XOR, read_operand(lifter, 1), UINT64_MAX);
		result = compute(lifter, TERM_AND, result, read_operand(lifter, 2));
		set_logical_flags(lifter, result);
		write_result(lifter, result);
		return true;
	case M(BSWAP):
		if (width(lifter) < 32)
			return false;
		write_result(lifter, compute(lifter, TERM_SWAP_BYTES, read_operand(lifter, 0), 0));
		return true;
	default:
		return false;
	}
}

static bool lift_shifts(struct lifter *lifter)
{
	static const struct {
		u16 mnemonic;
		u8 op;
		u8 source;
		bool is_reversed;
	} shifts[] = {
		{ M(SHL), TERM_SHIFT_LEFT },	     { M(SHR), TERM_SHIFT_RIGHT },
		{ M(SAR), TERM_SHIFT_SIGNED },	     { M(ROL), TERM_ROTATE_LEFT },
		{ M(ROR), TERM_ROTATE_LEFT, 0, 1 },  { M(SHLX), TERM_SHIFT_LEFT, 1 },
		{ M(SHRX), TERM_SHIFT_RIGHT, 1 },    { M(SARX), TERM_SHIFT_SIGNED, 1 },
		{ M(RORX), TERM_ROTATE_LEFT, 1, 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(shifts); i++) {
		if (shifts[i].mnemonic == lifter->operation->mnemonic) {
			lift_shift(lifter, shifts[i].op, shifts[i].source, shifts[i].is_reversed);
			return true;
		}
	}
	return false;
}

static bool lift_bits(struct lifter *lifter)
{
	switch (lifter->operation->mnemonic) {
	case M(BT):
		return lift_bit_test(lifter, TERM_CONSTANT);
	case M(BTS):
		return lift_bit_test(lifter, TERM_OR);
	case M(BTR):
		return lift_bit_test(lifter, TERM_AND);
	case M(BTC):
		return lift_bit_test(lifter, TERM_XOR);
	case M(BSF):
	case M(BSR):
		lift_bit_scan(lifter, lifter->operation->mnemonic == M(BSF));
		return true;
	case M(TZCNT):
		lift_count(lifter, TERM_TRAILING_ZEROS);
		return true;
	case M(LZCNT):
		lift_count(lifter, TERM_LEADING_ZEROS);
		return true;
	case M(POPCNT):
		lift_count(lifter, TERM_COUNT_ONES);
		return true;
	case M(BLSR):
	case M(BLSI):
		lift_lowest_bit(lifter, TERM_AND, lifter->operation->mnemonic == M(BLSI));
		return true;
	case M(BLSMSK):
		lift_lowest_bit(lifter, TERM_XOR, false);
		return true;
	case M(BZHI):
		lift_zero_high(lifter);
		return true;
	default:
		return false;
	}
}

bool lift_integer(struct lifter *lifter)
{
	return lift_move(lifter) ||
	       (!lifter->site->branch && (lift_arithmetic(lifter) || lift_logic(lifter) ||
					  lift_shifts(lifter) || lift_bits(lifter)));
}
