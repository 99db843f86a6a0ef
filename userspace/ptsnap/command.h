/* SPDX-License-Identifier: GPL-2.0 */
/* The commands of ptsnap, and what they share for parsing their arguments. */
#ifndef PTSNAP_COMMAND_H
#define PTSNAP_COMMAND_H

#include <getopt.h>

#include "base/base.h"

/* Each gets its own name as argv[0], and returns an enum status. */
int command_record(int argc, char **argv);
int command_status(int argc, char **argv);
int command_stop(int argc, char **argv);
int command_snapshot(int argc, char **argv);
int command_lend(int argc, char **argv);
int command_check(int argc, char **argv);

/* Exec @command, so that it keeps our pid.  If that fails, complains and returns a status. */
int become_command(char **command);

/* Returns the next option as getopt_long() does.  Exits after --help or a bad option. */
int next_option(int argc, char **argv, const char *letters, const struct option *options);

/* Complains, points to --help and exits. */
void usage_error(const char *format, ...) PRINTF_LIKE(1) __attribute__((noreturn));
/* Exits with a usage error unless @text is a process id. */
int parse_pid(const char *text);

#endif
