// SPDX-License-Identifier: GPL-2.0
/* Choosing how much of each stream a history has, and finding one's way in it. */
#include "recording/clock.h"
#include "values/merge.h"

/* How far back from a stream's end a fault is looked for, in instructions. */
#define MAX_AFTERMATH (UINT64_C(4) << 20)

/* Other threads run on after a crash, until they are stopped.  So many bytes of that are kept. */
#define MAX_RUNNING_ON (UINT64_C(16) << 10)

static bool traces_kernel(const struct stream *stream)
{
	return stream_is_cpu(stream) || (stream->info.flags & PTSNAP_STREAM_KERNEL);
}

/* The stale tail of a ring may run on into older trace, so it is left out. */
static size_t sound_size(const struct stream *stream)
{
	return stream->trace.size - min_u64(stream->stale_tail_bytes, stream->trace.size);
}

/* Decode back to where the history is to end, and return the time there. */
static u64 find_end(struct strand *strand, const struct history_end *end)
{
	bool is_earlier = end->fault && strand->history->has_aftermath;
	u64 tsc, last = 0;

	while (strand->start && strand->instructions < MAX_AFTERMATH && (is_earlier || !last)) {
		const struct flow_batch *batch;

		strand_extend(strand);
		batch = &strand->parts.items[strand->parts.count - 1].batch;
		if (!last && batch->steps.count)
			last = batch->steps.items[batch->steps.count - 1].tsc ?: UINT64_MAX;
		if (is_earlier && strand_find_end(strand, end, &tsc)) {
			strand->instructions = 0;
			return tsc;
		}
	}
	return last ?: UINT64_MAX;
}

static void add_others(struct merge *merge, const struct history_end *end, u64 end_tsc)
{
	const struct stream *first = end->stream;
	struct recording *recording = merge->history->recording;
	size_t traced = 1, allowed = MAX_RUNNING_ON;

	array_for_each(entry, &recording->streams) {
		const struct stream *stream = *entry;
		struct strand *strand = &merge->strands[merge->count];

		if (stream == first || end->is_alone || !streams_share_memory(first, stream) ||
		    !stream->trace.size || stream->timeless || first->timeless ||
		    !merge->strands[0].start_tsc)
			continue;
		traced += !stream_has_exited(stream);
		merge->count++;
		strand_init(strand, merge->history, stream, sound_size(stream));
		strand_skip_after(strand, end_tsc, &allowed);
		merge->history->others_ran_on |= strand->is_cut;
		merge->history->has_aftermath |= strand->is_cut || stream->stale_tail_bytes;
	}
	if (traced < (stream_is_cpu(first) ? recording->machine.nr_cpus : recording->threads.count))
		merge->unseen_until = UINT64_MAX;
}

/* Extend the strand that has got least far back, until all together have @limit instructions. */
static u64 decode_back(struct merge *merge, u32 limit)
{
	struct strand *first = &merge->strands[0];
	u64 total = first->instructions;

	/* Most threads of a large process did not run in the time that counts. */
	for (size_t i = 1; i < merge->count; i++)
		if (merge->strands[i].start)
			strand_extend_lazily(&merge->strands[i]);
	for (;;) {
		struct strand *latest = first->start ? first : NULL;
		bool counts;
		u64 before;

		for (struct strand *other = first + 1; other < first + merge->count; other++)
			if (other->start && (!latest || other->start_tsc > latest->start_tsc))
				latest = other;
		if (!latest)
			return 0;
		if (total >= limit && (latest == first || latest->start_tsc <= merge->end_tsc))
			return latest == first && merge->count == 1 ? 0 : latest->start_tsc;
		before = latest->instructions;
		counts = latest->start_tsc <= merge->end_tsc;
		strand_extend(latest);
		total += counts ? latest->instructions - before : 0;
	}
}

/*
 * A wrapped ring lacks the start of its thread, and so does the process if threads that
 * exited were dropped.  Those exited before any that is kept.
 */
static void find_unseen_starts(struct merge *merge)
{
	const struct recording *recording = merge->history->recording;
	const struct space *space = merge->strands[0].stream->space;
	u64 first_exit = UINT64_MAX;

	for (struct strand *strand = merge->strands; strand < merge->strands + merge->count;
	     strand++) {
		u64 began = clock_tsc(&recording->clock, strand->stream->info.start_time);

		if (!strand->start)
			*array_push(&strand->unseen) = (struct tsc_span){ began,
									  strand->start_tsc };
		if (stream_has_exited(strand->stream))
			first_exit = min_u64(
				first_exit,
				strand->chunks.count ?
					strand->chunks.items[strand->chunks.count - 1].latest :
					0);
	}
	if (space && space->dropped_threads)
		merge->unseen_until = max_u64(merge->unseen_until, first_exit);
}

void history_load(struct history *history, struct recording *recording,
		  const struct history_end *end, u32 limit)
{
	struct merge merge = { history, xzalloc(recording->streams.count * sizeof(struct strand)),
			       1, .end_tsc = UINT64_MAX };
	const struct stream *stream = end->stream;
	const struct thread_state *saved = recording_thread(recording, stream);
	struct strand *first = merge.strands;
	struct table sites = {};
	u64 from_tsc;

	*history = (struct history){ recording, .is_kernel = traces_kernel(stream) };
	history->has_aftermath = history->is_kernel || end->kept || stream->stale_tail_bytes;
	history->has_aftermath |= end->fault && saved && saved->ip != end->fault->ip;
	limit = min_u64(limit, MAX_HISTORY);
	strand_init(first, history, stream, end->kept ? end->kept->end : sound_size(stream));
	merge.end_tsc = find_end(first, end);
	add_others(&merge, end, merge.end_tsc);
	from_tsc = decode_back(&merge, limit);

	for (size_t i = 0; i < merge.count; i++) {
		struct strand *strand = &merge.strands[i];
		const struct thread_state *last = recording_thread(recording, strand->stream);
		bool is_cut = strand->parts.count &&
			      strand->parts.items[0].end < strand->stream->trace.size;

		/* A fault's own registers end the first, even where it was in a system call. */
		if (!i && end->fault) {
			last = end->is_call ? NULL : end->fault;
			is_cut = false;
		}
		strand_catch_up(strand, min_u64(from_tsc, merge.end_tsc));
		strand_expand(strand, &sites, min_u64(from_tsc, merge.end_tsc),
			      is_cut ? NULL : last);
		if (!is_cut && (i || !end->fault))
			strand_anchor_stop(strand);
	}
	if (end->fault)
		history->ends_at_fault = strand_cut_at(first, end);
	else if (first->anchors.count && stream->at_stop.ip)
		history->hooked_sp = stream->at_stop.registers[RSP];
	history->start = first->start;
	find_unseen_starts(&merge);
	merge.from_tsc = from_tsc;
	merge_strands(&merge, limit);
	history->ends_at_fault &= history->threads.items[0].first != NO_POSITION;

	for (size_t i = 0; i < merge.count; i++)
		strand_release(&merge.strands[i]);
	free(merge.strands);
	table_release(&sites, NULL);
}

void history_release(struct history *history)
{
	array_for_each(site, &history->sites)
		free(*site);
	free(history->sites.items);
	free(history->steps.items);
	free(history->chunks.items);
	free(history->threads.items);
	free(history->anchors.items);
	free(history->gaps.items);
	*history = (struct history){};
}

const struct chunk *history_chunk(const struct history *history, u32 position)
{
	size_t low = 0, high = history->chunks.count;

	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		if (history->chunks.items[middle].first <= position)
			low = middle;
		else
			high = middle;
	}
	return &history->chunks.items[low];
}

u32 history_next(const struct history *history, u32 position)
{
	const struct chunk *chunk;

	if (history->threads.count == 1)
		return position + 1 < history->steps.count ? position + 1 : NO_POSITION;
	chunk = history_chunk(history, position);
	if (position + 1 < chunk_end(history, chunk))
		return position + 1;
	return chunk->next == NO_POSITION ? NO_POSITION : history->chunks.items[chunk->next].first;
}

u32 history_previous(const struct history *history, u32 position)
{
	const struct chunk *chunk;

	if (history->threads.count == 1)
		return position ? position - 1 : NO_POSITION;
	chunk = history_chunk(history, position);
	if (position > chunk->first)
		return position - 1;
	return chunk->previous == NO_POSITION ?
		       NO_POSITION :
		       chunk_end(history, &history->chunks.items[chunk->previous]) - 1;
}

const struct gap_reason *history_gap(const struct history *history, u32 position)
{
	array_for_each(gap, &history->gaps)
		if (gap->position == position)
			return gap;
	return NULL;
}
