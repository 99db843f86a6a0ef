// SPDX-License-Identifier: GPL-2.0
/*
 * Decoding a stream into the blocks that it executed.  A PSB resets nearly all of the
 * decoder's state, so this file splits the stream at each PSB and at each cut, and
 * psb_period.c decodes the parts one by one.
 */
#include "base/parallel.h"
#include "base/progress.h"
#include "decode/flow.h"
#include "decode/psb_period.h"
#include "pt/config.h"
#include "recording/clock.h"

/* In bytes.  The first stays in the processor's cache, and the second only bounds the memory. */
#define RUN_BATCH_SIZE (UINT64_C(32) << 10)
#define FILL_BATCH_SIZE (UINT64_C(8) << 20)

struct flow {
	const struct stream *stream;
	struct flow_batch batch;
	size_t offset; /* how far it has decoded; SIZE_MAX before the first part */
	struct psb_state header; /* the PSB+ at @offset, if that has been read */
	size_t cut; /* the index of the next cut in the stream */
	struct walk walk;
};

static struct processor find_processor(const struct recording *recording,
				       const struct stream *stream)
{
	const struct ptsnap_machine *machine = &recording->machine;

	return (struct processor){
		.errata = processor_errata(machine->family, machine->model),
		.tsc_ticks = machine->cpuid_15_ebx,
		.crystal_ticks = machine->cpuid_15_eax,
		.nominal_ratio = machine->nominal_ratio,
		.mtc_period = (stream->info.config & PT_CONFIG_MTC_PERIOD_BITS) >>
			      PT_CONFIG_MTC_PERIOD_SHIFT,
	};
}

u64 flow_latest_tsc(const struct recording *recording, const struct stream *stream, size_t offset,
		    size_t end)
{
	const struct processor processor = find_processor(recording, stream);
	struct packet_reader reader = { bytes_slice(stream->trace, 0, end), offset,
					processor.errata };
	struct timing timing = { &processor, .calibrates = true, .rate_survives_overflow = true };
	struct packet packet;
	u64 latest = 0;

	while ((packet = packet_read(&reader)).type != PACKET_END) {
		/* A guest's timestamps are on another clock. */
		if (packet.type == PACKET_DAMAGED ||
		    (packet.type == PACKET_PIP && (packet.payload & PIP_NON_ROOT)))
			return UINT64_MAX;
		timing_take(&timing, &packet);
		/* A thread that stays in the kernel goes on sending the other kinds. */
		if (packet.type == PACKET_TNT || packet.type == PACKET_OVF ||
		    packet_has_address(&packet))
			latest = max_u64(latest, timing.now);
	}
	return timing.has_tsc ? clock_whole_tsc(&recording->clock, latest) : UINT64_MAX;
}

/* Another thread may be decoding, and add a loss as it loads a file. */
void flow_miss(struct recording *recording, const struct stream *stream, const char *problem)
{
	struct binary *missing;

	parallel_lock();
	missing = binaries_find_missing(&recording->binaries, problem);
	if (!missing || !missing->problem_is_told)
		recording_miss(recording, "the calls of %s have a gap: %s",
			       stream == recording->streams.items[0] ? stream->name :
								       "another stream",
			       problem);
	if (missing)
		missing->problem_is_told = true;
	parallel_unlock();
}

struct flow *flow_create(const struct recording *recording, const struct stream *stream,
			 struct image *image, enum flow_detail detail, flow_batch_fn take,
			 void *context)
{
	struct flow *flow = xzalloc(sizeof(*flow));
	struct walk *walk = &flow->walk;

	flow->stream = stream;
	flow->offset = SIZE_MAX;
	position_init(&walk->position, recording, stream, image);
	walk->processor = find_processor(recording, stream);
	graph_init(&walk->graph, &walk->position, detail);
	runs_init(&walk->runs, &walk->graph, stream->trace.size);
	walk->queue = (struct step_queue){ &walk->position, .take = take, .context = context };
	return flow;
}

void flow_destroy(struct flow *flow)
{
	runs_release(&flow->walk.runs);
	graph_release(&flow->walk.graph);
	flow_batch_release(&flow->batch);
	free(flow);
}

/* Returns the offset of the next cut, or the stream's size if no cut is left. */
static size_t piece_end(const struct flow *flow)
{
	const struct stream *stream = flow->stream;

	return flow->cut < stream->cuts.count ?
		       min_u64(stream->cuts.items[flow->cut].offset, stream->trace.size) :
		       stream->trace.size;
}

/* Decode the next PSB period, and report a cut if one ends it. */
static void run_period(struct flow *flow)
{
	struct bytes piece = bytes_slice(flow->stream->trace, 0, piece_end(flow));
	size_t offset = flow->offset, end = packets_find_psb(piece, offset + PSB_SIZE);
	struct psb_state header = flow->header.exists ? flow->header :
							packets_read_psb(piece, offset);
	struct walk *walk = &flow->walk;
	const struct cut *cut;

	flow->header = packets_read_psb(piece, end);
	if (offset < end) {
		scan_period(&walk->scan, bytes_slice(piece, 0, end), offset, &header);
		psb_period_decode(walk, &flow->header);
		progress_add(end - offset);
	}
	psb_period_pass_samples(walk, end);
	flow->offset = end;
	if (end < piece.size || flow->cut == flow->stream->cuts.count)
		return;

	cut = &flow->stream->cuts.items[flow->cut++];
	psb_period_add_gap(walk, cut->problem, cut->is_loss, 0);
	flow->offset = max_u64(end + OVF_SIZE, offset + 1);
}

static void run_to(struct flow *flow, size_t end)
{
	while (flow->offset < min_u64(end, flow->stream->trace.size))
		run_period(flow);
}

/* Forget all but the blocks, and start at @offset. */
static void restart(struct flow *flow, size_t offset)
{
	const struct stream *stream = flow->stream;
	struct walk *walk = &flow->walk;
	struct position *position = &walk->position;

	if (offset < flow->offset)
		flow->cut = walk->sample = 0;
	while (flow->cut < stream->cuts.count && stream->cuts.items[flow->cut].offset < offset)
		flow->cut++;
	flow->offset = offset;
	flow->header.exists = false;
	position_init(position, position->recording, stream, position->image);
	scan_init(&walk->scan, &walk->processor);
	walk->packet_tsc = 0;
	walk->in_system_call = false;
	psb_period_skip_samples(walk, offset);
}

static void discard(void *context UNUSED, const struct flow_batch *batch UNUSED)
{
}

/*
 * Without MTC packets, an exec shows only in a system call that returns elsewhere.  So if
 * tracing is off at @offset, the period before is decoded too, and its steps thrown away.
 */
static void seek(struct flow *flow, size_t offset)
{
	const struct stream *stream = flow->stream;
	struct step_queue *queue = &flow->walk.queue;
	flow_batch_fn take = queue->take;

	if ((stream->info.config & PT_CONFIG_MTC) || stream->timeless ||
	    packets_read_psb(stream->trace, offset).enabled) {
		restart(flow, offset);
		return;
	}
	restart(flow, packets_find_previous_psb(stream->trace, offset));
	queue->take = discard;
	queue_open(queue, &flow->batch, 0);
	run_to(flow, offset);
	queue->take = take;
}

void flow_run(struct flow *flow, size_t offset, size_t end)
{
	if (offset >= end)
		return;
	if (offset != flow->offset)
		seek(flow, offset);
	queue_open(&flow->walk.queue, &flow->batch, RUN_BATCH_SIZE);
	run_to(flow, end);
	queue_flush(&flow->walk.queue);
}

void flow_fill(struct flow *flow, size_t offset, size_t end, struct flow_batch *batch)
{
	seek(flow, offset);
	queue_open(&flow->walk.queue, batch, FILL_BATCH_SIZE);
	run_to(flow, end);
}

struct expansion {
	flow_fn take;
	void *context;
};

static void expand(void *context, const struct flow_batch *batch)
{
	const struct expansion *expansion = context;

	flow_batch_expand(batch, expansion->take, expansion->context);
}

void flow_decode(const struct recording *recording, const struct stream *stream, size_t offset,
		 struct image *image, flow_fn take, void *context)
{
	struct expansion expansion = { take, context };
	struct flow *flow = flow_create(recording, stream, image, FLOW_EVERY_BLOCK, expand,
					&expansion);

	flow_run(flow, offset, stream->trace.size);
	flow_destroy(flow);
}
