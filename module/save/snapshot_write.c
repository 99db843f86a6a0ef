// SPDX-License-Identifier: GPL-2.0
/* Measuring a snapshot, and writing it as notes.  Everything here may sleep. */
#include "notes/note.h"
#include "save/snapshot.h"

#define DATA_HEAD (PTS_NOTE_HEAD + sizeof(struct ptsnap_data))
#define KEPT_NOTE_SIZE (PTS_NOTE_HEAD + sizeof(struct ptsnap_kept))

static size_t kept_size(const struct pts_snapshot_kept *kept)
{
	size_t size = KEPT_NOTE_SIZE;
	int buffer;

	for (buffer = 0; buffer < ARRAY_SIZE(kept->spans); buffer++)
		if (kept->spans[buffer].ring)
			size += DATA_HEAD + ALIGN(kept->spans[buffer].size, 4);
	return size;
}

/*
 * Returns the size of all a stream's notes, and sets @trace_offset to where its PT
 * begins among them.  The PT comes last, so that a file that is cut inside it still
 * has all that is needed to decode what is left.
 */
size_t pts_snapshot_stream_size(const struct pts_snapshot_stream *stream, size_t *trace_offset)
{
	size_t size = pts_note_list_size(&stream->notes);
	unsigned int i;
	int buffer;

	*trace_offset = 0;
	for (i = 0; i < stream->nr_kept; i++)
		size += kept_size(&stream->kept[i]);
	if (stream->events)
		size += pts_note_list_size(&stream->events->mappings);
	for (buffer = PTS_NR_BUFFERS - 1; buffer >= 0; buffer--) {
		if (!stream->spans[buffer].ring)
			continue;
		*trace_offset = size + DATA_HEAD;
		size += DATA_HEAD + ALIGN(stream->spans[buffer].size, 4);
	}
	return size;
}

/* The size of the notes that no stream counts.  All of them precede the first one's trace. */
size_t pts_snapshot_head_size(const struct pts_snapshot *snapshot)
{
	return pts_note_list_size(&snapshot->notes) + pts_note_list_size(&snapshot->mappings);
}

/* The number of bytes that pts_snapshot_write() will emit. */
size_t pts_snapshot_size(const struct pts_snapshot *snapshot)
{
	size_t unused, size = pts_snapshot_head_size(snapshot);
	unsigned int i;

	for (i = 0; i < snapshot->nr_saved; i++)
		size += pts_snapshot_stream_size(&snapshot->streams[i], &unused);
	return size;
}

static bool write_notes(const struct list_head *notes, pts_emit_fn emit, void *context)
{
	const struct pts_note *note;

	list_for_each_entry(note, notes, list)
		if (!emit(context, note->bytes, note->size))
			return false;
	return true;
}

/* Emit a note of @type for @span.  The checksum comes first, so the ring is read twice. */
static bool write_data(const struct pts_span *span, u32 type, u64 stream, int buffer,
		       pts_emit_fn emit, void *context)
{
	struct ptsnap_data fixed = { .note.stream = stream,
				     .buffer = buffer,
				     .flags = span->flags };
	static const u8 padding[4];
	size_t offset, size;
	u8 head[DATA_HEAD];
	const void *data;
	u32 crc;

	if (!span->ring)
		return true;
	crc = pts_note_begin(head, type, &fixed.note, sizeof(fixed), span->size);
	for (offset = 0; offset < span->size; offset += size) {
		size = pts_span_chunk(span, offset, &data);
		crc = pts_note_crc32(crc, data, size);
		cond_resched();
	}
	pts_note_seal(head, crc);

	if (!emit(context, head, sizeof(head)))
		return false;
	for (offset = 0; offset < span->size; offset += size) {
		size = pts_span_chunk(span, offset, &data);
		if (!emit(context, data, size))
			return false;
		cond_resched();
	}
	size = ALIGN(span->size, 4) - span->size;
	return !size || emit(context, padding, size);
}

static bool write_kept(const struct pts_snapshot_kept *kept, pts_emit_fn emit, void *context)
{
	struct ptsnap_kept fixed = kept->note;
	u8 note[KEPT_NOTE_SIZE];
	int buffer;

	pts_note_format(note, NT_PTSNAP_KEPT, &fixed.note, sizeof(fixed));
	if (!emit(context, note, sizeof(note)))
		return false;
	for (buffer = 0; buffer < ARRAY_SIZE(kept->spans); buffer++)
		if (!write_data(&kept->spans[buffer], NT_PTSNAP_KEPT_DATA, fixed.id, buffer, emit,
				context))
			return false;
	return true;
}

/* @mappings, if given, follow the STREAM note, which says whose they are. */
static bool write_stream(const struct pts_snapshot_stream *stream, const struct list_head *mappings,
			 pts_emit_fn emit, void *context)
{
	unsigned int i;
	int buffer;

	if (!write_notes(&stream->notes, emit, context) ||
	    (mappings && !write_notes(mappings, emit, context)))
		return false;
	for (i = 0; i < stream->nr_kept; i++)
		if (!write_kept(&stream->kept[i], emit, context))
			return false;
	if (stream->events && !write_notes(&stream->events->mappings, emit, context))
		return false;
	for (buffer = PTS_NR_BUFFERS - 1; buffer >= 0; buffer--)
		if (!write_data(&stream->spans[buffer], NT_PTSNAP_DATA, stream->id, buffer, emit,
				context))
			return false;
	return true;
}

/* Pass the snapshot's notes to @emit, in pieces.  Returns false as soon as @emit does. */
bool pts_snapshot_write(const struct pts_snapshot *snapshot, pts_emit_fn emit, void *context)
{
	unsigned int i;

	might_sleep();

	if (!write_notes(&snapshot->notes, emit, context))
		return false;
	for (i = 0; i < snapshot->nr_saved; i++)
		if (!write_stream(&snapshot->streams[i], i ? NULL : &snapshot->mappings, emit,
				  context))
			return false;
	return true;
}
