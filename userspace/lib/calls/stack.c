// SPDX-License-Identifier: GPL-2.0
/*
 * A call stack that is rebuilt from branches alone.  Calls and returns do not
 * always pair up: there are tail calls, signals, corrupt return addresses, and
 * returns to functions that were entered before the trace begins.  A function of
 * that last kind gets no frame, and becomes the stack's base.
 */
#include "calls/stack.h"

/* How many frames a search looks at.  It bounds the cost of a branch in a very deep stack. */
#define MAX_SEARCH 4096

/* Twice as many frames as fit in a stack of 8 MiB.  At this depth all are forgotten. */
#define MAX_DEPTH (1 << 20)

/* The first few bad returns explain a crash, and the rest follow from them. */
#define MAX_BAD_RETURNS 8

/* Tell the stack's consumer that the innermost frame is entered or left. */
static void report_call(const struct stack *stack, enum call_kind kind, bool resumed)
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

static inline struct frame *add_frame(struct stack *stack, const struct frame *frame)
{
	struct frame *added = array_extend(&stack->frames);

	*added = *frame;
	added->tsc = *stack->tsc;
	return added;
}

void stack_push(struct stack *stack, const struct frame *frame, const struct function *function)
{
	/* Generated code need not pair its calls and returns. */
	bool generated = function->generated || stack_top(stack)->generated;
	struct frame *added;
	size_t depth;

	if (stack->frames.count == MAX_DEPTH)
		stack_restart(stack, stack_top(stack));
	depth = stack->frames.count;
	/* Note in the caller's frame where a longjmp() back to it will arrive. */
	if (function->role == ROLE_SETJMP && frame->kind == FRAME_CALL)
		*(depth ? &stack->frames.items[depth - 1].setjmp_return :
			  &stack->base_setjmp_return) = frame->resume;
	added = add_frame(stack, frame);
	added->function = *function;
	added->uncertain |= generated;
	added->not_started = true;
	report_call(stack, CALL_ENTER, false);
}

void stack_restore(struct stack *stack, const struct frame *frame)
{
	add_frame(stack, frame)->uncertain = true;
	report_call(stack, CALL_ENTER, true);
}

void stack_unwind(struct stack *stack, size_t depth)
{
	for (; stack->frames.count > depth; stack->frames.count--)
		report_call(stack, CALL_LEAVE, false);
}

void stack_restart(struct stack *stack, const struct function *function)
{
	stack_unwind(stack, 0);
	stack->base = function ? *function : (struct function){};
	stack->base_setjmp_return = 0;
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

bool stack_unwind_to(struct stack *stack, const struct function *function, size_t floor)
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

void stack_mark_uncertain(struct stack *stack)
{
	for (size_t depth = stack_floor(stack); depth < stack->frames.count; depth++)
		stack->frames.items[depth].uncertain = true;
}

/*
 * A tracer such as kretprobes replaces a return address with that of its hook,
 * which later goes on to the real one.  If @address is where the last bad return
 * should have gone, that is what happened: withdraw the bad return, complete the
 * real one, and return true.
 */
static bool finish_hooked_return(struct stack *stack, u64 address)
{
	size_t depth = stack_innermost_call(stack), count = stack->bad_returns.count;

	if (!depth || stack->frames.items[depth - 1].kind != FRAME_BAD_RETURN ||
	    stack->frames.items[depth - 1].resume != address)
		return false;
	if (count && stack->bad_returns.items[count - 1].expected == address)
		stack->bad_returns.count--;
	return stack_return_to(stack, address);
}

void stack_jump(struct stack *stack, const struct pending_branch *from, u64 address,
		const struct function *function)
{
	const struct function *top = stack_top(stack);
	bool inside = function_has_inside(function, address);
	bool bounded = function_is_bounded(function);

	if (finish_hooked_return(stack, address))
		return;
	/* Where functions have no known bounds, a jump in one binary is most likely local. */
	if (!bounded && !function_is_bounded(top) && function->is_code && top->is_code &&
	    function->binary == top->binary)
		return;
	/*
	 * A jump into the middle of a function that is on the stack goes back to
	 * its frame.  A jump to a function's start is a tail call.  That reuses a
	 * frame only from the current chain of tail calls, so that a loop of them
	 * does not grow the stack.
	 */
	if (stack_unwind_to(stack, function,
			    inside ? stack_floor(stack) : stack_innermost_call(stack)))
		return;
	/* With nothing known yet, the function that execution is inside becomes the base. */
	if (!stack->frames.count && !top->is_code && (inside || (!bounded && function->is_code)))
		stack->base = *function;
	else
		stack_push(stack,
			   &(struct frame){ FRAME_JUMP, .site = from->site, .resume = from->next },
			   function);
}

/*
 * A return went to the wrong place.  Keep the frames, which show how the program
 * got there, and push one for the target.  Record it too, unless it goes to a
 * tracer's hook or merely follows from another bad return.
 */
static void take_bad_return(struct stack *stack, const struct pending_branch *from, u64 address,
			    const struct function *function)
{
	size_t depth = stack_innermost_call(stack);
	const struct frame *call = depth ? &stack->frames.items[depth - 1] : NULL;
	struct bad_return bad = { *stack_top(stack), from->site, .target = *function,
				  .actual = address };

	if (call && call->kind == FRAME_CALL) {
		bad.caller = *stack_function(stack, depth - 1);
		bad.expected = call->resume;
	}
	if (function->role != ROLE_RETURN_HOOK && stack->bad_returns.count < MAX_BAD_RETURNS &&
	    !(call && call->kind == FRAME_BAD_RETURN))
		*array_push(&stack->bad_returns) = bad;
	stack_push(stack,
		   &(struct frame){ FRAME_BAD_RETURN, .site = from->site, .resume = bad.expected },
		   function);
}

/* A signal handler returns to the code that calls sigreturn, which takes over its frame. */
static void leave_handler(struct stack *stack, size_t depth, const struct function *function)
{
	struct frame signal = stack->frames.items[depth - 1];

	signal.in_sigreturn = true;
	stack_unwind(stack, depth - 1);
	stack_push(stack, &signal, function);
}

/*
 * A return from within @call goes to @function, and matches no call on the stack.
 * Is it certainly a bad return, and not just a sign that the stack is out of date?
 */
static bool is_bad_return(const struct stack *stack, const struct frame *call,
			  const struct function *function)
{
	return function->role == ROLE_RETURN_HOOK ||
	       (call && call->kind == FRAME_CALL && !call->uncertain && !function->generated &&
		!stack_top(stack)->generated);
}

void stack_return(struct stack *stack, const struct pending_branch *from, u64 address,
		  const struct function *function)
{
	const struct frame *call;
	size_t depth;

	if ((stack->bad_returns.count && finish_hooked_return(stack, address)) ||
	    stack_return_to(stack, address))
		return;

	/* No call on the stack returns to @address. */
	depth = stack_innermost_call(stack);
	call = depth ? &stack->frames.items[depth - 1] : NULL;
	if (function->is_code && !from->wrote_return_slot && call && call->kind == FRAME_SIGNAL) {
		leave_handler(stack, depth, function);
		return;
	}
	/*
	 * It may end a call that has no FRAME_CALL: a call within one function, or
	 * a call by an inline retpoline, which looked like a jump.
	 */
	if (!from->wrote_return_slot && function_has_inside(function, address) &&
	    stack_unwind_to(stack, function, depth))
		return;

	if (!function->is_code ||
	    (!from->wrote_return_slot && is_bad_return(stack, call, function)))
		take_bad_return(stack, from, address, function);
	else if (from->wrote_return_slot || (call && call->kind != FRAME_CALL))
		stack_jump(stack, from, address, function);
	else if (!call || !stack_unwind_to(stack, function, stack_floor(stack)))
		stack_restart(stack, function);
}

void stack_destroy(void *data)
{
	struct stack *stack = data;

	array_for_each(coroutine, &stack->coroutines)
		free(coroutine->frames.items);
	free(stack->coroutines.items);
	free(stack->bad_returns.items);
	free(stack->frames.items);
	free(stack);
}
