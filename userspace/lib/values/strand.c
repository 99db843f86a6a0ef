// SPDX-License-Identifier: GPL-2.0
/* Decoding a stream backwards, a PSB period at a time. */
#include "pt/packets.h"
#include "recording/clock.h"
#include "values/strand.h"

/* The decoder hands over a batch that has grown very large.  Only its newest steps are wanted. */
static void drop_overflow(void *context, const struct flow_batch *batch UNUSED)
{
	struct strand *strand = context;

	strand->start = 0;
}

void strand_init(struct strand *strand, struct history *history, const struct stream *stream,
		 size_t end)
{
	*strand = (struct strand){ history, stream, *stream, .start = end,
				   .start_tsc = UINT64_MAX };
	strand->part.trace.size = end;
	while (strand->part.cuts.count &&
	       stream->cuts.items[strand->part.cuts.count - 1].offset >= end)
		strand->part.cuts.count--;
}

void strand_release(struct strand *strand)
{
	array_for_each(part, &strand->parts)
		flow_batch_release(&part->batch);
	if (strand->flow) {
		flow_destroy(strand->flow);
		image_destroy(strand->image);
	}
	free(strand->parts.items);
	free(strand->steps.items);
	free(strand->chunks.items);
	free(strand->anchors.items);
	free(strand->gaps.items);
	free(strand->unseen.items);
	free(strand->in_kernel.items);
}

static u64 tsc_at(const struct strand *strand, size_t offset)
{
	u64 tsc = packets_next_tsc(strand->part.trace, offset);

	return tsc ? clock_whole_tsc(&strand->history->recording->clock, tsc) : 0;
}

void strand_skip_after(struct strand *strand, u64 tsc, size_t *allowed)
{
	size_t start = strand->start;

	while (start) {
		size_t previous = packets_find_previous_psb(strand->part.trace, start);

		if (tsc_at(strand, previous) <= tsc)
			break;
		start = previous;
	}
	strand->is_cut = strand->start - start > *allowed;
	if (strand->is_cut) {
		strand->start = start;
		strand->start_tsc = tsc_at(strand, start);
	} else {
		*allowed -= strand->start - start;
	}
}

static void add_part(struct strand *strand)
{
	array_push(&strand->parts)->end = strand->start;
	strand->start = packets_find_previous_psb(strand->part.trace, strand->start);
	strand->start_tsc = tsc_at(strand, strand->start);
}

static void decode_part(struct strand *strand)
{
	struct recording *recording = strand->history->recording;
	struct strand_part *part = &strand->parts.items[strand->parts.count - 1];

	if (!strand->flow) {
		strand->image = image_create(recording, strand->stream);
		strand->flow = flow_create(recording, &strand->part, strand->image,
					   FLOW_EVERY_BLOCK, drop_overflow, strand);
	}
	flow_fill(strand->flow, strand->start, part->end, &part->batch);
	array_for_each(step, &part->batch.steps)
		strand->instructions += step->count;
	/* An empty period counts too, so that no stream is decoded without end. */
	strand->instructions++;
	strand->is_deferred = false;
}

void strand_extend(struct strand *strand)
{
	if (strand->is_deferred)
		decode_part(strand);
	if (!strand->start)
		return;
	add_part(strand);
	decode_part(strand);
}

void strand_extend_lazily(struct strand *strand)
{
	add_part(strand);
	strand->is_deferred = true;
}

void strand_catch_up(struct strand *strand, u64 tsc)
{
	if (strand->is_deferred && flow_latest_tsc(strand->history->recording, &strand->part,
						   strand->start, strand->parts.items->end) >= tsc)
		decode_part(strand);
}

struct search {
	const struct history_end *end;
	bool is_found;
	u64 tsc;
};

static void note_end(void *context, const struct flow_step *step)
{
	struct search *search = context;
	u64 address = search->end->fault->ip;

	if (search->end->is_call ? step->kind == FLOW_BLOCK && step->block->last == address :
				   step->kind == FLOW_REACHED && step->address == address) {
		search->is_found = true;
		search->tsc = step->tsc;
	}
}

bool strand_find_end(const struct strand *strand, const struct history_end *end, u64 *tsc)
{
	struct search search = { end };

	flow_batch_expand(&strand->parts.items[strand->parts.count - 1].batch, note_end, &search);
	*tsc = search.tsc;
	return search.is_found;
}

static const struct site *site_at(const struct strand *strand, u32 position)
{
	return strand->history->sites.items[strand->steps.items[position].site];
}

/* Returns the step at which an NMI that never returned interrupted @address, or NO_POSITION. */
static u32 find_open_interrupt(const struct strand *strand, u64 address)
{
	for (u32 at = strand->steps.count - 1; at; at--) {
		enum step_kind kind = strand->steps.items[at].kind;

		if (kind == STEP_INTERRUPT && site_at(strand, at - 1)->address == address)
			return at - 1;
		if (kind > STEP_STOP || site_at(strand, at)->branch == BRANCH_FAR_RETURN)
			break;
	}
	return NO_POSITION;
}

/* Returns the step before the last run of the probed instruction at @address, or NO_POSITION. */
static u32 find_probe(const struct strand *strand, u64 address)
{
	for (u32 at = strand->steps.count - 1; at && strand->steps.items[at].kind != STEP_GAP; at--)
		if (strand->steps.items[at].kind == STEP_INSTRUCTION &&
		    site_at(strand, at)->address == address)
			return at - 1;
	return NO_POSITION;
}

void strand_anchor_stop(struct strand *strand)
{
	const struct thread_state state = stream_state_at_stop(strand->stream);
	const struct ptsnap_stop *stop = &strand->stream->stop;
	u32 position;

	/* A trace that was started again ends in a later NMI, perhaps of the same idle loop. */
	if (!state.ip || !strand->steps.count || strand->anchors.count ||
	    strand->chunks.items[strand->chunks.count - 1].earliest > stop->tsc)
		return;
	position = stop->hook == PTSNAP_HOOK_NMI ? find_open_interrupt(strand, state.ip) :
						   find_probe(strand, state.ip);
	if (position != NO_POSITION)
		*array_push(&strand->anchors) = (struct anchor){ position, state };
}

bool strand_cut_at(struct strand *strand, const struct history_end *end)
{
	const struct thread_state *fault = end->fault;
	u32 count = strand->steps.count;

	for (; count; count--) {
		enum step_kind kind = strand->steps.items[count - 1].kind;

		if (kind == (end->is_call ? STEP_INSTRUCTION : STEP_STOP) &&
		    site_at(strand, count - 1)->address == fault->ip)
			break;
	}
	if (!count)
		return false;
	strand->history->has_aftermath |= count < strand->steps.count;
	strand->steps.count = count;
	strand->steps.items[count - 1].kind = STEP_STOP;
	while (strand->chunks.items[strand->chunks.count - 1].first >= count)
		strand->chunks.count--;
	while (strand->gaps.count && strand->gaps.items[strand->gaps.count - 1].position >= count)
		strand->gaps.count--;
	while (strand->anchors.count &&
	       strand->anchors.items[strand->anchors.count - 1].position >= count - 1)
		strand->anchors.count--;
	*array_push(&strand->anchors) = (struct anchor){ count - 1, *fault, end->is_call };
	return true;
}
