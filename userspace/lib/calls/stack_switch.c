// SPDX-License-Identifier: GPL-2.0
/*
 * Branches that follow a load of the stack pointer: longjmp(), exceptions,
 * coroutines and the dynamic loader's lazy binding.  The trace does not show the
 * stack pointer's value, so which stack and frame execution goes on with is
 * inferred from the branch's target.
 */
#include "calls/stack.h"

/* How many suspended coroutines are remembered, and how many inner frames of each. */
#define MAX_COROUTINES 64
#define MAX_COROUTINE_FRAMES 256

/* Returns how many frames two coroutines share, counting from the innermost. */
static size_t count_common(const struct coroutine *a, const struct coroutine *b)
{
	size_t count = 0;

	while (count < a->frames.count && count < b->frames.count &&
	       a->frames.items[a->frames.count - 1 - count].site ==
		       b->frames.items[b->frames.count - 1 - count].site)
		count++;
	return count;
}

static void drop_coroutine(struct stack *stack, struct coroutine *coroutine)
{
	struct coroutine *end = stack->coroutines.items + stack->coroutines.count--;

	free(coroutine->frames.items);
	memmove(coroutine, coroutine + 1, (end - coroutine - 1) * sizeof(*coroutine));
}

/* Copy the innermost @wanted of @count frames.  The caller frees the copy's frames. */
static struct coroutine innermost_of(const struct frame *frames, size_t count,
				     const struct function *base, size_t wanted)
{
	size_t first = count - min_u64(count, wanted);
	struct coroutine coroutine = { .base = first ? frames[first - 1].function : *base,
				       .copies = 1 };

	for (; first < count; first++)
		*array_push(&coroutine.frames) = frames[first];
	return coroutine;
}

/* Remember the running stack as a suspended coroutine.  Identical ones share an entry. */
static void suspend_coroutine(struct stack *stack)
{
	struct coroutine coroutine = innermost_of(stack->frames.items, stack->frames.count,
						  &stack->base, MAX_COROUTINE_FRAMES);

	array_for_each(other, &stack->coroutines) {
		if (other->frames.count == coroutine.frames.count &&
		    count_common(other, &coroutine) == coroutine.frames.count) {
			other->copies++;
			free(coroutine.frames.items);
			return;
		}
	}
	if (stack->coroutines.count == MAX_COROUTINES)
		drop_coroutine(stack, stack->coroutines.items);
	*array_push(&stack->coroutines) = coroutine;
}

/* Does the coroutine's innermost call return to @address? */
static bool returns_to(const struct coroutine *coroutine, u64 address)
{
	size_t depth = coroutine->frames.count;

	while (depth && coroutine->frames.items[depth - 1].kind == FRAME_JUMP)
		depth--;
	return depth && coroutine->frames.items[depth - 1].resume == address;
}

/* Returns the depth of the innermost frame whose setjmp() returns to @address, or 0. */
static size_t find_setjmp(const struct frame *frames, size_t count, u64 address)
{
	while (count && frames[count - 1].setjmp_return != address)
		count--;
	return count;
}

static bool has_setjmp_at(const struct coroutine *coroutine, u64 address)
{
	return find_setjmp(coroutine->frames.items, coroutine->frames.count, address);
}

/*
 * Switch to the suspended coroutine that @matches says goes on at @address.  If
 * several do, restore only the inner frames that they all share.  Returns false if
 * none does.
 */
static bool resume_coroutine(struct stack *stack, u64 address,
			     bool (*matches)(const struct coroutine *coroutine, u64 address))
{
	struct coroutine *found = NULL, taken;
	size_t common = SIZE_MAX, depth;

	array_for_each(coroutine, &stack->coroutines) {
		if (matches(coroutine, address) && found)
			common = min_u64(common, count_common(found, coroutine));
		else if (matches(coroutine, address))
			found = coroutine;
	}
	if (!found)
		return false;
	taken = innermost_of(found->frames.items, found->frames.count, &found->base, common);
	if (common == SIZE_MAX && !--found->copies)
		drop_coroutine(stack, found);

	suspend_coroutine(stack);
	stack_restart(stack, &taken.base);
	array_for_each(frame, &taken.frames)
		stack_restore(stack, frame);
	depth = find_setjmp(taken.frames.items, taken.frames.count, address);
	free(taken.frames.items);
	if (!stack_return_to(stack, address))
		stack_unwind(stack, depth);
	return true;
}

/*
 * Unwind to the innermost frame of @function, which has caught an exception.  If
 * the function has outer frames too, one of those may be the real catcher.  Returns
 * false if it has no frame.
 */
static bool catch_in(struct stack *stack, const struct function *function)
{
	if (!stack_unwind_to(stack, function, stack_floor(stack)))
		return false;
	for (size_t depth = stack_floor(stack); depth < stack->frames.count; depth++) {
		if (stack_function(stack, depth)->start == function->start) {
			stack_mark_uncertain(stack);
			break;
		}
	}
	return true;
}

/* A stripped loader has no name for its resolver, but nothing else in it jumps in this way. */
static bool is_in_loader(const struct function *function)
{
	return function->binary && starts_with(binary_name(function->binary), "ld-");
}

/*
 * The dynamic loader has bound a symbol and jumps to it, so @function takes over its frame.  That
 * is a jump's frame if the symbol was reached by a tail call.
 */
static void replace_resolver(struct stack *stack, const struct function *function)
{
	size_t depth = stack->frames.count;
	struct frame call = stack->frames.items[depth - 1];

	stack->frames.items[depth - 1].was_resolver = true;
	stack_unwind(stack, depth - 1);
	stack_push(stack, &call, function);
}

/*
 * Apply the branch if it can be explained within the running stack: as a longjmp(),
 * an ordinary return, a caught exception, or lazy binding.  Returns false if it
 * cannot.
 */
static bool stay_on_stack(struct stack *stack, const struct pending_branch *from, u64 address,
			  const struct function *function)
{
	size_t floor = stack_floor(stack), call = stack_innermost_call(stack);
	size_t setjmp_depth = find_setjmp(stack->frames.items + floor, stack->frames.count - floor,
					  address);

	if (setjmp_depth || stack->base_setjmp_return == address) {
		stack_unwind(stack, setjmp_depth ? floor + setjmp_depth : 0);
		return true;
	}
	/*
	 * swapcontext() pushes its target and returns to it.  If that is its own
	 * return address, it is resuming another coroutine that was suspended at
	 * the same call.
	 */
	if (from->wrote_return_slot && from->branch == BRANCH_RETURN && call &&
	    stack->frames.items[call - 1].resume == address)
		return false;
	if (from->branch == BRANCH_RETURN && stack_return_to(stack, address))
		return true;
	if (function_has_inside(function, address))
		return catch_in(stack, function);
	if (from->branch == BRANCH_RETURN || !stack->frames.count ||
	    !is_in_loader(stack_top(stack)) || !function_is_bounded(function))
		return false;
	replace_resolver(stack, function);
	return true;
}

/*
 * Go leaves a goroutine by an ordinary call, so the frames of the one that it left are still on
 * the stack when it jumps to another.  Many wait in the same functions, and nothing says which.
 */
static bool enters_goroutine(const struct stack *stack)
{
	static const char *const names[] = { "gogo", "runtime.gogo", "runtime.gogo.abi0" };

	return name_matches_any(stack_top(stack)->name, names, ARRAY_SIZE(names));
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
	if (!enters_goroutine(stack)) {
		/* Try a suspended call, then the running stack, then another stack's setjmp(). */
		if (resume_coroutine(stack, address, returns_to) ||
		    stay_on_stack(stack, from, address, function) ||
		    resume_coroutine(stack, address, has_setjmp_at))
			return;
		suspend_coroutine(stack);
	}
	/* The target is on a stack that the trace has not shown, or cannot tell from others. */
	stack_restart(stack, NULL);
	stack_jump(stack, &(struct pending_branch){}, address, function);
}
