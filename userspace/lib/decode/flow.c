// SPDX-License-Identifier: GPL-2.0
/*
 * Decoding a stream into the blocks that it executed.  A PSB resets all of the
 * decoder's state, so this file splits the stream at each PSB and at each cut, and
 * psb_period.c decodes the parts one by one.
 */
#include "base/progress.h"
#include "decode/psb_period.h"
#include "pt/config.h"
#include "pt/packets.h"

struct flow {
	const struct stream *stream;
	struct pt_config config;
	struct psb_period period;
	size_t cut; /* the index of the next cut in the stream */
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
	/* An empty trace's pointer is NULL, and must not be added to. */
	if (stream->trace.size) {
		config->begin = (u8 *)stream->trace.data + offset;
		config->end = (u8 *)stream->trace.data + stream->trace.size;
	}
	config->cpu = (struct pt_cpu){ pcv_intel, machine->family, machine->model,
				       machine->stepping };
	pt_cpu_errata(&config->errata, &config->cpu);
	/*
	 * Erratum BDM70 occurs on models that libipt does not list.  Allowing for
	 * it is harmless.
	 */
	config->errata.bdm70 = 1;
	config->cpuid_0x15_eax = machine->cpuid_15_eax;
	config->cpuid_0x15_ebx = machine->cpuid_15_ebx;
	config->nom_freq = machine->nominal_ratio;
	config->mtc_freq = (stream->info.config & PT_CONFIG_MTC_PERIOD_BITS) >>
			   PT_CONFIG_MTC_PERIOD_SHIFT;
	configure_filters(stream, &config->addr_filter);
}

void flow_miss(struct recording *recording, const struct stream *stream, const char *problem)
{
	struct binary *missing = binaries_find_missing(&recording->binaries, problem);

	if (missing && missing->problem_is_told)
		return;
	if (missing)
		missing->problem_is_told = true;
	recording_miss(recording, "the calls of %s have a gap: %s",
		       stream == recording->streams.items[0] ? stream->name : "another stream",
		       problem);
}

struct flow *flow_create(const struct recording *recording, const struct stream *stream,
			 struct image *image, flow_fn take, void *context)
{
	struct flow *flow = xzalloc(sizeof(*flow));

	flow->stream = stream;
	flow_configure(&flow->config, recording, stream, 0);
	position_init(&flow->period.position, recording, stream, image);
	flow->period.blocks.image = image;
	flow->period.take = take;
	flow->period.context = context;
	flow->period.bits = flow->period.next_bits = 64;
	return flow;
}

void flow_destroy(struct flow *flow)
{
	blocks_release(&flow->period.blocks);
	free(flow->period.unconfirmed.items);
	free(flow);
}

static struct pt_config part_of(const struct flow *flow, size_t offset, size_t end)
{
	struct pt_config config = flow->config;

	config.end = config.begin + end;
	config.begin += offset;
	return config;
}

/* Returns the offset of the next cut, or the stream's size if no cut is left. */
static size_t piece_end(const struct flow *flow)
{
	const struct stream *stream = flow->stream;

	return flow->cut < stream->cuts.count ?
		       min_u64(stream->cuts.items[flow->cut].offset, stream->trace.size) :
		       stream->trace.size;
}

/*
 * Decode the PSB period at @offset, and report a cut if one ends it.  Returns the
 * offset of the next period.
 */
static size_t run_period(struct flow *flow, size_t offset)
{
	struct bytes piece = bytes_slice(flow->stream->trace, 0, piece_end(flow));
	size_t end = packets_find_psb(piece, offset + PSB_SIZE);
	struct psb_state next = {};
	struct pt_config config;

	if (end < piece.size) {
		config = part_of(flow, end, piece.size);
		next = psb_period_peek(&config);
	}
	if (offset < end) {
		config = part_of(flow, offset, end);
		psb_period_decode(&flow->period, &config, next);
	}
	psb_period_pass_samples(&flow->period, end);
	progress_add(end - offset);
	if (end < piece.size || flow->cut == flow->stream->cuts.count)
		return end;

	psb_period_emit(&flow->period,
			(struct flow_step){
				FLOW_GAP, .is_loss = flow->stream->cuts.items[flow->cut].is_loss,
				.problem = flow->stream->cuts.items[flow->cut].problem });
	flow->cut++;
	return max_u64(end + OVF_SIZE, offset + 1);
}

void flow_run(struct flow *flow, size_t offset, size_t end)
{
	const struct stream *stream = flow->stream;

	while (flow->cut < stream->cuts.count && stream->cuts.items[flow->cut].offset < offset)
		flow->cut++;
	psb_period_skip_samples(&flow->period, offset);
	while (offset < min_u64(end, stream->trace.size))
		offset = run_period(flow, offset);
}

void flow_decode(const struct recording *recording, const struct stream *stream, size_t offset,
		 struct image *image, flow_fn take, void *context)
{
	struct flow *flow = flow_create(recording, stream, image, take, context);

	flow_run(flow, offset, stream->trace.size);
	flow_destroy(flow);
}
