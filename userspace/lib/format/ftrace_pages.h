/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_FORMAT_FTRACE_PAGES_H
#define PTSNAP_FORMAT_FTRACE_PAGES_H

#include "base/memory.h"
#include "recording/ftrace.h"

/* Events of our own, packed into ring-buffer pages.  Zero it but for @file. */
struct page_writer {
	FILE *file;
	u64 time; /* of the last event */
	struct ftrace_page_header header;
	u8 data[PAGE_BYTES - sizeof(struct ftrace_page_header)];
};

/* @size is at most 4000.  A time earlier than the last is taken as equal to it. */
void pages_add_event(struct page_writer *writer, u64 time, const void *event, size_t size);
void pages_flush(struct page_writer *writer);

/* Fill @out, of the buffer's page size, as a reader of tracefs would have been given it. */
void pages_load(const struct ftrace_buffer *buffer, const struct ftrace_page *page,
		struct memory *memory, u8 *out);
void pages_write_cpu(const struct ftrace_buffer *buffer, const struct ftrace_cpu *cpu,
		     struct memory *memory, FILE *file);

#endif
