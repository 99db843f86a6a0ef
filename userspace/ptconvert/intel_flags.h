/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTCONVERT_INTEL_FLAGS_H
#define PTCONVERT_INTEL_FLAGS_H

#include "intel_main.h"

/* Fills @request, which is zero but for its tool.  Exits for help and on bad usage. */
void flags_parse(char **arguments, struct request *request);
void flags_release(struct request *request);

/* Complain of bad usage, and exit. */
void flags_refuse(const struct request *request, const char *format, ...) PRINTF_LIKE(2)
	__attribute__((noreturn));

#endif
