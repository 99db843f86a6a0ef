// SPDX-License-Identifier: GPL-2.0
/*
 * A call stack, kept from branches alone.  Calls and returns do not always
 * pair: there are tail calls, signals, and returns to functions that were
 * entered before the trace begins.  Those are never given a frame.
 */
#include "calls/stack.h"

/* Bounds the cost of a branch that matches no frame, in a very deep stack. */
#define MAX_SEARCH 4096

/* Twice what fits in a stack of the default size.  Past it, the outer frames are forgotten. */
#define MAX_DEPTH (1 << 20)

/* The first few explain a crash; the rest follow from them. */
#define MAX_STRAYS 8

static void report(const struct stack *stack, enum call_kind kind, bool resumed)
{
	const struct frame *top = &stack->frames.items[stack->frames.count - 1];
	const struct call call = {
		.kind = kind,
		.tid = stack->tid,
		.depth = stack->frames.count - 1,
		.resumed = resumed,
		.was_resolver = top->was_resolver,
		.tsc = *stack->tsc,
		.enter_tsc = top->tsc,
		.function = top->function,
	};

	stack->take(stack->context, &call);
}

static struct frame *add_frame(struct stack *stack, const struct frame *frame)
{
	struct frame *added = array_push(&stack->frames);

	*added = *frame;
	added->tsc = *stack->tsc;
	return added;
}

void stack_push(struct stack *stack, const struct frame *frame, const struct function *function)
{
	/* Generated code keeps to no convention. */
	bool generated = function->generated || stack_top(stack)->generated;
	struct frame *added;
	size_t depth;

	if (stack->frames.count == MAX_DEPTH)
		stack_restart(stack, stack_top(stack));
	depth = stack->frames.count;
	if (function->role == ROLE_SETJMP && frame->kind == FRAME_CALL)
		*(depth ? &stack->frames.items[depth - 1].landing :
			  &stack->base_landing) = frame->resume;
	added = add_frame(stack, frame);
	added->function = *function;
	added->doubtful |= generated;
	added->unrun = true;
	report(stack, CALL_ENTER, false);
}

void stack_restore(struct stack *stack, const struct frame *frame)
{
	add_frame(stack, frame)->doubtful = true;
	report(stack, CALL_ENTER, true);
}

void stack_unwind(struct stack *stack, size_t depth)
{
	for (; stack->frames.count > depth; stack->frames.count--)
		report(stack, CALL_LEAVE, false);
}

void stack_restart(struct stack *stack, const struct function *function)
{
	stack_unwind(stack, 0);
	stack->base = function ? *function : (struct function){};
	stack->base_landing = 0;
}

size_t stack_floor(const struct stack *stack)
{
	return stack->frames.count - min_u64(stack->frames.count, MAX_SEARCH);
}

size_t stack_innermost_call(const struct stack *stack)
{
	size_t depth = stack->frames.count, floor = stack_floor(stack);

	while (depth > floor && stack->frames.items[depth - 1].kind == FRAME_JUMP)
		depth--;
	return depth;
}

bool stack_resume(struct stack *stack, const struct function *function, size_t floor)
{
	for (size_t depth = stack->frames.count + 1; depth-- > floor;) {
		if (stack_function(stack, depth)->start == function->start && function->is_code) {
			stack_unwind(stack, depth);
			return true;
		}
	}
	return false;
}

bool stack_return_to(struct stack *stack, u64 address)
{
	for (size_t depth = stack->frames.count, floor = stack_floor(stack); depth > floor;
	     depth--) {
		const struct frame *frame = &stack->frames.items[depth - 1];

		if (frame->kind == FRAME_CALL && frame->resume == address) {
			stack_unwind(stack, depth - 1);
			return true;
		}
	}
	return false;
}

void stack_doubt(struct stack *stack)
{
	for (size_t depth = stack_floor(stack); depth < stack->frames.count; depth++)
		stack->frames.items[depth].doubtful = true;
}

/* A tracer that took a return for itself has now passed it on. */
static bool heal(struct stack *stack, u64 address)
{
	size_t depth = stack_innermost_call(stack), count = stack->strays.count;

	if (!depth || stack->frames.items[depth - 1].kind != FRAME_STRAY ||
	    stack->frames.items[depth - 1].resume != address)
		return false;
	if (count && stack->strays.items[count - 1].expected == address)
		stack->strays.count--;
	return stack_return_to(stack, address);
}

void stack_jump(struct stack *stack, const struct pending_branch *from, u64 address,
		const struct function *function)
{
	const struct function *top = stack_top(stack);
	bool inside = function_has_inside(function, address);
	bool bounded = function_is_bounded(function);

	if (heal(stack, address))
		return;
	/* In code with no known bounds, a jump is most likely within a function. */
	if (!bounded && !function_is_bounded(top) && function->is_code && top->is_code &&
	    function->binary == top->binary)
		return;
	/* To the start of one is a new call, unless tail calls have come round. */
	if (stack_resume(stack, function,
			 inside ? stack_floor(stack) : stack_innermost_call(stack)))
		return;
	if (!stack->frames.count && !top->is_code && (inside || (!bounded && function->is_code)))
		stack->base = *function;
	else
		stack_push(stack,
			   &(struct frame){ FRAME_JUMP, .site = from->site, .resume = from->next },
			   function);
}

static void go_astray(struct stack *stack, const struct pending_branch *from, u64 address,
		      const struct function *function)
{
	size_t depth = stack_innermost_call(stack);
	const struct frame *call = depth ? &stack->frames.items[depth - 1] : NULL;
	struct stray stray = { *stack_top(stack), from->site, .target = *function,
			       .actual = address };

	if (call && call->kind == FRAME_CALL) {
		stray.caller = *stack_function(stack, depth - 1);
		stray.expected = call->resume;
	}
	if (function->role != ROLE_RETURN_HOOK && stack->strays.count < MAX_STRAYS &&
	    !(call && call->kind == FRAME_STRAY))
		*array_push(&stack->strays) = stray;
	stack_push(stack,
		   &(struct frame){ FRAME_STRAY, .site = from->site, .resume = stray.expected },
		   function);
}

/* The handler's frame gives way to the code that asks the kernel to resume. */
static void leave_handler(struct stack *stack, size_t depth, const struct function *function)
{
	struct frame signal = stack->frames.items[depth - 1];

	signal.returning = true;
	stack_unwind(stack, depth - 1);
	stack_push(stack, &signal, function);
}

/* Must a return from within @call, to @function and not to its caller, be a mistake? */
static bool is_astray(const struct stack *stack, const struct frame *call,
		      const struct function *function)
{
	return function->role == ROLE_RETURN_HOOK ||
	       (call && call->kind == FRAME_CALL && !call->doubtful && !function->generated &&
		!stack_top(stack)->generated);
}

void stack_return(struct stack *stack, const struct pending_branch *from, u64 address,
		  const struct function *function)
{
	const struct frame *call;
	size_t depth;

	if ((stack->strays.count && heal(stack, address)) || stack_return_to(stack, address))
		return;

	/* No call that we saw returns here. */
	depth = stack_innermost_call(stack);
	call = depth ? &stack->frames.items[depth - 1] : NULL;
	if (function->is_code && !from->wrote_return_slot && call && call->kind == FRAME_SIGNAL) {
		leave_handler(stack, depth, function);
		return;
	}
	/* A call within a function has no frame, and neither has one by an inline retpoline. */
	if (!from->wrote_return_slot && function_has_inside(function, address) &&
	    stack_resume(stack, function, depth))
		return;

	if (!function->is_code || (!from->wrote_return_slot && is_astray(stack, call, function)))
		go_astray(stack, from, address, function);
	else if (from->wrote_return_slot || (call && call->kind != FRAME_CALL))
		stack_jump(stack, from, address, function);
	else if (!call || !stack_resume(stack, function, stack_floor(stack)))
		stack_restart(stack, function);
}

void stack_destroy(void *data)
{
	struct stack *stack = data;

	array_for_each(context, &stack->parked)
		free(context->frames.items);
	free(stack->parked.items);
	free(stack->strays.items);
	free(stack->frames.items);
	free(stack);
}
