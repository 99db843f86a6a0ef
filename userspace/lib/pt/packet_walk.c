// SPDX-License-Identifier: GPL-2.0
/* Stepping through packets, and counting them. */
#include "base/alloc.h"
#include "pt/packet_walk.h"
#include "pt/packets.h"

/* packet_find_last() reads this many bytes of the trace's end, and more until it has enough. */
#define FIRST_WINDOW UINT64_C(4096)
#define WINDOW_GROWTH 4

void packet_walk_open(struct packet_walk *walk, const struct pt_config *config, size_t offset)
{
	*walk = (struct packet_walk){ .decoder = must(pt_pkt_alloc_decoder(config)),
				      .last_sync = offset };
	pt_pkt_sync_set(walk->decoder, offset);
}

void packet_walk_close(struct packet_walk *walk)
{
	pt_pkt_free_decoder(walk->decoder);
}

/* Fails unless the PSB is past the last one, so that an error cannot make the walk loop. */
static bool find_next_psb(struct packet_walk *walk)
{
	u64 before = walk->last_sync;

	return pt_pkt_sync_forward(walk->decoder) >= 0 &&
	       pt_pkt_get_offset(walk->decoder, &walk->last_sync) >= 0 && walk->last_sync > before;
}

bool packet_walk_next(struct packet_walk *walk)
{
	if (walk->error && !find_next_psb(walk))
		return false;
	pt_pkt_get_offset(walk->decoder, &walk->offset);
	walk->error = pt_errcode(pt_pkt_next(walk->decoder, &walk->packet, sizeof(walk->packet)));
	return walk->error != pte_eos;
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
