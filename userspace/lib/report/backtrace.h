/* SPDX-License-Identifier: GPL-2.0 */
/* Making a backtrace from a final stack, from the trace's or a saved one, and joining the two. */
#ifndef PTSNAP_REPORT_BACKTRACE_H
#define PTSNAP_REPORT_BACKTRACE_H

#include "recording/saved_stack.h"
#include "report/fault.h"

/* Fill the empty @backtrace with up to @limit frames, from the function at @depth outwards. */
void backtrace_make(struct backtrace *backtrace, const struct final_stack *final, size_t depth,
		    size_t limit);

/* Fold each recursion, and leave out the middle of what is still too long. */
void backtrace_shorten(struct backtrace *backtrace);

/*
 * Fill the empty @backtrace from @saved, which is from @source, less the frames that only handle a
 * kernel's crash.  Returns where the crash is, with indices of frames in place of depths.
 */
struct crash_site backtrace_of_saved(struct backtrace *backtrace, struct image *image,
				     const struct saved_stack *saved, enum frame_source source);

/* Could the innermost frames of both, if they have any, be the same? */
bool backtraces_start_alike(const struct backtrace *one, const struct backtrace *other);

/*
 * Complete @traced with the frames of @saved, or correct it.  Their innermost frames must be at
 * the same moment.  Unless the stack is @sound as far as the trace can tell, it corrects nothing.
 */
void backtrace_join(struct backtrace *traced, const struct backtrace *saved, bool sound);

#endif
