/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding and reading single packets in a trace.  A PSB is the packet at which
 * decoding can start, and a PSB+ is a PSB with the status packets that follow it,
 * up to a PSBEND.
 */
#ifndef PTSNAP_PT_PACKETS_H
#define PTSNAP_PT_PACKETS_H

#include <intel-pt.h>
#include <stdio.h>

#include "base/bytes.h"

#define PSB_SIZE 16
#define FUP_OPCODE 0x1d

#define OVF_PACKET "\x02\xf3"
#define OVF_SIZE (sizeof(OVF_PACKET) - 1)

/* A decoder for @trace, which must not be empty.  Free it with pt_pkt_free_decoder(). */
struct pt_packet_decoder *packets_open(struct bytes trace);

/* Returns the offset of the first PSB at or after @from, or the trace's size if it has none. */
size_t packets_find_psb(struct bytes trace, size_t from);

/*
 * Where to start in order to decode about the last @size bytes: the offset of the
 * first PSB among them, or of an earlier PSB if they have none.  Returns 0 if it
 * takes the whole trace.
 */
size_t packets_find_end(struct bytes trace, u64 size);

/* Returns the timestamp in the first PSB+ at or after @from, or 0 if that has none. */
u64 packets_next_tsc(struct bytes trace, size_t from);

/* Returns the address in the first PSB+, or 0 if tracing was off there. */
u64 packets_first_address(struct bytes trace);

/* Returns the length of @trace, less its last packet if that is cut short. */
size_t packets_whole_length(struct bytes trace);

bool packets_end_in_overflow(struct bytes trace);

/* How far packets_tip_may_be_deferred() has read a PSB period.  Zeroed, it has not begun. */
struct tip_scan {
	u64 offset;
	bool after_full_tnt; /* the packet that ends at @offset is a full TNT */
	bool ambiguous; /* the answer for the TIPs just before that packet */
};

/*
 * A processor may hold an indirect branch's TIP back until the TNT packet in progress is
 * full.  That TNT then has bits from after the branch, and nothing says how many.  Could
 * that be so of the TIP at @offset in @period, and do more bits follow that would be taken
 * for those?  Offsets must not decrease from one call to the next.
 */
bool packets_tip_may_be_deferred(struct tip_scan *scan, struct bytes period, u64 offset);

/* Write a FUP or one of the TIPs, as @opcode says, with @address uncompressed. */
void packet_write_address(u8 opcode, u64 address, FILE *file);

/* Is @packet a FUP, TIP, TIP.PGE or TIP.PGD? */
bool packet_has_address(const struct pt_packet *packet);

/* Returns the full address in @packet, whose compressed upper bits are those of @last. */
u64 packet_address(const struct pt_packet_ip *packet, u64 last);

/* Returns how many low bits of the address @packet gives: 0 if the address is suppressed. */
unsigned int packet_address_bits(const struct pt_packet_ip *packet);

#endif
