/* SPDX-License-Identifier: GPL-2.0 */
/* Telling from their starts which kdump files are parts of one "makedumpfile --split". */
#ifndef PTSNAP_READ_CONTAINER_KDUMP_H
#define PTSNAP_READ_CONTAINER_KDUMP_H

#include "base/bytes.h"

/* Whether @start has the first two pages of a part. */
bool kdump_is_part(struct bytes start);

/* Whether the parts that start with these two pages are of one crash. */
bool kdump_parts_match(const u8 *part, const u8 *other);

#endif
