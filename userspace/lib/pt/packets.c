// SPDX-License-Identifier: GPL-2.0
/* Questions about a trace that its packets answer alone, without the program's code. */
#include "base/alloc.h"
#include "pt/packets.h"

#define IP_OPCODE_MASK 0x1f
#define IP_COMPRESSION_SHIFT 5

struct pt_packet_decoder *packets_open(struct bytes trace)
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
	decoder = packets_open(trace);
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

/* Find the packet of @type in the first PSB+ at or after @from. */
static bool find_in_psb_plus(struct bytes trace, size_t from, enum pt_packet_type type,
			     struct pt_packet *packet)
{
	struct pt_packet_decoder *decoder;

	bytes_take(&trace, from);
	if (!trace.size)
		return false;
	*packet = (struct pt_packet){};
	decoder = packets_open(trace);
	if (pt_pkt_sync_forward(decoder) >= 0)
		while (pt_pkt_next(decoder, packet, sizeof(*packet)) > 0 && packet->type != type &&
		       packet->type != ppt_psbend)
			continue;
	pt_pkt_free_decoder(decoder);
	return packet->type == type;
}

u64 packets_next_tsc(struct bytes trace, size_t from)
{
	struct pt_packet packet;

	return find_in_psb_plus(trace, from, ppt_tsc, &packet) ? packet.payload.tsc.tsc : 0;
}

u64 packets_first_address(struct bytes trace)
{
	struct pt_packet packet;

	return find_in_psb_plus(trace, 0, ppt_fup, &packet) ?
		       packet_address(&packet.payload.ip, 0) :
		       0;
}

/* Returns the offset at which the last whole packet ends, and puts its type in @type. */
static size_t find_last_packet(struct bytes trace, enum pt_packet_type *type)
{
	struct pt_packet_decoder *decoder;
	struct pt_packet packet;
	u64 length = 0;

	*type = ppt_invalid;
	if (!trace.size)
		return 0;
	decoder = packets_open(trace);
	if (pt_pkt_sync_backward(decoder) >= 0) {
		while (pt_pkt_next(decoder, &packet, sizeof(packet)) > 0) {
			pt_pkt_get_offset(decoder, &length);
			*type = packet.type;
		}
	}
	pt_pkt_free_decoder(decoder);
	return length;
}

size_t packets_whole_length(struct bytes trace)
{
	enum pt_packet_type type;

	return find_last_packet(trace, &type);
}

bool packets_end_in_overflow(struct bytes trace)
{
	enum pt_packet_type type;

	/*
	 * An OVF's two bytes can also be the end of another packet, so only
	 * decoding can tell.  Comparing them first spares most traces the decoding.
	 */
	return trace.size >= OVF_SIZE &&
	       !memcmp(trace.data + trace.size - OVF_SIZE, OVF_PACKET, OVF_SIZE) &&
	       find_last_packet(trace, &type) == trace.size && type == ppt_ovf;
}

static bool is_tnt(const struct pt_packet *packet)
{
	return packet->type == ppt_tnt_8 || packet->type == ppt_tnt_64;
}

/* Does @packet make the processor send all that it has held back? */
static bool ends_deferral(const struct pt_packet *packet)
{
	return is_tnt(packet) || packet->type == ppt_ovf ||
	       (packet_has_address(packet) && packet->type != ppt_tip);
}

static bool is_full_tnt(const struct pt_packet *packet)
{
	return is_tnt(packet) &&
	       packet->payload.tnt.bit_size == (packet->type == ppt_tnt_8 ? 6 : 47);
}

bool packets_tip_may_be_deferred(struct tip_scan *scan, struct bytes period, u64 offset)
{
	struct pt_packet_decoder *decoder;
	struct pt_packet packet;

	if (offset < scan->offset)
		return scan->ambiguous;
	decoder = packets_open(period);
	pt_pkt_sync_set(decoder, scan->offset);
	while (scan->offset <= offset) {
		int size;

		do
			size = pt_pkt_next(decoder, &packet, sizeof(packet));
		while (size > 0 && !ends_deferral(&packet));
		if (size <= 0) {
			*scan = (struct tip_scan){ UINT64_MAX };
			break;
		}
		scan->ambiguous = scan->after_full_tnt && is_tnt(&packet);
		scan->after_full_tnt = is_full_tnt(&packet);
		pt_pkt_get_offset(decoder, &scan->offset);
	}
	pt_pkt_free_decoder(decoder);
	return scan->ambiguous;
}

void packet_write_address(u8 opcode, u64 address, FILE *file)
{
	putc((opcode & IP_OPCODE_MASK) | pt_ipc_full << IP_COMPRESSION_SHIFT, file);
	fwrite(&address, sizeof(address), 1, file);
}

bool packet_has_address(const struct pt_packet *packet)
{
	return packet->type == ppt_fup || packet->type == ppt_tip || packet->type == ppt_tip_pge ||
	       packet->type == ppt_tip_pgd;
}

unsigned int packet_address_bits(const struct pt_packet_ip *packet)
{
	static const u8 bits[8] = {
		[pt_ipc_update_16] = 16, [pt_ipc_update_32] = 32, [pt_ipc_update_48] = 48,
		[pt_ipc_sext_48] = 64,	 [pt_ipc_full] = 64,
	};

	return bits[packet->ipc];
}

u64 packet_address(const struct pt_packet_ip *packet, u64 last)
{
	unsigned int bits = packet_address_bits(packet);

	if (packet->ipc == pt_ipc_sext_48)
		return (int64_t)(packet->ip << 16) >> 16;
	if (!bits)
		return last;
	return bits == 64 ? packet->ip : last >> bits << bits | packet->ip;
}
