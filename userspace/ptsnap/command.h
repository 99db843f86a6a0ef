/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_COMMAND_H
#define PTSNAP_COMMAND_H

#include <getopt.h>

#include "base/base.h"

/* Each gets its own name as argv[0], and returns an enum status. */
int command_record(int argc, char **argv);
int command_status(int argc, char **argv);
int command_stop(int argc, char **argv);
int command_snapshot(int argc, char **argv);
int command_check(int argc, char **argv);

/* The next option, or -1.  Exits after --help or a bad option. */
int next_option(int argc, char **argv, const char *letters, const struct option *options);

/* Complains, points to --help and exits. */
void usage_error(const char *format, ...) PRINTF_LIKE(1) __attribute__((noreturn));
int parse_pid(const char *text);

#endif
