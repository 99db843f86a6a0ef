// SPDX-License-Identifier: GPL-2.0
/* Writing the notes of <linux/ptsnap.h>, in a file like those of perffs. */
#include <elf.h>
#include <zlib.h>

#include "format/notefile.h"

static void put_note(struct notefile *out, u32 type, const void *fixed, size_t size,
		     struct bytes payload)
{
	static const char owner[8] = PTSNAP_NOTE_OWNER, padding[4];
	const Elf64_Nhdr header = { sizeof(PTSNAP_NOTE_OWNER), size + payload.size, type };
	struct ptsnap_note *note = xmemdup(fixed, size);

	note->version = PTSNAP_NOTE_VERSION;
	note->size = size;
	note->crc = crc32_z(0, (u8 *)note + sizeof(note->crc), size - sizeof(note->crc));
	if (payload.size)
		note->crc = crc32_z(note->crc, payload.data, payload.size);
	fwrite(&header, sizeof(header), 1, out->file);
	fwrite(owner, sizeof(owner), 1, out->file);
	fwrite(note, size, 1, out->file);
	if (payload.size)
		fwrite(payload.data, payload.size, 1, out->file);
	fwrite(padding, 1, -payload.size % 4, out->file);
	out->size += sizeof(header) + sizeof(owner) + align_up(header.n_descsz, 4);
	free(note);
}

static void end_table(struct notefile *out)
{
	if (!out->table.kind)
		return;
	text_close(&out->rows);
	put_note(out, NT_PTSNAP_TABLE, &out->table, sizeof(out->table),
		 (struct bytes){ (u8 *)out->rows.data, out->rows.size });
	free(out->rows.data);
	out->table.kind = 0;
}

void notefile_add(struct notefile *out, u32 type, const void *fixed, size_t size,
		  struct bytes payload)
{
	end_table(out);
	put_note(out, type, fixed, size, payload);
}

void notefile_add_file(struct notefile *out, const char *name, struct bytes contents)
{
	struct ptsnap_file file = { .size = contents.size };

	snprintf(file.name, sizeof(file.name), "%s", name);
	for (; contents.size; file.offset += NOTE_PIECE_SIZE)
		notefile_add(out, NT_PTSNAP_FILE, &file, sizeof(file),
			     bytes_take(&contents, NOTE_PIECE_SIZE));
}

void notefile_add_row(struct notefile *out, struct ptsnap_table table, const u64 *numbers,
		      const struct bytes *texts)
{
	if (!out->table.kind || memcmp(&table, &out->table, sizeof(table)) != 0 ||
	    (u64)ftell(out->rows.file) >= NOTE_PIECE_SIZE) {
		end_table(out);
		out->table = table;
		text_open(&out->rows);
	}
	fwrite(numbers, sizeof(*numbers), table.nr_numbers, out->rows.file);
	for (size_t i = 0; i < table.nr_texts; i++) {
		u32 size = texts[i].size;

		fwrite(&size, sizeof(size), 1, out->rows.file);
		if (size)
			fwrite(texts[i].data, size, 1, out->rows.file);
	}
}

void notefile_put_headers(FILE *file, u64 size)
{
	const Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_CORE,
		.e_machine = EM_X86_64,
		.e_version = EV_CURRENT,
		.e_phoff = sizeof(header),
		.e_ehsize = sizeof(header),
		.e_phentsize = sizeof(Elf64_Phdr),
		.e_phnum = 1,
	};
	const Elf64_Phdr segment = {
		.p_type = PT_NOTE,
		.p_offset = sizeof(header) + sizeof(segment),
		.p_filesz = size,
		.p_align = 4,
	};

	/* rewind() would clear the error of an earlier write. */
	if (fseek(file, 0, SEEK_SET))
		return;
	fwrite(&header, sizeof(header), 1, file);
	fwrite(&segment, sizeof(segment), 1, file);
}

static void put_start(struct notefile *out, u64 size)
{
	const struct ptsnap_contents contents = { .source = PTSNAP_SOURCE_EXTRACT, .size = size };

	notefile_put_headers(out->file, size);
	put_note(out, NT_PTSNAP_CONTENTS, &contents, sizeof(contents), (struct bytes){});
}

void notefile_begin(struct notefile *out, FILE *file)
{
	*out = (struct notefile){ file };
	put_start(out, 0);
}

void notefile_end(struct notefile *out)
{
	end_table(out);
	put_start(out, out->size);
}
