/* SPDX-License-Identifier: GPL-2.0 */
/* Quick guesses from the raw bytes of a trace, for a panic that has no decoder. */
#ifndef PTSNAP_CRASH_PT_SCAN_H
#define PTSNAP_CRASH_PT_SCAN_H

#include "record/span.h"

bool pts_pt_scan_head(const struct pts_ring *ring, size_t *head);
void pts_pt_scan_addresses(const struct pts_span *span,
			   void (*seen)(unsigned long address, void *context), void *context);

#endif
