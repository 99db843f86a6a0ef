/* SPDX-License-Identifier: GPL-2.0 */
/* Stepping from a function of the kernel to its caller, by the ORC tables in its dump. */
#ifndef PTSNAP_RECORDING_ORC_H
#define PTSNAP_RECORDING_ORC_H

#include "binary/unwind.h"

/* Two arrays in the kernel's memory: where each rule starts to apply, and the rules. */
struct orc_table {
	const char *module; /* as in struct symbol */
	u64 starts;
	u64 rules;
	u64 count;
};

struct orc {
	ARRAY(struct orc_table) tables; /* empty if the kernel uses frame pointers */
	u64 entry_point; /* of any function that is not in a module */
};

/* As unwind_step(), for a function that has got to @address in @module, which may be NULL. */
enum unwind_result orc_step(const struct orc *orc, const char *module, u64 address,
			    struct unwind_state *state);

#endif
