// SPDX-License-Identifier: GPL-2.0
/* From packets to executed blocks, with libipt. */
#include <intel-pt.h>

#include "clock.h"
#include "decode/flow.h"
#include "decode/packets.h"

#define CONFIG_MTC (UINT64_C(1) << 9)
#define CONFIG_MTC_PERIOD(config) (((config) >> 14) & 0xf)

/*
 * Blocks in a row that need no packet.  More than this is "1: jmp 1b", where a
 * trace that ends has left the decoder with nothing to stop it.
 */
#define MAX_SILENT_BLOCKS 100000

struct flow {
	const struct recording *recording;
	const struct stream *stream;
	size_t start; /* of the decoder's part of the stream */
	bool in_system_call;
	struct pt_block_decoder *decoder;
	struct image *image;
	flow_fn take;
	void *context;
	u64 tsc;
};

static void configure_filters(const struct stream *stream, struct pt_conf_addr_filter *filters)
{
	u64 *const bounds[][2] = {
		{ &filters->addr0_a, &filters->addr0_b },
		{ &filters->addr1_a, &filters->addr1_b },
		{ &filters->addr2_a, &filters->addr2_b },
		{ &filters->addr3_a, &filters->addr3_b },
	};

	for (size_t i = 0; i < stream->filters.count && i < ARRAY_SIZE(bounds); i++) {
		const struct ptsnap_filter *filter = &stream->filters.items[i];

		if (!filter->size)
			continue;
		filters->config.addr_cfg |= (u64)(filter->action & 0xf) << (4 * i);
		*bounds[i][0] = filter->start;
		*bounds[i][1] = filter->start + filter->size - 1;
	}
}

void flow_configure(struct pt_config *config, const struct recording *recording,
		    const struct stream *stream, size_t offset)
{
	const struct ptsnap_machine *machine = &recording->machine;

	pt_config_init(config);
	config->begin = (u8 *)stream->trace.data + offset;
	config->end = (u8 *)stream->trace.data + stream->trace.size;
	config->cpu = (struct pt_cpu){ pcv_intel, machine->family, machine->model,
				       machine->stepping };
	pt_cpu_errata(&config->errata, &config->cpu);
	/* Common on models that libipt does not list, and harmless elsewhere. */
	config->errata.bdm70 = 1;
	config->cpuid_0x15_eax = machine->cpuid_15_eax;
	config->cpuid_0x15_ebx = machine->cpuid_15_ebx;
	config->nom_freq = machine->nominal_ratio;
	config->mtc_freq = CONFIG_MTC_PERIOD(stream->info.config);
	configure_filters(stream, &config->addr_filter);
}

static struct pt_block_decoder *open_decoder(const struct recording *recording,
					     const struct stream *stream, size_t offset)
{
	struct pt_config config;

	flow_configure(&config, recording, stream, offset);
	config.flags.variant.block.end_on_call = 1;
	config.flags.variant.block.end_on_jump = 1;
	return must(pt_blk_alloc_decoder(&config));
}

static int read_code(u8 *buffer, size_t size, const struct pt_asid *asid UNUSED, u64 address,
		     void *image)
{
	return (int)image_read(image, address, buffer, size) ?: -pte_nomap;
}

static void advance_time(struct flow *flow, u64 tsc)
{
	tsc = clock_whole_tsc(&flow->recording->clock, tsc);
	if (tsc <= flow->tsc)
		return;
	flow->tsc = tsc;
	image_set_time(flow->image, clock_time(&flow->recording->clock, tsc));
}

static void emit(struct flow *flow, struct flow_step step)
{
	step.tsc = flow->tsc;
	flow->take(flow->context, &step);
}

static void emit_at(struct flow *flow, enum flow_kind kind, u64 address)
{
	emit(flow, (struct flow_step){ .kind = kind, .address = address });
}

static void emit_gap(struct flow *flow, const char *problem)
{
	emit(flow, (struct flow_step){ .kind = FLOW_GAP, .problem = problem });
}

/*
 * A system call has returned to somewhere new.  Without MTC packets the time is
 * stale here; but if an exec came before the next timestamp, this is that exec.
 */
static void catch_up_with_exec(struct flow *flow)
{
	const struct ptsnap_clock *clock = &flow->recording->clock;
	const struct space *space = flow->stream->space;
	u64 offset, next, exec;
	size_t program;

	if (!space || (flow->stream->info.config & CONFIG_MTC) ||
	    pt_blk_get_offset(flow->decoder, &offset) < 0)
		return;
	program = space_program(space, clock_time(clock, flow->tsc));
	if (program == space->execs.count)
		return;
	exec = clock_tsc(clock, space->execs.items[program]);
	next = packets_next_tsc(flow->stream->trace, flow->start + offset);
	if (!next || exec <= clock_whole_tsc(clock, next))
		advance_time(flow, exec);
}

static void take_event(struct flow *flow, const struct pt_event *event)
{
	if (event->has_tsc)
		advance_time(flow, event->tsc);

	switch (event->type) {
	case ptev_enabled:
		if (flow->in_system_call && !event->variant.enabled.resumed)
			catch_up_with_exec(flow);
		flow->in_system_call = false;
		break;
	case ptev_async_branch:
		emit_at(flow, FLOW_REACHED, event->variant.async_branch.from);
		if (!event->ip_suppressed)
			emit_at(flow, FLOW_INTERRUPT, event->variant.async_branch.to);
		break;
	case ptev_async_disabled:
		emit_at(flow, FLOW_REACHED, event->variant.async_disabled.at);
		emit_at(flow, FLOW_PAUSED, 0);
		break;
	case ptev_disabled:
		/* A branch out of an address filter's range says where it went. */
		if (!event->ip_suppressed)
			emit_at(flow, FLOW_REACHED, event->variant.disabled.ip);
		flow->in_system_call = event->ip_suppressed;
		emit_at(flow, FLOW_PAUSED, 0);
		break;
	case ptev_overflow:
		emit_gap(flow, "the processor dropped packets, or the dump lacks their pages");
		break;
	default:
		break;
	}
}

static enum branch classify(enum pt_insn_class class)
{
	switch (class) {
	case ptic_call:
		return BRANCH_CALL;
	case ptic_return:
		return BRANCH_RETURN;
	case ptic_far_return:
		return BRANCH_FAR_RETURN;
	case ptic_jump:
	case ptic_far_jump:
		return BRANCH_JUMP;
	default:
		return BRANCH_NONE;
	}
}

static int next_event(struct flow *flow)
{
	struct pt_event event;
	int status = pt_blk_event(flow->decoder, &event, sizeof(event));

	if (status >= 0)
		take_event(flow, &event);
	return status;
}

static int next_block(struct flow *flow)
{
	struct pt_block block = {};
	int status = pt_blk_next(flow->decoder, &block, sizeof(block));
	u64 tsc;

	/* Even with an error, the instructions before it did run. */
	if (block.ninsn)
		emit(flow, (struct flow_step){ .kind = FLOW_BLOCK,
					       .address = block.ip,
					       .last = block.end_ip,
					       .branch = classify(block.iclass) });
	/* With an event to come, the decoder has read ahead to that one's time. */
	if (status >= 0 && !(status & pts_event_pending) &&
	    pt_blk_time(flow->decoder, &tsc, NULL, NULL) >= 0)
		advance_time(flow, tsc);
	return status;
}

/* Decode until an error, of which the end of the trace is one. */
static int run(struct flow *flow, int status)
{
	u64 offset = 0, last_offset = 0, silent = 0;

	while (status >= 0) {
		if (status & pts_event_pending)
			status = next_event(flow);
		else
			status = status & pts_eos ? -pte_eos : next_block(flow);

		pt_blk_get_offset(flow->decoder, &offset);
		silent = offset == last_offset ? silent + 1 : 0;
		last_offset = offset;
		if (silent > MAX_SILENT_BLOCKS)
			return -pte_bad_query;
	}
	return status;
}

void flow_decode(const struct recording *recording, const struct stream *stream, size_t offset,
		 struct image *image, flow_fn take, void *context)
{
	struct flow flow = {
		.recording = recording,
		.stream = stream,
		.start = offset,
		.decoder = open_decoder(recording, stream, offset),
		.image = image,
		.take = take,
		.context = context,
	};
	/* Each round passes a PSB, which has 16 bytes; this bounds a stuck decoder. */
	size_t rounds = stream->trace.size / 16 + 1;
	int status;

	pt_image_set_callback(pt_blk_get_image(flow.decoder), read_code, image);
	while (rounds-- && (status = pt_blk_sync_forward(flow.decoder)) != -pte_eos) {
		status = run(&flow, status);
		if (status == -pte_eos)
			break;
		emit_gap(
			&flow,
			status == -pte_nomap && image_problem(image) ?
				image_problem(image) :
				"the trace does not fit the code, which may have changed since it ran");
	}
	pt_blk_free_decoder(flow.decoder);
}
