/* SPDX-License-Identifier: GPL-2.0 */
/* Stepping through every packet of a trace, for the commands that list or count them. */
#ifndef PTSNAP_PT_PACKET_WALK_H
#define PTSNAP_PT_PACKET_WALK_H

#include <intel-pt.h>

#include "pt/packet_reader.h"
#include "pt/processor.h"

#define DAMAGED_TRACE "its trace is damaged, and what lies between there and the next PSB is lost"

static inline struct bytes trace_of(const struct pt_config *config)
{
	return (struct bytes){ config->begin, config->end - config->begin };
}

/* The processor that @config describes. */
struct processor processor_of(const struct pt_config *config);

/*
 * An iterator over a trace's packets, as libipt reads them.  One that is too new for libipt
 * has the type ppt_unknown.  After an error the walk goes on at the next PSB.
 */
struct packet_walk {
	u64 offset;
	int error; /* a pt_error_code, or 0 if @packet is the one at @offset */
	struct pt_packet packet;
	struct packet ours; /* the same packet, as the decoder reads it */
	struct pt_packet_decoder *decoder;
	struct packet_reader reader;
	size_t search_from; /* the least offset at which a PSB may end an error */
};

/* Start a walk at @offset, which must be the start of a packet inside the trace. */
void packet_walk_open(struct packet_walk *walk, const struct pt_config *config, size_t offset);
void packet_walk_close(struct packet_walk *walk);

/*
 * Step to the next packet, or to the next error.  Returns false at the end of the
 * trace, which includes a last packet that is cut short.
 */
bool packet_walk_next(struct packet_walk *walk);

struct packet_count {
	u64 packets;
	u64 errors;
};

/* Count the packets and the errors from @offset to the end of the trace. */
struct packet_count packet_count(const struct pt_config *config, size_t offset);

/*
 * Returns the offset at which the last @count packets start, or 0 if there are not
 * that many.  The trace must start with a PSB.
 */
size_t packet_find_last(const struct pt_config *config, u64 count);

#endif
