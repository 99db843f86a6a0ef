/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding places in a trace.  A PSB is the packet at which decoding can start, and a PSB+
 * is a PSB with the status packets that follow it, up to a PSBEND.
 */
#ifndef PTSNAP_PT_PACKETS_H
#define PTSNAP_PT_PACKETS_H

#include <stdio.h>

#include "pt/packet_reader.h"

#define OVF_PACKET "\x02\xf3"
#define OVF_SIZE (sizeof(OVF_PACKET) - 1)

/* A reader from @offset on, for a caller that does not know the processor. */
struct packet_reader packets_open(struct bytes trace, size_t offset);

/* Returns the offset of the first PSB at or after @from, or the trace's size if it has none. */
size_t packets_find_psb(struct bytes trace, size_t from);

/* Returns the offset of the last PSB that ends by @end, or 0 if there is none. */
size_t packets_find_previous_psb(struct bytes trace, size_t end);

/*
 * Where to start in order to decode about the last @size bytes: the offset of the
 * first PSB among them, or of an earlier PSB if they have none.  Returns 0 if it
 * takes the whole trace.
 */
size_t packets_find_end(struct bytes trace, u64 size);

/* What a PSB+ says of the state of tracing. */
struct psb_state {
	bool exists;
	bool enabled;
	bool has_pip;
	bool in_guest; /* if @has_pip */
	u64 address; /* if @enabled */
	u64 tsc; /* 0 if it has none, or a guest's, which is on another clock */
};

/* Read the PSB+ at @offset.  The result is zero if no PSB is there. */
struct psb_state packets_read_psb(struct bytes trace, size_t offset);

/* Returns the timestamp in the first PSB+ at or after @from, or 0 if that has none. */
u64 packets_next_tsc(struct bytes trace, size_t from);

/* Returns the address in the first PSB+, or 0 if tracing was off there. */
u64 packets_first_address(struct bytes trace);

/* Returns the length of @trace, less its last packet if that is cut short. */
size_t packets_whole_length(struct bytes trace);

bool packets_end_in_overflow(struct bytes trace);

/* Write a FUP or one of the TIPs, as @opcode says, with @address uncompressed. */
void packet_write_address(u8 opcode, u64 address, FILE *file);

#endif
