/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_CONTAINER_VMCOREINFO_H
#define PTSNAP_READ_CONTAINER_VMCOREINFO_H

#include "base/memory.h"
#include "read/container/container.h"

/*
 * The text of a kernel's vmcoreinfo, from the dump's notes or else from its memory.
 * The caller frees it.  NULL if there is none.
 */
char *vmcoreinfo_find(struct container *container, struct memory *physical);

/* What follows "@key=", to the end of its line; empty if there is no such line. */
struct bytes vmcoreinfo_value(const char *text, const char *key);
bool vmcoreinfo_number(const char *text, const char *key, int base, u64 *value);

#endif
