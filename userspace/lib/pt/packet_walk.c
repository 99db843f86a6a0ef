// SPDX-License-Identifier: GPL-2.0
/* Stepping through packets, and counting them. */
#include "base/alloc.h"
#include "pt/packet_walk.h"
#include "pt/packets.h"

/* packet_find_last() reads this many bytes of the trace's end, and more until it has enough. */
#define FIRST_WINDOW UINT64_C(4096)
#define WINDOW_GROWTH 4

struct processor processor_of(const struct pt_config *config)
{
	const struct pt_cpu *cpu = &config->cpu;

	return (struct processor){
		.errata = cpu->vendor == pcv_intel ? processor_errata(cpu->family, cpu->model) : 0,
		.tsc_ticks = config->cpuid_0x15_ebx,
		.crystal_ticks = config->cpuid_0x15_eax,
		.nominal_ratio = config->nom_freq,
		.mtc_period = config->mtc_freq,
	};
}

void packet_walk_open(struct packet_walk *walk, const struct pt_config *config, size_t offset)
{
	*walk = (struct packet_walk){
		.decoder = must(pt_pkt_alloc_decoder(config)),
		.reader = { trace_of(config), offset, processor_of(config).errata },
		.search_from = offset + 1,
	};
}

void packet_walk_close(struct packet_walk *walk)
{
	pt_pkt_free_decoder(walk->decoder);
}

bool packet_walk_next(struct packet_walk *walk)
{
	struct packet_reader *reader = &walk->reader;
	int size;

	if (walk->error) {
		/* The packets before the error may have run into the PSB. */
		size_t from = walk->offset - min_u64(walk->offset, PSB_SIZE - 1);

		reader->offset = packets_find_psb(reader->trace, max_u64(from, walk->search_from));
		reader->item_size = 0;
	}
	walk->offset = reader->offset;
	if (walk->offset >= reader->trace.size)
		return false;
	walk->ours = packet_read(reader);
	if (walk->error || walk->ours.type == PACKET_PSB)
		walk->search_from = walk->offset + 1;
	if (walk->ours.type >= PACKET_CFE) {
		walk->packet = (struct pt_packet){ ppt_unknown, walk->ours.size };
		walk->error = 0;
		return true;
	}

	pt_pkt_sync_set(walk->decoder, walk->offset);
	size = pt_pkt_next(walk->decoder, &walk->packet, sizeof(walk->packet));
	walk->error = pt_errcode(size);
	if (size > 0)
		reader->offset = walk->offset + size;
	/* libipt takes a newer packet that is cut short for an unknown one. */
	return walk->error != pte_eos && (size > 0 || walk->ours.type != PACKET_END);
}

struct packet_count packet_count(const struct pt_config *config, size_t offset)
{
	struct packet_count count = {};
	struct packet_walk walk;

	packet_walk_open(&walk, config, offset);
	while (packet_walk_next(&walk)) {
		count.packets += !walk.error;
		count.errors += !!walk.error;
	}
	packet_walk_close(&walk);
	return count;
}

size_t packet_find_last(const struct pt_config *config, u64 count)
{
	u64 window = FIRST_WINDOW, found;
	struct packet_walk walk;
	size_t start;

	do {
		start = packets_find_end(trace_of(config), window);
		found = packet_count(config, start).packets;
		window *= WINDOW_GROWTH;
	} while (start && found < count);
	if (found <= count)
		return start;

	packet_walk_open(&walk, config, start);
	while (packet_walk_next(&walk) && (walk.error || found-- > count))
		continue;
	packet_walk_close(&walk);
	return walk.offset;
}
