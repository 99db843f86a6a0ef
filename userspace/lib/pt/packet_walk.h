/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_PT_PACKET_WALK_H
#define PTSNAP_PT_PACKET_WALK_H

#include <intel-pt.h>

#include "base/bytes.h"

#define DAMAGED_TRACE "its trace is damaged, and what lies between there and the next PSB is lost"

static inline struct bytes trace_of(const struct pt_config *config)
{
	return (struct bytes){ config->begin, config->end - config->begin };
}

/* Every packet of a trace in turn.  After an error it goes on at the next PSB. */
struct packet_walk {
	u64 offset;
	int error; /* libipt's, or 0 if there is a packet at @offset */
	struct pt_packet packet;
	struct pt_packet_decoder *decoder;
	u64 last_sync;
};

/* A packet starts at @offset, which is inside the trace. */
void packet_walk_open(struct packet_walk *walk, const struct pt_config *config, size_t offset);
void packet_walk_close(struct packet_walk *walk);

/* False at the end, or at a packet that the end cuts short. */
bool packet_walk_next(struct packet_walk *walk);

struct packet_count {
	u64 packets;
	u64 errors;
};

struct packet_count packet_count(const struct pt_config *config, size_t offset);

/* The offset of the first of the last @count packets, of a trace that starts with a PSB. */
size_t packet_find_last(const struct pt_config *config, u64 count);

#endif
