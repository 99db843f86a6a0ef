/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One task's call stack, as its branches imply it.  stack.c handles jumps and
 * returns, stack_switch.c those that follow a load of the stack pointer, and
 * signals.c a return from the kernel.
 *
 * A depth counts frames from the outside.  The function at depth 0 is the base,
 * which has no frame, and the function at depth N is that of frames.items[N - 1].
 */
#ifndef PTSNAP_CALLS_STACK_H
#define PTSNAP_CALLS_STACK_H

#include "calls/call.h"
#include "decode/block.h"

/* A branch whose target has yet to be seen.  It stays pending while thunks pass it on. */
struct pending_branch {
	enum branch branch;
	bool is_direct;
	bool wrote_return_slot; /* as in struct block */
	bool loads_sp; /* as in struct block, but in any block since this function was reached */
	bool called_within; /* the last call stayed inside its function, as a retpoline's does */
	u64 site; /* the address of the branch */
	u64 next; /* the address of the instruction after it */
};

/* For an INT instruction the trace gives its own address, but the task goes on after it. */
#define MAX_INT_SIZE 2

/* How a frame was entered from its parent, which is the function one depth further out. */
enum frame_kind {
	FRAME_CALL,
	FRAME_JUMP, /* a tail call or other jump; one return ends this frame and its parent's */
	FRAME_INTERRUPT, /* an interrupt, an exception or a system call */
	FRAME_SIGNAL,
	FRAME_BAD_RETURN, /* the parent returned here, and not to its caller */
};

struct frame {
	enum frame_kind kind;
	bool uncertain; /* it may have ended unseen, so a mismatched return proves nothing */
	bool asynchronous; /* entered by an interrupt or a fault, not by a branch or system call */
	bool not_started; /* none of its instructions has run yet */
	bool was_resolver; /* as in struct call */
	bool in_sigreturn; /* with FRAME_SIGNAL: the handler has returned to the trampoline */
	u64 site; /* the instruction in the parent from which it was entered */
	u64 resume; /* where the parent goes on afterwards */
	u64 setjmp_return; /* the return address of this function's last setjmp(), or 0 */
	u64 tsc; /* when it was entered */
	/* What an interrupt found pending.  It has a branch only if a thunk was running. */
	struct pending_branch suspended;
	struct function function;
};

/* A return that went somewhere other than to its caller. */
struct bad_return {
	struct function function; /* the one that returned */
	u64 site; /* the address of its RET */
	struct function caller;
	u64 expected; /* the return address in @caller; 0 if the call was not seen */
	struct function target;
	u64 actual; /* the address in @target that it went to */
};

/* The stack of a coroutine that is suspended. */
struct coroutine {
	ARRAY(struct frame) frames;
	struct function base;
	u64 copies; /* how many suspended coroutines have these same frames */
};

/* Each entry and exit is reported to @take, with the time that @tsc points to. */
struct stack {
	int tid;
	ARRAY(struct frame) frames; /* outermost first */
	struct function base; /* the function outside them all, whose call was not seen */
	u64 base_setjmp_return; /* as in a frame, for @base */
	struct frame pause; /* while tracing is paused, how the task entered the kernel; else 0 */
	size_t exec_count; /* how many execs its process had made when it last ran */
	u64 left_tsc; /* when the task last left the CPU */
	ARRAY(struct bad_return) bad_returns; /* oldest first */
	ARRAY(struct coroutine) coroutines; /* the suspended ones, oldest first */
	const u64 *tsc;
	call_fn take;
	void *context;
};

static inline const struct function *stack_function(const struct stack *stack, size_t depth)
{
	return depth ? &stack->frames.items[depth - 1].function : &stack->base;
}

static inline const struct function *stack_top(const struct stack *stack)
{
	return stack_function(stack, stack->frames.count);
}

/* Enter @function.  The new frame is a copy of @frame, which gives its kind, site and so on. */
void stack_push(struct stack *stack, const struct frame *frame, const struct function *function);

/* Put back a frame of a coroutine that is resumed.  The frame becomes uncertain. */
void stack_restore(struct stack *stack, const struct frame *frame);

/* Pop frames until @depth of them remain. */
void stack_unwind(struct stack *stack, size_t depth);

/* Pop all frames, and make @function the base.  If it is NULL, the base is unknown. */
void stack_restart(struct stack *stack, const struct function *function);

/* Returns the lowest depth that a search of the stack looks at: 0 unless it is very deep. */
size_t stack_floor(const struct stack *stack);

/* Returns the depth of the innermost frame that is not a FRAME_JUMP, or else the floor. */
size_t stack_innermost_call(const struct stack *stack);

/* Unwind to where @function is innermost, at depth @floor or more.  False if it is not there. */
bool stack_unwind_to(struct stack *stack, const struct function *function, size_t floor);

/* Pop the innermost call that returns to @address, and all inside it.  False if none does. */
bool stack_return_to(struct stack *stack, u64 address);

/* Note that any of the frames may have ended unseen. */
void stack_mark_uncertain(struct stack *stack);

/*
 * Apply the branch @from, which went to @address in @function.  stack_switch() is
 * for a return or an indirect jump that follows a load of the stack pointer.
 */
void stack_jump(struct stack *stack, const struct pending_branch *from, u64 address,
		const struct function *function);
void stack_return(struct stack *stack, const struct pending_branch *from, u64 address,
		  const struct function *function);
void stack_switch(struct stack *stack, const struct pending_branch *from, u64 address,
		  const struct function *function);

/*
 * The task entered the kernel as @entry says, and goes on in user mode at @address
 * in @function.  Push or pop a signal's frame if that calls for one.  Returns the
 * branch that is pending again if the task is back where it was, or else zero.
 */
struct pending_branch signals_resume(struct stack *stack, const struct frame *entry, u64 address,
				     const struct function *function);

/* Free a struct stack and all that it owns. */
void stack_destroy(void *stack);

#endif
