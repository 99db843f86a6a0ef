/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_CONTAINER_DUMP_H
#define PTSNAP_READ_CONTAINER_DUMP_H

#include "base/bytes.h"
#include "base/memory.h"

/* Why a page that the kernel was using may not be in its dump. */
#define LIKELY_CAUSE \
	"the dump is cut short, or was filtered by a makedumpfile older than its kernel"

/* A kernel's memory, in any container. */
struct dump;

/* Complains, with @name, and returns NULL on failure.  Keeps its own copy of @fd. */
struct dump *dump_open(const char *name, int fd);

/* Destroying the virtual memory closes the dump. */
struct memory *dump_virtual(struct dump *dump);
struct memory *dump_physical(struct dump *dump);

/* Why the last read of either that failed did so, and what would help. */
const char *dump_why(const struct dump *dump);

bool dump_translate(struct dump *dump, u64 address, u64 *physical);

/* Given where the kernel maps all memory, that can be read without its page tables. */
void dump_set_direct_map(struct dump *dump, u64 address);

/* The container's own ELF notes. */
struct bytes dump_notes(const struct dump *dump);

/* The number on a line of vmcoreinfo, or its text. */
bool dump_info(struct dump *dump, const char *key, int base, u64 *value);
struct bytes dump_info_text(struct dump *dump, const char *key);

#endif
