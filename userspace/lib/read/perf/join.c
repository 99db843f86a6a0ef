// SPDX-License-Identifier: GPL-2.0
/* Making one stream of the pieces that perf copied out of its buffer. */
#include "pt/packets.h"
#include "read/perf/join.h"

/* Only a trace with no timestamps repeats itself; this bounds the search in one. */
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

static struct bytes from(const struct join *join, size_t offset)
{
	return bytes_slice(join->stream->trace, offset, SIZE_MAX);
}

void join_append(struct join *join, struct bytes piece)
{
	if (!from(join, join->run).size)
		bytes_take(&piece, packets_find_psb(piece, 0));
	put(join, piece);
}

/* No sample may be left beyond the end. */
static void settle_samples(struct stream *stream)
{
	size_t size = stream->trace.size;

	for (size_t i = stream->samples.count; i-- && stream->samples.items[i].offset > size;)
		stream->samples.items[i].offset = size;
}

void join_cut(struct join *join, const char *problem, bool is_loss)
{
	struct stream *stream = join->stream;

	stream->trace.size = join->run + packets_whole_length(from(join, join->run));
	settle_samples(stream);
	if (stream->trace.size == join->run)
		return;
	*array_push(&stream->cuts) = (struct cut){ stream->trace.size, problem, is_loss };
	put(join, (struct bytes){ (const u8 *)OVF_PACKET, OVF_SIZE });
	join->run = stream->trace.size;
	join->last_psb = join->run;
}

/* The stream from its last PSB on, without what may be padding. */
static struct bytes find_tail(struct join *join)
{
	struct bytes trace = join->stream->trace, tail;
	size_t next;

	while ((next = packets_find_psb(trace, join->last_psb + PSB_SIZE)) < trace.size)
		join->last_psb = next;
	tail = from(join, join->last_psb);
	for (int i = 0; i < MAX_PADDING && tail.size && !tail.data[tail.size - 1]; i++)
		tail.size--;
	return tail;
}

/* How much of @piece, which starts with a PSB, is the stream up to the end of @tail. */
static size_t find_overlap(const struct join *join, struct bytes tail, struct bytes piece)
{
	size_t overlap = 0, tries = MAX_FALSE_MATCHES, at = 0, before;
	const u8 *found;

	while (tail.size && tries-- &&
	       (found = memmem(piece.data + at, piece.size - at, tail.data, tail.size))) {
		at = found - piece.data;
		before = min_u64(at, join->last_psb - join->run);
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
	settle_samples(join->stream);
	return piece.size;
}
