// SPDX-License-Identifier: GPL-2.0
/* Finding the data in a stopped ring, and reading it in order.  Any context. */
#include <linux/string.h>

#include "record/span.h"

/* Copy all of @span to @buffer. */
void pts_span_read(const struct pts_span *span, void *buffer)
{
	size_t offset, size;
	const void *data;

	for (offset = 0; offset < span->size; offset += size) {
		size = pts_span_chunk(span, offset, &data);
		memcpy(buffer + offset, data, size);
	}
}

/*
 * The PT in @ring, from its oldest byte up to the offset @head.
 *
 * Nothing counts the ring's wraps.  Relies on perf zeroing a new ring: zeros before
 * the first packet were never written, or are PAD packets that nobody needs.
 */
struct pts_span pts_span_of_trace_to(const struct pts_ring *ring, size_t head)
{
	struct pts_span span = { ring, head, ring->size };
	const void *data, *packet = NULL;
	size_t size;

	/* No trace is a whole page of padding, so such a ring has not wrapped. */
	if (head <= ring->size - PAGE_SIZE &&
	    !memchr_inv(ring->pages[ring->size / PAGE_SIZE - 1], 0, PAGE_SIZE))
		pts_span_drop_oldest(&span, ring->size - head);
	while (span.size && !packet) {
		size = pts_span_chunk(&span, 0, &data);
		packet = memchr_inv(data, 0, size);
		pts_span_drop_oldest(&span, packet ? packet - data : size);
	}
	if (span.size > head)
		span.flags |= PTSNAP_DATA_WRAPPED;
	return span;
}

/*
 * The PT in @ring, whose event is stopped.  Relies on the driver storing the head in
 * aux_head as it stops an event in overwrite mode.
 */
struct pts_span pts_span_of_trace(const struct pts_ring *ring)
{
	return pts_span_of_trace_to(ring, READ_ONCE(ring->control->aux_head) & (ring->size - 1));
}

/* The sideband in @ring, newest first.  The head of a backward ring counts down from 0. */
struct pts_span pts_span_of_records(const struct pts_ring *ring)
{
	u64 head = READ_ONCE(ring->control->data_head);
	struct pts_span span = { ring, head, min_t(u64, -head, ring->size) };

	if (-head > ring->size)
		span.flags |= PTSNAP_DATA_WRAPPED;
	return span;
}

/* Shorten a span of PT to at most its newest @size bytes. */
void pts_span_keep_newest(struct pts_span *span, size_t size)
{
	if (span->size <= size)
		return;
	pts_span_drop_oldest(span, span->size - size);
	span->flags |= PTSNAP_DATA_TRIMMED;
}
