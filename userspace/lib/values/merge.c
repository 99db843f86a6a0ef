// SPDX-License-Identifier: GPL-2.0
#include "values/merge.h"

/* A chunk of a strand. */
struct piece {
	u64 tsc;
	u32 strand;
	u32 first;
	u32 end;
	const struct chunk *chunk;
};

struct pieces {
	ARRAY(struct piece) all;
};

static int compare_pieces(const void *a, const void *b)
{
	const struct piece *one = a, *other = b;

	/* Of chunks with one time, the first strand's come last, since it ends the history. */
	return compare_u64(one->tsc, other->tsc)	       ?:
		       compare_u64(other->strand, one->strand) ?:
		       compare_u64(one->first, other->first);
}

static struct pieces gather(struct merge *merge)
{
	struct pieces pieces = {};
	u64 end_tsc = merge->end_tsc;

	for (u32 i = 0; i < merge->count; i++) {
		const struct strand *strand = &merge->strands[i];

		array_for_each(chunk, &strand->chunks) {
			bool is_last = chunk == &strand->chunks.items[strand->chunks.count - 1];

			if (!i && is_last)
				end_tsc = chunk->latest;
			if (strand->is_cut && chunk->earliest > end_tsc)
				break;
			*array_push(&pieces.all) = (struct piece){ chunk->tsc, i, chunk->first,
								   is_last ? strand->steps.count :
									     chunk[1].first,
								   chunk };
		}
	}
	array_sort(&pieces.all, compare_pieces);
	return pieces;
}

/* A step that moves a vector costs as much memory as several others. */
static u32 weight_of(const struct site *site)
{
	const struct operand *operands = site->operation.operands;

	for (int i = 0; i < site->operation.count; i++)
		if (operands[i].type == OPERAND_VECTOR)
			return operands[i].bits / 64;
	return 1;
}

/*
 * Drop the oldest steps, so that those up to the first strand's last weigh at most @limit.
 * Returns the first piece that is left.
 */
static size_t trim(const struct merge *merge, struct pieces *pieces, u32 limit)
{
	u64 weight = 0, total = 0;
	bool has_first = false;

	for (size_t i = pieces->all.count; i--;) {
		struct piece *piece = &pieces->all.items[i];
		const struct step *steps = merge->strands[piece->strand].steps.items;

		for (u32 at = piece->end; at > piece->first; at--) {
			u32 more = weight_of(merge->history->sites.items[steps[at - 1].site]);

			has_first |= !piece->strand;
			weight += has_first ? more : 0;
			total += more;
			if (weight > limit || total > MAX_HISTORY) {
				piece->first = at - 1;
				return i;
			}
		}
	}
	return 0;
}

/* How far each strand has been copied. */
struct cursor {
	u32 thread; /* its number in the history, plus 1; or 0 */
	u32 chunk; /* its last in the history */
	size_t anchor;
	size_t gap;
};

static void copy_marks(struct history *history, const struct strand *strand,
		       const struct piece *piece, struct cursor *cursor)
{
	u32 shift = history->steps.count - piece->first;

	for (; cursor->anchor < strand->anchors.count &&
	       strand->anchors.items[cursor->anchor].position < piece->end;
	     cursor->anchor++) {
		struct anchor anchor = strand->anchors.items[cursor->anchor];

		if (anchor.position >= piece->first)
			*array_push(&history->anchors) = (struct anchor){ anchor.position + shift,
									  anchor.state,
									  anchor.is_call };
	}
	for (; cursor->gap < strand->gaps.count &&
	       strand->gaps.items[cursor->gap].position < piece->end;
	     cursor->gap++) {
		struct gap_reason gap = strand->gaps.items[cursor->gap];

		if (gap.position >= piece->first)
			*array_push(&history->gaps) = (struct gap_reason){ gap.position + shift,
									   gap.problem,
									   gap.is_loss };
	}
}

static void copy_piece(struct merge *merge, const struct piece *piece, struct cursor *cursor)
{
	const struct strand *strand = &merge->strands[piece->strand];
	struct history *history = merge->history;
	struct history_thread *thread;
	struct chunk *chunk;

	if (!cursor->thread) {
		*array_push(&history->threads) = (struct history_thread){ strand->stream,
									  NO_POSITION };
		cursor->thread = history->threads.count;
	}
	thread = &history->threads.items[cursor->thread - 1];
	chunk = array_push(&history->chunks);
	*chunk = *piece->chunk;
	chunk->first = history->steps.count;
	chunk->thread = cursor->thread - 1;
	chunk->previous = chunk->next = NO_POSITION;
	if (thread->first == NO_POSITION) {
		thread->first = chunk->first;
		thread->is_whole = !strand->start && !piece->first &&
				   strand->start_tsc >= merge->from_tsc;
	} else {
		chunk->previous = cursor->chunk;
		history->chunks.items[cursor->chunk].next = history->chunks.count - 1;
	}
	cursor->chunk = history->chunks.count - 1;
	copy_marks(history, strand, piece, cursor);
	for (u32 at = piece->first; at < piece->end; at++)
		*array_push(&history->steps) = strand->steps.items[at];
	thread->last = history->steps.count - 1;
}

/* For finding the chunks that may overlap a span of time.  Each array is sorted. */
struct timeline {
	size_t count;
	u64 *latest_so_far;
	u64 *earliest_from_here;
	u32 *switches; /* how often the thread has changed, up to each chunk */
};

static struct timeline timeline_make(const struct history *history)
{
	const struct chunk *chunks = history->chunks.items;
	size_t count = history->chunks.count;
	struct timeline line = { count, xzalloc(count * sizeof(u64)), xzalloc(count * sizeof(u64)),
				 xzalloc(count * sizeof(u32)) };

	for (size_t i = 0; i < count; i++) {
		line.latest_so_far[i] = max_u64(chunks[i].latest,
						i ? line.latest_so_far[i - 1] : 0);
		line.switches[i] =
			i ? line.switches[i - 1] + (chunks[i].thread != chunks[i - 1].thread) : 0;
	}
	for (size_t i = count; i--;)
		line.earliest_from_here[i] =
			min_u64(chunks[i].earliest,
				i + 1 < count ? line.earliest_from_here[i + 1] : UINT64_MAX);
	return line;
}

/* Returns how many of the sorted @times are below @time. */
static size_t count_below(const u64 *times, size_t count, u64 time)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = (low + count) / 2;

		if (times[middle] < time)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

static void find_overlaps(struct history *history, const struct timeline *line)
{
	array_for_each(chunk, &history->chunks) {
		size_t own = chunk - history->chunks.items;
		size_t first =
			min_u64(count_below(line->latest_so_far, line->count, chunk->earliest),
				own);
		size_t last =
			max_u64(count_below(line->earliest_from_here, line->count, chunk->latest),
				own + 1) -
			1;

		chunk->is_contended = line->switches[first] != line->switches[last];
		chunk->early = history->chunks.items[first].first;
		chunk->late = chunk_end(history, &history->chunks.items[last]);
	}
}

/*
 * Counts, for each chunk, of the spans of other threads that overlap it.  They are kept as
 * differences from the chunk before, so that adding a span takes no longer if it is long.
 */
struct coverage {
	int64_t *spans;
	u64 *threads; /* the sum of those spans' thread numbers */
};

static void cover(struct coverage *coverage, const struct timeline *line, struct tsc_span span,
		  u64 thread)
{
	size_t first = count_below(line->latest_so_far, line->count, span.from);
	size_t end = count_below(line->earliest_from_here, line->count, span.to);

	if (first >= end || span.from > span.to)
		return;
	coverage->spans[first]++;
	coverage->spans[end]--;
	coverage->threads[first] += thread;
	coverage->threads[end] -= thread;
}

/* Set each chunk's running count, which is at @member in it.  A thread's own spans do not count. */
static void count_covered(struct history *history, struct coverage *coverage, size_t member)
{
	int64_t spans = 0;
	u64 threads = 0;
	u32 total = 0;

	for (size_t i = 0; i < history->chunks.count; i++) {
		struct chunk *chunk = &history->chunks.items[i];

		spans += coverage->spans[i];
		threads += coverage->threads[i];
		total += threads != (u64)spans * (UINT64_C(1) << 32 | (chunk->thread + 1)) *
					    (chunk->thread + 1);
		memcpy((char *)chunk + member, &total, sizeof(total));
	}
	free(coverage->spans);
	free(coverage->threads);
}

static void find_unseen(struct merge *merge, const struct cursor *cursors,
			const struct timeline *line)
{
	size_t size = (line->count + 1) * sizeof(u64);
	struct coverage unseen = { xzalloc(size), xzalloc(size) };
	struct coverage in_kernel = { xzalloc(size), xzalloc(size) };

	if (merge->unseen_until)
		cover(&unseen, line, (struct tsc_span){ 0, merge->unseen_until }, 0);
	for (size_t i = 0; i < merge->count; i++) {
		/* A number and its square: both sums match only if all the spans are one thread's. */
		u64 number = cursors[i].thread, key = (UINT64_C(1) << 32 | number) * number;

		array_for_each(span, &merge->strands[i].unseen)
			cover(&unseen, line, *span, key);
		array_for_each(span, &merge->strands[i].in_kernel)
			cover(&in_kernel, line, *span, key);
		/* A thread with no steps here may have been in a system call all along. */
		if (!number && !stream_has_exited(merge->strands[i].stream))
			cover(&in_kernel, line, (struct tsc_span){ 0, UINT64_MAX }, 0);
	}
	count_covered(merge->history, &unseen, offsetof(struct chunk, unseen));
	count_covered(merge->history, &in_kernel, offsetof(struct chunk, in_kernel));
}

void merge_strands(struct merge *merge, u32 limit)
{
	struct cursor *cursors = xzalloc(merge->count * sizeof(*cursors));
	struct history *history = merge->history;
	struct pieces pieces = gather(merge);
	struct timeline line;

	*array_push(&history->threads) = (struct history_thread){ merge->strands[0].stream,
								  NO_POSITION, NO_POSITION };
	cursors[0].thread = 1;
	for (size_t i = trim(merge, &pieces, limit); i < pieces.all.count; i++)
		if (pieces.all.items[i].first < pieces.all.items[i].end)
			copy_piece(merge, &pieces.all.items[i],
				   &cursors[pieces.all.items[i].strand]);
	history->is_whole = true;
	for (size_t i = 0; i < merge->count; i++)
		history->is_whole &=
			cursors[i].thread ?
				history->threads.items[cursors[i].thread - 1].is_whole :
				!merge->strands[i].start && !merge->strands[i].steps.count &&
					!merge->from_tsc;

	line = timeline_make(history);
	find_overlaps(history, &line);
	find_unseen(merge, cursors, &line);
	free(line.latest_so_far);
	free(line.earliest_from_here);
	free(line.switches);
	free(pieces.all.items);
	free(cursors);
}
