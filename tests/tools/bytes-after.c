// SPDX-License-Identifier: GPL-2.0
/*
 * bytes-after STREAM START END: how many bytes of a raw stream follow the last
 * packet with an address from START to END, as libipt reads it with no help from
 * us.  A direct call sends no packet, so this bounds from above what was written
 * after that code last ran.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "stream.h"

/* SDM volume 3, "IP Compression". */
static uint64_t expand(uint64_t last, const struct pt_packet_ip *packet)
{
	switch (packet->ipc) {
	case pt_ipc_update_16:
		return last >> 16 << 16 | packet->ip;
	case pt_ipc_update_32:
		return last >> 32 << 32 | packet->ip;
	case pt_ipc_update_48:
		return last >> 48 << 48 | packet->ip;
	case pt_ipc_sext_48:
		return (uint64_t)((int64_t)(packet->ip << 16) >> 16);
	case pt_ipc_full:
		return packet->ip;
	default:
		return last;
	}
}

int main(int argc, char **argv)
{
	uint64_t start, end, address = 0, found = 0;
	struct pt_packet_decoder *decoder;
	struct pt_packet packet;
	struct pt_config config;

	if (argc != 4 || !map_stream(&config, argv[1]))
		return 2;
	start = strtoull(argv[2], NULL, 16);
	end = strtoull(argv[3], NULL, 16);
	decoder = pt_pkt_alloc_decoder(&config);
	while (pt_pkt_sync_forward(decoder) >= 0) {
		while (pt_pkt_next(decoder, &packet, sizeof(packet)) > 0) {
			if (packet.type == ppt_psb)
				address = 0;
			if (packet.type != ppt_tip && packet.type != ppt_fup &&
			    packet.type != ppt_tip_pge)
				continue;
			address = expand(address, &packet.payload.ip);
			if (address >= start && address < end)
				pt_pkt_get_offset(decoder, &found);
		}
	}
	if (found)
		printf("%" PRIu64 "\n", config.end - config.begin - found);
	return !found;
}
