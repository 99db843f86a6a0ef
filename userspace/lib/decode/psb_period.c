// SPDX-License-Identifier: GPL-2.0
/*
 * Walking the code as one PSB period's packets direct.  libipt's query decoder
 * reads the packets.  Its own walkers are not used, because they know code
 * only as files that never change, and cannot go on before the next PSB.
 *
 * A damaged packet or changed code sends a walk the wrong way some time before
 * that shows, so steps are held until an address in the trace agrees with
 * them.  After a failure the walk starts again at each address that the trace
 * gives, and the one that reaches the period's end is kept.
 */
#include "decode/psb_period.h"
#include "pt/packets.h"

#define OVERFLOW "the processor dropped packets, or the dump lacks their pages"
#define DAMAGED "the trace is damaged"
#define MISFIT "the trace does not fit the code; it is damaged, or the code has changed since"

/* Blocks in a row that need no packet.  More than this is "1: jmp 1b". */
#define MAX_SILENT_BLOCKS 10000

/* Bounds the memory for a trace that has few PSBs. */
#define MAX_HELD (1 << 18)

enum outcome {
	GOING,
	ENDED,
	NO_CODE, /* at period->block */
	FAILED,
};

static enum outcome failure(int status)
{
	return status == -pte_eos ? ENDED : FAILED;
}

static void pass_on(struct psb_period *period)
{
	array_for_each(step, &period->held)
		period->take(period->context, step);
	period->held.count = 0;
}

static struct flow_step *grow_held(struct psb_period *period)
{
	if (period->held.count >= MAX_HELD)
		pass_on(period);
	return array_push(&period->held);
}

static void hold(struct psb_period *period, struct flow_step step)
{
	step.tsc = period->position.tsc;
	step.tid = period->position.tid;
	*grow_held(period) = step;
}

void psb_period_emit(struct psb_period *period, struct flow_step step)
{
	hold(period, step);
	pass_on(period);
}

static const struct sample *next_sample(const struct psb_period *period)
{
	const struct stream *stream = period->position.stream;

	return period->sample < stream->samples.count ? &stream->samples.items[period->sample] :
							NULL;
}

void psb_period_skip_samples(struct psb_period *period, size_t offset)
{
	while (next_sample(period) && next_sample(period)->offset <= offset)
		period->sample++;
	if (period->position.stream->timeless)
		position_expect(&period->position, next_sample(period));
}

void psb_period_pass_samples(struct psb_period *period, size_t offset)
{
	const struct sample *sample;

	while ((sample = next_sample(period)) && sample->offset <= offset) {
		psb_period_emit(period, (struct flow_step){ FLOW_SAMPLE, .address = sample->address,
							    .sample = sample });
		period->sample++;
		psb_period_skip_samples(period, 0);
	}
}

/* The trace agrees with the walk so far.  A sample's piece of it ends at such a place. */
static void confirm(struct psb_period *period)
{
	u64 offset;

	if (!period->has_gap)
		pass_on(period);
	if (!period->enabled && pt_qry_get_offset(period->decoder, &offset) >= 0)
		psb_period_pass_samples(period, period->config->begin -
							period->position.stream->trace.data +
							offset);
}

static struct block *find_block(struct psb_period *period)
{
	if (!period->block)
		period->block = blocks_get(&period->blocks, period->position.space,
					   period->position.time, period->address, period->bits);
	return period->block;
}

static void hold_place(struct psb_period *period, enum flow_kind kind)
{
	hold(period,
	     (struct flow_step){ kind, .address = period->address, .block = find_block(period) });
}

/* Field by field, since copying a structure that was just built stalls the processor. */
static inline void hold_block(struct psb_period *period, const struct block *block, int count)
{
	struct flow_step *step = period->held.count < period->held.capacity ?
					 &period->held.items[period->held.count++] :
					 grow_held(period);

	step->kind = FLOW_BLOCK;
	step->count = count;
	step->tid = period->position.tid;
	step->tsc = period->position.tsc;
	step->address = block->address;
	step->block = block;
}

static void hold_pause(struct psb_period *period, bool asynchronous)
{
	period->enabled = false;
	hold(period, (struct flow_step){ FLOW_PAUSED, .asynchronous = asynchronous });
}

static void go_to(struct psb_period *period, u64 address)
{
	period->address = address;
	period->block = NULL;
}

/* To an address that a packet gave, which may come with a new mode. */
static void arrive(struct psb_period *period, u64 address)
{
	go_to(period, address);
	period->bits = period->next_bits;
	period->enabled = true;
}

/* The same as go_to(), but @from remembers the block that this way led to. */
static inline void follow(struct psb_period *period, struct block *from, bool branched, u64 address)
{
	struct block *to = from->successors[branched];

	go_to(period, address);
	if (to && to->address == address && period->position.time < to->until &&
	    to->bits == period->bits && (!to->space || to->space == period->position.space))
		period->block = to;
	else
		from->successors[branched] = find_block(period);
}

static void note_gap(struct psb_period *period, const char *problem, u64 address)
{
	psb_period_emit(period, (struct flow_step){ FLOW_GAP, .is_loss = true, .address = address,
						    .problem = problem });
	period->return_count = 0;
}

static void update_time(struct psb_period *period)
{
	u64 tsc;

	if (pt_qry_time(period->decoder, &tsc, NULL, NULL) >= 0 && tsc != period->packet_tsc) {
		period->packet_tsc = tsc;
		position_advance(&period->position, tsc);
	}
}

static void take_mode(struct psb_period *period, const struct pt_event *event)
{
	enum pt_exec_mode mode = event->variant.exec_mode.mode;

	period->next_bits = mode == ptem_16bit ? 16 : mode == ptem_32bit ? 32 : 64;
	if (event->status_update || event->ip_suppressed ||
	    event->variant.exec_mode.ip == period->address) {
		period->bits = period->next_bits;
		period->block = NULL;
	}
}

static void take_enable(struct psb_period *period, u64 address)
{
	if (period->in_system_call && address != period->address)
		position_catch_up(&period->position, period->next.tsc);
	period->in_system_call = false;
	arrive(period, address);
}

static void take_overflow(struct psb_period *period, const struct pt_event *event)
{
	note_gap(period, OVERFLOW, 0);
	period->enabled = false;
	if (event && !event->ip_suppressed)
		arrive(period, event->variant.overflow.ip);
}

/* libipt gives no event for an overflow that nothing follows. */
static bool is_at_overflow(const struct psb_period *period)
{
	const struct pt_config *config = period->config;
	u64 offset;

	return pt_qry_get_offset(period->decoder, &offset) >= 0 &&
	       offset + OVF_SIZE <= (u64)(config->end - config->begin) &&
	       !memcmp(config->begin + offset, OVF_PACKET, OVF_SIZE);
}

/* Take the events that need no place in the code, up to one that does. */
static enum outcome read_events(struct psb_period *period)
{
	struct pt_event *event = &period->event;

	while (!period->has_event && (period->status & pts_event_pending)) {
		bool overflow = is_at_overflow(period);

		period->status = pt_qry_event(period->decoder, event, sizeof(*event));
		if (period->status < 0 && overflow)
			take_overflow(period, NULL);
		if (period->status < 0)
			return failure(period->status);

		/* libipt 2.1 says again whether tracing is on at the PSB. */
		if (event->status_update &&
		    (event->type == ptev_enabled || event->type == ptev_disabled)) {
			if (event->has_tsc)
				position_advance(&period->position, event->tsc);
			continue;
		}

		period->has_event = event->type == ptev_disabled ||
				    event->type == ptev_async_disabled ||
				    event->type == ptev_async_branch;
		if (event->has_tsc && !period->has_event &&
		    (!period->enabled || event->status_update || event->type == ptev_overflow))
			position_advance(&period->position, event->tsc);

		if (event->type == ptev_enabled && (period->enabled || event->ip_suppressed))
			return FAILED;
		if (event->type == ptev_enabled)
			take_enable(period, event->variant.enabled.ip);
		else if (event->type == ptev_overflow)
			take_overflow(period, event);
		else if (event->type == ptev_exec_mode)
			take_mode(period, event);
		else if (event->type == ptev_tsx)
			period->aborted = event->variant.tsx.aborted;
	}
	return GOING;
}

static void use_event(struct psb_period *period)
{
	period->has_event = period->aborted = false;
	if (period->event.has_tsc)
		position_advance(&period->position, period->event.tsc);
}

static u64 interrupted_address(const struct pt_event *event)
{
	return event->type == ptev_async_branch ? event->variant.async_branch.from :
						  event->variant.async_disabled.at;
}

static enum outcome take_interrupt(struct psb_period *period)
{
	const struct pt_event *event = &period->event;
	enum outcome outcome = GOING;
	/* An aborted transaction jumps to its fallback, and never comes back. */
	bool is_jump = period->aborted;

	use_event(period);
	hold_place(period, FLOW_REACHED);
	if (event->type == ptev_async_disabled || event->ip_suppressed) {
		hold_pause(period, true);
	} else {
		arrive(period, event->variant.async_branch.to);
		/* The handler's mode is the next event. */
		outcome = read_events(period);
		if (period->enabled && !is_jump)
			hold_place(period, FLOW_INTERRUPT);
	}
	confirm(period);
	return outcome;
}

static void push_return(struct psb_period *period, const struct block *block)
{
	/* The processor knows that a call to the next instruction never returns. */
	if (block->branch != BRANCH_CALL || (block->is_direct && block->target == block->end))
		return;
	period->returns[period->return_top++ % RETURN_STACK_SIZE] = block->end;
	period->return_count += period->return_count < RETURN_STACK_SIZE;
}

/* Does the pending TIP.PGD belong to the branch that ends @block? */
static bool ends_tracing(const struct psb_period *period, const struct block *block)
{
	const struct pt_event *event = &period->event;
	const struct stream *stream = period->position.stream;

	if (!period->has_event || event->type != ptev_disabled || !block->branch)
		return false;
	if (!event->ip_suppressed)
		return !block->is_direct || block->branch == BRANCH_CONDITIONAL ||
		       block->target == event->variant.disabled.ip;
	if (!block->is_direct || block->branch == BRANCH_CONDITIONAL)
		return block->branch >= BRANCH_FAR_CALL || block->branch == BRANCH_JUMP ||
		       stream->filters.count;

	/* Erratum SKL014: a direct branch out of a filter's range gives no address. */
	array_for_each(filter, &stream->filters)
		if (block->target - filter->start < filter->size)
			return false;
	return stream->filters.count && period->config->errata.skl014;
}

static void take_disable(struct psb_period *period, const struct block *block)
{
	use_event(period);
	period->in_system_call = block->branch == BRANCH_FAR_CALL;
	go_to(period, block->end);
	if (!period->event.ip_suppressed) {
		go_to(period, period->event.variant.disabled.ip);
		hold_place(period, FLOW_REACHED);
	}
	hold_pause(period, false);
	confirm(period);
}

static enum outcome take_target(struct psb_period *period, struct block *block)
{
	u64 target;

	period->status = pt_qry_indirect_branch(period->decoder, &target);
	if (period->status < 0)
		return failure(period->status);
	if (period->status & pts_ip_suppressed)
		return FAILED;
	update_time(period);
	period->bits = period->next_bits;
	follow(period, block, true, target);
	return GOING;
}

/* Ask the trace where @block went. */
static enum outcome take_branch(struct psb_period *period, struct block *block)
{
	int status, taken;

	if (block->branch != BRANCH_CONDITIONAL && block->branch != BRANCH_RETURN) {
		push_return(period, block);
		return take_target(period, block);
	}
	status = pt_qry_cond_branch(period->decoder, &taken);
	if (status == -pte_bad_query && block->branch == BRANCH_RETURN)
		return take_target(period, block);
	if (status < 0)
		return failure(period->status = status);

	period->status = status;
	update_time(period);
	if (block->branch == BRANCH_CONDITIONAL) {
		follow(period, block, taken, taken ? block->target : block->end);
		return GOING;
	}
	if (!taken || !period->return_count)
		return FAILED;
	period->return_count--;
	follow(period, block, true, period->returns[--period->return_top % RETURN_STACK_SIZE]);
	return GOING;
}

/* Run the present block, or as much of it as comes before @stop if that is not NULL. */
static inline enum outcome run_block(struct psb_period *period, const u64 *stop)
{
	struct block *block = find_block(period);
	int count = stop ? block_index(block, *stop) : -1;

	if (!block->count)
		return block->problem ? NO_CODE : FAILED;
	/* The kernel has no symbol for some code that it makes, such as a seccomp filter. */
	if (!block->function.is_code)
		block->function.is_code = block->function.generated = true;
	if (count > 0) {
		hold_block(period, block, count);
		go_to(period, *stop);
		return GOING;
	}

	hold_block(period, block, block->count);
	if (ends_tracing(period, block)) {
		take_disable(period, block);
		return GOING;
	}
	if (!block->branch || (block->is_direct && block->branch != BRANCH_CONDITIONAL)) {
		push_return(period, block);
		follow(period, block, block->is_direct,
		       block->is_direct ? block->target : block->end);
		return ++period->silent < MAX_SILENT_BLOCKS ? GOING : FAILED;
	}
	period->silent = 0;
	return period->has_event || stop ? FAILED : take_branch(period, block);
}

static enum outcome run_to_event(struct psb_period *period)
{
	u64 stop = interrupted_address(&period->event);
	enum outcome outcome;

	if (period->event.type == ptev_disabled)
		return run_block(period, NULL);
	if (period->address == stop)
		return take_interrupt(period);
	outcome = run_block(period, &stop);
	/* Erratum BDM64: the branch just before an abort may have the wrong target. */
	if (outcome != GOING && period->aborted && period->config->errata.bdm64) {
		period->held.count -= !!period->block->count && period->held.count;
		go_to(period, stop);
		return GOING;
	}
	return outcome;
}

static enum outcome walk(struct psb_period *period)
{
	enum outcome outcome = GOING;

	period->silent = 0;
	while (outcome == GOING) {
		if (period->status & pts_event_pending) {
			outcome = read_events(period);
			if (outcome != GOING)
				break;
		}
		if (period->has_event)
			outcome = period->enabled ? run_to_event(period) : FAILED;
		else if (!(period->status & pts_eos))
			outcome = period->enabled ? run_block(period, NULL) : FAILED;
		else if (!period->enabled || !period->next.enabled ||
			 period->address == period->next.address)
			outcome = ENDED;
		else
			outcome = run_block(period, &period->next.address);
	}
	return outcome;
}

/* Skip to the next packet that has an address.  Returns false if there is none. */
static bool find_place(struct psb_period *period)
{
	u64 address;
	int taken;

	period->enabled = false;
	period->return_count = 0;
	if (period->status == -pte_bad_query)
		period->status = pts_event_pending;
	else if (period->status < 0)
		return false;

	while (!period->enabled) {
		if (read_events(period) != GOING && period->status != -pte_bad_query)
			return false;
		if (period->has_event && period->event.type == ptev_disabled) {
			use_event(period);
			return true;
		}
		if (period->has_event && !period->enabled)
			arrive(period, interrupted_address(&period->event));
		if (period->enabled)
			break;

		period->status = pt_qry_cond_branch(period->decoder, &taken);
		if (period->status != -pte_bad_query)
			address = 0;
		else
			period->status = pt_qry_indirect_branch(period->decoder, &address);
		if (period->status < 0)
			return false;
		update_time(period);
		if (address && !(period->status & pts_ip_suppressed))
			arrive(period, address);
	}
	return true;
}

static void note_failure(struct psb_period *period, enum outcome outcome)
{
	bool damaged = period->status < 0 && period->status != -pte_bad_query;
	/* Where a ring's stale head joins two times, both sides are sound. */
	bool at_seam = period->status > 0 && (period->status & pts_eos) && period->next.tsc &&
		       period->next.tsc < period->packet_tsc;

	if (period->has_gap || (outcome == FAILED && !at_seam))
		period->held.count = 0;
	if (period->has_gap)
		return;
	if (outcome == NO_CODE)
		note_gap(period, period->block->problem, period->address);
	else
		note_gap(period, damaged ? DAMAGED : MISFIT, 0);
	period->has_gap = true;
}

static struct pt_query_decoder *start(const struct pt_config *config, u64 *address, int *status)
{
	struct pt_query_decoder *decoder = must(pt_qry_alloc_decoder(config));

	*status = pt_qry_sync_set(decoder, address, 0);
	return decoder;
}

struct checkpoint psb_period_peek(const struct pt_config *config)
{
	struct checkpoint checkpoint = { .exists = true };
	struct pt_query_decoder *decoder;
	int status;

	decoder = start(config, &checkpoint.address, &status);
	checkpoint.enabled = status >= 0 && !(status & pts_ip_suppressed);
	pt_qry_free_decoder(decoder);
	checkpoint.tsc =
		packets_next_tsc((struct bytes){ config->begin, config->end - config->begin }, 0);
	return checkpoint;
}

void psb_period_decode(struct psb_period *period, const struct pt_config *config,
		       struct checkpoint next)
{
	enum outcome outcome;
	u64 address = 0;

	period->config = config;
	period->next = next;
	period->has_event = period->has_gap = period->aborted = false;
	period->return_count = period->silent = 0;
	period->decoder = start(config, &address, &period->status);
	period->enabled = false;
	if (period->status >= 0 && !(period->status & pts_ip_suppressed))
		arrive(period, address);

	outcome = period->status < 0 ? failure(period->status) : walk(period);
	while (outcome != ENDED) {
		note_failure(period, outcome);
		outcome = period->silent < MAX_SILENT_BLOCKS && find_place(period) ? walk(period) :
										     ENDED;
	}
	if (period->enabled && !next.enabled && period->silent < MAX_SILENT_BLOCKS) {
		hold_place(period, FLOW_REACHED);
		if (next.exists)
			hold_pause(period, true);
	}
	pass_on(period);
	pt_qry_free_decoder(period->decoder);
}
