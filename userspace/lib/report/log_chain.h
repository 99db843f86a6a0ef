/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of a backtrace, as an arm64 or a ppc64le kernel logs them. */
#ifndef PTSNAP_REPORT_LOG_CHAIN_H
#define PTSNAP_REPORT_LOG_CHAIN_H

#include "base/arch.h"

enum chain_line_kind {
	CHAIN_OTHER,
	CHAIN_IP, /* an instruction that was interrupted */
	CHAIN_LINK, /* the link register, at that instruction */
	CHAIN_START, /* the return addresses follow */
	CHAIN_CALLER,
	CHAIN_ROOT, /* the last return address */
	CHAIN_FROM_USER, /* the task entered the kernel here */
	CHAIN_END,
};

struct chain_line {
	enum chain_line_kind kind;
	const char *place; /* "function+0x1a/0x40 [module]" or "0x...", within the line; or NULL */
};

/* @in_calls says whether a CHAIN_START has been seen. */
struct chain_line log_chain_parse(const struct arch *arch, const char *text, bool in_calls);

#endif
