// SPDX-License-Identifier: GPL-2.0
/* Questions about a trace that its packets answer alone, without the program's code. */
#include "pt/packets.h"
#include "pt/processor.h"

/* A PSB is one pair of bytes, eight times. */
#define PSB_WORD UINT64_C(0x8202820282028202)

struct packet_reader packets_open(struct bytes trace, size_t offset)
{
	return (struct packet_reader){ trace, offset, ERRATUM_SKZ84 };
}

/* Could the eight bytes at @at be part of a PSB?  Every PSB has such bytes at some multiple of 8. */
static bool may_be_in_psb(const u8 *at)
{
	u64 word;

	memcpy(&word, at, sizeof(word));
	return word == PSB_WORD || word == __builtin_bswap64(PSB_WORD);
}

/*
 * Returns the offset at which the PSB's pairs of bytes end, from the word at @at on.  The
 * packet before a PSB may end in the same pairs, so a PSB is the last eight of them.
 */
static size_t find_end_of_pairs(struct bytes trace, size_t at)
{
	at += trace.data[at] != (u8)PSB_PACKET[0];
	while (at + 2 <= trace.size && !memcmp(trace.data + at, PSB_PACKET, 2))
		at += 2;
	return at;
}

static bool psb_ends_at(struct bytes trace, size_t end)
{
	return end >= PSB_SIZE && !memcmp(trace.data + end - PSB_SIZE, PSB_PACKET, PSB_SIZE);
}

size_t packets_find_psb(struct bytes trace, size_t from)
{
	struct bytes rest = bytes_slice(trace, from, SIZE_MAX);

	for (size_t at = 0; at + sizeof(u64) <= rest.size; at += sizeof(u64)) {
		size_t end;

		if (!may_be_in_psb(rest.data + at))
			continue;
		end = find_end_of_pairs(rest, at);
		if (psb_ends_at(rest, end))
			return from + end - PSB_SIZE;
	}
	return trace.size;
}

size_t packets_find_previous_psb(struct bytes trace, size_t end)
{
	trace = bytes_take(&trace, end);
	for (size_t at = trace.size; at >= sizeof(u64); at -= sizeof(u64)) {
		if (!may_be_in_psb(trace.data + at - sizeof(u64)))
			continue;
		end = find_end_of_pairs(trace, at - sizeof(u64));
		if (psb_ends_at(trace, end))
			return end - PSB_SIZE;
	}
	return 0;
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

/* An overflow can cut a PSB+ short. */
static bool ends_psb_plus(const struct packet *packet)
{
	return !packet_exists(packet) || packet->type == PACKET_PSBEND ||
	       packet->type == PACKET_OVF || packet->type == PACKET_PSB;
}

struct psb_state packets_read_psb(struct bytes trace, size_t offset)
{
	struct packet_reader reader = packets_open(trace, offset);
	struct psb_state state = { packet_read(&reader).type == PACKET_PSB };
	struct packet packet;

	if (!state.exists)
		return state;
	for (packet = packet_read(&reader); !ends_psb_plus(&packet);
	     packet = packet_read(&reader)) {
		if (packet.type == PACKET_TSC) {
			state.tsc = packet.payload;
		} else if (packet.type == PACKET_FUP) {
			state.enabled = packet.detail != IP_SUPPRESSED;
			state.address = ip_expand(packet.detail, packet.payload, 0);
		} else if (packet.type == PACKET_PIP) {
			state.has_pip = true;
			state.in_guest = packet.payload & PIP_NON_ROOT;
		}
	}
	if (state.in_guest)
		state.tsc = 0;
	return state;
}

u64 packets_next_tsc(struct bytes trace, size_t from)
{
	return packets_read_psb(trace, packets_find_psb(trace, from)).tsc;
}

u64 packets_first_address(struct bytes trace)
{
	return packets_read_psb(trace, packets_find_psb(trace, 0)).address;
}

/* Returns the offset at which the last whole packet ends, and puts its type in @type. */
static size_t find_last_packet(struct bytes trace, enum packet_type *type)
{
	struct packet_reader reader = packets_open(trace,
						   packets_find_previous_psb(trace, trace.size));
	struct packet packet = packet_read(&reader);

	*type = PACKET_END;
	if (packet.type != PACKET_PSB)
		return 0;
	for (; packet_exists(&packet); packet = packet_read(&reader))
		*type = packet.type;
	return reader.offset;
}

size_t packets_whole_length(struct bytes trace)
{
	enum packet_type type;

	return find_last_packet(trace, &type);
}

bool packets_end_in_overflow(struct bytes trace)
{
	enum packet_type type;

	/*
	 * An OVF's two bytes can also be the end of another packet, so only
	 * decoding can tell.  Comparing them first spares most traces the decoding.
	 */
	return trace.size >= OVF_SIZE &&
	       !memcmp(trace.data + trace.size - OVF_SIZE, OVF_PACKET, OVF_SIZE) &&
	       find_last_packet(trace, &type) == trace.size && type == PACKET_OVF;
}

void packet_write_address(u8 opcode, u64 address, FILE *file)
{
	putc((opcode & IP_OPCODE_MASK) | IP_WHOLE << IP_COMPRESSION_SHIFT, file);
	fwrite(&address, sizeof(address), 1, file);
}
