/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_DECODE_FOLLOW_H
#define PTSNAP_DECODE_FOLLOW_H

#include "image/image.h"

struct pt_event;

/* Keeps an image in step with a decoder.  Set the first four fields, and zero the rest. */
struct follower {
	const struct recording *recording;
	const struct stream *stream;
	struct image *image;
	struct bytes trace; /* the part of the stream that the decoder has */
	u64 tsc; /* never decreases; 0 while the time is unknown */
	bool in_system_call;
};

/* Give it the decoder's time between blocks, and each event with the decoder's offset. */
void follow_tsc(struct follower *follower, u64 tsc);
void follow_event(struct follower *follower, const struct pt_event *event, size_t offset);

#endif
