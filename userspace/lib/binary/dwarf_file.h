/* SPDX-License-Identifier: GPL-2.0 */
/* The DWARF sections of an ELF file, unpacked, and a way to show any set of them to libdw. */
#ifndef PTSNAP_BINARY_DWARF_FILE_H
#define PTSNAP_BINARY_DWARF_FILE_H

#include "binary/binary.h"

/* The sections that source lines, inlined functions and unwinding need.  No other is unpacked. */
enum dwarf_part {
	PART_INFO,
	PART_ABBREV,
	PART_ADDR,
	PART_ARANGES,
	PART_FRAME,
	PART_LINE,
	PART_LINE_STR,
	PART_RANGES,
	PART_RNGLISTS,
	PART_STR,
	PART_STR_OFFSETS,
	PART_CU_INDEX, /* of a .dwp file; the last, since no view has it */
	NR_PARTS,
};

/* Each is empty if the section is absent or unreadable. */
struct dwarf_parts {
	struct bytes of[NR_PARTS];
};

struct dwarf_file;

/* Whether @elf has a .debug_info section with contents, however that is compressed. */
bool elf_has_dwarf(Elf *elf);

/*
 * Find the sections of @elf, which must outlast the result; those of split DWARF if @is_split.
 * Nothing is unpacked yet.
 */
struct dwarf_file *dwarf_file_create(Elf *elf, bool is_split);

/* Have idle threads start to unpack the sections, unless they are large. */
void dwarf_file_prepare(struct dwarf_file *file);

/* Unpack the sections.  What cannot be read of this file, @path, is a problem of @owner's. */
struct dwarf_parts dwarf_file_read(struct dwarf_file *file, const char *path, struct binary *owner);

/* @file may be NULL. */
void dwarf_file_destroy(struct dwarf_file *file);

/* Open @parts, which must outlast the result, in libdw.  They are split DWARF if @is_split. */
Dwarf *dwarf_view_open(const struct dwarf_parts *parts, bool is_split);

/* @dwarf may be NULL. */
void dwarf_view_close(Dwarf *dwarf);

#endif
