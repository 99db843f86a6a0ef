/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTCONVERT_COMMAND_H
#define PTCONVERT_COMMAND_H

#include "options.h"

/* A command that works on one recording.  Each has a file of its own. */
struct command {
	const char *name; /* NULL for the one that needs none */
	const char *summary; /* for the list of commands */
	const char *usage;
	const char *about;
	const char *examples;
	u32 options; /* besides INPUT_OPTIONS */
	u64 default_limit;
	/* Optional.  Runs before the input is read, and may call usage_error(). */
	void (*check)(const struct job *job);
	/* Complains and returns false on failure. */
	bool (*run)(struct recording *recording, const struct job *job);
};

extern const struct command convert_command;
extern const struct command export_command;
extern const struct command extract_command;
extern const struct command packets_command;
extern const struct command show_command;
extern const struct command report_command;
extern const struct command info_command;
extern const struct command calls_command;
extern const struct command insns_command;

#endif
