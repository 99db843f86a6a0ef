/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_DECODE_CALLS_H
#define PTSNAP_DECODE_CALLS_H

#include "decode/call.h"

/* The calls and returns of a stream, from the PSB at @offset to its end. */
void calls_decode(struct recording *recording, const struct stream *stream, size_t offset,
		  call_fn take, void *context);

#endif
