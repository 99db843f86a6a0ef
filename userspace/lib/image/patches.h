/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_IMAGE_PATCHES_H
#define PTSNAP_IMAGE_PATCHES_H

#include "base/alloc.h"
#include "base/bytes.h"

/* A change that the kernel made to its own code. */
struct patch {
	u64 time; /* first, since it is the key */
	u64 address;
	struct bytes before; /* empty if the code is new */
	struct bytes after; /* empty if it was freed */
};

/* Zeroed, it is empty.  Add to it, finish it, and only then use it. */
struct patches {
	ARRAY(struct patch) all;
};

/* The bytes are copied. */
void patches_add(struct patches *patches, const struct patch *patch);
void patches_finish(struct patches *patches);
void patches_release(struct patches *patches);

#endif
