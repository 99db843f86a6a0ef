/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A container is a file format that holds a machine's physical memory: ELF, or
 * makedumpfile's compressed kdump.  Either may also be flattened.
 *
 * libkdumpfile is not used, because Debian 12's reads zeros where a file is cut off, which
 * would pass for PT padding or an empty ftrace page.  It also overruns its buffer on a
 * corrupt page descriptor, and cannot read the flattened form.
 */
#ifndef PTSNAP_READ_CONTAINER_CONTAINER_H
#define PTSNAP_READ_CONTAINER_CONTAINER_H

#include "base/bytes.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/arch.h"
#include "read/container/flattened.h"

#define KDUMP_MAGIC "KDUMP   "
#define VMCOREINFO_OWNER "VMCOREINFO"
#define NO_PAGE UINT64_MAX

enum page_state {
	PAGE_PRESENT,
	PAGE_FILTERED, /* the dumper left it out on purpose */
	PAGE_CUT_OFF, /* the file ends before it */
	PAGE_IN_MISSING_PART, /* of a split vmcore */
	PAGE_CORRUPT,
	PAGE_NOT_MEMORY, /* the machine had none at that address */
};

struct page_copy {
	u64 address;
	enum page_state state;
	u8 *data; /* of the container's page size */
};

/* The operations on a container.  Each format embeds this in a structure of its own. */
struct container {
	const struct dumpfile *file;
	struct text notes; /* those of the dumper's ELF notes that are of use */
	enum page_state (*read_page)(struct container *container, u64 address, u8 *page);
	/* The first saved multiple of PAGE_BYTES at or after @address, or NO_PAGE. */
	u64 (*next_page)(struct container *container, u64 address);
	void (*destroy)(struct container *container);
	/*
	 * Optional: start reading up to MAX_PREFETCH @pages on other threads.  They are
	 * ready once parallel_end() on the result returns.  Only one batch may be under
	 * way, but read_page() may be called meanwhile.
	 */
	struct team *(*begin_pages)(struct container *container, struct page_copy **pages,
				    size_t count);
	/* For one part of a split vmcore: the addresses that it holds, and the end of all. */
	struct {
		u64 start;
		u64 end;
		u64 memory_end;
	} part;
	u32 page_size; /* the unit that it is read in, which need not be the kernel's */
	const struct arch *arch; /* NULL if its header does not say */
	/*
	 * Its own numbers are big-endian.  Some versions of QEMU write a ppc64le guest so, and
	 * then only the guest's memory tells its order.  @notes has been swapped back.
	 */
	bool is_swapped;
	bool has_swapped_vmcoreinfo; /* so the kernel is big-endian too */
	bool is_part;
	bool lacks_parts; /* it is a split vmcore, and some of its files were not given */
	u64 notes_seen; /* by container_add_notes() */
};

/* Open @file, which must outlast the result.  On failure, complain of @name and return NULL. */
struct container *container_open_elf(const char *name, const struct dumpfile *file);
struct container *container_open_kdump(const char *name, const struct dumpfile *file);

/* Returns one container for the @count @parts of a split vmcore, which it takes over. */
struct container *container_join(struct container *const *parts, size_t count);

/*
 * Add to container->notes, which must be open for writing, from the @size bytes at @offset.
 * Those are ELF notes for the first function, and vmcoreinfo's bare text for the second.
 */
void container_add_notes(struct container *container, u64 offset, u64 size);
void container_add_vmcoreinfo(struct container *container, u64 offset, u64 size);

static inline struct bytes container_notes(const struct container *container)
{
	return (struct bytes){ (const u8 *)container->notes.data, container->notes.size };
}

/* Complain that @name is from another @architecture, or damaged.  Both return NULL. */
struct container *container_refuse_foreign(const char *name, const char *architecture);
struct container *container_refuse_damaged(const char *name, const char *how);

/* The architecture of the ELF file that starts with @header, or NULL if it is foreign. */
const struct arch *elf_arch(const void *header);

/* Whether it is labelled as of big-endian ppc64, which a ppc64le guest's dump may be. */
bool elf_may_be_mislabelled(const void *header);

/* The name of any such architecture, as "uname -m" would print it. */
const char *elf_architecture(const void *header);

#endif
