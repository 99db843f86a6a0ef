/* SPDX-License-Identifier: GPL-2.0 */
/* Writing pages in the format of ftrace's ring buffer: the kernel's own, and new ones. */
#ifndef PTSNAP_FORMAT_FTRACE_PAGES_H
#define PTSNAP_FORMAT_FTRACE_PAGES_H

#include "base/memory.h"
#include "recording/ftrace.h"

/* Packs events that we make up into pages.  Zero it, and set @file. */
struct page_writer {
	FILE *file;
	u64 time; /* of the last event */
	u64 lost; /* before the page that is being filled, as in struct ftrace_page */
	struct ftrace_page_header header;
	u8 data[PAGE_BYTES - sizeof(struct ftrace_page_header)];
};

/* The largest event that the kernel puts in a page of PAGE_BYTES */
#define MAX_WRITTEN_EVENT 4072

/* Append an event of at most that size.  A time before the last event's is raised to that. */
void ftrace_pages_add_event(struct page_writer *writer, u64 time, const void *event, size_t size);

/* Note that @lost events come before the next one. */
void ftrace_pages_lose(struct page_writer *writer, u64 lost);

/* Write out the page that is being filled, unless it is empty. */
void ftrace_pages_flush(struct page_writer *writer);

/* Fill @out, of the buffer's page size, with @page as trace_pipe_raw would have given it. */
void ftrace_pages_load(const struct ftrace_buffer *buffer, const struct ftrace_page *page,
		       struct memory *memory, u8 *out);

/* Write all of @cpu's pages to @file, each as ftrace_pages_load() gives it. */
void ftrace_pages_write_cpu(const struct ftrace_buffer *buffer, const struct ftrace_cpu *cpu,
			    struct memory *memory, FILE *file);

#endif
