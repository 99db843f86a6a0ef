// SPDX-License-Identifier: GPL-2.0
/*
 * What the events of a PSB period mean, and how decoding goes on after a failure.
 *
 * Steps are confirmed when the walk arrives at an interrupt, at the end of tracing or at
 * the next PSB, just as the packets do.  If the code is missing, the steps that led there
 * are kept, and the walk starts again at the next address that the trace gives.  If the
 * packets do not fit the code, nothing in the rest of the period is to be trusted either:
 * of the attempts from each address, only the one that reaches its end is kept.
 */
#include "decode/presumed.h"
#include "decode/psb_period.h"

#define OVERFLOW "the processor dropped packets, or the dump lacks their pages"
#define IN_DOUBT "the processor dropped packets, or those of the two modes could not be told apart"
#define GUEST "it ran a virtual machine, whose code is not decoded"
#define UNCONFIRMED "its generated code is only presumed, and nothing confirms where that led"
#define DAMAGED "the trace is damaged"
#define MISMATCH "the trace does not fit the code; it is damaged, or the code has changed since"

/* So many blocks in a row that need no packet are taken for an endless loop. */
#define MAX_PACKETLESS_BLOCKS 10000

static const struct sample *next_sample(const struct walk *walk)
{
	const struct stream *stream = walk->position.stream;

	return walk->sample < stream->samples.count ? &stream->samples.items[walk->sample] : NULL;
}

void psb_period_skip_samples(struct walk *walk, size_t offset)
{
	while (next_sample(walk) && next_sample(walk)->offset <= offset)
		walk->sample++;
	if (!walk->position.stream->timeless)
		return;
	position_assume_sample(&walk->position, next_sample(walk));
	walk_check_code(walk);
}

void psb_period_pass_samples(struct walk *walk, size_t offset)
{
	const struct sample *sample;

	while ((sample = next_sample(walk)) && sample->offset <= offset) {
		struct flow_step *step = queue_add(&walk->queue, FLOW_SAMPLE);

		step->address = sample->address;
		step->sample = sample;
		queue_confirm(&walk->queue);
		walk->sample++;
		psb_period_skip_samples(walk, 0);
	}
}

void psb_period_add_gap(struct walk *walk, const char *problem, bool is_loss, u64 address)
{
	struct flow_step *step = queue_add(&walk->queue, FLOW_GAP);

	step->problem = problem;
	step->is_loss = is_loss;
	step->address = address;
	queue_confirm(&walk->queue);
	walk->queue.has_run = false;
}

/* Has no instruction run since a gap?  Whatever else has happened may yet be part of the gap. */
static bool is_in_gap(struct walk *walk)
{
	queue_end_blocks(&walk->queue);
	return walk->problem && !walk->queue.has_run;
}

/*
 * The trace agrees with the walk so far.  A sample's piece of the trace ends where tracing
 * stopped, so this is also where samples are passed on.
 */
static void confirm(struct walk *walk)
{
	if (!walk->is_guess && !is_in_gap(walk))
		queue_confirm(&walk->queue);
	if (!walk->enabled)
		psb_period_pass_samples(walk, walk->event->offset);
}

/* Add a step that only says where execution is. */
static void add_address(struct walk *walk, enum flow_kind kind)
{
	const struct block *block = walk_block(walk);
	struct flow_step *step = queue_add(&walk->queue, kind);

	step->address = block->address;
	step->block = block;
}

static void add_pause(struct walk *walk, bool asynchronous)
{
	walk->enabled = false;
	queue_add(&walk->queue, FLOW_PAUSED)->asynchronous = asynchronous;
}

/* Returns the next event, scanning on if the piece is used up.  Earlier events are then gone. */
static const struct event *peek_event(struct walk *walk)
{
	while (walk->event->kind == EVENT_MORE && walk->used == walk->event->position) {
		queue_bound(&walk->queue);
		scan_more(&walk->scan);
		walk_begin_piece(walk);
	}
	return walk->event;
}

/* Pass the next event, and move on to its time. */
static struct event pass_event(struct walk *walk)
{
	struct event event = *walk->event++;

	walk_set_time(walk, event.tsc);
	return event;
}

/*
 * Does the TIP.PGD @event belong to the branch that ends @block?  One with an address
 * belongs to the first branch that needs a packet, or to a direct branch to that
 * address.  One without belongs to a branch that may change the privilege level or
 * leave an address filter's range.  Our own filter goes by addresses too.
 */
static bool ends_tracing(const struct walk *walk, const struct event *event,
			 const struct block *block)
{
	const struct stream *stream = walk->position.stream;

	if (!block->branch)
		return false;
	if (event->has_address)
		return block_needs_packet(block) || block->target == event->address;
	if (block_needs_packet(block))
		return block->branch >= BRANCH_FAR_CALL || block->branch == BRANCH_JUMP ||
		       stream->filters.count ||
		       (stream_is_filtered(stream) && block->branch != BRANCH_CONDITIONAL);

	array_for_each(filter, &stream->filters)
		if (block->target - filter->start < filter->size)
			return false;
	return stream->filters.count && (walk->processor.errata & ERRATUM_SKL014);
}

/*
 * Walk on without using a packet: to the address @stop, unless that is NULL; or through the
 * branch that the TIP.PGD @disable belongs to, unless that is NULL.  In the second case the
 * branch's block is put in @last.
 */
static enum outcome approach(struct walk *walk, const u64 *stop, const struct event *disable,
			     const struct block **last)
{
	for (int i = 0; i < MAX_PACKETLESS_BLOCKS; i++) {
		const struct block *block;
		enum outcome obstacle;
		int count;

		if (stop && walk->address == *stop)
			return WALKING;
		obstacle = walk_obstacle(walk);
		if (obstacle != WALKING)
			return obstacle;
		block = walk_block(walk);
		count = stop ? block_index(block, *stop) : -1;
		if (count > 0) {
			walk_part(walk, count);
			return WALKING;
		}
		walk_add_block(walk);
		if (disable && ends_tracing(walk, disable, block)) {
			*last = block;
			return WALKING;
		}
		if (block_needs_packet(block))
			return walk->doubt ? LOST : FAILED;
		walk_go_on(walk);
	}
	return ENDLESS;
}

/* A walk in doubt cannot tell the first time round a loop from a later one. */
static enum outcome approach_address(struct walk *walk, u64 address)
{
	enum outcome outcome = approach(walk, &address, NULL, NULL);

	if (outcome != WALKING || !walk->doubt)
		return outcome;
	if (walk_may_come_back(walk, walk->doubt))
		return LOST;
	walk->doubt = 0;
	return WALKING;
}

static enum outcome take_disable(struct walk *walk)
{
	const struct block *block = NULL;
	enum outcome outcome = approach(walk, NULL, walk->event, &block);
	struct event event;

	if (outcome != WALKING)
		return outcome;
	event = pass_event(walk);
	walk->in_system_call = block->branch == BRANCH_FAR_CALL;
	walk_go_to(walk, event.has_address ? event.address : block->end, walk->bits);
	if (event.has_address)
		add_address(walk, FLOW_REACHED);
	add_pause(walk, false);
	confirm(walk);
	return WALKING;
}

/* Erratum SKD022: is the walk at a VMLAUNCH or VMRESUME, whose FUP is then no interrupt? */
static bool is_entering_guest(struct walk *walk)
{
	return (walk->processor.errata & ERRATUM_SKD022) && walk_block(walk)->enters_guest;
}

/* The walk is where an interrupt came.  It leads to a traced handler, or out of the trace. */
static enum outcome leave_for_handler(struct walk *walk, bool is_abort)
{
	const struct event *event = peek_event(walk);
	struct event destination;

	/* What the interrupt led to may be lost, or be a guest. */
	if (event->kind != EVENT_TIP && event->kind != EVENT_DISABLE)
		return walk->used == event->position && event->kind >= EVENT_OVERFLOW ? WALKING :
											FAILED;
	if (walk->used != event->position)
		return FAILED;
	if (event->kind == EVENT_DISABLE && is_entering_guest(walk))
		return WALKING;

	add_address(walk, FLOW_REACHED);
	destination = pass_event(walk);
	if (destination.kind == EVENT_DISABLE) {
		add_pause(walk, true);
	} else {
		walk_go_to(walk, destination.address, destination.bits);
		/* A transaction's abort is only a jump to its fallback code. */
		if (!is_abort)
			add_address(walk, FLOW_INTERRUPT);
	}
	confirm(walk);
	return WALKING;
}

static enum outcome take_interrupt(struct walk *walk)
{
	bool is_abort = walk->event->kind == EVENT_ABORT;
	bool may_be_astray = is_abort && (walk->processor.errata & ERRATUM_BDM64);
	struct queue_place start = may_be_astray ? queue_end(&walk->queue) : walk->queue.confirmed;
	enum outcome outcome = approach_address(walk, walk->event->address);

	if (outcome != WALKING && !may_be_astray)
		return outcome;
	if (outcome != WALKING) {
		queue_drop(&walk->queue, start);
		walk_go_to(walk, walk->event->address, walk->bits);
	}
	pass_event(walk);
	return leave_for_handler(walk, is_abort);
}

/* A packet that is not about the flow says where it was sent. */
static enum outcome take_place(struct walk *walk)
{
	enum outcome outcome = approach_address(walk, walk->event->address);
	const struct block *block;
	struct event event;

	if (outcome != WALKING)
		return outcome;
	event = pass_event(walk);
	walk_go_to(walk, event.address, event.bits);
	confirm(walk);
	if (event.kind != EVENT_PTWRITE)
		return WALKING;
	block = walk_block(walk);
	if (block->count > 1) {
		walk_part(walk, 1);
	} else if (block->count && !block->branch) {
		walk_add_block(walk);
		walk_go_on(walk);
	}
	return WALKING;
}

static void take_enable(struct walk *walk)
{
	struct event event;

	/* A sample's piece may end well after tracing stopped, in timing packets. */
	psb_period_pass_samples(walk, walk->event->offset);
	event = pass_event(walk);
	/* A system call that returns elsewhere may have been an exec. */
	if (walk->in_system_call && event.address != walk->address) {
		position_advance_to_exec(&walk->position, walk->next.tsc);
		walk_check_code(walk);
	}
	walk->in_system_call = false;
	walk->doubt = 0;
	walk_go_to(walk, event.address, event.bits);
}

/* By errata BDM70 and APL12, a FUP in a PSB+ or after an OVF may come while tracing is off. */
static void take_resume(struct walk *walk)
{
	struct event event = pass_event(walk);
	const struct event *next = peek_event(walk);
	bool ends_disabled = next->kind == EVENT_END && walk->next.exists && !walk->next.enabled;

	if (walk->used == next->position &&
	    (next->kind == EVENT_ENABLE || (walk->problem && ends_disabled)))
		return;
	walk->in_system_call = false;
	walk->doubt = 0;
	walk_go_to(walk, event.address, event.bits);
}

/* Skip the bits before @position, and take the times among them. */
static void skip_bits(struct walk *walk, u32 position)
{
	u64 tsc = 0;

	walk->used = position;
	while (walk->mark->position <= walk->used)
		tsc = walk->mark++->tsc;
	walk_set_time(walk, tsc);
}

/* At most @unused of the bits before the TIP are not known to come before its branch. */
static void start_at_tip(struct walk *walk, u32 unused)
{
	const struct event *tip = walk->event;

	walk->doubt = scan_tip_may_be_deferred(&walk->scan, tip) ? min_u64(tip->slack, unused) : 0;
	pass_event(walk);
	walk_go_to(walk, tip->address, tip->bits);
}

/* Skip to the next event that gives an address to walk from, or says that tracing stops. */
static void resynchronise(struct walk *walk)
{
	const struct event *event = walk->event;
	bool is_sure = !walk->is_guess && event->kind == EVENT_TIP;
	u32 unused = is_sure ? walk->doubt + event->position - walk->used : UINT32_MAX;

	walk->enabled = false;
	walk->doubt = 0;
	walk_forget_returns(walk);
	do
		skip_bits(walk, walk->event->position);
	while (peek_event(walk)->position != walk->used);

	event = walk->event;
	if (event->kind == EVENT_TIP)
		start_at_tip(walk, unused);
	else if (event->kind == EVENT_DISABLE)
		pass_event(walk);
	else if (event->kind >= EVENT_INTERRUPT && event->kind <= EVENT_PTWRITE)
		walk_go_to(walk, event->address, event->bits);
}

/* The trace itself says that something is left out.  Erratum SKD010 may drop the FUP after that. */
static void take_gap(struct walk *walk, const char *problem, bool is_loss)
{
	if (walk->is_guess)
		queue_drop(&walk->queue, walk->queue.confirmed);
	pass_event(walk);
	psb_period_add_gap(walk, problem, is_loss, 0);
	walk->problem = problem;
	walk->is_loss = is_loss;
	resynchronise(walk);
}

/* Walk on to the address in the next PSB+, which checks the whole period. */
static enum outcome take_end(struct walk *walk)
{
	enum outcome outcome = WALKING;

	if (walk->enabled && walk->next.enabled)
		outcome = approach_address(walk, walk->next.address);
	return outcome == WALKING ? ENDED : outcome;
}

static enum outcome take_event(struct walk *walk)
{
	switch (walk->event->kind) {
	case EVENT_ENABLE:
		if (walk->enabled)
			return FAILED;
		take_enable(walk);
		return WALKING;
	case EVENT_RESUME:
		take_resume(walk);
		return WALKING;
	case EVENT_DISABLE:
		return walk->enabled ? take_disable(walk) : FAILED;
	case EVENT_INTERRUPT:
	case EVENT_ABORT:
		return walk->enabled ? take_interrupt(walk) : FAILED;
	case EVENT_PLACE:
	case EVENT_PTWRITE:
		if (walk->enabled)
			return take_place(walk);
		pass_event(walk);
		return WALKING;
	case EVENT_TIME:
		pass_event(walk);
		return WALKING;
	case EVENT_OVERFLOW:
		take_gap(walk, stream_is_filtered(walk->position.stream) ? IN_DOUBT : OVERFLOW,
			 true);
		return WALKING;
	case EVENT_GUEST:
		take_gap(walk, GUEST, false);
		return WALKING;
	case EVENT_END:
		return take_end(walk);
	default:
		return FAILED;
	}
}

/*
 * After a TIP that may have been deferred, nothing says which bits are the next branch's.
 * But the code up to that branch has run, and an indirect branch takes the next TIP anyway.
 */
static enum outcome walk_in_doubt(struct walk *walk)
{
	enum outcome outcome = approach(walk, NULL, NULL, NULL);
	const struct block *block = walk_block(walk);

	if (outcome != LOST || (block->branch != BRANCH_JUMP && block->branch != BRANCH_CALL) ||
	    walk->used != walk->event->position || walk->event->kind != EVENT_TIP)
		return outcome;
	walk_push_return(walk);
	start_at_tip(walk, walk->doubt);
	return WALKING;
}

static enum outcome take_next(struct walk *walk)
{
	peek_event(walk);
	if (!walk_is_at_branch(walk))
		return take_event(walk);
	if (!walk->enabled)
		return FAILED;
	return walk->doubt ? walk_in_doubt(walk) : walk_branches(walk);
}

/*
 * If time goes back at the next PSB, the ring's newest trace is followed by older trace.
 * The walk cannot reach that PSB's address, but is not wrong.
 */
static bool time_goes_back(const struct walk *walk)
{
	return walk->event->kind == EVENT_END && walk->used == walk->event->position &&
	       walk->next.tsc && walk->next.tsc < walk->packet_tsc;
}

static const char *explain(struct walk *walk, enum outcome outcome)
{
	if (outcome == NO_CODE)
		return walk_block(walk)->problem;
	if (outcome == AT_GATE)
		return UNCONFIRMED;
	return walk->event->kind == EVENT_DAMAGE ? DAMAGED : MISMATCH;
}

/* Drop the steps that a failure leaves in doubt, and add a gap unless one is still open. */
static void note_failure(struct walk *walk, enum outcome outcome)
{
	bool is_mismatch = outcome >= FAILED;
	bool is_known = walk->is_guess || (!is_mismatch && is_in_gap(walk) && walk->is_loss);

	if (is_known || (is_mismatch && !time_goes_back(walk)))
		queue_drop(&walk->queue, walk->queue.confirmed);
	walk->is_guess |= is_mismatch;
	if (is_known)
		return;
	if (outcome != LOST) {
		walk->is_loss = true;
		walk->problem = explain(walk, outcome);
	}
	psb_period_add_gap(walk, walk->problem, walk->is_loss,
			   outcome == NO_CODE ? walk->address : 0);
}

/* Go through a gate, or past the function behind it.  Returns false if neither is safe. */
static bool pass_gate(struct walk *walk)
{
	u32 position;

	if (presumed_exit_is_confirmed(walk)) {
		walk_go_to(walk, walk->address, walk->bits);
		return true;
	}
	position = presumed_find_return(walk);
	if (!position)
		return false;
	note_failure(walk, AT_GATE);
	skip_bits(walk, position);
	walk_return(walk);
	return true;
}

void psb_period_decode(struct walk *walk, const struct psb_state *next)
{
	enum outcome outcome = WALKING;

	walk->next = *next;
	walk->problem = NULL;
	walk->enabled = walk->is_guess = false;
	walk->doubt = 0;
	walk_forget_returns(walk);
	walk_begin_piece(walk);

	while (outcome != ENDED) {
		outcome = take_next(walk);
		queue_bound(&walk->queue);
		if (outcome <= ENDED)
			continue;
		if (outcome == AT_GATE && pass_gate(walk))
			continue;
		note_failure(walk, outcome);
		if (outcome == ENDLESS || walk->event->kind == EVENT_DAMAGE) {
			walk->enabled = false;
			break;
		}
		resynchronise(walk);
	}
	/* No next period takes over from here, so say where execution had got to. */
	if (walk->enabled && !next->enabled) {
		add_address(walk, FLOW_REACHED);
		if (next->exists)
			add_pause(walk, true);
	}
	queue_confirm(&walk->queue);
}
