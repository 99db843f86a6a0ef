/* SPDX-License-Identifier: GPL-2.0 */
/* Decoding a PSB period: the packets from one PSB to the next.  Only flow.c uses this. */
#ifndef PTSNAP_DECODE_PSB_PERIOD_H
#define PTSNAP_DECODE_PSB_PERIOD_H

#include "decode/walk.h"

/* Decode the period that the scanner has begun on.  @next is the PSB+ that follows it. */
void psb_period_decode(struct walk *walk, const struct psb_state *next);

/* Skip the stream's samples up to @offset, or pass each on as a FLOW_SAMPLE. */
void psb_period_skip_samples(struct walk *walk, size_t offset);
void psb_period_pass_samples(struct walk *walk, size_t offset);

/* Confirm the steps so far, and add a gap. */
void psb_period_add_gap(struct walk *walk, const char *problem, bool is_loss, u64 address);

#endif
