/* SPDX-License-Identifier: GPL-2.0 */
/* Parsing the flags of Intel's tools, whose spelling getopt_long() cannot follow. */
#ifndef PTCONVERT_INTEL_FLAGS_H
#define PTCONVERT_INTEL_FLAGS_H

#include "intel_main.h"

/* Fill @request, which is zero but for its tool.  Exits after --help and on bad usage. */
void intel_flags_parse(char **arguments, struct request *request);
void intel_flags_release(struct request *request);

/* Complain of bad usage, and exit. */
void intel_flags_refuse(const struct request *request, const char *format, ...) PRINTF_LIKE(2)
	__attribute__((noreturn));

#endif
