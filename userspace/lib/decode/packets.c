// SPDX-License-Identifier: GPL-2.0
/* Finding the places where a PT stream can be cut. */
#include <intel-pt.h>

#include "base/alloc.h"
#include "decode/packets.h"

static struct pt_packet_decoder *open_packets(struct bytes trace)
{
	struct pt_config config;

	pt_config_init(&config);
	config.begin = (u8 *)trace.data;
	config.end = config.begin + trace.size;
	return must(pt_pkt_alloc_decoder(&config));
}

size_t packets_find_psb(struct bytes trace, size_t from)
{
	struct pt_packet_decoder *decoder;
	size_t size = trace.size;
	u64 offset;

	bytes_take(&trace, from);
	if (!trace.size)
		return size;
	decoder = open_packets(trace);
	if (pt_pkt_sync_forward(decoder) < 0 || pt_pkt_get_sync_offset(decoder, &offset) < 0)
		offset = trace.size;
	pt_pkt_free_decoder(decoder);
	return from + offset;
}

size_t packets_find_end(struct bytes trace, u64 size)
{
	for (; size < trace.size; size = 2 * size + PSB_SIZE) {
		size_t offset = packets_find_psb(trace, trace.size - size);

		if (offset < trace.size)
			return offset;
	}
	return 0;
}

u64 packets_next_tsc(struct bytes trace, size_t from)
{
	struct pt_packet packet = {};
	struct pt_packet_decoder *decoder;

	bytes_take(&trace, from);
	if (!trace.size)
		return 0;
	decoder = open_packets(trace);
	if (pt_pkt_sync_forward(decoder) >= 0)
		while (pt_pkt_next(decoder, &packet, sizeof(packet)) > 0 &&
		       packet.type != ppt_tsc && packet.type != ppt_psbend)
			continue;
	pt_pkt_free_decoder(decoder);
	return packet.type == ppt_tsc ? packet.payload.tsc.tsc : 0;
}

size_t packets_whole_length(struct bytes trace)
{
	struct pt_packet_decoder *decoder;
	struct pt_packet packet;
	u64 length = 0;

	if (!trace.size)
		return 0;
	decoder = open_packets(trace);
	if (pt_pkt_sync_backward(decoder) >= 0)
		while (pt_pkt_next(decoder, &packet, sizeof(packet)) > 0)
			pt_pkt_get_offset(decoder, &length);
	pt_pkt_free_decoder(decoder);
	return length;
}
