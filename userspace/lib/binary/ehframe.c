// SPDX-License-Identifier: GPL-2.0
/*
 * The bounds of functions that have no symbol.  A stripped file keeps .eh_frame, which has
 * a frame description entry (FDE) for each function, and .eh_frame_hdr, a sorted index of
 * those.  They are parsed here because libdw gives only the range of one row of an FDE.
 */
#include <dwarf.h>

#include "binary/ehframe.h"
#include "binary/elfsymbols.h"

/* The start of .eh_frame_hdr, in the only encoding that linkers write. */
struct index_header {
	u8 version;
	u8 pointer_encoding;
	u8 count_encoding;
	u8 table_encoding;
	int32_t pointer;
	u32 count;
};

/* Both members are relative to the start of .eh_frame_hdr. */
struct index_entry {
	int32_t start;
	int32_t fde;
};

/* The start of an FDE. */
struct fde {
	u32 length;
	u32 cie_pointer;
	int32_t start; /* relative to this field */
	u32 size;
};

static bool read_at(struct bytes file, u64 offset, void *out, size_t size)
{
	bytes_take(&file, offset);
	return bytes_read(&file, out, size);
}

static bool find_index(Elf *elf, GElf_Phdr *index)
{
	for (int i = 0; gelf_getphdr(elf, i, index); i++)
		if (index->p_type == PT_GNU_EH_FRAME)
			return true;
	return false;
}

/* Find the last entry that starts at or before @target, which is relative to the index. */
static bool search_index(struct bytes index, int64_t target, struct index_entry *found)
{
	struct index_header header;
	struct index_entry entry;
	size_t low = 0, high;

	if (!bytes_read(&index, &header, sizeof(header)) || header.version != 1 ||
	    (header.pointer_encoding & 7) != DW_EH_PE_udata4 ||
	    header.count_encoding != DW_EH_PE_udata4 ||
	    header.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return false;
	for (high = min_u64(header.count, index.size / sizeof(entry)); low < high;) {
		size_t middle = low + (high - low) / 2;

		read_at(index, middle * sizeof(entry), &entry, sizeof(entry));
		if (entry.start <= target) {
			*found = entry;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return low;
}

bool ehframe_find(Elf *elf, u64 offset, struct symbol *bounds)
{
	struct fde fde;
	struct index_entry entry = {};
	struct bytes file = {};
	GElf_Phdr index;
	u64 address, into;

	file.data = (const u8 *)elf_rawfile(elf, &file.size);
	if (!find_index(elf, &index) || !elf_address_of(elf, offset, &address) ||
	    !search_index(bytes_slice(file, index.p_offset, index.p_filesz),
			  (int64_t)(address - index.p_vaddr), &entry))
		return false;

	into = address - index.p_vaddr - entry.start;
	if (!read_at(file, index.p_offset + entry.fde, &fde, sizeof(fde)) ||
	    (int64_t)entry.fde + (int64_t)offsetof(struct fde, start) + fde.start != entry.start ||
	    into >= fde.size)
		return false;
	bounds->start = offset - into;
	bounds->end = bounds->start + fde.size;
	return true;
}
