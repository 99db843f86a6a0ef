// SPDX-License-Identifier: GPL-2.0
/* Each operator's rule: what the known bits of its inputs and result say of each other. */
#include "values/solver.h"

#define EACH_BYTE UINT64_C(0x0101010101010101)

struct bits {
	u64 value;
	u64 known;
};

/* A term and its inputs, as they were when its rule began. */
struct rule {
	struct solver *solver;
	const struct term *term;
	u32 id;
	u64 mask; /* of the operator's width */
	struct bits a, b, result;
};

static struct bits bits_of(const struct solver *solver, u32 id)
{
	return (struct bits){ solver_term(solver, id)->value, solver_term(solver, id)->known };
}

static bool is_whole(const struct rule *rule, struct bits bits)
{
	return (bits.known & rule->mask) == rule->mask;
}

static void learn_result(const struct rule *rule, struct bits bits)
{
	solver_learn(rule->solver, rule->id, bits.value, bits.known & rule->mask);
}

static void learn_input(const struct rule *rule, int index, struct bits bits)
{
	solver_learn(rule->solver, rule->term->inputs[index], bits.value, bits.known & rule->mask);
}

static struct bits whole(u64 value)
{
	return (struct bits){ value, UINT64_MAX };
}

static u64 greatest(struct bits bits)
{
	return bits.value | ~bits.known;
}

/* A bit of a sum is known if both of its inputs are, and the least and greatest sums carry alike. */
static struct bits sum(struct bits a, struct bits b)
{
	u64 least = a.value + b.value;

	return (struct bits){ least, a.known & b.known & ~(least ^ (greatest(a) + greatest(b))) };
}

static struct bits difference(struct bits a, struct bits b)
{
	u64 least = a.value - greatest(b);

	return (struct bits){ least, a.known & b.known & ~(least ^ (greatest(a) - b.value)) };
}

static struct bits shifted_left(struct bits bits, unsigned int count)
{
	return (struct bits){ bits.value << count, bits.known << count };
}

static struct bits shifted_right(struct bits bits, unsigned int count)
{
	return (struct bits){ bits.value >> count, bits.known >> count };
}

static struct bits within(struct bits bits, u64 mask)
{
	return (struct bits){ bits.value & mask, bits.known & mask };
}

static void apply_insert(const struct rule *rule)
{
	unsigned int shift = rule->term->detail;
	u64 field = rule->mask << shift;
	struct bits b = shifted_left(within(rule->b, rule->mask), shift);

	solver_learn(rule->solver, rule->id, (rule->a.value & ~field) | b.value,
		     (rule->a.known & ~field) | b.known);
	solver_learn(rule->solver, rule->term->inputs[0], rule->result.value,
		     rule->result.known & ~field);
	learn_input(rule, 1, shifted_right(rule->result, shift));
}

/* The result is the bits @from to @to of a, and copies of the last of those. */
static void extend_sign(const struct rule *rule, unsigned int from, unsigned int to)
{
	u64 copies = rule->mask & ~mask_of_bits(to - from - 1), sign = UINT64_C(1) << (to - 1);
	struct bits a = within(rule->a, mask_of_bits(to));

	learn_result(rule, shifted_right(a, from));
	learn_input(rule, 0, within(shifted_left(rule->result, from), mask_of_bits(to)));
	if (a.known & sign)
		learn_result(rule, (struct bits){ a.value & sign ? UINT64_MAX : 0, copies });
	else if (rule->result.known & copies)
		learn_input(rule, 0, (struct bits){ rule->result.value & copies ? sign : 0, sign });
}

static unsigned int low_known(struct bits bits)
{
	return ~bits.known ? __builtin_ctzll(~bits.known) : 64;
}

/* Divide the low bits of the product by the whole factor @by, for those of input @index. */
static void divide_product(const struct rule *rule, int index, u64 by)
{
	unsigned int zeros = __builtin_ctzll(by);
	unsigned int count = min_u64(low_known(rule->result), rule->term->bits);
	u64 odd = by >> zeros, inverse = odd;

	/* Each of Newton's steps doubles the bits in which this is the inverse. */
	for (int i = 0; i < 5; i++)
		inverse *= 2 - odd * inverse;
	if (count > zeros)
		learn_input(rule, index,
			    (struct bits){ (rule->result.value >> zeros) * inverse,
					   mask_of_bits(count - zeros) });
}

static unsigned int length_of(u64 value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}

static unsigned int low_zeros(struct bits bits)
{
	return greatest(bits) ? __builtin_ctzll(greatest(bits)) : 64;
}

static void apply_multiply(const struct rule *rule)
{
	struct bits a = rule->a, b = rule->b;
	unsigned int count = min_u64(low_known(a) + low_zeros(b), low_known(b) + low_zeros(a));
	unsigned int length = length_of(greatest(a) & rule->mask) +
			      length_of(greatest(b) & rule->mask);

	learn_result(rule, (struct bits){ a.value * b.value, mask_of_bits(count) });
	learn_result(rule, (struct bits){ 0, ~mask_of_bits(length) });
	if (is_whole(rule, b) && !is_whole(rule, a) && (b.value & rule->mask))
		divide_product(rule, 0, b.value & rule->mask);
	if (is_whole(rule, a) && !is_whole(rule, b) && (a.value & rule->mask))
		divide_product(rule, 1, a.value & rule->mask);
}

static __int128_t widen(const struct rule *rule, u64 value)
{
	return rule->term->detail ? (__int128_t)sign_extend(value, rule->term->bits) :
				    (__int128_t)(value & rule->mask);
}

static void apply_wide(const struct rule *rule)
{
	__int128_t a = widen(rule, rule->a.value), b = widen(rule, rule->b.value);

	if (!is_whole(rule, rule->a) || !is_whole(rule, rule->b))
		return;
	if (rule->term->op == TERM_MULTIPLY_HIGH)
		learn_result(rule, whole((__uint128_t)a * (__uint128_t)b >> rule->term->bits));
	else if (b)
		learn_result(rule, whole((u64)(a / b)));
	else
		rule->solver->is_contradicted = true;
}

/* OR is AND with all bits flipped, by @flip. */
static void apply_and(const struct rule *rule, u64 flip)
{
	u64 a_ones = (rule->a.value ^ flip) & rule->a.known;
	u64 b_ones = (rule->b.value ^ flip) & rule->b.known;
	u64 ones = (rule->result.value ^ flip) & rule->result.known;
	u64 zeros = (rule->a.known & ~a_ones) | (rule->b.known & ~b_ones);

	learn_result(rule, (struct bits){ (a_ones & b_ones) ^ flip, (a_ones & b_ones) | zeros });
	learn_input(rule, 0, (struct bits){ ones ^ flip, ones | (rule->result.known & b_ones) });
	learn_input(rule, 1, (struct bits){ ones ^ flip, ones | (rule->result.known & a_ones) });
}

static struct bits exclusive(struct bits a, struct bits b)
{
	return (struct bits){ a.value ^ b.value, a.known & b.known };
}

static struct bits rotated(const struct rule *rule, struct bits bits, unsigned int count)
{
	struct bits high = shifted_left(bits, count);
	struct bits low = shifted_right(within(bits, rule->mask), (rule->term->bits - count) % 64);

	return count ? (struct bits){ high.value | low.value, high.known | low.known } : bits;
}

static void apply_shift(const struct rule *rule)
{
	unsigned int width = rule->term->bits, limit = width == 64 ? 63 : 31;
	unsigned int count = rule->b.value & limit;

	if ((rule->b.known & limit) != limit)
		return;
	if (rule->term->op == TERM_ROTATE_LEFT) {
		learn_result(rule, rotated(rule, rule->a, count % width));
		learn_input(rule, 0, rotated(rule, rule->result, (width - count % width) % width));
	} else if (rule->term->op == TERM_SHIFT_SIGNED) {
		extend_sign(rule, min_u64(count, width - 1), width);
	} else if (rule->term->op == TERM_SHIFT_LEFT) {
		learn_result(rule, (struct bits){ rule->a.value << count,
						  rule->a.known << count | mask_of_bits(count) });
		learn_input(rule, 0, shifted_right(within(rule->result, rule->mask), count));
	} else {
		struct bits a = shifted_right(within(rule->a, rule->mask), count);

		learn_result(rule, (struct bits){ a.value, a.known | ~(rule->mask >> count) });
		learn_input(rule, 0, shifted_left(rule->result, count));
	}
}

static struct bits swapped(const struct rule *rule, struct bits bits)
{
	return shifted_right((struct bits){ __builtin_bswap64(bits.value),
					    __builtin_bswap64(bits.known) },
			     64 - rule->term->bits);
}

/* The result is the number of zeros from one end of a. */
static void apply_count_zeros(const struct rule *rule, bool is_leading)
{
	unsigned int width = rule->term->bits, count = rule->result.value;
	u64 may_be_one = greatest(rule->a) & rule->mask, first, zeros;

	learn_result(rule, (struct bits){ 0, ~mask_of_bits(length_of(width)) });
	if (!is_whole(rule, rule->result)) {
		count = !may_be_one ? width :
			is_leading  ? width - length_of(may_be_one) :
				      (unsigned int)__builtin_ctzll(may_be_one);
		if (count == width || rule->a.value >> (is_leading ? width - 1 - count : count) & 1)
			learn_result(rule, whole(count));
	} else if (rule->result.value > width) {
		rule->solver->is_contradicted = true;
	} else {
		first = count == width ? 0 :
					 UINT64_C(1) << (is_leading ? width - 1 - count : count);
		zeros = is_leading ? ~mask_of_bits(width - count) : mask_of_bits(count);
		learn_input(rule, 0, (struct bits){ first, first | zeros });
	}
}

static void learn_truth(const struct rule *rule, bool truth)
{
	solver_learn(rule->solver, rule->id, truth, 1);
}

/* Input @index differs from @other.  If only one of its bits could make it so, that one does. */
static void learn_difference(const struct rule *rule, int index, struct bits own, struct bits other)
{
	u64 unknown = ~own.known & rule->mask;

	if (is_whole(rule, other) && !(unknown & (unknown - 1)))
		learn_input(rule, index, (struct bits){ ~other.value, unknown });
}

static void apply_equal(const struct rule *rule)
{
	if ((rule->a.value ^ rule->b.value) & rule->a.known & rule->b.known & rule->mask) {
		learn_truth(rule, false);
	} else if (is_whole(rule, rule->a) && is_whole(rule, rule->b)) {
		learn_truth(rule, true);
	} else if (rule->result.value) {
		learn_input(rule, 0, rule->b);
		learn_input(rule, 1, rule->a);
	} else if (rule->result.known & 1) {
		learn_difference(rule, 0, rule->a, rule->b);
		learn_difference(rule, 1, rule->b, rule->a);
	}
}

/* A number from @least to @most has the top bits that those share. */
static void learn_between(const struct rule *rule, int index, u64 least, u64 most, u64 flip)
{
	if (least <= most)
		learn_input(rule, index,
			    (struct bits){ least ^ flip, ~mask_of_bits(length_of(least ^ most)) });
}

/* Signed numbers compare as unsigned ones do, once @flip has changed their sign bits. */
static void apply_below(const struct rule *rule, u64 flip)
{
	u64 a_least = (rule->a.value ^ flip) & rule->a.known & rule->mask;
	u64 b_least = (rule->b.value ^ flip) & rule->b.known & rule->mask;
	u64 a_most = a_least | (~rule->a.known & rule->mask);
	u64 b_most = b_least | (~rule->b.known & rule->mask);

	if (a_most < b_least || a_least >= b_most) {
		learn_truth(rule, a_most < b_least);
	} else if (rule->result.value) {
		learn_between(rule, 0, a_least, min_u64(a_most, b_most - 1), flip);
		learn_between(rule, 1, max_u64(b_least, a_least + 1), b_most, flip);
	} else if (rule->result.known & 1) {
		learn_between(rule, 0, max_u64(a_least, b_least), a_most, flip);
		learn_between(rule, 1, b_least, min_u64(b_most, a_most), flip);
	}
}

static void apply_select(const struct rule *rule)
{
	struct solver *solver = rule->solver;
	const u32 *choices = solver_term(solver, rule->term->inputs[1])->inputs;
	struct bits both[2] = { bits_of(solver, choices[0]), bits_of(solver, choices[1]) };

	if (rule->a.known & 1) {
		int chosen = !(rule->a.value & 1);

		learn_result(rule, both[chosen]);
		solver_learn(solver, choices[chosen], rule->result.value,
			     rule->result.known & rule->mask);
		return;
	}
	learn_result(rule,
		     (struct bits){ both[0].value, both[0].known & both[1].known &
							   ~(both[0].value ^ both[1].value) });
	for (int i = 0; i < 2; i++)
		if ((both[i].value ^ rule->result.value) & both[i].known & rule->result.known &
		    rule->mask)
			solver_learn(solver, rule->term->inputs[0], i, 1);
}

/* Returns all the bits of each byte of @value that is not zero. */
static u64 nonzero_bytes(u64 value)
{
	const u64 low = EACH_BYTE * 0x7f;

	return ((((value & low) + low) | value) >> 7 & EACH_BYTE) * 0xff;
}

static void apply_bytes_equal(const struct rule *rule)
{
	u64 both = rule->a.known & rule->b.known;
	u64 differ = nonzero_bytes((rule->a.value ^ rule->b.value) & both);
	u64 equal = nonzero_bytes(rule->result.value);

	learn_result(rule, (struct bits){ ~differ, differ | ~nonzero_bytes(~both) });
	learn_input(rule, 0, within(rule->b, equal));
	learn_input(rule, 1, within(rule->a, equal));
}

static void apply_bytes_minimum(const struct rule *rule)
{
	struct bits result = {};

	for (unsigned int at = 0; at < 64; at += 8) {
		u8 a = rule->a.value >> at, a_most = greatest(rule->a) >> at;
		u8 b = rule->b.value >> at, b_most = greatest(rule->b) >> at;

		if (min_u64(a, b) == min_u64(a_most, b_most)) {
			result.value |= min_u64(a, b) << at;
			result.known |= UINT64_C(0xff) << at;
		}
	}
	learn_result(rule, result);
}

static u64 gather_signs(u64 value)
{
	return (value >> 7 & EACH_BYTE) * UINT64_C(0x0102040810204080) >> 56;
}

static void apply_byte_signs(const struct rule *rule)
{
	solver_learn(rule->solver, rule->id, gather_signs(rule->a.value),
		     gather_signs(rule->a.known));
	learn_input(rule, 0,
		    (struct bits){ bits_of_bytes(rule->result.value),
				   bits_of_bytes(rule->result.known) & EACH_BYTE << 7 });
}

/* A link keeps its bytes, as b has them, in @bits; and how far up b has them in @detail. */
void rules_apply_link(struct solver *solver, const struct term *link)
{
	struct bits a = bits_of(solver, link->inputs[0]), b = bits_of(solver, link->inputs[1]);
	int shift = (int8_t)link->detail; /* NOLINT(bugprone-signed-char-misuse) */
	u64 mask = bits_of_bytes(link->bits);

	solver_learn(solver, link->inputs[1], shift_bytes(a.value, shift),
		     shift_bytes(a.known, shift) & mask);
	solver_learn(solver, link->inputs[0], shift_bytes(b.value, -shift),
		     shift_bytes(b.known & mask, -shift));
}

static void apply_arithmetic(const struct rule *rule)
{
	const struct term *term = rule->term;

	switch (term->op) {
	case TERM_EXTRACT:
		learn_result(rule, shifted_right(rule->a, term->detail));
		solver_learn(rule->solver, term->inputs[0], rule->result.value << term->detail,
			     (rule->result.known & rule->mask) << term->detail);
		break;
	case TERM_ADD:
		learn_result(rule, sum(rule->a, rule->b));
		learn_input(rule, 0, difference(rule->result, rule->b));
		learn_input(rule, 1, difference(rule->result, rule->a));
		break;
	case TERM_SUBTRACT:
		learn_result(rule, difference(rule->a, rule->b));
		learn_input(rule, 0, sum(rule->result, rule->b));
		learn_input(rule, 1, difference(rule->a, rule->result));
		break;
	case TERM_XOR:
		learn_result(rule, exclusive(rule->a, rule->b));
		learn_input(rule, 0, exclusive(rule->result, rule->b));
		learn_input(rule, 1, exclusive(rule->result, rule->a));
		break;
	case TERM_INSERT:
		apply_insert(rule);
		break;
	case TERM_EXTEND:
		extend_sign(rule, 0, term->detail);
		break;
	case TERM_MULTIPLY:
		apply_multiply(rule);
		break;
	case TERM_MULTIPLY_HIGH:
	case TERM_DIVIDE:
		apply_wide(rule);
		break;
	case TERM_AND:
	case TERM_OR:
		apply_and(rule, term->op == TERM_OR ? UINT64_MAX : 0);
		break;
	default:
		apply_shift(rule);
	}
}

static void apply_other(const struct rule *rule)
{
	switch (rule->term->op) {
	case TERM_SWAP_BYTES:
		learn_result(rule, swapped(rule, rule->a));
		learn_input(rule, 0, swapped(rule, rule->result));
		break;
	case TERM_TRAILING_ZEROS:
	case TERM_LEADING_ZEROS:
		apply_count_zeros(rule, rule->term->op == TERM_LEADING_ZEROS);
		break;
	case TERM_COUNT_ONES:
		if (is_whole(rule, rule->a))
			learn_result(rule, whole(__builtin_popcountll(rule->a.value & rule->mask)));
		break;
	case TERM_EQUAL:
		apply_equal(rule);
		break;
	case TERM_BELOW:
	case TERM_LESS:
		apply_below(rule, rule->term->op == TERM_LESS ? rule->mask / 2 + 1 : 0);
		break;
	case TERM_SELECT:
		apply_select(rule);
		break;
	case TERM_BYTES_EQUAL:
		apply_bytes_equal(rule);
		break;
	case TERM_BYTES_MINIMUM:
		apply_bytes_minimum(rule);
		break;
	case TERM_BYTE_SIGNS:
		apply_byte_signs(rule);
		break;
	default:
		if (rule->a.known == UINT64_MAX && rule->b.known == UINT64_MAX)
			learn_truth(rule, true);
	}
}

void rules_apply(struct solver *solver, u32 id)
{
	const struct term *term = solver_term(solver, id);
	struct rule rule;

	if (term->op <= TERM_OPAQUE)
		return;
	if (term->op == TERM_LINK) {
		rules_apply_link(solver, term);
		return;
	}
	if (term->op == TERM_PAIR)
		term = solver_term(solver, ++id);
	rule = (struct rule){ solver,
			      term,
			      id,
			      mask_of_bits(term->bits),
			      bits_of(solver, term->inputs[0]),
			      bits_of(solver, term->inputs[1]),
			      bits_of(solver, id) };
	if (term->op <= TERM_ROTATE_LEFT)
		apply_arithmetic(&rule);
	else
		apply_other(&rule);
}
