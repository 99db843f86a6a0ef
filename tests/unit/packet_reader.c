// SPDX-License-Identifier: GPL-2.0
/* Reading packets and finding PSBs in seeded random bytes, against libipt. */
#include <intel-pt.h>

#include "pt/packets.h"
#include "unit.h"

#define ROUNDS 200000

static struct pt_packet_decoder *open_libipt(u8 *bytes, size_t size)
{
	return pt_pkt_alloc_decoder(
		&(struct pt_config){ sizeof(struct pt_config), bytes, bytes + size });
}

/* Returns what @packet's payload should be, or @otherwise if the decoder has no use for it. */
static u64 payload_of(const struct pt_packet *packet, u64 otherwise)
{
	switch (packet->type) {
	case ppt_tnt_8:
	case ppt_tnt_64:
		return packet->payload.tnt.payload;
	case ppt_fup:
	case ppt_tip:
	case ppt_tip_pge:
	case ppt_tip_pgd:
		return packet->payload.ip.ip;
	case ppt_tsc:
		return packet->payload.tsc.tsc;
	case ppt_mtc:
		return packet->payload.mtc.ctc;
	case ppt_cyc:
		return packet->payload.cyc.value;
	case ppt_tma:
		return packet->payload.tma.ctc | (u64)packet->payload.tma.fc
							 << TMA_FAST_COUNTER_SHIFT;
	default:
		return otherwise;
	}
}

static void every_packet_that_libipt_knows_is_read_as_by_libipt(void **state UNUSED)
{
	bool seen[PACKET_CORRUPT_TMA] = {};
	u64 seed = 1;

	for (int round = 0; round < ROUNDS; round++) {
		u8 bytes[12];
		struct packet_reader reader = { { bytes, 1 + next_random(&seed) % sizeof(bytes) } };
		struct pt_packet_decoder *decoder = open_libipt(bytes, reader.trace.size);
		struct pt_packet theirs;
		struct packet ours;
		int size;

		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = next_random(&seed) % 4 ? next_random(&seed) : 0;
		if (round % 2)
			bytes[0] = 0x02;
		if (bytes[1] == 0xc3 && round % 3)
			bytes[2] = 0x88;
		ours = packet_read(&reader);
		pt_pkt_sync_set(decoder, 0);
		size = pt_pkt_next(decoder, &theirs, sizeof(theirs));
		pt_pkt_free_decoder(decoder);
		seen[ours.type] = true;

		/* libipt 2.0 overlooks a TMA's reserved byte, and refuses a CYC of 10 bytes. */
		if (ours.type >= PACKET_CFE || (size > 0 && theirs.type == ppt_tma && bytes[4]) ||
		    (ours.type == PACKET_CYC && ours.size == 10))
			continue;
		assert_int_equal(reader.offset, size < 0 ? 0 : size);
		if (size > 0)
			assert_int_equal(ours.payload, payload_of(&theirs, ours.payload));
	}
	for (size_t type = 0; type < ARRAY_SIZE(seen); type++)
		assert_true(seen[type] || type == PACKET_PSB || type == PACKET_BIP);
}

static void psbs_are_found_as_by_libipt(void **state UNUSED)
{
	size_t found = 0;
	u64 seed = 2;

	for (int round = 0; round < ROUNDS / 10; round++) {
		u8 bytes[96] = {};
		struct bytes trace = { bytes, sizeof(bytes) };
		size_t start = 1 + next_random(&seed) % 60, pairs = 4 + next_random(&seed) % 8;
		struct pt_packet_decoder *decoder = open_libipt(bytes, sizeof(bytes));
		u64 offset = trace.size;

		/* The packet before a PSB may end in a PSB's own bytes. */
		bytes[start - 1] = round % 2 ? 0x82 : 0;
		for (size_t i = 0; i < 2 * pairs; i++)
			bytes[start + i] = i % 2 ? 0x82 : 0x02;
		if (pt_pkt_sync_forward(decoder) >= 0)
			pt_pkt_get_sync_offset(decoder, &offset);
		pt_pkt_free_decoder(decoder);
		found += offset < trace.size;
		assert_int_equal(packets_find_psb(trace, 0), offset);
		assert_int_equal(packets_find_previous_psb(trace, trace.size), offset % trace.size);
	}
	assert_true(found > ROUNDS / 40);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_packet_that_libipt_knows_is_read_as_by_libipt),
		cmocka_unit_test(psbs_are_found_as_by_libipt),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
