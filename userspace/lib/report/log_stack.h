/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a backtrace from the kernel's log. */
#ifndef PTSNAP_REPORT_LOG_STACK_H
#define PTSNAP_REPORT_LOG_STACK_H

#include "recording/saved_stack.h"

/* Fill the empty @stack with the backtrace that follows @headline.  The caller frees its frames. */
void log_stack_read(struct recording *recording, const struct log_line *headline,
		    struct saved_stack *stack);

#endif
