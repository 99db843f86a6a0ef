/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_CONTAINER_CONTAINER_H
#define PTSNAP_READ_CONTAINER_CONTAINER_H

#include "base/bytes.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "read/container/flattened.h"

#define KDUMP_MAGIC "KDUMP   "
#define NO_PAGE UINT64_MAX

enum page_state {
	PAGE_PRESENT,
	PAGE_FILTERED,
	PAGE_CUT_OFF,
	PAGE_CORRUPT,
	PAGE_NOT_MEMORY, /* the machine had none at that address */
};

struct page_copy {
	u64 address;
	enum page_state state;
	u8 data[PAGE_BYTES];
};

/*
 * A machine's physical memory, in one of the formats that dumps have.
 *
 * These are not read with libkdumpfile, because Debian 12's reads zeros where a
 * file is cut off, which would pass for PT padding or an empty ftrace page.  It also
 * overruns its buffer on a corrupt page descriptor, and cannot read the flattened form.
 */
struct container {
	const struct dumpfile *file;
	struct text notes; /* its ELF notes */
	enum page_state (*read_page)(struct container *container, u64 address, u8 *page);
	/* The first page from @address on that was saved, or NO_PAGE. */
	u64 (*next_page)(struct container *container, u64 address);
	void (*destroy)(struct container *container);
	/*
	 * Optional: read_page() on each of at most MAX_EXPECTED, done by the time that
	 * parallel_end() returns.  One batch at a time, but read_page() may go on beside it.
	 */
	struct team *(*begin_pages)(struct container *container, struct page_copy **pages,
				    size_t count);
};

/* Both complain, with @name, and return NULL on failure.  @file must outlast the result. */
struct container *container_open_elf(const char *name, const struct dumpfile *file);
struct container *container_open_kdump(const char *name, const struct dumpfile *file);

/* For those two.  The first adds to the notes, which are open until they return. */
void container_add_notes(struct container *container, u64 offset, u64 size);
struct container *container_refuse(const char *name, const char *architecture);
struct container *container_is_damaged(const char *name, const char *how);

/* The architecture that the start of an ELF file names, as uname -m would. */
const char *elf_architecture(const void *header);

#endif
