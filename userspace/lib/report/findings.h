/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_REPORT_FINDINGS_H
#define PTSNAP_REPORT_FINDINGS_H

#include "report/final_stack.h"

/* Add what the stack shows to be wrong, up to the fault at @depth. */
void findings_collect(struct report *report, const struct final_stack *final, size_t depth);

#endif
