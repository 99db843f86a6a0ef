/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the instruction at which a thread or the kernel crashed, and checking it. */
#ifndef PTSNAP_REPORT_FAULT_H
#define PTSNAP_REPORT_FAULT_H

#include "report/final_stack.h"

/*
 * Where the crash is in a final stack.  If the stack shows no kernel crash, both
 * depths are that of the function that was running when the task or CPU was
 * stopped.
 */
struct crash_site {
	bool crashed; /* the stack itself shows that the kernel was dying */
	size_t top_depth; /* the backtrace starts here; deeper frames only handle the crash */
	size_t fault_depth; /* this function faulted, was interrupted, or called panic() */
	bool is_traced; /* that function is on the stack, and not older than the trace */
};

struct crash_site fault_locate(const struct final_stack *final);

/* For a trace that was kept in a timer interrupt, the code that it interrupted. */
struct crash_site fault_locate_stall(const struct final_stack *final);

/* Does the saved stack hold the return address of the call that began the oops or panic? */
bool fault_is_on_stack(const struct final_stack *final);

/*
 * For a dump of a kernel that did not crash, returns the CPU that seems most stuck.
 * Returns NULL if that is already the report's first stream, or this is no such dump.
 */
const struct stream *fault_find_hung(const struct report *report);

/* Describe the instruction that the function at @depth is at, and check it against the dump. */
struct fault fault_describe(const struct final_stack *final, size_t depth);

/* Fill in the instruction at the fault's place. */
void fault_disassemble(struct fault *fault, const struct final_stack *final);

/* Set the report's headline, oops and panic from the kernel's log of its crash. */
void log_find_crash(struct report *report);

#endif
