// SPDX-License-Identifier: GPL-2.0
/*
 * longjmp(), exceptions and coroutines.  The trace has no stack pointer, so the
 * stack that execution goes on with is known only by where it goes on.
 */
#include "calls/stack_switch.h"

#define MAX_PARKED 64
#define MAX_PARKED_FRAMES 256

/* How many frames two contexts share, from the innermost on. */
static size_t count_common(const struct context *a, const struct context *b)
{
	size_t count = 0;

	while (count < a->frames.count && count < b->frames.count &&
	       a->frames.items[a->frames.count - 1 - count].site ==
		       b->frames.items[b->frames.count - 1 - count].site)
		count++;
	return count;
}

static void unpark(struct stack *stack, struct context *context)
{
	struct context *end = stack->parked.items + stack->parked.count--;

	free(context->frames.items);
	memmove(context, context + 1, (end - context - 1) * sizeof(*context));
}

/* The caller frees its frames. */
static struct context innermost_of(const struct frame *frames, size_t count,
				   const struct function *base, size_t wanted)
{
	size_t first = count - min_u64(count, wanted);
	struct context context = { .base = first ? frames[first - 1].function : *base,
				   .copies = 1 };

	for (; first < count; first++)
		*array_push(&context.frames) = frames[first];
	return context;
}

static void park(struct stack *stack)
{
	struct context context = innermost_of(stack->frames.items, stack->frames.count,
					      &stack->base, MAX_PARKED_FRAMES);

	array_for_each(other, &stack->parked) {
		if (other->frames.count == context.frames.count &&
		    count_common(other, &context) == context.frames.count) {
			other->copies++;
			free(context.frames.items);
			return;
		}
	}
	if (stack->parked.count == MAX_PARKED)
		unpark(stack, stack->parked.items);
	*array_push(&stack->parked) = context;
}

static bool returns_to(const struct context *context, u64 address)
{
	size_t depth = context->frames.count;

	while (depth && context->frames.items[depth - 1].kind == FRAME_JUMP)
		depth--;
	return depth && context->frames.items[depth - 1].resume == address;
}

/* The depth of the frame that called setjmp() to return at @address, or 0. */
static size_t find_landing(const struct frame *frames, size_t count, u64 address)
{
	while (count && frames[count - 1].landing != address)
		count--;
	return count;
}

static bool lands_at(const struct context *context, u64 address)
{
	return find_landing(context->frames.items, context->frames.count, address);
}

/* If several may be meant, only what they all share is known. */
static bool take_parked(struct stack *stack, u64 address,
			bool (*is_meant)(const struct context *context, u64 address))
{
	struct context *found = NULL, taken;
	size_t common = SIZE_MAX, depth;

	array_for_each(context, &stack->parked) {
		if (is_meant(context, address) && found)
			common = min_u64(common, count_common(found, context));
		else if (is_meant(context, address))
			found = context;
	}
	if (!found)
		return false;
	taken = innermost_of(found->frames.items, found->frames.count, &found->base, common);
	if (common == SIZE_MAX && !--found->copies)
		unpark(stack, found);

	park(stack);
	stack_restart(stack, &taken.base);
	array_for_each(frame, &taken.frames)
		stack_restore(stack, frame);
	depth = find_landing(taken.frames.items, taken.frames.count, address);
	free(taken.frames.items);
	if (!stack_return_to(stack, address))
		stack_unwind(stack, depth);
	return true;
}

/* Which of a recursive function's frames has caught an exception is not known. */
static bool catch_in(struct stack *stack, const struct function *function)
{
	if (!stack_resume(stack, function, stack_floor(stack)))
		return false;
	for (size_t depth = stack_floor(stack); depth < stack->frames.count; depth++) {
		if (stack_function(stack, depth)->start == function->start) {
			stack_doubt(stack);
			break;
		}
	}
	return true;
}

/* The loader has bound a symbol, and now makes the call that it stood in for. */
static void replace_call(struct stack *stack, size_t depth, const struct function *function)
{
	struct frame call = stack->frames.items[depth - 1];

	stack->frames.items[depth - 1].was_resolver = true;
	stack_unwind(stack, depth - 1);
	stack_push(stack, &call, function);
}

static bool stay_on_stack(struct stack *stack, const struct pending_branch *from, u64 address,
			  const struct function *function)
{
	size_t floor = stack_floor(stack), call = stack_innermost_call(stack);
	size_t landing = find_landing(stack->frames.items + floor, stack->frames.count - floor,
				      address);

	if (landing || stack->base_landing == address) {
		stack_unwind(stack, landing ? floor + landing : 0);
		return true;
	}
	/* swapcontext() never returns to the stack that called it. */
	if (from->wrote_return_slot && from->branch == BRANCH_RETURN && call &&
	    stack->frames.items[call - 1].resume == address)
		return false;
	if (from->branch == BRANCH_RETURN && stack_return_to(stack, address))
		return true;
	if (function_has_inside(function, address))
		return catch_in(stack, function);
	if (from->branch == BRANCH_RETURN || !call ||
	    stack->frames.items[call - 1].kind != FRAME_CALL || !function_is_bounded(function))
		return false;
	replace_call(stack, call, function);
	return true;
}

void stack_switch(struct stack *stack, const struct pending_branch *from, u64 address,
		  const struct function *function)
{
	if (!function->is_code) {
		if (from->branch == BRANCH_RETURN && !from->wrote_return_slot)
			stack_return(stack, from, address, function);
		else
			stack_jump(stack, from, address, function);
		return;
	}
	if (take_parked(stack, address, returns_to) ||
	    stay_on_stack(stack, from, address, function) || take_parked(stack, address, lands_at))
		return;
	park(stack);
	stack_restart(stack, NULL);
	stack_jump(stack, &(struct pending_branch){}, address, function);
}
