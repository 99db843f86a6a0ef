/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_KUNIT_FAKE_SNAPSHOT_H
#define PTSNAP_KUNIT_FAKE_SNAPSHOT_H

#include "fake_ring.h"
#include "save/snapshot.h"

/* A snapshot of @count threads, each with @size bytes of trace.  KUnit frees it. */
static inline struct pts_snapshot *fake_snapshot(struct kunit *test, unsigned int count,
						 size_t size)
{
	struct pts_snapshot *snapshot;
	struct pts_saved_stream *stream;
	struct pts_ring *ring;

	snapshot = kunit_kzalloc(test, struct_size(snapshot, streams, count), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, snapshot);
	INIT_LIST_HEAD(&snapshot->notes);
	snapshot->nr_streams = count;
	snapshot->nr_saved = count;
	for (stream = snapshot->streams; count--; stream++) {
		stream->recorder = kunit_kzalloc(test, sizeof(*stream->recorder), GFP_KERNEL);
		stream->events = kunit_kzalloc(test, sizeof(*stream->events), GFP_KERNEL);
		KUNIT_ASSERT_TRUE(test, stream->recorder && stream->events);
		INIT_LIST_HEAD(&stream->notes);
		INIT_LIST_HEAD(&stream->events->layout);
		ring = &stream->events->ring[PTSNAP_BUFFER_PT];
		fake_ring(test, ring, 4);
		fake_trace(ring, size);
		stream->spans[PTSNAP_BUFFER_PT] = pts_span_of_trace(ring);
	}
	return snapshot;
}

#endif
