/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_DECODE_STACK_H
#define PTSNAP_DECODE_STACK_H

#include "decode/call.h"

enum frame_kind {
	FRAME_CALL,
	FRAME_JUMP, /* a tail call, or the like: it leaves when its parent does */
	FRAME_INTERRUPT,
};

struct frame {
	enum frame_kind kind;
	u64 call_site; /* with FRAME_CALL */
	u64 tsc;
	struct function function;
};

/* One task's calls.  It reports each change to @take, at the time in @tsc. */
struct stack {
	int tid;
	ARRAY(struct frame) frames;
	struct function base; /* what runs below them; entered before the trace */
	const u64 *tsc;
	call_fn take;
	void *context;
};

const struct function *stack_top(const struct stack *stack);
void stack_push(struct stack *stack, enum frame_kind kind, u64 call_site,
		const struct function *function);

/* Leave functions until @depth of them remain. */
void stack_unwind(struct stack *stack, size_t depth);

/* Each takes execution to @address, which is in @function. */
void stack_jump(struct stack *stack, u64 address, const struct function *function);
void stack_return(struct stack *stack, u64 address, const struct function *function);
void stack_far_return(struct stack *stack, u64 address, const struct function *function);

/* Leave the innermost call, with whatever it jumped to. */
void stack_leave_call(struct stack *stack);

#endif
