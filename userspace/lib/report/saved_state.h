/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_REPORT_SAVED_STATE_H
#define PTSNAP_REPORT_SAVED_STATE_H

#include "report/final_stack.h"

#define REGISTER_SP 4

/* The registers with which the instruction at @address was interrupted. */
struct saved {
	u64 registers[16]; /* in the order of their encoding */
	bool faulted; /* that instruction caused it */
};

/* From the thread's own, or from the frame that a signal or exception left on its stack. */
bool saved_find(const struct final_stack *final, u64 address, struct saved *saved);

/* A word of the crashed task's memory. */
bool saved_read_word(const struct final_stack *final, u64 address, u64 *word);

enum presence {
	PRESENCE_UNKNOWN,
	PRESENCE_FOUND,
	PRESENCE_MISSING,
};

/* Is @word on the part of the stack that was in use? */
enum presence saved_on_stack(const struct final_stack *final, u64 word);

#endif
