/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A crashed kernel's memory, by virtual or physical address, and its vmcoreinfo.  This
 * hides which container the vmcore is in.
 */
#ifndef PTSNAP_READ_CONTAINER_DUMP_H
#define PTSNAP_READ_CONTAINER_DUMP_H

#include "base/bytes.h"
#include "base/memory.h"
#include "base/arch.h"

/* For messages: the usual reasons why a page that the kernel was using is not in its dump. */
#define MISSING_PAGE_CAUSE \
	"the dump is cut short, or was filtered by a makedumpfile older than its kernel"

#define MISSING_PART_ADVICE "put all its parts, or links to them, in one directory"

struct dump;

/* Open the vmcore @fd, which is duplicated.  On failure, complain of @name and return NULL. */
struct dump *dump_open(const char *name, int fd);

/* dump_open() for the @count parts of a split vmcore, or for one whole file. */
struct dump *dump_open_parts(const char *name, const int *fds, size_t count);

/* Whether it is a split vmcore, some of whose parts were not given. */
bool dump_lacks_parts(const struct dump *dump);

/* The architecture of the dump's kernel, and the size of that kernel's pages. */
const struct arch *dump_arch(const struct dump *dump);
u32 dump_page_size(const struct dump *dump);

/* The dump's two address spaces.  Destroying the virtual one closes the whole dump. */
struct memory *dump_virtual(struct dump *dump);
struct memory *dump_physical(struct dump *dump);

/* For messages: why the last failed read failed, and what would help. */
const char *dump_failure_reason(const struct dump *dump);

/* Translate a kernel virtual @address.  Returns false if no mapping for it can be found. */
bool dump_translate(struct dump *dump, u64 address, u64 *physical);

/*
 * Say what only the kernel's symbols tell, so that more can be read with no page tables: where an
 * x86-64 kernel maps all physical memory, and where an arm64 kernel's image ends.
 */
void dump_set_direct_map(struct dump *dump, u64 address);
void dump_set_image_end(struct dump *dump, u64 address);

/* The ELF notes that the dumper saved, such as each CPU's registers. */
struct bytes dump_notes(const struct dump *dump);

/* Parse the value of @key in vmcoreinfo, in @base.  Returns false if there is no such number. */
bool dump_info(struct dump *dump, const char *key, int base, u64 *value);

/* The value of @key in vmcoreinfo, as text.  It is empty if there is no such line. */
struct bytes dump_info_text(struct dump *dump, const char *key);

#endif
