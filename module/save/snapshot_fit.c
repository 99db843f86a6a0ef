// SPDX-License-Identifier: GPL-2.0
/* Trimming a snapshot to the room that a core has for it. */
#include "notes/note.h"
#include "save/snapshot.h"

/* The bytes of PT in a stream's notes, kept or not. */
static size_t trace_size(const struct pts_snapshot_stream *stream)
{
	size_t size = ALIGN(stream->spans[PTSNAP_BUFFER_PT].size, 4);
	unsigned int i;

	for (i = 0; i < stream->nr_kept; i++)
		size += ALIGN(stream->kept[i].spans[PTSNAP_BUFFER_PT].size, 4);
	return size;
}

static size_t size_without_trace(const struct pts_snapshot_stream *stream)
{
	size_t unused;

	return pts_snapshot_stream_size(stream, &unused) - trace_size(stream);
}

/* Trim a stream's PT to @share bytes, a multiple of 4.  What led to a fault may take most. */
static void trim(struct pts_snapshot_stream *stream, size_t share)
{
	struct pts_span *kept, *live = &stream->spans[PTSNAP_BUFFER_PT];
	size_t for_live = ALIGN_DOWN(min(live->size, share / 4), 4);
	unsigned int i;

	for (i = 0; i < stream->nr_kept; i++) {
		kept = &stream->kept[i].spans[PTSNAP_BUFFER_PT];
		pts_span_keep_newest(kept, share - for_live);
		share -= ALIGN(kept->size, 4);
	}
	pts_span_keep_newest(live, share);
}

/*
 * Leave out whole streams, and the oldest part of each trace, until the rest fits in
 * @room bytes.  The final mappings may take half of the room, and half of what then remains
 * is kept for the first stream's trace.  Returns false if not even its other notes fit.
 */
bool pts_snapshot_fit(struct pts_snapshot *snapshot, size_t room)
{
	struct pts_snapshot_stream *streams = snapshot->streams;
	size_t first_share, size;
	unsigned int i;

	if (pts_snapshot_size(snapshot) <= room)
		return true;
	pts_note_list_trim(&snapshot->mappings, room / 2);
	size = pts_snapshot_head_size(snapshot) + size_without_trace(streams);
	if (size > room)
		return false;
	room = ALIGN_DOWN(room - size, 4);
	first_share = min(trace_size(streams), ALIGN_DOWN(room / 2, 4));
	room -= first_share;

	for (i = 1; i < snapshot->nr_saved; i++) {
		size = size_without_trace(&streams[i]);
		if (size > room)
			break;
		room -= size;
	}
	snapshot->nr_saved = i;

	/* Share out the room backwards, so that the first stream gets what the others leave. */
	while (--i) {
		trim(&streams[i], ALIGN_DOWN(room / i, 4));
		room -= trace_size(&streams[i]);
	}
	trim(streams, room + first_share);
	return true;
}
