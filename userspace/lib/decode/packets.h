/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_DECODE_PACKETS_H
#define PTSNAP_DECODE_PACKETS_H

#include "base/bytes.h"

#define PSB_SIZE 16

/* The offset of the first PSB at or after @from; the size if there is none. */
size_t packets_find_psb(struct bytes trace, size_t from);

/* The offset of a PSB about @size bytes before the end, or further; 0 if it is no longer. */
size_t packets_find_end(struct bytes trace, u64 size);

/* The payload of the first TSC packet in a PSB+ after @from, or 0. */
u64 packets_next_tsc(struct bytes trace, size_t from);

/* The length of @trace without a last packet that is cut short. */
size_t packets_whole_length(struct bytes trace);

#endif
