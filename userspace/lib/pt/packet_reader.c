// SPDX-License-Identifier: GPL-2.0
/* The encodings of packets. */
#include "pt/packet_reader.h"
#include "pt/processor.h"

/* No packet is longer than a PSB, and a payload is loaded as eight bytes. */
#define READ_AHEAD (PSB_SIZE + sizeof(u64))

#define EXTENDED_OPCODE 0x02
#define OVF_OPCODE 0xf3
#define TRIG_OPCODE 0xd9
#define MNT_OPCODE 0x88
#define IP_BIT 0x80
#define TYPE_MASK 0x1f
#define TMA_RESERVED UINT64_C(0xfe00ff0000)
#define MAX_CYC_SIZE 10

/* The packets that begin with EXTENDED_OPCODE, by their second byte. */
static const struct {
	u8 type;
	u8 size;
	bool claims_fup;
} extended[256] = {
	[0x03] = { PACKET_CBR, 4 },	     [0x12] = { PACKET_PTW, 6 },
	[0x13] = { PACKET_CFE, 4 },	     [0x22] = { PACKET_PWRE, 4 },
	[0x23] = { PACKET_PSBEND, 2 },	     [0x32] = { PACKET_PTW, 10 },
	[0x33] = { PACKET_BEP, 2 },	     [0x43] = { PACKET_PIP, 8 },
	[0x53] = { PACKET_EVD, 11 },	     [0x62] = { PACKET_EXSTOP, 2 },
	[0x63] = { PACKET_BBP, 3 },	     [0x73] = { PACKET_TMA, 7 },
	[0x82] = { PACKET_PSB, PSB_SIZE },   [0x83] = { PACKET_STOP, 2 },
	[0x92] = { PACKET_PTW, 6, true },    [0xa2] = { PACKET_PWRX, 7 },
	[0xa3] = { PACKET_TNT, 8 },	     [0xb2] = { PACKET_PTW, 10, true },
	[0xb3] = { PACKET_BEP, 2, true },    [0xc2] = { PACKET_MWAIT, 10 },
	[0xc3] = { PACKET_MNT, 11 },	     [0xc8] = { PACKET_VMCS, 7 },
	[0xe2] = { PACKET_EXSTOP, 2, true }, [OVF_OPCODE] = { PACKET_OVF, 2 },
};

/* A packet of @size bytes at @at, whose payload starts at @start. */
static struct packet make(enum packet_type type, const u8 *at, size_t start, size_t size)
{
	struct packet packet = { type, size };

	memcpy(&packet.payload, at + start, sizeof(packet.payload));
	if (size - start < sizeof(packet.payload))
		packet.payload &= (UINT64_C(1) << 8 * (size - start)) - 1;
	return packet;
}

/* It is damage if it has @size bytes.  With fewer it might only be cut short. */
static struct packet damaged(size_t size)
{
	return (struct packet){ PACKET_DAMAGED, size };
}

static struct packet make_tnt(u64 bits, size_t size)
{
	int count;

	if (!bits)
		return damaged(size);
	count = 63 - __builtin_clzll(bits);
	return (struct packet){ PACKET_TNT, size, count, .payload = bits ^ UINT64_C(1) << count };
}

static struct packet read_extended(const struct packet_reader *reader, const u8 *at)
{
	struct packet packet;

	if (!extended[at[1]].size)
		return damaged(2);
	packet = make(extended[at[1]].type, at, 2, extended[at[1]].size);
	packet.claims_fup = extended[at[1]].claims_fup;

	switch (packet.type) {
	case PACKET_TNT:
		return make_tnt(packet.payload, packet.size);
	case PACKET_PSB:
		return memcmp(at, PSB_PACKET, PSB_SIZE) ? damaged(PSB_SIZE) : packet;
	case PACKET_MNT:
		return at[2] == MNT_OPCODE ? make(PACKET_MNT, at, 3, packet.size) : damaged(3);
	case PACKET_TMA:
		if (!(packet.payload & TMA_RESERVED))
			return packet;
		if (reader->errata & ERRATUM_SKZ84)
			return make(PACKET_CORRUPT_TMA, at, 2, packet.size + 1);
		return damaged(packet.size);
	case PACKET_CFE:
	case PACKET_EVD:
		packet = make(packet.type, at, 3, packet.size);
		packet.claims_fup = packet.type == PACKET_CFE && (at[2] & IP_BIT);
		packet.detail = at[2] & TYPE_MASK;
		return packet;
	case PACKET_BBP:
		packet.detail = at[2] & TYPE_MASK;
		return packet;
	default:
		return packet;
	}
}

/* The first byte has five bits of the count, and each further byte has seven. */
static struct packet read_cyc(const struct packet_reader *reader, const u8 *at)
{
	struct packet packet = { PACKET_CYC, 1, .payload = at[0] >> 3 };
	bool more = at[0] & 4;

	/* No CYC follows another, so these bytes can only be an OVF that cut the first short. */
	if ((reader->errata & ERRATUM_SKD007) && at[1] == EXTENDED_OPCODE && at[2] == OVF_OPCODE)
		return packet;
	for (int shift = 5; more; shift += 7) {
		if (packet.size == MAX_CYC_SIZE)
			return damaged(MAX_CYC_SIZE);
		packet.payload |= (u64)(at[packet.size] >> 1) << shift;
		more = at[packet.size++] & 1;
	}
	return packet;
}

static struct packet read_address(enum packet_type type, const u8 *at)
{
	unsigned int compression = at[0] >> IP_COMPRESSION_SHIFT;
	struct packet packet = make(type, at, 1, 1 + ip_size(compression));

	if (compression != IP_SUPPRESSED && !ip_size(compression))
		return damaged(1);
	packet.detail = compression;
	return packet;
}

/* A FUP after a MODE says where the mode changed, except that an abort's starts a jump. */
static struct packet read_mode(const u8 *at)
{
	unsigned int leaf = at[1] >> 5;

	if (leaf > 1)
		return damaged(2);
	return (struct packet){ leaf ? PACKET_MODE_TSX : PACKET_MODE_EXEC, 2,
				.claims_fup = !leaf || !(at[1] & MODE_TSX_ABORT),
				.payload = at[1] & TYPE_MASK };
}

static struct packet read_trig(const u8 *at)
{
	struct packet packet = make(PACKET_TRIG, at, 2, at[1] & TRIG_HAS_COUNT ? 5 : 3);

	packet.detail = at[1];
	packet.claims_fup = at[1] & IP_BIT;
	return packet;
}

static struct packet read_any(const struct packet_reader *reader, const u8 *at)
{
	struct packet item;

	if (reader->item_size && (at[0] & 7) == 4) {
		item = make(PACKET_BIP, at, 1, 1 + reader->item_size);
		item.detail = at[0] >> 3;
		return item;
	}
	if (!at[0])
		return (struct packet){ PACKET_PAD, 1 };
	if (at[0] == EXTENDED_OPCODE)
		return read_extended(reader, at);
	if (!(at[0] & 1))
		return make_tnt(at[0] >> 1, 1);
	if (at[0] & 2)
		return read_cyc(reader, at);

	switch (at[0] & IP_OPCODE_MASK) {
	case TIP_OPCODE:
		return read_address(PACKET_TIP, at);
	case ENABLE_OPCODE:
		return read_address(PACKET_TIP_PGE, at);
	case DISABLE_OPCODE:
		return read_address(PACKET_TIP_PGD, at);
	case FUP_OPCODE:
		return read_address(PACKET_FUP, at);
	default:
		break;
	}
	switch (at[0]) {
	case TSC_OPCODE:
		return make(PACKET_TSC, at, 1, 8);
	case MTC_OPCODE:
		return make(PACKET_MTC, at, 1, MTC_SIZE);
	case MODE_OPCODE:
		return read_mode(at);
	case TRIG_OPCODE:
		return read_trig(at);
	default:
		return damaged(1);
	}
}

/* Can a packet of @type stand between a BBP and its BEP?  Any other ends the block. */
static bool may_be_in_block(enum packet_type type)
{
	switch (type) {
	case PACKET_BIP:
	case PACKET_PAD:
	case PACKET_FUP:
	case PACKET_TSC:
	case PACKET_TMA:
	case PACKET_MTC:
	case PACKET_CYC:
	case PACKET_CBR:
	case PACKET_MNT:
	case PACKET_EXSTOP:
	case PACKET_PWRE:
	case PACKET_PWRX:
		return true;
	default:
		return false;
	}
}

struct packet packet_read(struct packet_reader *reader)
{
	struct bytes rest = bytes_slice(reader->trace, reader->offset, READ_AHEAD);
	const u8 *at = rest.data;
	u8 padded[READ_AHEAD];
	struct packet packet;
	size_t size = rest.size;

	if (size < READ_AHEAD) {
		bytes_read(&rest, padded, sizeof(padded));
		at = padded;
	}
	packet = read_any(reader, at);
	if (packet.size > size)
		return (struct packet){ PACKET_END };
	if (!packet_exists(&packet))
		return packet;

	reader->offset += packet.size;
	if (packet.type == PACKET_BBP)
		reader->item_size = packet.payload & BBP_SMALL_ITEMS ? sizeof(u32) : sizeof(u64);
	else if (reader->item_size && !may_be_in_block(packet.type))
		reader->item_size = 0;
	return packet;
}
