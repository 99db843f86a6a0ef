// SPDX-License-Identifier: GPL-2.0
/*
 * Opening a binary's DWARF.  Distributions compress it, and libdw would inflate
 * every section with zlib, which takes longer than all the rest of a report.  So
 * those that we read are inflated here, faster and side by side.
 */
#include <gelf.h>
#include <libdeflate.h>

#include "base/parallel.h"
#include "binary/debuginfo.h"
#include "binary/function.h"

/* No deflate stream grows by more. */
#define MAX_RATIO 1032

/* Several times the C library's.  More is not worth inflating on a guess. */
#define MAX_PREPARED_SIZE (UINT64_C(32) << 20)

static const char *const unread[] = { ".debug_loc*", ".debug_mac*", ".debug_frame", ".debug_*pub*",
				      ".debug_names" };

struct packed {
	Elf_Scn *section;
	struct bytes deflated;
	size_t size;
	void *inflated; /* or NULL */
};

struct inflation {
	ARRAY(struct packed) sections;
	u64 size;
	struct team *team; /* while it is under way */
};

/* This touches nothing of libelf's, which is for one thread at a time. */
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

static Elf *elf_of(const struct binary *binary)
{
	return binary->debug_elf ?: binary->elf;
}

static struct inflation *find_sections(Elf *elf)
{
	struct inflation *inflation = xzalloc(sizeof(*inflation));
	Elf_Scn *section = NULL;
	struct packed packed;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return inflation;
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		const char *name = elf_strptr(elf, names, header.sh_name) ?: "";

		if (!(header.sh_flags & SHF_COMPRESSED) || !starts_with(name, ".debug_"))
			continue;
		if (name_is_among(name, unread, ARRAY_SIZE(unread))) {
			header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section, &header);
		} else if (find_packed(elf, section, &packed)) {
			*array_push(&inflation->sections) = packed;
			inflation->size += packed.size;
		}
	}
	return inflation;
}

static void begin_inflating(struct binary *binary, u64 max_size)
{
	struct inflation *inflation = binary->inflation ?: find_sections(elf_of(binary));

	binary->inflation = inflation;
	if (!inflation->team && inflation->size <= max_size)
		inflation->team = parallel_begin(inflation->sections.count, inflate_one,
						 inflation->sections.items);
}

void binary_prepare_dwarf(struct binary *binary)
{
	if (!binary->dwarf_read && elf_of(binary))
		begin_inflating(binary, MAX_PREPARED_SIZE);
}

Dwarf *binary_dwarf(struct binary *binary)
{
	if (!binary->dwarf_read && elf_of(binary)) {
		begin_inflating(binary, UINT64_MAX);
		parallel_end(binary->inflation->team, true);
		binary->inflation->team = NULL;
		array_for_each(done, &binary->inflation->sections)
			if (done->inflated)
				put_in_place(done);
		binary->dwarf = dwarf_begin_elf(elf_of(binary), DWARF_C_READ, NULL);
	}
	binary->dwarf_read = true;
	return binary->dwarf;
}

void binary_release_dwarf(struct binary *binary)
{
	struct inflation *inflation = binary->inflation;

	dwarf_end(binary->dwarf);
	if (!inflation)
		return;
	if (inflation->team)
		parallel_end(inflation->team, false);
	array_for_each(done, &inflation->sections)
		free(done->inflated);
	free(inflation->sections.items);
	free(inflation);
}
