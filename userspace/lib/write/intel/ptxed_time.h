/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_INTEL_PTXED_TIME_H
#define PTSNAP_WRITE_INTEL_PTXED_TIME_H

#include <intel-pt.h>

#include "decode/position.h"

/* Keeps a dump's code in step with one of libipt's flow decoders. */
struct follower {
	struct position position;
	struct bytes trace; /* the stream's, or a raw one */
	size_t sample; /* the next of the stream's */
	bool in_system_call;
};

void follow_init(struct follower *follower, const struct recording *recording,
		 const struct stream *stream, struct image *image, struct bytes trace);

/* Give it each event, with the decoder's offset; and the position the time between blocks. */
void follow_event(struct follower *follower, const struct pt_event *event, size_t offset);

#endif
