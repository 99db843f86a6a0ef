/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_PEEK_H
#define PTSNAP_PEEK_H

#include "span.h"

bool pts_peek_head(const struct pts_ring *ring, size_t *head);
void pts_peek_addresses(const struct pts_span *span,
			void (*seen)(unsigned long address, void *context), void *context);

#endif
