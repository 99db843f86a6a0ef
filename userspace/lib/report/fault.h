/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_REPORT_FAULT_H
#define PTSNAP_REPORT_FAULT_H

#include "report/final_stack.h"

/* Depths in a stack. */
struct blame {
	bool crashed; /* the stack itself shows that the kernel was dying */
	size_t shown; /* the backtrace starts here; deeper frames only handle the crash */
	size_t fault; /* this function faulted, was interrupted, or called panic() */
	bool reaches; /* the stack goes out as far as that function */
};

struct blame fault_blame(const struct final_stack *final);

/* Does the saved stack have the call by which the kernel began to die? */
bool fault_is_on_stack(const struct final_stack *final);

/* In a kernel that did not crash, the CPU that seems most stuck; NULL if it is the first. */
const struct stream *fault_find_hung(const struct report *report);

/* The instruction at which the function at @depth was left. */
struct fault fault_describe(const struct final_stack *final, size_t depth);

/* The depth of a fault that a signal's handler took; false if there is none. */
bool fault_find_handled(const struct final_stack *final, size_t *depth);

/* What the kernel's log says of its last crash. */
void fault_read_log(struct report *report);

#endif
