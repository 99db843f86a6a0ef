/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BASE_MESSAGE_H
#define PTSNAP_BASE_MESSAGE_H

#include <stdarg.h>
#include <stdio.h>

#include "base/base.h"

/* One line on stderr, after the command's name.  Safe for names from a dump. */
void complain(const char *format, ...) PRINTF_LIKE(1);

/* Flush standard output.  Complains and returns false if any of it was lost. */
bool output_is_whole(void);

/* Write @text with whatever could drive a terminal, or end a line, as \xNN. */
void put_text(const char *text, FILE *file);

/* The same, with spaces escaped too. */
void put_word(const char *text, FILE *file);

/* Complain of bad usage, point to the --help of @command, and exit. */
void refuse_usage(const char *command, const char *format, va_list arguments)
	__attribute__((format(printf, 2, 0), noreturn));

#endif
