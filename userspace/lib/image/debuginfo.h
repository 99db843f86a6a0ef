/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_IMAGE_DEBUGINFO_H
#define PTSNAP_IMAGE_DEBUGINFO_H

#include "image/binary.h"

/* The DWARF of a binary whose symbols have been read, or NULL.  It is read on first use. */
Dwarf *binary_dwarf(struct binary *binary);

#endif
