/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_CALLS_STACK_H
#define PTSNAP_CALLS_STACK_H

#include "calls/call.h"
#include "decode/block.h"

/* A branch whose target we have yet to see.  Thunks on the way there do not change it. */
struct pending_branch {
	enum branch branch;
	bool is_direct;
	bool wrote_return_slot; /* as in struct block, but since the last branch of another kind */
	bool switches;
	bool called_within; /* the last call went to the middle of its own function */
	u64 site; /* the instruction */
	u64 next; /* and the one after it */
};

/* The trace gives the address of an INT instruction, and not of the next. */
#define MAX_INT_SIZE 2

enum frame_kind {
	FRAME_CALL,
	FRAME_JUMP, /* a tail call, or the like: it leaves when its parent does */
	FRAME_INTERRUPT, /* or exception, or system call */
	FRAME_SIGNAL,
	FRAME_STRAY, /* its parent returned here, and not to its caller */
};

struct frame {
	enum frame_kind kind;
	bool doubtful; /* it may have been left unseen, so its return proves nothing */
	bool asynchronous; /* it came between two instructions */
	bool unrun; /* it was reached, but none of its instructions has run */
	bool was_resolver; /* as in struct call */
	bool returning; /* with FRAME_SIGNAL: from the handler, to the kernel */
	u64 site; /* the instruction in its parent that it was entered from */
	u64 resume; /* where its parent goes on */
	u64 landing; /* where its own last setjmp() returns, or 0 */
	u64 tsc;
	struct pending_branch
		suspended; /* what it interrupted; a branch only if that was a thunk */
	struct function function;
};

/* A return that went somewhere other than to its caller. */
struct stray {
	struct function function; /* that returned */
	u64 site;
	struct function caller;
	u64 expected; /* 0 if the call was not seen */
	struct function target;
	u64 actual;
};

/* The calls of a coroutine that is not running. */
struct context {
	ARRAY(struct frame) frames;
	struct function base;
	u64 copies; /* how many coroutines look just so */
};

/* One task's calls.  It reports each change to @take, at the time in @tsc. */
struct stack {
	int tid;
	ARRAY(struct frame) frames;
	struct function base; /* what runs below them; entered before the trace */
	u64 base_landing;
	struct frame pause; /* what a signal would look like now; zero unless it is paused */
	size_t program;
	u64 left_tsc; /* when its task last left the CPU */
	ARRAY(struct stray) strays; /* oldest first */
	ARRAY(struct context) parked;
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

/* Enter @function by @frame, which gives its kind, site and so on. */
void stack_push(struct stack *stack, const struct frame *frame, const struct function *function);

/* Enter a frame that was left by a switch of stacks. */
void stack_restore(struct stack *stack, const struct frame *frame);

/* Leave functions until @depth of them remain. */
void stack_unwind(struct stack *stack, size_t depth);

/* Leave them all, and go on in @function, or in none if it is NULL. */
void stack_restart(struct stack *stack, const struct function *function);

/* The depth of the innermost frame that is not a jump, or else 0. */
size_t stack_innermost_call(const struct stack *stack);

/* No search for a frame goes below this depth. */
size_t stack_floor(const struct stack *stack);

/* Unwind to the innermost frame of @function at or above @floor, if there is one. */
bool stack_resume(struct stack *stack, const struct function *function, size_t floor);

/* Unwind through the call that returns to @address, if there is one. */
bool stack_return_to(struct stack *stack, u64 address);

void stack_doubt(struct stack *stack);

/* Each takes execution to @address, which is in @function. */
void stack_jump(struct stack *stack, const struct pending_branch *from, u64 address,
		const struct function *function);
void stack_return(struct stack *stack, const struct pending_branch *from, u64 address,
		  const struct function *function);

void stack_destroy(void *stack);

#endif
