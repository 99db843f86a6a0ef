/* SPDX-License-Identifier: GPL-2.0 */
/* What a single-step saw, which recovered values are judged against. */
#ifndef PTSNAP_TESTS_TRUTH_H
#define PTSNAP_TESTS_TRUTH_H

#include "base/base.h"

/* The first two are of the instruction's own operands.  The last is of memory used earlier. */
#define NR_PROBES 3

struct probe {
	u64 address;
	u64 value;
	u64 size; /* 0 if there is none */
};

/* A thread's state just before an instruction that it then completed.  A file is a row of them. */
struct truth {
	u64 tid;
	u64 ip;
	u64 registers[16];
	struct probe probes[NR_PROBES];
};

#endif
