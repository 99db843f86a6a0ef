/* SPDX-License-Identifier: GPL-2.0 */
/* Reading one packet: any of those in "Packet Definitions" in the SDM's chapter on PT. */
#ifndef PTSNAP_PT_PACKET_READER_H
#define PTSNAP_PT_PACKET_READER_H

#include "base/bytes.h"

#define PSB_PACKET "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82"
#define PSB_SIZE 16
#define MTC_SIZE 2
#define MAX_SHORT_TNT 6
#define MAX_LONG_TNT 47

/* The first byte of a packet with an address has its type below, and its compression above. */
#define IP_OPCODE_MASK 0x1f
#define IP_COMPRESSION_SHIFT 5
#define TIP_OPCODE 0x0d
#define ENABLE_OPCODE 0x11
#define DISABLE_OPCODE 0x01
#define FUP_OPCODE 0x1d

#define TSC_OPCODE 0x19
#define MTC_OPCODE 0x59
#define MODE_OPCODE 0x99

/* The bits of a payload. */
#define MODE_EXEC_LONG 0x1
#define MODE_EXEC_DEFAULT 0x2
#define MODE_EXEC_INTERRUPTS 0x4
#define MODE_TSX_ABORT 0x2
#define PIP_NON_ROOT 0x1
#define TMA_FAST_COUNTER_SHIFT 24
#define BBP_SMALL_ITEMS 0x80

/* The flags of a TRIG. */
#define TRIG_MULTIPLE 0x20
#define TRIG_HAS_COUNT 0x40

enum packet_type {
	/* These two are no packets, and the reader stays where it is. */
	PACKET_END, /* the bytes are used up, or the last packet is cut short */
	PACKET_DAMAGED,

	PACKET_PAD,
	PACKET_PSB,
	PACKET_PSBEND,
	PACKET_TNT,
	PACKET_TIP,
	PACKET_TIP_PGE,
	PACKET_TIP_PGD,
	PACKET_FUP,
	PACKET_MODE_EXEC,
	PACKET_MODE_TSX,
	PACKET_PIP,
	PACKET_VMCS,
	PACKET_OVF,
	PACKET_STOP,
	PACKET_TSC,
	PACKET_TMA,
	PACKET_MTC,
	PACKET_CYC,
	PACKET_CBR,
	PACKET_MNT,
	PACKET_PTW,
	PACKET_EXSTOP,
	PACKET_MWAIT,
	PACKET_PWRE,
	PACKET_PWRX,

	/* libipt 2.0 knows none of these. */
	PACKET_CFE,
	PACKET_EVD,
	PACKET_TRIG,
	PACKET_BBP,
	PACKET_BIP,
	PACKET_BEP,
	PACKET_CORRUPT_TMA, /* by erratum SKZ84 */
};

struct packet {
	enum packet_type type;
	u8 size;
	/*
	 * A TNT's number of bits, an address's compression, the type of a CFE, EVD or BBP,
	 * a BIP's id, or a TRIG's flags.
	 */
	u8 detail;
	bool claims_fup; /* the next FUP only says where this happened, and is no interrupt */
	/*
	 * The bytes after the opcode and any @detail.  A TNT's bits are without their stop bit,
	 * with the newest lowest.  A CYC's are joined into a number.
	 */
	u64 payload;
};

/* To start, set @trace, @offset and @errata, and zero the rest. */
struct packet_reader {
	struct bytes trace;
	size_t offset;
	u32 errata;
	u8 item_size; /* of each BIP's payload, inside a PEBS block; else 0 */
};

/* Read the packet at @reader's offset, and move past it. */
struct packet packet_read(struct packet_reader *reader);

static inline bool packet_exists(const struct packet *packet)
{
	return packet->type > PACKET_DAMAGED;
}

/* Is @packet a FUP, TIP, TIP.PGE or TIP.PGD? */
static inline bool packet_has_address(const struct packet *packet)
{
	return packet->type >= PACKET_TIP && packet->type <= PACKET_FUP;
}

#define IP_SUPPRESSED 0
#define IP_SIGN_EXTENDED 3
#define IP_WHOLE 6

/* Returns how many bytes an address with @compression has: 0 if it is suppressed or reserved. */
static inline size_t ip_size(unsigned int compression)
{
	return 0x08066420U >> 4 * compression & 0xf;
}

/* Returns the address whose low bytes are those of @payload.  The rest are as in @last. */
static inline u64 ip_expand(unsigned int compression, u64 payload, u64 last)
{
	static const u64 masks[8] = {
		0, 0xffff, 0xffffffff, 0, 0xffffffffffff, 0, UINT64_MAX,
	};

	if (compression == IP_SIGN_EXTENDED)
		return (int64_t)(payload << 16) >> 16;
	return (payload & masks[compression]) | (last & ~masks[compression]);
}

#endif
