// SPDX-License-Identifier: GPL-2.0
/*
 * Opening a binary's DWARF.  Distributions compress it, and libdw would inflate
 * every section with zlib, which takes longer than all the rest of a report.  So
 * those that we read are inflated here, faster and side by side.
 */
#include <gelf.h>
#include <libdeflate.h>

#include "base/parallel.h"
#include "image/debuginfo.h"
#include "image/function.h"

/* No deflate stream grows by more. */
#define MAX_RATIO 1032

static const char *const unread[] = { ".debug_loc*", ".debug_mac*", ".debug_frame", ".debug_*pub*",
				      ".debug_names" };

struct packed {
	Elf_Scn *section;
	struct bytes deflated;
	size_t size;
	void *inflated; /* or NULL */
};

static void inflate_one(void *context, size_t index)
{
	struct libdeflate_decompressor *inflater = must(libdeflate_alloc_decompressor());
	struct packed *packed = (struct packed *)context + index;

	packed->inflated = malloc(packed->size);
	if (packed->inflated &&
	    libdeflate_zlib_decompress(inflater, packed->deflated.data, packed->deflated.size,
				       packed->inflated, packed->size,
				       NULL) != LIBDEFLATE_SUCCESS) {
		free(packed->inflated);
		packed->inflated = NULL;
	}
	libdeflate_free_decompressor(inflater);
}

static bool find_packed(Elf *elf, Elf_Scn *section, struct packed *packed)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Chdr header;

	if (!data || !gelf_getchdr(section, &header) || header.ch_type != ELFCOMPRESS_ZLIB)
		return false;
	*packed = (struct packed){ section, { data->d_buf, data->d_size }, header.ch_size };
	bytes_take(&packed->deflated, gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT));
	return packed->size && packed->size / MAX_RATIO <= packed->deflated.size;
}

static void put_in_place(const struct packed *packed)
{
	/* Debian 12's libdw reads the first of these, and Debian 13's the second. */
	Elf_Data *views[] = { elf_getdata(packed->section, NULL),
			      elf_rawdata(packed->section, NULL) };
	GElf_Shdr header;

	gelf_getshdr(packed->section, &header);
	header.sh_flags &= ~(u64)SHF_COMPRESSED;
	header.sh_size = packed->size;
	gelf_update_shdr(packed->section, &header);
	for (size_t i = 0; i < ARRAY_SIZE(views) && views[i]; i++) {
		views[i]->d_buf = packed->inflated;
		views[i]->d_size = packed->size;
		views[i]->d_type = ELF_T_BYTE;
	}
}

static void inflate_sections(struct binary *binary, Elf *elf)
{
	ARRAY(struct packed) sections = {};
	Elf_Scn *section = NULL;
	struct packed packed;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return;
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		if (!(header.sh_flags & SHF_COMPRESSED))
			continue;
		if (name_is_among(elf_strptr(elf, names, header.sh_name), unread,
				  ARRAY_SIZE(unread))) {
			header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section, &header);
		} else if (find_packed(elf, section, &packed)) {
			*array_push(&sections) = packed;
		}
	}
	parallel_for(sections.count, inflate_one, sections.items);
	array_for_each(done, &sections) {
		if (done->inflated)
			put_in_place(done);
		*array_push(&binary->sections) = done->inflated;
	}
	free(sections.items);
}

Dwarf *binary_dwarf(struct binary *binary)
{
	Elf *elf = binary->debug_elf ?: binary->elf;

	if (!binary->dwarf_read && elf) {
		inflate_sections(binary, elf);
		binary->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	}
	binary->dwarf_read = true;
	return binary->dwarf;
}
