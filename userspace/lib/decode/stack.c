// SPDX-License-Identifier: GPL-2.0
/*
 * A call stack, kept from branches alone.  Calls and returns do not always
 * pair: there are tail calls, longjmp, signals, and returns to functions that
 * were entered before the trace begins.  Those are never given a frame.
 */
#include "decode/stack.h"

#define MAX_INSTRUCTION_SIZE 15

/* Bounds the cost of a branch that matches no frame, in a very deep stack. */
#define MAX_SEARCH 4096

const struct function *stack_top(const struct stack *stack)
{
	size_t count = stack->frames.count;

	return count ? &stack->frames.items[count - 1].function : &stack->base;
}

static void report(const struct stack *stack, enum call_kind kind)
{
	const struct frame *top = &stack->frames.items[stack->frames.count - 1];
	const struct call call = {
		.kind = kind,
		.tid = stack->tid,
		.depth = stack->frames.count - 1,
		.tsc = *stack->tsc,
		.enter_tsc = top->tsc,
		.function = top->function,
	};

	stack->take(stack->context, &call);
}

void stack_push(struct stack *stack, enum frame_kind kind, u64 call_site,
		const struct function *function)
{
	*array_push(&stack->frames) = (struct frame){ kind, call_site, *stack->tsc, *function };
	report(stack, CALL_ENTER);
}

void stack_unwind(struct stack *stack, size_t depth)
{
	for (; stack->frames.count > depth; stack->frames.count--)
		report(stack, CALL_LEAVE);
}

static size_t search_floor(const struct stack *stack)
{
	return stack->frames.count - min_u64(stack->frames.count, MAX_SEARCH);
}

/* The depth of the innermost frame that is not a jump, or else 0. */
static size_t innermost_call(const struct stack *stack)
{
	size_t depth = stack->frames.count;

	while (depth && stack->frames.items[depth - 1].kind == FRAME_JUMP)
		depth--;
	return depth;
}

void stack_leave_call(struct stack *stack)
{
	size_t depth = innermost_call(stack);

	stack_unwind(stack, depth ? depth - 1 : 0);
}

/* Unwind to the innermost frame of @function above @floor, if there is one. */
static bool resume(struct stack *stack, const struct function *function, size_t floor)
{
	for (size_t depth = stack->frames.count; depth > floor; depth--) {
		if (stack->frames.items[depth - 1].function.start == function->start) {
			stack_unwind(stack, depth);
			return true;
		}
	}
	if (floor || stack->base.start != function->start)
		return false;
	stack_unwind(stack, 0);
	return true;
}

static void restart(struct stack *stack, const struct function *function)
{
	stack_unwind(stack, 0);
	stack->base = *function;
}

static bool is_inside(u64 address, const struct function *function)
{
	return function->name && address != function->start;
}

void stack_jump(struct stack *stack, u64 address, const struct function *function)
{
	const struct function *top = stack_top(stack);
	size_t call = innermost_call(stack);

	/* In code with no symbols, a jump is most likely within a function. */
	if (!function->name && !top->name && function->binary == top->binary)
		return;
	/* To the start of one is a new call, unless tail calls have come round. */
	if (resume(stack, function,
		   is_inside(address, function) ? search_floor(stack) : (call ? call - 1 : 0)))
		return;
	if (!stack->frames.count && (is_inside(address, function) || !function->name))
		stack->base = *function;
	else
		stack_push(stack, FRAME_JUMP, 0, function);
}

void stack_return(struct stack *stack, u64 address, const struct function *function)
{
	bool was_called = innermost_call(stack);

	for (size_t depth = stack->frames.count; depth > search_floor(stack); depth--) {
		const struct frame *frame = &stack->frames.items[depth - 1];

		if (frame->kind == FRAME_CALL &&
		    address - frame->call_site - 1 < MAX_INSTRUCTION_SIZE) {
			stack_unwind(stack, depth - 1);
			return;
		}
	}

	/* No call that we saw returns here. */
	if (is_inside(address, function)) {
		if (!was_called || !resume(stack, function, search_floor(stack)))
			restart(stack, function);
		return;
	}
	if (!was_called && !function->name && (function->binary || is_kernel_address(address))) {
		restart(stack, function);
		return;
	}
	/* A signal's handler going to its trampoline, or a smashed address. */
	if ((function->name || function->binary) && stack->frames.count &&
	    stack->frames.items[stack->frames.count - 1].kind == FRAME_JUMP)
		stack_unwind(stack, stack->frames.count - 1);
	else
		stack_leave_call(stack);
	stack_push(stack, FRAME_JUMP, 0, function);
}

void stack_far_return(struct stack *stack, u64 address, const struct function *function)
{
	/* An iret to the next instruction, which only serialises. */
	if (function->name && function->start == stack_top(stack)->start)
		return;
	for (size_t depth = stack->frames.count; depth > search_floor(stack); depth--) {
		if (stack->frames.items[depth - 1].kind == FRAME_INTERRUPT) {
			stack_unwind(stack, depth - 1);
			if (function->role == ROLE_PLAIN)
				stack_jump(stack, address, function);
			return;
		}
	}
	restart(stack, function);
}
