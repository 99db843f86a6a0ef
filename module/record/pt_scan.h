/* SPDX-License-Identifier: GPL-2.0 */
/* What the module, which has no decoder, must find in the raw bytes of a trace. */
#ifndef PTSNAP_RECORD_PT_SCAN_H
#define PTSNAP_RECORD_PT_SCAN_H

#include "record/span.h"

bool pts_pt_scan_head(const struct pts_ring *ring, size_t *head);
void pts_pt_scan_addresses(const struct pts_span *span,
			   void (*seen)(unsigned long address, void *context), void *context);
u64 pts_pt_scan_first_time(const struct pts_span *span);
void pts_pt_scan_hide_vmcs(struct pts_span *span);

#endif
