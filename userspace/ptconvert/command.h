/* SPDX-License-Identifier: GPL-2.0 */
/* The commands of ptconvert.  main.c parses the options, reads the input, and runs one. */
#ifndef PTCONVERT_COMMAND_H
#define PTCONVERT_COMMAND_H

#include "options.h"

/* A command that works on one recording. */
struct command {
	const char *name; /* NULL for the default command, which converts */
	const char *summary; /* one line, for the list of commands */
	const char *usage;
	const char *about;
	const char *examples;
	u32 options; /* a mask of TAKES(), besides INPUT_OPTIONS */
	u64 default_limit;
	bool passes_operands; /* those after the first are for another program */
	/* Optional.  Checks the options before the input is read, and may call usage_error(). */
	void (*check)(const struct job *job);
	/* Complains and returns false on failure. */
	bool (*run)(struct recording *recording, const struct job *job);
	/* Optional.  Reads several inputs itself, in place of run(). */
	enum status (*run_many)(const struct job *job);
};

extern const struct command convert_command;
extern const struct command export_command;
extern const struct command extract_command;
extern const struct command gdb_command;
extern const struct command gdbserver_command;
extern const struct command packets_command;
extern const struct command show_command;
extern const struct command report_command;
extern const struct command info_command;
extern const struct command calls_command;
extern const struct command insns_command;

#endif
