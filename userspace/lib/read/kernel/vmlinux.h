/* SPDX-License-Identifier: GPL-2.0 */
/* A kernel's ELF file, as a source of the symbols and types that its dump lacks. */
#ifndef PTSNAP_READ_KERNEL_VMLINUX_H
#define PTSNAP_READ_KERNEL_VMLINUX_H

#include "binary/binary.h"
#include "binary/symbols.h"
#include "read/kernel/typeinfo.h"

/*
 * Add the symbols of the vmlinux at @path, relocated so that _stext is at @code.  Returns
 * false, and prints nothing, if it has no _stext.
 */
bool vmlinux_read_symbols(const char *path, struct symbols *symbols, u64 code);

/* Whether the build-id of the file @path and @id are both known, and differ. */
bool vmlinux_id_differs(const char *path, struct build_id id);

/*
 * Read types from the BTF or DWARF of the vmlinux at @path, which may also be a file of
 * raw BTF; if it is ELF, it is binaries->vmlinux.  Free them with types_destroy().
 * Complains and returns NULL on failure.
 */
struct types *vmlinux_read_types(struct binaries *binaries, const char *path);

#endif
