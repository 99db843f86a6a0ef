// SPDX-License-Identifier: GPL-2.0
/* Appending pieces of trace, and finding where they overlap. */
#include "pt/packets.h"
#include "read/perf/join.h"

/* Bounds the search for an overlap in a trace that has no timestamps, and so may repeat. */
#define MAX_FALSE_MATCHES 64

static void put(struct join *join, struct bytes bytes)
{
	struct stream *stream = join->stream;

	if (!bytes.size)
		return;
	if (bytes.size > join->capacity - stream->trace.size) {
		join->capacity = max_u64(2 * join->capacity, stream->trace.size + bytes.size);
		stream->storage = must(realloc(stream->storage, join->capacity));
	}
	memcpy(stream->storage + stream->trace.size, bytes.data, bytes.size);
	stream->trace = (struct bytes){ stream->storage, stream->trace.size + bytes.size };
}

static struct bytes trace_from(const struct join *join, size_t offset)
{
	return bytes_slice(join->stream->trace, offset, SIZE_MAX);
}

void join_append(struct join *join, struct bytes piece)
{
	if (!trace_from(join, join->run_start).size)
		bytes_take(&piece, packets_find_psb(piece, 0));
	put(join, piece);
}

/* When the trace is shortened, move any sample that lay beyond its end to that end. */
static void clamp_samples(struct stream *stream)
{
	size_t size = stream->trace.size;

	for (size_t i = stream->samples.count; i-- && stream->samples.items[i].offset > size;)
		stream->samples.items[i].offset = size;
}

void join_cut(struct join *join, const char *problem, bool is_loss)
{
	struct stream *stream = join->stream;

	stream->trace.size = join->run_start +
			     packets_whole_length(trace_from(join, join->run_start));
	clamp_samples(stream);
	if (stream->trace.size == join->run_start)
		return;
	*array_push(&stream->cuts) = (struct cut){ stream->trace.size, problem, is_loss };
	put(join, (struct bytes){ (const u8 *)OVF_PACKET, OVF_SIZE });
	join->run_start = stream->trace.size;
	join->last_psb = join->run_start;
}

/* Returns the stream from its last PSB on, without the zeros that may be perf's padding. */
static struct bytes find_tail(struct join *join)
{
	struct bytes trace = join->stream->trace, tail;
	size_t next;

	while ((next = packets_find_psb(trace, join->last_psb + PSB_SIZE)) < trace.size)
		join->last_psb = next;
	tail = trace_from(join, join->last_psb);
	for (int i = 0; i < MAX_PADDING && tail.size && !tail.data[tail.size - 1]; i++)
		tail.size--;
	return tail;
}

/*
 * @piece starts with a PSB.  Returns how many of its bytes repeat the stream, up to the end
 * of @tail, or 0 if it does not hold @tail.
 */
static size_t find_overlap(const struct join *join, struct bytes tail, struct bytes piece)
{
	size_t overlap = 0, tries = MAX_FALSE_MATCHES, at = 0, before;
	const u8 *found;

	while (tail.size && tries-- &&
	       (found = memmem(piece.data + at, piece.size - at, tail.data, tail.size))) {
		at = found - piece.data;
		before = min_u64(at, join->last_psb - join->run_start);
		if (!memcmp(found - before, tail.data - before, before))
			overlap = at + tail.size;
		at++;
	}
	return overlap;
}

bool join_overlapping(struct join *join, struct bytes piece, const char *problem)
{
	struct bytes tail = find_tail(join);
	size_t overlap = 0;

	bytes_take(&piece, packets_find_psb(piece, 0));
	if (piece.size)
		overlap = find_overlap(join, tail, piece);
	if (overlap)
		join->stream->trace.size = join->last_psb + tail.size;
	else
		join_cut(join, problem, false);
	put(join, bytes_slice(piece, overlap, SIZE_MAX));
	clamp_samples(join->stream);
	return piece.size;
}
