// SPDX-License-Identifier: GPL-2.0
/*
 * Walking the code as one PSB period's packets direct.  libipt's query decoder
 * reads the packets.  Its instruction and block decoders are not used, because they
 * know code only as files that never change, and after an error they skip to the
 * next PSB.
 *
 * A damaged packet or changed code sends the walk the wrong way some time before
 * that shows.  So steps are queued, and passed on only when the trace confirms
 * them: the walk arrives at an interrupt, at the end of tracing or at the next PSB,
 * just as the packets do.  After a failure the walk starts again at each address
 * that the trace gives, and only the attempt that reaches the end of the period is
 * kept.
 */
#include "decode/psb_period.h"
#include "pt/packets.h"

#define OVERFLOW "the processor dropped packets, or the dump lacks their pages"
#define DAMAGED "the trace is damaged"
#define MISMATCH "the trace does not fit the code; it is damaged, or the code has changed since"

/* So many blocks in a row that need no packet are taken for an endless loop, as in "1: jmp 1b". */
#define MAX_PACKETLESS_BLOCKS 10000

/* Past this many, steps are passed on unconfirmed.  It bounds the memory if PSBs are rare. */
#define MAX_UNCONFIRMED (1 << 18)

enum outcome {
	WALKING,
	ENDED, /* the period's packets are used up */
	NO_CODE, /* the code of period->block cannot be read */
	FAILED, /* the packets are damaged, or do not fit the code */
};

static enum outcome outcome_of_error(int status)
{
	return status == -pte_eos ? ENDED : FAILED;
}

static void flush_steps(struct psb_period *period)
{
	array_for_each(step, &period->unconfirmed)
		period->take(period->context, step);
	period->unconfirmed.count = 0;
}

static struct flow_step *append_step(struct psb_period *period)
{
	if (period->unconfirmed.count >= MAX_UNCONFIRMED)
		flush_steps(period);
	return array_push(&period->unconfirmed);
}

static void queue_step(struct psb_period *period, struct flow_step step)
{
	step.tsc = period->position.tsc;
	step.tid = period->position.tid;
	*append_step(period) = step;
}

void psb_period_emit(struct psb_period *period, struct flow_step step)
{
	queue_step(period, step);
	flush_steps(period);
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
		position_assume_sample(&period->position, next_sample(period));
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

/*
 * The trace agrees with the walk so far, so pass its steps on; but after a gap the
 * walk is a guess until it reaches the period's end.  A sample's piece of the trace
 * ends where tracing stopped, so this is also where samples are passed on.
 */
static void confirm(struct psb_period *period)
{
	u64 offset;

	if (!period->has_gap)
		flush_steps(period);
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

/* Queue a step that only says where execution is. */
static void queue_address(struct psb_period *period, enum flow_kind kind)
{
	queue_step(period, (struct flow_step){ kind, .address = period->address,
					       .block = find_block(period) });
}

/*
 * This is the hot path.  It sets the step's members one by one, because copying a
 * structure that was just built stalls the processor.
 */
static inline void queue_block(struct psb_period *period, const struct block *block, int count)
{
	struct flow_step *step = period->unconfirmed.count < period->unconfirmed.capacity ?
					 &period->unconfirmed.items[period->unconfirmed.count++] :
					 append_step(period);

	step->kind = FLOW_BLOCK;
	step->count = count;
	step->tid = period->position.tid;
	step->tsc = period->position.tsc;
	step->address = block->address;
	step->block = block;
}

static void queue_pause(struct psb_period *period, bool asynchronous)
{
	period->enabled = false;
	queue_step(period, (struct flow_step){ FLOW_PAUSED, .asynchronous = asynchronous });
}

static void go_to(struct psb_period *period, u64 address)
{
	period->address = address;
	period->block = NULL;
}

/* Go to an address that a packet gave.  Tracing is on there, and a new mode takes effect. */
static void go_to_packet_address(struct psb_period *period, u64 address)
{
	go_to(period, address);
	period->bits = period->next_bits;
	period->enabled = true;
}

/* As go_to(), but using and updating @from's cache of its successors, which saves a lookup. */
static inline void follow_branch(struct psb_period *period, struct block *from, bool branched,
				 u64 address)
{
	struct block *to = from->successors[branched];

	go_to(period, address);
	if (to && to->address == address && period->position.time < to->valid_until &&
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

/* A MODE.Exec takes effect at the next address that a packet gives, unless the walk is there. */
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

/* Tracing resumes at @address.  A system call that returns elsewhere may have been an exec. */
static void take_enable(struct psb_period *period, u64 address)
{
	if (period->in_system_call && address != period->address)
		position_advance_to_exec(&period->position, period->next.tsc);
	period->in_system_call = false;
	go_to_packet_address(period, address);
}

static void take_overflow(struct psb_period *period, const struct pt_event *event)
{
	note_gap(period, OVERFLOW, 0);
	period->enabled = false;
	if (event && !event->ip_suppressed)
		go_to_packet_address(period, event->variant.overflow.ip);
}

/* Is the next packet an OVF?  libipt gives no event for one that ends the trace. */
static bool is_at_overflow(const struct psb_period *period)
{
	const struct pt_config *config = period->config;
	u64 offset;

	return pt_qry_get_offset(period->decoder, &offset) >= 0 &&
	       offset + OVF_SIZE <= (u64)(config->end - config->begin) &&
	       !memcmp(config->begin + offset, OVF_PACKET, OVF_SIZE);
}

/*
 * Read libipt's pending events, and apply those that take effect at once.  Stop at
 * an interrupt or a TIP.PGD: that stays in period->event until the walk reaches the
 * place where it happened.
 */
static enum outcome read_events(struct psb_period *period)
{
	struct pt_event *event = &period->event;

	while (!period->has_event && (period->status & pts_event_pending)) {
		bool overflow = is_at_overflow(period);

		/* A sample's piece may end well after tracing stopped, in timing packets. */
		if (!period->enabled && next_sample(period) && !period->has_gap)
			confirm(period);
		period->status = pt_qry_event(period->decoder, event, sizeof(*event));
		if (period->status < 0 && overflow)
			take_overflow(period, NULL);
		if (period->status < 0)
			return outcome_of_error(period->status);

		/* libipt 2.1 repeats at each PSB whether tracing is on, which is no change. */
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
	return WALKING;
}

/* The walk has reached the place of period->event. */
static void consume_event(struct psb_period *period)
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

/* Apply the pending interrupt, which leads either to a traced handler or out of the trace. */
static enum outcome take_interrupt(struct psb_period *period)
{
	const struct pt_event *event = &period->event;
	enum outcome outcome = WALKING;
	/* A transaction's abort looks like an interrupt, but is a jump to its fallback code. */
	bool is_jump = period->aborted;

	consume_event(period);
	queue_address(period, FLOW_REACHED);
	if (event->type == ptev_async_disabled || event->ip_suppressed) {
		queue_pause(period, true);
	} else {
		go_to_packet_address(period, event->variant.async_branch.to);
		/* The handler may run in another mode, which the next event gives. */
		outcome = read_events(period);
		if (period->enabled && !is_jump)
			queue_address(period, FLOW_INTERRUPT);
	}
	confirm(period);
	return outcome;
}

/* If @block ends in a call, remember where a compressed return from it will go. */
static void push_return(struct psb_period *period, const struct block *block)
{
	/* The processor does not count a call to the next instruction, which never returns. */
	if (block->branch != BRANCH_CALL || (block->is_direct && block->target == block->end))
		return;
	period->returns[period->return_top++ % RETURN_STACK_SIZE] = block->end;
	period->return_count += period->return_count < RETURN_STACK_SIZE;
}

/* Returns where the newest call would return to, and forgets that call.  There must be one. */
static u64 pop_return(struct psb_period *period)
{
	period->return_count--;
	return period->returns[--period->return_top % RETURN_STACK_SIZE];
}

/*
 * Does the pending TIP.PGD belong to the branch that ends @block?  One with an
 * address belongs to the first branch that needs a packet, or to a direct branch to
 * that address.  One without belongs to a branch that may change the privilege
 * level or leave an address filter's range.
 */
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

/* Apply the pending TIP.PGD, which the branch that ends @block caused. */
static void take_disable(struct psb_period *period, const struct block *block)
{
	consume_event(period);
	period->in_system_call = block->branch == BRANCH_FAR_CALL;
	go_to(period, block->end);
	if (!period->event.ip_suppressed) {
		go_to(period, period->event.variant.disabled.ip);
		queue_address(period, FLOW_REACHED);
	}
	queue_pause(period, false);
	confirm(period);
}

/* Follow @block's branch to the address in the next TIP. */
static enum outcome take_target(struct psb_period *period, struct block *block)
{
	u64 target;

	period->status = pt_qry_indirect_branch(period->decoder, &target);
	if (period->status < 0)
		return outcome_of_error(period->status);
	if (period->status & pts_ip_suppressed)
		return FAILED;
	update_time(period);
	period->bits = period->next_bits;
	follow_branch(period, block, true, target);
	return WALKING;
}

/*
 * Ask the trace where @block's branch went.  A conditional branch has a TNT bit,
 * and an indirect one a TIP.  A return has a TIP or, if it is compressed, a TNT bit
 * of 1.
 */
static enum outcome take_branch(struct psb_period *period, struct block *block)
{
	int status, taken;

	if (block->branch != BRANCH_CONDITIONAL && block->branch != BRANCH_RETURN) {
		push_return(period, block);
		return take_target(period, block);
	}
	status = pt_qry_cond_branch(period->decoder, &taken);
	if (status == -pte_bad_query && block->branch == BRANCH_RETURN) {
		/* The processor pops its stack at every return, even a retpoline's. */
		if (period->return_count)
			pop_return(period);
		return take_target(period, block);
	}
	if (status < 0)
		return outcome_of_error(period->status = status);

	period->status = status;
	update_time(period);
	if (block->branch == BRANCH_CONDITIONAL) {
		follow_branch(period, block, taken, taken ? block->target : block->end);
		return WALKING;
	}
	if (!taken || !period->return_count)
		return FAILED;
	follow_branch(period, block, true, pop_return(period));
	return WALKING;
}

/*
 * Run the block at period->address, and follow its branch.  If @stop is not NULL,
 * the trace says that execution reaches that address before it needs another
 * packet, and the run ends there.
 */
static inline enum outcome run_block(struct psb_period *period, const u64 *stop)
{
	struct block *block = find_block(period);
	int count = stop ? block_index(block, *stop) : -1;

	if (!block->count)
		return block->problem ? NO_CODE : FAILED;
	/* Code that runs without a symbol or a mapping was generated, as a seccomp filter is. */
	if (!block->function.is_code)
		block->function.is_code = block->function.generated = true;
	if (count > 0) {
		queue_block(period, block, count);
		go_to(period, *stop);
		return WALKING;
	}

	queue_block(period, block, block->count);
	if (ends_tracing(period, block)) {
		take_disable(period, block);
		return WALKING;
	}
	if (!block->branch || (block->is_direct && block->branch != BRANCH_CONDITIONAL)) {
		push_return(period, block);
		follow_branch(period, block, block->is_direct,
			      block->is_direct ? block->target : block->end);
		return ++period->packetless_blocks < MAX_PACKETLESS_BLOCKS ? WALKING : FAILED;
	}
	period->packetless_blocks = 0;
	return period->has_event || stop ? FAILED : take_branch(period, block);
}

/* Take one step towards the place of period->event, or apply the event if this is it. */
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
	if (outcome != WALKING && period->aborted && period->config->errata.bdm64) {
		period->unconfirmed.count -= !!period->block->count && period->unconfirmed.count;
		go_to(period, stop);
		return WALKING;
	}
	return outcome;
}

/*
 * Walk until something fails or the packets are used up.  In the second case walk
 * on to the address in the next PSB+, which checks the whole period.
 */
static enum outcome walk(struct psb_period *period)
{
	enum outcome outcome = WALKING;

	period->packetless_blocks = 0;
	while (outcome == WALKING) {
		if (period->status & pts_event_pending) {
			outcome = read_events(period);
			if (outcome != WALKING)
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

/* A walk cannot start from a deferred TIP, since it would not know its first TNT bits. */
static bool tip_may_be_deferred(struct psb_period *period, u64 offset)
{
	const struct pt_config *config = period->config;

	return packets_tip_may_be_deferred(&period->tip_scan,
					   (struct bytes){ config->begin,
							   config->end - config->begin },
					   offset);
}

/*
 * After a failure, skip packets until one gives an address to walk from, or says
 * that tracing stopped.  Returns false if the period has no such packet.
 */
static bool resynchronise(struct psb_period *period)
{
	u64 address, offset = 0;
	int taken;

	period->enabled = false;
	period->return_count = 0;
	if (period->status == -pte_bad_query)
		period->status = pts_event_pending;
	else if (period->status < 0)
		return false;

	while (!period->enabled) {
		if (read_events(period) != WALKING && period->status != -pte_bad_query)
			return false;
		if (period->has_event && period->event.type == ptev_disabled) {
			consume_event(period);
			return true;
		}
		if (period->has_event && !period->enabled)
			go_to_packet_address(period, interrupted_address(&period->event));
		if (period->enabled)
			break;

		pt_qry_get_offset(period->decoder, &offset);
		period->status = pt_qry_cond_branch(period->decoder, &taken);
		if (period->status != -pte_bad_query)
			address = 0;
		else
			period->status = pt_qry_indirect_branch(period->decoder, &address);
		if (period->status < 0)
			return false;
		update_time(period);
		if (address && !(period->status & pts_ip_suppressed) &&
		    !tip_may_be_deferred(period, offset))
			go_to_packet_address(period, address);
	}
	return true;
}

/*
 * Drop the steps that a failed walk leaves in doubt, and report the period's first
 * failure as a gap.  Missing code casts no doubt on the steps that led to it.
 */
static void note_failure(struct psb_period *period, enum outcome outcome)
{
	bool damaged = period->status < 0 && period->status != -pte_bad_query;
	/*
	 * If time goes back at the next PSB, the ring's newest trace is followed by
	 * older trace.  The walk cannot reach that PSB's address, but is not wrong.
	 */
	bool time_goes_back = period->status > 0 && (period->status & pts_eos) &&
			      period->next.tsc && period->next.tsc < period->packet_tsc;

	if (period->has_gap || (outcome == FAILED && !time_goes_back))
		period->unconfirmed.count = 0;
	if (period->has_gap)
		return;
	if (outcome == NO_CODE)
		note_gap(period, period->block->problem, period->address);
	else
		note_gap(period, damaged ? DAMAGED : MISMATCH, 0);
	period->has_gap = true;
}

static struct pt_query_decoder *open_decoder(const struct pt_config *config, u64 *address,
					     int *status)
{
	struct pt_query_decoder *decoder = must(pt_qry_alloc_decoder(config));

	*status = pt_qry_sync_set(decoder, address, 0);
	return decoder;
}

struct psb_state psb_period_peek(const struct pt_config *config)
{
	struct psb_state state = { .exists = true };
	struct pt_query_decoder *decoder;
	int status;

	decoder = open_decoder(config, &state.address, &status);
	state.enabled = status >= 0 && !(status & pts_ip_suppressed);
	pt_qry_free_decoder(decoder);
	state.tsc = packets_next_tsc((struct bytes){ config->begin, config->end - config->begin },
				     0);
	return state;
}

void psb_period_decode(struct psb_period *period, const struct pt_config *config,
		       struct psb_state next)
{
	enum outcome outcome;
	u64 address = 0;

	period->config = config;
	period->next = next;
	period->has_event = period->has_gap = period->aborted = false;
	period->return_count = period->packetless_blocks = 0;
	period->tip_scan = (struct tip_scan){};
	period->decoder = open_decoder(config, &address, &period->status);
	period->enabled = false;
	if (period->status >= 0 && !(period->status & pts_ip_suppressed))
		go_to_packet_address(period, address);

	outcome = period->status < 0 ? outcome_of_error(period->status) : walk(period);
	while (outcome != ENDED) {
		note_failure(period, outcome);
		outcome = period->packetless_blocks < MAX_PACKETLESS_BLOCKS &&
					  resynchronise(period) ?
				  walk(period) :
				  ENDED;
	}
	/* No next period takes over from here, so say where execution had got to. */
	if (period->enabled && !next.enabled && period->packetless_blocks < MAX_PACKETLESS_BLOCKS) {
		queue_address(period, FLOW_REACHED);
		if (next.exists)
			queue_pause(period, true);
	}
	flush_steps(period);
	pt_qry_free_decoder(period->decoder);
}
