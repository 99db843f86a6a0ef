// SPDX-License-Identifier: GPL-2.0
/*
 * Lifting the vector instructions that move data, and those with which the C library
 * searches strings.  A vector is a row of 64-bit lanes.
 */
#include "values/lift.h"

#define M(name) ZYDIS_MNEMONIC_##name

/* The predicates of VPCMPB. */
#define PREDICATE_EQUAL 0
#define PREDICATE_NOT_EQUAL 4

struct vector {
	u32 lanes[NR_LANES];
};

static const struct operand *operand(const struct lifter *lifter, int index)
{
	return &lifter->operation->operands[index];
}

static unsigned int lanes_in(const struct operand *given)
{
	return min_u64(given->bits / 64, NR_LANES);
}

/* The index of the first source.  Without VEX, that is the destination too. */
static int first_source(const struct lifter *lifter)
{
	return !lifter->operation->is_legacy;
}

static u32 read_lane(struct lifter *lifter, const struct operand *from, unsigned int lane)
{
	u32 *term;

	if (from->type == OPERAND_MEMORY)
		return lift_load(lifter, lift_access_of(lifter, from, 8 * lane,
							min_u64(from->bits / 8, 8)));
	if (from->type != OPERAND_VECTOR)
		return lift_read(lifter, from);
	term = &lifter->machine->lanes[from->reg % NR_VECTORS][lane];
	if (!*term)
		*term = lift_unknown(lifter);
	return *term;
}

static struct vector read_vector(struct lifter *lifter, const struct operand *from)
{
	struct vector vector = {};

	for (unsigned int i = 0; i < lanes_in(from); i++)
		vector.lanes[i] = read_lane(lifter, from, i);
	return vector;
}

/* Write the destination.  Any of its lanes that @vector lacks becomes zero. */
static void write_vector(struct lifter *lifter, struct vector vector)
{
	const struct operand *to = operand(lifter, 0);
	unsigned int count = lifter->operation->is_legacy ? 2 : NR_LANES;
	u32 zero = lift_constant(lifter, 0);

	if (to->type == OPERAND_MEMORY)
		for (unsigned int i = 0; i < lanes_in(to); i++)
			lift_store(lifter, lift_access_of(lifter, to, 8 * i, 8), vector.lanes[i]);
	else
		for (unsigned int i = 0; i < count; i++)
			lifter->machine->lanes[to->reg % NR_VECTORS][i] =
				(i < lanes_in(to) ? vector.lanes[i] : 0) ?: zero;
}

/* A masked store of bytes writes no further than its mask's highest bit. */
static bool lift_masked_store(struct lifter *lifter)
{
	const struct operand *to = operand(lifter, 0);
	const struct operand mask = { OPERAND_MASK, lifter->operation->mask };
	struct access access;
	u32 unused;

	if (to->type != OPERAND_MEMORY || lifter->operation->mnemonic != M(VMOVDQU8))
		return false;
	unused = lift_term(lifter, TERM_LEADING_ZEROS, to->bits / 8, lift_read(lifter, &mask), 0);
	access = lift_access_of(lifter, to, 0, 0);
	lift_range(lifter, lift_plus(lifter, access.address, access.displacement),
		   lift_term(lifter, TERM_SUBTRACT, 64, lift_constant(lifter, to->bits / 8),
			     unused),
		   0);
	return true;
}

/* MOVD, MOVQ, MOVSS and MOVSD.  With @merges, one between registers keeps the other bits. */
static bool lift_scalar_move(struct lifter *lifter, unsigned int bits, bool merges)
{
	const struct operand *to = operand(lifter, 0);
	const struct operand *from = operand(lifter, lifter->operation->count - 1);
	struct vector vector = {};
	u32 value;

	if (lifter->operation->category == ZYDIS_CATEGORY_STRINGOP || to->type == OPERAND_OTHER ||
	    from->type == OPERAND_OTHER)
		return false;
	value = read_lane(lifter, from, 0);
	if (to->type != OPERAND_VECTOR) {
		lift_write(lifter, to, value);
		return true;
	}
	if (merges && from->type == OPERAND_VECTOR) {
		vector = read_vector(lifter, operand(lifter, first_source(lifter)));
		if (bits < 64)
			value = lift_term(lifter, TERM_INSERT, bits, vector.lanes[0], value);
	} else if (bits < 64 && from->type != OPERAND_MEMORY) {
		value = lift_extract(lifter, bits, value, 0);
	}
	vector.lanes[0] = value;
	write_vector(lifter, vector);
	return true;
}

/* Replace the first source's lane @to with the last source's lane @from, or store lane @to. */
static void lift_half_move(struct lifter *lifter, unsigned int to, unsigned int from)
{
	int source = first_source(lifter);
	struct vector vector;

	if (operand(lifter, 0)->type != OPERAND_VECTOR) {
		lift_write(lifter, operand(lifter, 0), read_lane(lifter, operand(lifter, 1), to));
		return;
	}
	vector = read_vector(lifter, operand(lifter, source));
	vector.lanes[to] = read_lane(lifter, operand(lifter, source + 1), from);
	write_vector(lifter, vector);
}

static void lift_unpack(struct lifter *lifter, unsigned int half)
{
	struct vector a = read_vector(lifter, operand(lifter, first_source(lifter)));
	struct vector b = read_vector(lifter, operand(lifter, first_source(lifter) + 1));

	for (unsigned int i = 0; i < NR_LANES; i += 2) {
		a.lanes[i] = a.lanes[i + half];
		a.lanes[i + 1] = b.lanes[i + half];
	}
	write_vector(lifter, a);
}

static bool lift_broadcast(struct lifter *lifter, unsigned int bits)
{
	u32 value = read_lane(lifter, operand(lifter, 1), 0);
	struct vector vector;

	if (bits < 64)
		value = lift_term(lifter, TERM_MULTIPLY, 64, lift_extract(lifter, bits, value, 0),
				  lift_constant(lifter, UINT64_MAX / mask_of_bits(bits)));
	for (unsigned int i = 0; i < NR_LANES; i++)
		vector.lanes[i] = value;
	write_vector(lifter, vector);
	return true;
}

static u32 combine(struct lifter *lifter, enum term_op op, u32 a, u32 b)
{
	if (a == b && (op == TERM_XOR || op == TERM_SUBTRACT || op == TERM_BYTES_EQUAL))
		return lift_constant(lifter, op == TERM_BYTES_EQUAL ? UINT64_MAX : 0);
	return lift_term(lifter, op, 64, a, b);
}

static struct vector combine_sources(struct lifter *lifter, enum term_op op)
{
	const struct operand *first = operand(lifter, first_source(lifter));
	struct vector a = read_vector(lifter, first), b = read_vector(lifter, first + 1);

	for (unsigned int i = 0; i < lanes_in(first); i++)
		a.lanes[i] = combine(lifter, op, a.lanes[i], b.lanes[i]);
	return a;
}

/* Returns a bit for each byte of @vector: its top one. */
static u32 gather_signs(struct lifter *lifter, struct vector vector, unsigned int count)
{
	u32 signs = lift_term(lifter, TERM_BYTE_SIGNS, 64, vector.lanes[0], 0);

	for (unsigned int i = 1; i < count; i++)
		signs = lift_detailed(lifter, TERM_INSERT, 8, signs,
				      lift_term(lifter, TERM_BYTE_SIGNS, 64, vector.lanes[i], 0),
				      8 * i);
	return signs;
}

/* Set a mask from the bytes that are equal, or with @tests those that have no bit in common. */
static bool lift_byte_mask(struct lifter *lifter, bool tests, bool is_negated)
{
	const struct operand *a = operand(lifter, 1), *b = operand(lifter, 2);
	bool is_alone = tests && b->type == OPERAND_VECTOR && a->reg == b->reg;
	struct vector vector = is_alone ?
				       read_vector(lifter, a) :
				       combine_sources(lifter, tests ? TERM_AND : TERM_BYTES_EQUAL);
	u32 signs;

	for (unsigned int i = 0; tests && i < lanes_in(a); i++)
		vector.lanes[i] = combine(lifter, TERM_BYTES_EQUAL, vector.lanes[i],
					  lift_constant(lifter, 0));
	signs = gather_signs(lifter, vector, lanes_in(a));
	if (is_negated)
		signs = lift_term(lifter, TERM_XOR, a->bits / 8, signs,
				  lift_constant(lifter, UINT64_MAX));
	lift_write(lifter, operand(lifter, 0), signs);
	return true;
}

static bool lift_lanewise(struct lifter *lifter, enum term_op op)
{
	if (operand(lifter, 0)->type == OPERAND_MASK)
		return op == TERM_BYTES_EQUAL && lift_byte_mask(lifter, false, false);
	if (operand(lifter, 0)->type != OPERAND_VECTOR)
		return false;
	write_vector(lifter, combine_sources(lifter, op));
	return true;
}

static bool is_whole_move(u16 mnemonic)
{
	static const u16 moves[] = {
		M(MOVDQU),   M(MOVDQA),	   M(MOVUPS),	 M(MOVAPS),    M(MOVUPD),    M(MOVAPD),
		M(VMOVDQU),  M(VMOVDQA),   M(VMOVUPS),	 M(VMOVAPS),   M(VMOVUPD),   M(VMOVAPD),
		M(VMOVDQU8), M(VMOVDQU16), M(VMOVDQU32), M(VMOVDQU64), M(VMOVDQA32), M(VMOVDQA64),
		M(MOVNTDQ),  M(VMOVNTDQ),  M(MOVNTPS),	 M(VMOVNTPS),  M(LDDQU),     M(VLDDQU),
	};

	for (size_t i = 0; i < ARRAY_SIZE(moves); i++)
		if (moves[i] == mnemonic)
			return true;
	return false;
}

static bool lift_lane_move(struct lifter *lifter)
{
	u64 lane = operand(lifter, lifter->operation->count - 1)->number & 1;

	switch (lifter->operation->mnemonic) {
	case M(MOVLPS):
	case M(MOVLPD):
	case M(VMOVLPS):
	case M(VMOVLPD):
		lift_half_move(lifter, 0, 0);
		return true;
	case M(MOVHPS):
	case M(MOVHPD):
	case M(VMOVHPS):
	case M(VMOVHPD):
	case M(MOVLHPS):
		lift_half_move(lifter, 1, 0);
		return true;
	case M(MOVHLPS):
		lift_half_move(lifter, 0, 1);
		return true;
	case M(PINSRQ):
	case M(VPINSRQ):
	case M(PEXTRQ):
	case M(VPEXTRQ):
		lift_half_move(lifter, lane, 0);
		return true;
	case M(PUNPCKLQDQ):
	case M(VPUNPCKLQDQ):
	case M(UNPCKLPD):
		lift_unpack(lifter, 0);
		return true;
	case M(PUNPCKHQDQ):
	case M(VPUNPCKHQDQ):
	case M(UNPCKHPD):
		lift_unpack(lifter, 1);
		return true;
	default:
		return false;
	}
}

static bool lift_moves(struct lifter *lifter)
{
	switch (lifter->operation->mnemonic) {
	case M(MOVD):
	case M(VMOVD):
		return lift_scalar_move(lifter, 32, false);
	case M(MOVQ):
	case M(VMOVQ):
		return lift_scalar_move(lifter, 64, false);
	case M(MOVSS):
	case M(VMOVSS):
		return lift_scalar_move(lifter, 32, true);
	case M(MOVSD):
	case M(VMOVSD):
		return lift_scalar_move(lifter, 64, true);
	case M(VPBROADCASTB):
		return lift_broadcast(lifter, 8);
	case M(VPBROADCASTD):
		return lift_broadcast(lifter, 32);
	case M(VPBROADCASTQ):
	case M(MOVDDUP):
		return lift_broadcast(lifter, 64);
	default:
		if (!is_whole_move(lifter->operation->mnemonic))
			return lift_lane_move(lifter);
		write_vector(lifter, read_vector(lifter, operand(lifter, 1)));
		return true;
	}
}

static bool lift_computation(struct lifter *lifter)
{
	switch (lifter->operation->mnemonic) {
	case M(PXOR):
	case M(VPXOR):
	case M(VPXORD):
	case M(VPXORQ):
	case M(XORPS):
	case M(XORPD):
	case M(VXORPS):
	case M(VXORPD):
		return lift_lanewise(lifter, TERM_XOR);
	case M(POR):
	case M(VPOR):
	case M(VPORQ):
		return lift_lanewise(lifter, TERM_OR);
	case M(PAND):
	case M(VPAND):
		return lift_lanewise(lifter, TERM_AND);
	case M(PADDQ):
	case M(VPADDQ):
		return lift_lanewise(lifter, TERM_ADD);
	case M(PCMPEQB):
	case M(VPCMPEQB):
		return lift_lanewise(lifter, TERM_BYTES_EQUAL);
	case M(PMINUB):
	case M(VPMINUB):
		return lift_lanewise(lifter, TERM_BYTES_MINIMUM);
	default:
		return false;
	}
}

static bool lift_to_mask(struct lifter *lifter)
{
	const struct operand *from = operand(lifter, 1);
	u64 predicate = operand(lifter, 3)->number & 7;

	switch (lifter->operation->mnemonic) {
	case M(PMOVMSKB):
	case M(VPMOVMSKB):
		if (from->type != OPERAND_VECTOR)
			return false;
		lift_write(lifter, operand(lifter, 0),
			   gather_signs(lifter, read_vector(lifter, from), lanes_in(from)));
		return true;
	case M(VPCMPB):
	case M(VPCMPUB):
		return (predicate == PREDICATE_EQUAL || predicate == PREDICATE_NOT_EQUAL) &&
		       lift_byte_mask(lifter, false, predicate == PREDICATE_NOT_EQUAL);
	case M(VPTESTNMB):
	case M(VPTESTMB):
		return lift_byte_mask(lifter, true, lifter->operation->mnemonic == M(VPTESTMB));
	case M(KMOVD):
	case M(KMOVQ):
		lift_write(lifter, operand(lifter, 0),
			   lift_extract(lifter, lifter->operation->mnemonic == M(KMOVD) ? 32 : 64,
					lift_read(lifter, from), 0));
		return true;
	default:
		return false;
	}
}

static void zero_upper_lanes(struct lifter *lifter)
{
	u32 zero = lift_constant(lifter, 0);

	for (unsigned int reg = 0; reg < NR_VECTORS / 2; reg++)
		for (unsigned int i = 2; i < NR_LANES; i++)
			lifter->machine->lanes[reg][i] = zero;
}

bool lift_vector(struct lifter *lifter)
{
	if (lifter->operation->mask)
		return lift_masked_store(lifter);
	if (lifter->operation->mnemonic == M(VZEROUPPER)) {
		zero_upper_lanes(lifter);
		return true;
	}
	return !lifter->operation->broadcasts &&
	       (lift_moves(lifter) || lift_computation(lifter) || lift_to_mask(lifter));
}
