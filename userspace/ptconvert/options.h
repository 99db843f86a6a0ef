/* SPDX-License-Identifier: GPL-2.0 */
/* The options of all commands.  Each command says which of them it takes. */
#ifndef PTCONVERT_OPTIONS_H
#define PTCONVERT_OPTIONS_H

#include "job.h"

enum option_id {
	OPTION_OUTPUT,
	OPTION_TO,
	OPTION_FILE_VERSION,
	OPTION_TID,
	OPTION_CPU,
	OPTION_LAST,
	OPTION_ALL,
	OPTION_COUNT,
	OPTION_MERGE,
	OPTION_FUNCTION,
	OPTION_DEPTH,
	OPTION_VALUES,
	OPTION_USER_FLOW,
	OPTION_JSON,
	OPTION_BUILD_IDS,
	OPTION_SYSROOT,
	OPTION_ELF,
	OPTION_PERF_MAP,
	OPTION_VMLINUX,
	OPTION_KALLSYMS,
	OPTION_KNOWN_BUILD_IDS,
	OPTION_JOBS,
	OPTION_HELP,
	OPTION_VERSION,
	NR_OPTIONS,
};

/* A set of options is a mask of these. */
#define TAKES(name) (1U << OPTION_##name)
#define INPUT_OPTIONS                                                                              \
	(TAKES(SYSROOT) | TAKES(ELF) | TAKES(VMLINUX) | TAKES(KALLSYMS) | TAKES(KNOWN_BUILD_IDS) | \
	 TAKES(PERF_MAP) | TAKES(JOBS))

/* Fill @job, and return the set of options given.  The operands are left from optind on. */
u32 options_parse(int argc, char **argv, struct job *job);

/* The long name of the first option in @set. */
const char *options_name(u32 set);
/* Print the lines of --help for the options in @set. */
void options_describe(u32 set, FILE *file);

/* Complain of bad usage, point to --help, and exit. */
void usage_error(const char *format, ...) PRINTF_LIKE(1) __attribute__((noreturn));

#endif
