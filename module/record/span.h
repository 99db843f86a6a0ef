/* SPDX-License-Identifier: GPL-2.0 */
/* A span is the part of a stopped ring that holds data, in the order in which it is saved. */
#ifndef PTSNAP_RECORD_SPAN_H
#define PTSNAP_RECORD_SPAN_H

#include "record/ring.h"

/**
 * struct pts_span - the part of a stopped ring that is worth saving
 * @ring: the ring that it is in, or NULL if the stream has none of this kind
 * @start: offset of the first byte; the span may wrap round the ring's end
 * @size: in bytes
 * @flags: PTSNAP_DATA_*
 */
struct pts_span {
	const struct pts_ring *ring;
	size_t start;
	size_t size;
	u32 flags;
};

struct pts_span pts_span_of_trace_to(const struct pts_ring *ring, size_t head);
struct pts_span pts_span_of_trace(const struct pts_ring *ring);
struct pts_span pts_span_of_records(const struct pts_ring *ring);
void pts_span_read(const struct pts_span *span, void *buffer);
void pts_span_keep_newest(struct pts_span *span, size_t size);

/* Point @data at the span's byte at @offset, and return how many bytes are contiguous there. */
static inline size_t pts_span_chunk(const struct pts_span *span, size_t offset, const void **data)
{
	size_t position = (span->start + offset) & (span->ring->size - 1);

	*data = span->ring->pages[position / PAGE_SIZE] + offset_in_page(position);
	return min(span->size - offset, PAGE_SIZE - offset_in_page(position));
}

static inline void pts_span_drop_oldest(struct pts_span *span, size_t size)
{
	span->start += size;
	span->size -= size;
}

#endif
