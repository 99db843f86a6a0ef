/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_PT_PACKETS_H
#define PTSNAP_PT_PACKETS_H

#include <intel-pt.h>
#include <stdio.h>

#include "base/bytes.h"

#define PSB_SIZE 16
#define FUP_OPCODE 0x1d

#define OVF_PACKET "\x02\xf3"
#define OVF_SIZE (sizeof(OVF_PACKET) - 1)

/* The caller frees it with pt_pkt_free_decoder().  @trace is not empty. */
struct pt_packet_decoder *packets_open(struct bytes trace);

/* The offset of the first PSB at or after @from; the size if there is none. */
size_t packets_find_psb(struct bytes trace, size_t from);

/* The offset of a PSB about @size bytes before the end, or further; 0 if it is no longer. */
size_t packets_find_end(struct bytes trace, u64 size);

/* The payload of the first TSC packet in a PSB+ after @from, or 0. */
u64 packets_next_tsc(struct bytes trace, size_t from);

/* The address in the first PSB+; 0 if tracing was off there. */
u64 packets_first_address(struct bytes trace);

/* The length of @trace without a last packet that is cut short. */
size_t packets_whole_length(struct bytes trace);

/* Is its last packet an OVF? */
bool packets_end_in_overflow(struct bytes trace);

/* Write a FUP or TIP, of the kind whose first byte is @opcode, with all of @address. */
void packet_write_address(u8 opcode, u64 address, FILE *file);

/* Is it a FUP or one of the TIPs? */
bool packet_has_address(const struct pt_packet *packet);

/* What that stands for, given the address before it. */
u64 packet_address(const struct pt_packet_ip *packet, u64 last);

/* How many of its low bits the packet settles: 0 if it is suppressed. */
unsigned int packet_address_bits(const struct pt_packet_ip *packet);

#endif
