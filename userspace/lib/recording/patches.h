/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The changes that the kernel made to its own code while it was traced.  A dump has the
 * code only as it was at the end, and these take it back to any earlier time.
 */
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
	struct bytes after; /* empty if the code was freed */
};

/* Zeroed, it is empty.  Add to it, finish it, and only then use it. */
struct patches {
	ARRAY(struct patch) all; /* by address, and then by time */
	size_t longest; /* the size of the largest, which bounds a search */
	u64 complete_from; /* before this time, some CPU's changes may be missing */
};

/* Add a copy of @patch and of its bytes. */
void patches_add(struct patches *patches, const struct patch *patch);
void patches_finish(struct patches *patches);
void patches_release(struct patches *patches);

/*
 * A CPU that is not recorded, or has only just come online, can undo a change with no
 * record of it.  For each site last changed before @limit where @memory has the old code
 * again, add a patch that undoes the change.  That patch is dated as early as it can be,
 * since the end of the trace matters most.  Finish the list afterwards.
 */
void patches_add_unseen(struct patches *patches, struct memory *memory, u64 limit);

/*
 * @code has room for @size bytes from @address, of which the first @found were read at some
 * other time.  Change them to what they were at @time.  Returns how many bytes are then
 * known, which is more than @found if a patch holds code that was since freed.
 */
size_t patches_apply(const struct patches *patches, u64 time, u64 address, u8 *code, size_t size,
		     size_t found);

/* Returns the time of the first change to that range after @time, or UINT64_MAX. */
u64 patches_next(const struct patches *patches, u64 time, u64 address, size_t size);

#endif
