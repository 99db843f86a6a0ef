// SPDX-License-Identifier: GPL-2.0
/* Lifting conditions, branches and the stack.  Where a branch went is a fact about its inputs. */
#include "values/lift.h"

/* The even condition codes.  The odd one after each is its opposite. */
#define CONDITION_EQUAL 4
#define CONDITION_BELOW_OR_EQUAL 6
#define CONDITION_SIGN 8
#define CONDITION_LESS 12
#define CONDITION_LESS_OR_EQUAL 14

/* A condition holds if its term is 1, or with @is_negated if that is 0. */
struct condition {
	u32 term;
	bool is_negated;
};

static u32 compare(struct lifter *lifter, enum term_op op, u32 a, u32 b)
{
	return lift_term(lifter, op, lifter->machine->flags.bits, a, b);
}

static struct condition condition_of_compare(struct lifter *lifter, unsigned int code)
{
	struct flags *flags = &lifter->machine->flags;

	switch (code) {
	case CONDITION_BELOW:
		return (struct condition){ compare(lifter, TERM_BELOW, flags->a, flags->b) };
	case CONDITION_BELOW_OR_EQUAL:
		return (struct condition){ compare(lifter, TERM_BELOW, flags->b, flags->a), true };
	case CONDITION_LESS:
		return (struct condition){ compare(lifter, TERM_LESS, flags->a, flags->b) };
	case CONDITION_LESS_OR_EQUAL:
		return (struct condition){ compare(lifter, TERM_LESS, flags->b, flags->a), true };
	case CONDITION_EQUAL:
		if (!flags->result)
			return (struct condition){ compare(lifter, TERM_EQUAL, flags->a,
							   flags->b) };
		break;
	case CONDITION_SIGN:
		if (!flags->result)
			flags->result = compare(lifter, TERM_SUBTRACT, flags->a, flags->b);
		break;
	default:
		break;
	}
	return (struct condition){};
}

static struct condition condition_of(struct lifter *lifter, unsigned int code)
{
	const struct flags *flags = &lifter->machine->flags;
	bool has_result = flags->source >= FLAGS_COMPARE && flags->source <= FLAGS_ZERO;
	unsigned int even = code & 0xe;
	struct condition condition = {};

	if (flags->source == FLAGS_COMPARE)
		condition = condition_of_compare(lifter, even);
	if (condition.term)
		;
	else if (even == CONDITION_EQUAL && has_result)
		condition.term = compare(lifter, TERM_EQUAL, flags->result,
					 lift_constant(lifter, 0));
	else if (even == CONDITION_SIGN && has_result && flags->source != FLAGS_ZERO)
		condition.term = compare(lifter, TERM_LESS, flags->result,
					 lift_constant(lifter, 0));
	else if (even == CONDITION_BELOW && flags->source == FLAGS_ADD)
		condition.term = compare(lifter, TERM_BELOW, flags->result, flags->a);
	else if (even == CONDITION_BELOW && flags->source == FLAGS_CARRY)
		condition.term = flags->a;
	else
		condition.term = lift_term(lifter, TERM_OPAQUE, 1, 0, 0);
	condition.is_negated ^= code & 1;
	return condition;
}

u32 lift_condition(struct lifter *lifter, unsigned int code)
{
	struct condition condition = condition_of(lifter, code);

	return condition.is_negated ?
		       lift_term(lifter, TERM_XOR, 1, condition.term, lift_constant(lifter, 1)) :
		       condition.term;
}

static bool is_jump_on_flags(const struct operation *operation)
{
	return operation->is_legacy &&
	       ((operation->opcode & 0xf0) == 0x70 || (operation->opcode & 0xf0) == 0x80);
}

static bool lift_conditional_jump(struct lifter *lifter)
{
	const struct operation *operation = lifter->operation;
	u64 next, after = lifter->site->address + lifter->site->length;
	struct condition condition;

	if (!is_jump_on_flags(operation))
		return false;
	if (!lift_next_address(lifter, &next) || operation->operands[0].number == after)
		return true;
	condition = condition_of(lifter, operation->opcode);
	lift_fact(lifter, condition.term, (next != after) != condition.is_negated);
	*array_extend(&lifter->flow->branches) = (struct branch_taken){ lifter->position,
									condition.term };
	return true;
}

static void lift_conditional_move(struct lifter *lifter)
{
	const struct operand *operands = lifter->operation->operands;
	struct condition condition = condition_of(lifter, lifter->operation->opcode);
	u32 choices[2] = { lift_read(lifter, &operands[1]) };

	choices[1] = lift_read(lifter, &operands[0]);
	lift_write(lifter, &operands[0],
		   lift_select(lifter, operands[0].bits, condition.term,
			       choices[condition.is_negated], choices[!condition.is_negated]));
}

static void push(struct lifter *lifter, u32 value)
{
	u32 top = lifter->machine->general[RSP];

	lift_store(lifter, lift_saved_word(lifter, top, -8), value);
	lift_set(lifter, RSP, lift_plus(lifter, top, -8));
}

/* Pop a word from @top, and then @more bytes. */
static u32 pop(struct lifter *lifter, u32 top, u64 more)
{
	u32 value = lift_load(lifter, lift_saved_word(lifter, top, 0));

	lift_set(lifter, RSP, lift_plus(lifter, top, 8 + (int64_t)more));
	return value;
}

static void note_target(struct lifter *lifter, u32 target)
{
	u64 next;

	if (lift_next_address(lifter, &next))
		lift_fact(lifter, target, next);
	/* The ABI has the direction flag clear at each call and return. */
	lifter->machine->direction = DIRECTION_UP;
}

static bool lift_branch(struct lifter *lifter)
{
	const struct operand *target = &lifter->operation->operands[0];
	bool is_direct = target->type == OPERAND_IMMEDIATE;

	switch (lifter->site->branch) {
	case BRANCH_CONDITIONAL:
		return lift_conditional_jump(lifter);
	case BRANCH_RETURN:
		note_target(lifter, pop(lifter, lifter->machine->general[RSP],
					is_direct ? target->number : 0));
		return true;
	case BRANCH_JUMP:
	case BRANCH_CALL:
		if (!is_direct)
			note_target(lifter, lift_read(lifter, target));
		if (lifter->site->branch == BRANCH_CALL)
			push(lifter,
			     lift_constant(lifter, lifter->site->address + lifter->site->length));
		return true;
	default:
		return false;
	}
}

static bool lift_stack(struct lifter *lifter)
{
	const struct operand *operand = &lifter->operation->operands[0];
	const u32 *general = lifter->machine->general;

	switch (lifter->operation->mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
		push(lifter, lift_read(lifter, operand));
		return true;
	case ZYDIS_MNEMONIC_PUSHFQ:
		push(lifter, lift_term(lifter, TERM_OPAQUE, 64, 0, 0));
		return true;
	case ZYDIS_MNEMONIC_POP:
		if (operand->type == OPERAND_OTHER)
			return false;
		lift_write(lifter, operand, pop(lifter, general[RSP], 0));
		return true;
	case ZYDIS_MNEMONIC_POPFQ:
		pop(lifter, general[RSP], 0);
		lifter->machine->flags.source = FLAGS_UNKNOWN;
		lifter->machine->direction = DIRECTION_UNKNOWN;
		return true;
	case ZYDIS_MNEMONIC_LEAVE:
		lift_set(lifter, RBP, pop(lifter, general[RBP], 0));
		return true;
	default:
		return false;
	}
}

bool lift_control(struct lifter *lifter)
{
	const struct operation *operation = lifter->operation;

	if (lifter->site->branch)
		return operation->mnemonic && !operation->is_far && lift_branch(lifter);
	if (operation->category == ZYDIS_CATEGORY_CMOV)
		lift_conditional_move(lifter);
	else if (operation->category == ZYDIS_CATEGORY_SETCC)
		lift_write(lifter, &operation->operands[0],
			   lift_condition(lifter, operation->opcode));
	else
		return operation->bits == 64 && lift_stack(lifter);
	return true;
}
