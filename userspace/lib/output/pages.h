/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_OUTPUT_PAGES_H
#define PTSNAP_OUTPUT_PAGES_H

#include "recording.h"

/* Events of our own, packed into ring-buffer pages.  Zero it but for @file. */
struct page_writer {
	FILE *file;
	u64 time; /* of the last event */
	struct ftrace_page_header header;
	u8 data[PAGE_BYTES - sizeof(struct ftrace_page_header)];
};

/* @size is at most 1 KiB.  A time earlier than the last is taken as equal to it. */
void pages_add_event(struct page_writer *writer, u64 time, const void *event, size_t size);
void pages_flush(struct page_writer *writer);

/* A page of the kernel's, as a reader of tracefs would have been given it. */
void pages_copy(struct recording *recording, const struct ftrace_page *page, u32 page_size,
		FILE *file);

#endif
