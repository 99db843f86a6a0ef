// SPDX-License-Identifier: GPL-2.0
/* What libipt's events say about the time, and so about which code is there. */
#include "pt/packets.h"
#include "write/intel/ptxed_time.h"

/* Trace with no time of its own belongs to the sample that it came with. */
static void expect_sample(struct follower *follower, size_t offset)
{
	const struct stream *stream = follower->position.stream;
	size_t count = follower->trace.data == stream->trace.data ? stream->samples.count : 0;

	if (!stream->timeless)
		return;
	while (follower->sample < count && stream->samples.items[follower->sample].offset < offset)
		follower->sample++;
	position_expect(&follower->position,
			follower->sample < count ? &stream->samples.items[follower->sample] : NULL);
}

void follow_init(struct follower *follower, const struct recording *recording,
		 const struct stream *stream, struct image *image, struct bytes trace)
{
	*follower = (struct follower){ .trace = trace };
	position_init(&follower->position, recording, stream, image);
	expect_sample(follower, 0);
}

void follow_event(struct follower *follower, const struct pt_event *event, size_t offset)
{
	/* Each sample's piece starts with a PSB+.  Elsewhere the decoder has read too far ahead. */
	if (event->status_update || event->type == ptev_overflow)
		expect_sample(follower, offset);
	if (event->has_tsc)
		position_advance(&follower->position, event->tsc);

	if (event->type == ptev_disabled) {
		follower->in_system_call = event->ip_suppressed;
	} else if (event->type == ptev_enabled) {
		if (follower->in_system_call && !event->variant.enabled.resumed)
			position_catch_up(&follower->position,
					  packets_next_tsc(follower->trace, offset));
		follower->in_system_call = false;
	}
}
