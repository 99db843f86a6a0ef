/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_RECORDING_PATCHES_H
#define PTSNAP_RECORDING_PATCHES_H

#include "base/alloc.h"
#include "base/bytes.h"
#include "base/memory.h"

/* A change that the kernel made to its own code. */
struct patch {
	u64 time;
	u64 address;
	struct bytes before; /* empty if the code is new */
	struct bytes after; /* empty if it was freed */
};

/* Zeroed, it is empty.  Add to it, finish it, and only then use it. */
struct patches {
	ARRAY(struct patch) all; /* by address */
	size_t longest;
	u64 watched_from; /* before this time, some CPU's changes may be missing */
};

/* The bytes are copied. */
void patches_add(struct patches *patches, const struct patch *patch);
void patches_finish(struct patches *patches);
void patches_release(struct patches *patches);

/*
 * A CPU that is not recorded, or has only just come online, can undo a change unseen.
 * Where @memory shows that, of a site last changed before @limit, add the undoing.  It is
 * dated early, since the end of the trace matters most.  Finish the list afterwards.
 */
void patches_add_unseen(struct patches *patches, struct memory *memory, u64 limit);

/*
 * Bring @code, of which the first @found bytes were read from @address at some
 * other time, to what it was at @time.  Returns how many bytes are now known.
 */
size_t patches_apply(const struct patches *patches, u64 time, u64 address, u8 *code, size_t size,
		     size_t found);

/* The time of the next change to those bytes after @time, or UINT64_MAX. */
u64 patches_next(const struct patches *patches, u64 time, u64 address, size_t size);

#endif
