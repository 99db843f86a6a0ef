/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_REPORT_BACKTRACE_H
#define PTSNAP_REPORT_BACKTRACE_H

#include "report/final_stack.h"

/* From the function at @depth outwards. */
void backtrace_make(struct backtrace *backtrace, const struct final_stack *final, size_t depth);

/* For a task of which only the place is known. */
void backtrace_of_place(struct backtrace *backtrace, struct place place);

#endif
