/* SPDX-License-Identifier: GPL-2.0 */
/* "trace-cmd restore" takes all pages to be of its own host's size, so larger ones are repacked. */
#ifndef PTSNAP_WRITE_FTRACE_SMALL_PAGES_H
#define PTSNAP_WRITE_FTRACE_SMALL_PAGES_H

#include "recording/recording.h"

/* Whether every event of @buffer fits in a page of PAGE_BYTES. */
bool small_pages_suffice(const struct recording *recording, const struct ftrace_buffer *buffer);

/* Write the events of @cpu to @file, in pages of PAGE_BYTES.  Those must suffice. */
void small_pages_write(const struct recording *recording, const struct ftrace_buffer *buffer,
		       u32 cpu, FILE *file);

#endif
