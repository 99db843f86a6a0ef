/* SPDX-License-Identifier: GPL-2.0 */
/*
 * vmcoreinfo is the text, in lines of KEY=VALUE, in which a kernel describes itself to the
 * readers of its dump.
 */
#ifndef PTSNAP_READ_CONTAINER_VMCOREINFO_H
#define PTSNAP_READ_CONTAINER_VMCOREINFO_H

#include "base/memory.h"
#include "base/arch.h"
#include "read/container/container.h"

/*
 * Returns the text, from the dump's notes or else from its memory, or NULL if there is
 * none.  The caller frees it.  @stored is the dump's size on the disk.
 */
char *vmcoreinfo_find(struct container *container, struct memory *physical, u64 stored);

/* Returns the best text in @notes, or NULL if none even names a kernel.  The caller frees it. */
char *vmcoreinfo_in_notes(struct bytes notes);

/* The architecture of the kernel that @text describes, if that is not one that is read; or NULL. */
const char *vmcoreinfo_foreign_architecture(const char *text);

/* The architecture that @text describes, unless that is a foreign one. */
const struct arch *vmcoreinfo_arch(const char *text);

/* What follows "@key=", to the end of its line; empty if there is no such line. */
struct bytes vmcoreinfo_value(const char *text, const char *key);

/* Parse the value of @key, in @base.  Returns false if there is no such number. */
bool vmcoreinfo_number(const char *text, const char *key, int base, u64 *value);

/* The value of @key, in @base, or else @fallback. */
u64 vmcoreinfo_number_or(const char *text, const char *key, int base, u64 fallback);

#endif
