/* SPDX-License-Identifier: GPL-2.0 */
/* Telling from their starts which kdump files are parts of one "makedumpfile --split". */
#ifndef PTSNAP_READ_CONTAINER_KDUMP_H
#define PTSNAP_READ_CONTAINER_KDUMP_H

#include "base/bytes.h"

/* This much of a file has its header and the start of its subheader, with pages of any size. */
#define KDUMP_START_SIZE ((64 << 10) + PAGE_BYTES)
#define KDUMP_LABEL_SIZE (2 * PAGE_BYTES)

/* If @start is that of a part, returns the label that tells it from others, to be freed; or NULL. */
u8 *kdump_part_label(struct bytes start);

/* Whether the parts with these two labels are of one crash. */
bool kdump_parts_match(const u8 *part, const u8 *other);

#endif
