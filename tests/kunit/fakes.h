/* SPDX-License-Identifier: GPL-2.0 */
/* Rings and snapshots for the KUnit suites, made without perf or PT hardware. */
#ifndef PTSNAP_KUNIT_FAKES_H
#define PTSNAP_KUNIT_FAKES_H

#include <kunit/test.h>

#include "record/ring.h"
#include "save/snapshot.h"

/* A ring of zeroed pages that perf knows nothing of.  KUnit frees it. */
static inline void fake_ring(struct kunit *test, struct pts_ring *ring, size_t nr_pages)
{
	size_t i;

	ring->size = nr_pages * PAGE_SIZE;
	ring->control = kunit_kzalloc(test, PAGE_SIZE, GFP_KERNEL);
	ring->pages = kunit_kcalloc(test, nr_pages, sizeof(void *), GFP_KERNEL);
	KUNIT_ASSERT_TRUE(test, ring->control && ring->pages);
	for (i = 0; i < nr_pages; i++) {
		/* Twice the size, so that no two are contiguous. */
		ring->pages[i] = kunit_kzalloc(test, 2 * PAGE_SIZE, GFP_KERNEL);
		KUNIT_ASSERT_NOT_NULL(test, ring->pages[i]);
	}
}

/* Byte @n of a fake trace.  It is never 0, which would count as padding. */
static inline u8 fake_byte(size_t n)
{
	return n % 251 + 1;
}

/* Write @size bytes of trace into a fresh @ring, and set its head, as the driver would. */
static inline void fake_trace(struct pts_ring *ring, size_t size)
{
	size_t n;

	for (n = 0; n < size; n++)
		((u8 *)ring->pages[n % ring->size / PAGE_SIZE])[n % PAGE_SIZE] = fake_byte(n);
	ring->control->aux_head = size % ring->size;
}

/* A snapshot of @count threads, each with @size bytes of trace.  KUnit frees it. */
static inline struct pts_snapshot *fake_snapshot(struct kunit *test, unsigned int count,
						 size_t size)
{
	struct pts_snapshot *snapshot;
	struct pts_snapshot_stream *stream;
	struct pts_ring *ring;

	snapshot = kunit_kzalloc(test, struct_size(snapshot, streams, count), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, snapshot);
	INIT_LIST_HEAD(&snapshot->notes);
	INIT_LIST_HEAD(&snapshot->mappings);
	snapshot->nr_streams = count;
	snapshot->nr_saved = count;
	for (stream = snapshot->streams; count--; stream++) {
		stream->recorder = kunit_kzalloc(test, sizeof(*stream->recorder), GFP_KERNEL);
		stream->events = kunit_kzalloc(test, sizeof(*stream->events), GFP_KERNEL);
		KUNIT_ASSERT_TRUE(test, stream->recorder && stream->events);
		INIT_LIST_HEAD(&stream->notes);
		INIT_LIST_HEAD(&stream->events->mappings);
		ring = &stream->events->ring[PTSNAP_BUFFER_PT];
		fake_ring(test, ring, 4);
		fake_trace(ring, size);
		stream->spans[PTSNAP_BUFFER_PT] = pts_span_of_trace(ring);
	}
	return snapshot;
}

#endif
