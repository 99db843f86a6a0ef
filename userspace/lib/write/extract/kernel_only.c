// SPDX-License-Identifier: GPL-2.0
/* This is the module's filter, the other way round. */
#include "filter/filter.h"
#include "pt/packets.h"
#include "write/extract/kernel_only.h"

/* A place in a trace that something points to. */
struct mark {
	u64 *offset;
	bool is_cut;
};

static int compare_marks(const void *a, const void *b)
{
	const struct mark *first = a, *second = b;

	return compare_u64(*first->offset, *second->offset) ?: first->is_cut - second->is_cut;
}

static struct pts_filter_result filter(struct bytes trace, struct pts_crossings seen, u8 *out)
{
	const struct pts_filter_input input = { trace.data,   trace.size,	   0,
						PTS_TSC_BITS, .keep_kernel = true, seen };

	return pts_filter(&input, out, PTS_FILTER_ROOM(trace.size));
}

/* The trace between two marks is filtered by itself, so that each mark has a place afterwards. */
static void filter_stream(struct stream *stream)
{
	u64 size = stream->trace.size, end = size, done = 0;
	u64 stale_start = size - min_u64(stream->stale_tail_bytes, size);
	u8 *room = xzalloc(PTS_FILTER_ROOM(size));
	struct pts_crossings seen = filter(stream->trace, (struct pts_crossings){}, room).seen;
	ARRAY(struct mark) marks = {};
	struct text filtered;
	FILE *file = text_open(&filtered);

	*array_push(&marks) = (struct mark){ &end };
	*array_push(&marks) = (struct mark){ &stale_start };
	*array_push(&marks) = (struct mark){ &stream->latest_start };
	array_for_each(kept, &stream->kept) {
		*array_push(&marks) = (struct mark){ &kept->begin };
		*array_push(&marks) = (struct mark){ &kept->end };
	}
	array_for_each(cut, &stream->cuts)
		*array_push(&marks) = (struct mark){ &cut->offset, true };
	array_sort(&marks, compare_marks);

	array_for_each(mark, &marks) {
		struct bytes part = bytes_slice(stream->trace, done,
						*mark->offset - min_u64(done, *mark->offset));
		struct pts_filter_result result = filter(part, seen, room);

		if (result.size && !result.is_whole && ftello(file))
			fputs(OVF_PACKET, file);
		fwrite(room, 1, result.size, file);
		done += part.size;
		*mark->offset = ftello(file);
		if (mark->is_cut)
			fputs(OVF_PACKET, file);
	}
	free(stream->storage);
	stream->storage = (u8 *)text_close(&filtered);
	stream->trace = (struct bytes){ stream->storage, filtered.size };
	stream->stale_tail_bytes = end - stale_start;
	stream->info.flags &= ~PTSNAP_STREAM_USER;
	free(marks.items);
	free(room);
}

/* A binary keeps its place in the list, by which others are numbered, but not its name. */
static void forget_programs(struct space *space)
{
	array_for_each(mapping, &space->mappings) {
		if (!mapping->binary)
			continue;
		mapping->binary->path[0] = '\0';
		mapping->binary->id = (struct build_id){};
	}
	space->mappings.count = 0;
}

bool keep_kernel_only(struct recording *recording)
{
	const u32 both = PTSNAP_STREAM_MACHINE | PTSNAP_STREAM_USER;
	bool found = false;

	array_for_each(stream, &recording->streams) {
		if (!stream_is_cpu(*stream) || ((*stream)->info.flags & both) != both)
			continue;
		filter_stream(*stream);
		found = true;
	}
	array_for_each(space, &recording->spaces)
		if (found && (*space)->pid != KERNEL_PID)
			forget_programs(*space);
	return found;
}
