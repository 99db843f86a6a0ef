// SPDX-License-Identifier: GPL-2.0
#include "format/perf_record.h"
#include "pt/packets.h"
#include "read/notes/kept.h"
#include "read/notes/payloads.h"

#define OVERWRITTEN "the ring was overwritten after the part that was kept"

void kept_add(struct kept_copies *copies, const struct ptsnap_kept *info)
{
	struct kept_copy *copy;

	if (!info->reason || kept_find(copies, info->id))
		return;
	copy = xzalloc(sizeof(*copy));
	copy->info = *info;
	copy->info.comm[sizeof(info->comm) - 1] = '\0';
	*array_push(&copies->all) = copy;
	table_put(&copies->by_id, info->id, copy);
}

struct kept_copy *kept_find(const struct kept_copies *copies, u64 id)
{
	return table_get(&copies->by_id, id);
}

/*
 * If the stream's first unbroken run holds the end of @piece, return the offset of that end;
 * otherwise 0.  The timestamp in the last PSB+ of @piece makes the match sure.
 */
static size_t find_overlap(const struct stream *stream, struct bytes piece)
{
	struct bytes run = bytes_slice(stream->trace, 0,
				       stream->cuts.count ? stream->cuts.items[0].offset :
							    SIZE_MAX);
	struct bytes tail = piece;
	const u8 *found;
	size_t next;

	while ((next = packets_find_psb(tail, PSB_SIZE)) < tail.size)
		bytes_take(&tail, next);
	if (!run.size || !packets_next_tsc(tail, 0))
		return 0;
	found = memmem(run.data, run.size, tail.data, tail.size);
	return found ? found - run.data + tail.size : 0;
}

/* Put @piece and then @gap in front of the stream's trace, and move all that points into it. */
static void prepend(struct stream *stream, struct bytes piece, struct bytes gap)
{
	size_t shift = piece.size + gap.size;
	struct text joined;
	FILE *file = text_open(&joined);

	fwrite(piece.data, 1, piece.size, file);
	fwrite(gap.data, 1, gap.size, file);
	if (stream->trace.size)
		fwrite(stream->trace.data, 1, stream->trace.size, file);
	free(stream->storage);
	stream->storage = (u8 *)text_close(&joined);
	stream->trace = (struct bytes){ stream->storage, joined.size };

	array_for_each(kept, &stream->kept) {
		kept->begin += kept->begin || gap.size || !kept->end ? shift : 0;
		kept->end += shift;
	}
	if (stream->latest_start || gap.size)
		stream->latest_start += shift;
	array_for_each(cut, &stream->cuts)
		cut->offset += shift;
	if (!gap.size)
		return;
	array_push(&stream->cuts);
	memmove(stream->cuts.items + 1, stream->cuts.items,
		(stream->cuts.count - 1) * sizeof(struct cut));
	stream->cuts.items[0] = (struct cut){ piece.size, OVERWRITTEN };
}

/* Join the trace of @copy to the front of the stream, and return the offset at which it ends. */
static size_t join_trace(struct stream *stream, const struct kept_copy *copy)
{
	bool goes_on = (copy->info.flags & PTSNAP_KEPT_GOES_ON) && !stream->trace_wrapped;
	struct bytes piece = copy->buffers[PTSNAP_BUFFER_PT];
	size_t overlap;

	bytes_take(&piece, packets_find_psb(piece, 0));
	if (!piece.size)
		return 0;
	overlap = find_overlap(stream, piece);
	if (overlap >= piece.size)
		return overlap;
	stream->trace_wrapped = copy->trace_wrapped;
	if (overlap || goes_on || !stream->trace.size) {
		prepend(stream, bytes_slice(piece, 0, piece.size - overlap), bytes_of_text(""));
		return piece.size;
	}
	piece.size = packets_whole_length(piece);
	prepend(stream, piece, bytes_of_text(OVF_PACKET));
	return piece.size;
}

static int compare_switches(const void *a, const void *b)
{
	return compare_u64(((const struct task_switch *)a)->time,
			   ((const struct task_switch *)b)->time);
}

/* Add the switches of @copy that the stream has lost since.  Those between stay unknown. */
static void join_switches(struct stream *stream, const struct kept_copy *copy)
{
	u64 oldest = stream->switches.count ? stream->switches.items[0].time : TIME_FINAL;
	struct bytes records = copy->buffers[PTSNAP_BUFFER_SWITCHES];
	struct task_switch found;
	struct record record;

	if (!records.size ||
	    (!stream->switches_wrapped && stream->info.start_time <= copy->info.time))
		return;
	if (copy->info.until < oldest)
		*array_push(&stream->switches) = (struct task_switch){ copy->info.until, -1, -1 };
	while (record_take(&records, &record) && record_take_id(&record, stream->info.sample_type))
		if (record_read_switch(&record, &found) && found.time < oldest)
			*array_push(&stream->switches) = found;
	array_sort(&stream->switches, compare_switches);
	stream->switches_wrapped = copy->info.flags & PTSNAP_KEPT_WRAPPED;
}

/* Add the lines of @text that are older than all of the log.  Its times are cut to microseconds. */
static void join_log(struct log *log, struct bytes text)
{
	u64 oldest = log->lines.count ? log->lines.items[0].time / 1000 : TIME_FINAL;
	struct log joined = {};

	payloads_read_log(&joined, text);
	while (joined.lines.count &&
	       joined.lines.items[joined.lines.count - 1].time / 1000 >= oldest)
		free(joined.lines.items[--joined.lines.count].text);
	array_for_each(line, &log->lines)
		*array_push(&joined.lines) = *line;
	free(log->lines.items);
	*log = joined;
}

static void join(struct recording *recording, struct stream *stream, const struct kept_copy *copy)
{
	struct bytes piece = copy->buffers[PTSNAP_BUFFER_PT],
		     log = copy->buffers[PTSNAP_BUFFER_LOG];
	size_t end;

	if (stream->kept.count == MAX_KEPT ||
	    !recording_afford(recording,
			      piece.size + stream->trace.size +
				      (log.size ? recording->log.lines.count : 0) *
					      sizeof(struct log_line),
			      "its kept traces"))
		return;
	end = join_trace(stream, copy);
	if (!end && copy->info.reason == PTSNAP_KEPT_SIGNAL)
		recording_miss(
			recording,
			"no memory or room was left for the trace that led to the fault of %s; raise budget_mb or the core size limit",
			stream->name);
	join_switches(stream, copy);
	if (log.size)
		join_log(&recording->log, log);
	array_push(&stream->kept);
	memmove(stream->kept.items + 1, stream->kept.items,
		(stream->kept.count - 1) * sizeof(struct kept));
	stream->kept.items[0] = (struct kept){ copy->info, 0, end };
}

static int newest_first(const void *a, const void *b)
{
	return compare_u64((*(struct kept_copy *const *)b)->info.time,
			   (*(struct kept_copy *const *)a)->info.time);
}

void kept_finish(struct kept_copies *copies, struct recording *recording)
{
	array_sort(&copies->all, newest_first);
	array_for_each(entry, &copies->all) {
		struct kept_copy *copy = *entry;
		struct stream *stream = table_get(&recording->streams_by_id,
						  copy->info.note.stream);

		if (stream)
			join(recording, stream, copy);
		for (size_t i = 0; i < ARRAY_SIZE(copy->storage); i++)
			free(copy->storage[i]);
	}
	free(copies->all.items);
	table_release(&copies->by_id, free);
}
