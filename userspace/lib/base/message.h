/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Messages to the user.  Names in a dump are chosen by whoever made it, so they are
 * escaped before they can reach a terminal.
 */
#ifndef PTSNAP_BASE_MESSAGE_H
#define PTSNAP_BASE_MESSAGE_H

#include <stdarg.h>
#include <stdio.h>

#include "base/base.h"

/* Print one line on stderr, after the command's name, escaped as by put_text(). */
void complain(const char *format, ...) PRINTF_LIKE(1);

/* Flush standard output.  Complains and returns false if any of it was lost. */
bool output_is_whole(void);

/* Write @text, with each byte that could control a terminal, or end or reorder a line, as \xNN. */
void put_text(const char *text, FILE *file);

/* put_text() with spaces escaped too, for formats in which a space ends a field. */
void put_word(const char *text, FILE *file);

/* Complain of bad usage, point to the --help of @command, and exit. */
void refuse_usage(const char *command, const char *format, va_list arguments)
	__attribute__((format(printf, 2, 0), noreturn));

#endif
