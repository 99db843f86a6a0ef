/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_LINUX_DUMP_H
#define PTSNAP_LINUX_DUMP_H

#include "base/memory.h"

/* Why a page that the kernel was using may not be in its dump. */
#define LIKELY_CAUSE \
	"the dump is cut short, or was filtered by a makedumpfile older than its kernel"

/* A kernel's memory, in any container that libkdumpfile reads. */
struct dump;

/* Complains, with @name, and returns NULL on failure.  Keeps its own copy of @fd. */
struct dump *dump_open(const char *name, int fd);

/* Destroying the virtual memory closes the dump. */
struct memory *dump_virtual(struct dump *dump);
struct memory *dump_physical(struct dump *dump);

/* The number on a line of vmcoreinfo. */
bool dump_info(struct dump *dump, const char *key, int base, u64 *value);

#endif
