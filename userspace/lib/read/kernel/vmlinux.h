/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_KERNEL_VMLINUX_H
#define PTSNAP_READ_KERNEL_VMLINUX_H

#include "binary/buildid.h"
#include "binary/symbols.h"
#include "read/kernel/typeinfo.h"

/*
 * Add the symbols of the kernel in the file @path, moved so that _stext is at @code.
 * Returns false, in silence, if it has none.
 */
bool vmlinux_read_symbols(const char *path, struct symbols *symbols, u64 code);

/* Whether its build-id and @id are both known, and differ. */
bool vmlinux_id_differs(const char *path, struct build_id id);

/* From its BTF or its DWARF; it may also be bare BTF.  Complains and returns NULL on failure. */
struct types *vmlinux_read_types(const char *path);

#endif
