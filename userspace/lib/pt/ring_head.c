// SPDX-License-Identifier: GPL-2.0
/*
 * Finding a ring's head, where its trace ends, from the trace alone.  This is
 * needed when nothing stopped the PT unit, and so nothing saved its output
 * position.  The newest PSB is the one with the latest timestamp, and the head lies
 * between it and the next PSB round the ring.
 */
#include "base/alloc.h"
#include "pt/packets.h"
#include "pt/ring_head.h"

/* A generous bound on the size of a PSB+. */
#define MAX_HEADER_SIZE 256

struct period_scan {
	u64 time; /* the timestamp in the PSB+; 0 if it has none or is cut short */
	u64 last; /* the offset of the last packet other than a PAD */
};

/*
 * Read packets from the PSB that starts @trace, until one is invalid or time goes
 * back.  With @header_only, stop at the end of the PSB+.  The caller leaves out the
 * last packet, since the head may lie in the middle of it.
 */
static struct period_scan scan_period(struct bytes trace, bool header_only)
{
	struct packet_reader reader = packets_open(trace, 0);
	struct psb_state header = packets_read_psb(trace, 0);
	bool in_guest = header.in_guest;
	struct period_scan scan = {};
	u64 tsc = 0;

	while (!(header_only && scan.time)) {
		struct packet packet = packet_read(&reader);
		bool is_time = packet.type == PACKET_TSC && !in_guest;

		if (!packet_exists(&packet) || (is_time && packet.payload < tsc))
			break;
		if (is_time)
			tsc = packet.payload;
		if (packet.type == PACKET_PIP)
			in_guest = packet.payload & PIP_NON_ROOT;
		if (packet.type == PACKET_PSBEND && !scan.time)
			scan.time = tsc;
		if (packet.type != PACKET_PAD)
			scan.last = reader.offset - packet.size;
	}
	return scan;
}

/*
 * Returns the offset of the first PSB at or after @from that has a timestamp, and
 * puts that in @time.  Returns the trace's size if there is none.
 */
static size_t find_timed_psb(struct bytes trace, size_t from, u64 *time)
{
	size_t psb = packets_find_psb(trace, from), next;

	for (*time = 0; psb < trace.size; psb = next) {
		next = packets_find_psb(trace, psb + PSB_SIZE);
		*time = scan_period(bytes_slice(trace, psb, min_u64(next - psb, MAX_HEADER_SIZE)),
				    true)
				.time;
		if (*time)
			break;
	}
	return min_u64(psb, trace.size);
}

bool ring_head_estimate(struct bytes ring, struct ring_head *head)
{
	/* Two copies in a row, since a packet or a PSB period may wrap round the ring's end. */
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
			*head = (struct ring_head){ .psb = psb,
						    .period = min_u64(next - psb, ring.size) };
		}
	}
	if (latest) {
		head->length = scan_period(bytes_slice(twice, head->psb, head->period), false).last;
		/* A ring that has not wrapped is still zero beyond its head. */
		last = head->psb + head->length + MAX_HEADER_SIZE;
		head->is_exact = last < ring.size &&
				 bytes_are_zero(bytes_slice(ring, last, SIZE_MAX));
	}
	free(copy);
	return latest;
}
