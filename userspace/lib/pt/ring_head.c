// SPDX-License-Identifier: GPL-2.0
/*
 * Finding where a ring's trace ends when nothing stopped it.  The newest PSB is
 * the one with the latest timestamp, and the head lies between that and the next.
 */
#include <intel-pt.h>

#include "base/alloc.h"
#include "pt/packets.h"
#include "pt/ring_head.h"

#define MAX_HEADER_SIZE 256

struct walk {
	u64 time; /* of the PSB, if all of its PSB+ is there; else 0 */
	u64 last; /* where the last packet starts, which may be cut short */
};

/* From the PSB that starts @trace, for as long as packets are valid and in order of time. */
static struct walk walk_packets(struct bytes trace, bool header_only)
{
	struct pt_packet_decoder *decoder = packets_open(trace);
	u64 offset = 0, tsc = 0;
	struct pt_packet packet;
	struct walk walk = {};

	pt_pkt_sync_set(decoder, 0);
	while (!(header_only && walk.time) && pt_pkt_get_offset(decoder, &offset) >= 0 &&
	       pt_pkt_next(decoder, &packet, sizeof(packet)) > 0 &&
	       (packet.type != ppt_tsc || packet.payload.tsc.tsc >= tsc)) {
		if (packet.type == ppt_tsc)
			tsc = packet.payload.tsc.tsc;
		if (packet.type == ppt_psbend && !walk.time)
			walk.time = tsc;
		if (packet.type != ppt_pad)
			walk.last = offset;
	}
	pt_pkt_free_decoder(decoder);
	return walk;
}

/* The first PSB from @from on that has a time, which goes in @time; else the size. */
static size_t find_timed_psb(struct bytes trace, size_t from, u64 *time)
{
	size_t psb = packets_find_psb(trace, from), next;

	for (*time = 0; psb < trace.size; psb = next) {
		next = packets_find_psb(trace, psb + PSB_SIZE);
		*time = walk_packets(bytes_slice(trace, psb, min_u64(next - psb, MAX_HEADER_SIZE)),
				     true)
				.time;
		if (*time)
			break;
	}
	return min_u64(psb, trace.size);
}

bool head_estimate(struct bytes ring, struct head *head)
{
	/* Twice over, since a packet or a period may run round the end. */
	u8 *copy = xzalloc(2 * ring.size);
	const struct bytes twice = { copy, 2 * ring.size };
	size_t psb, next, last;
	u64 time, next_time, latest = 0;

	memcpy(copy, ring.data, ring.size);
	memcpy(copy + ring.size, ring.data, ring.size);
	for (psb = find_timed_psb(twice, 0, &time); psb < ring.size; psb = next, time = next_time) {
		next = find_timed_psb(twice, psb + PSB_SIZE, &next_time);
		if (time > latest) {
			latest = time;
			*head = (struct head){ .psb = psb,
					       .period = min_u64(next - psb, ring.size) };
		}
	}
	if (latest) {
		head->length =
			walk_packets(bytes_slice(twice, head->psb, head->period), false).last;
		last = head->psb + head->length + MAX_HEADER_SIZE;
		head->is_exact = last < ring.size &&
				 bytes_are_zero(bytes_slice(ring, last, SIZE_MAX));
	}
	free(copy);
	return latest;
}
