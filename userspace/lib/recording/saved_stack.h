/* SPDX-License-Identifier: GPL-2.0 */
/* A task's callers as a debugger finds them: by unwinding its stack, from its saved registers. */
#ifndef PTSNAP_RECORDING_SAVED_STACK_H
#define PTSNAP_RECORDING_SAVED_STACK_H

#include "recording/image.h"

/* Extracts store these numbers. */
enum saved_kind {
	SAVED_CALLER, /* the address is where a call returns to */
	SAVED_INTERRUPTED, /* it is that of the next instruction, as in the innermost frame */
	SAVED_SIGRETURN, /* it is where a signal handler returns to, which called nothing */
};

struct saved_frame {
	u64 address;
	u64 sp;
	enum saved_kind kind;
	const char
		*name; /* of a function that the log names and no symbol does; @address is then 0 */
};

struct saved_stack {
	ARRAY(struct saved_frame) frames; /* innermost first */
	bool complete; /* the last has no caller */
	struct saved_stack *next; /* another of the recording's with the same stack pointer */
};

/*
 * Unwind from @thread, which is in @stream's process or in the kernel.  The result lasts as long
 * as the recording, and has at least @thread's own frame.  It ends before any frame that is
 * in doubt.
 */
const struct saved_stack *saved_stack_of(struct recording *recording, const struct stream *stream,
					 const struct thread_state *thread);

/* Add a stack that has only its innermost frame so far, for the caller to fill in. */
struct saved_stack *saved_stack_add(struct recording *recording, const struct saved_frame *first);

/* An address in the instruction that @frame has reached, by which to find its function and line. */
static inline u64 saved_frame_site(const struct saved_frame *frame)
{
	return frame->address - (frame->kind == SAVED_CALLER && !frame->name);
}

/* Returns an image of @stream's code as it was at the dump.  Free it with image_destroy(). */
struct image *saved_stack_image(struct recording *recording, const struct stream *stream);

void saved_stacks_release(struct recording *recording);

#endif
