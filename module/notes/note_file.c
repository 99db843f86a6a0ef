// SPDX-License-Identifier: GPL-2.0
/* What an open file of perffs holds: an ELF file with one note segment. */
#include <linux/elf.h>
#include <linux/slab.h>

#include "notes/note_file.h"

struct pts_note_file {
	size_t size;
	u8 bytes[];
};

struct headers {
	struct elf64_hdr file;
	struct elf64_phdr notes;
};

/*
 * Append to the note file @context, within the size that it was created with.  This is
 * a pts_emit_fn, which always succeeds.
 */
bool pts_note_file_append(void *context, const void *data, size_t size)
{
	struct pts_note_file *note_file = context;

	memcpy(note_file->bytes + note_file->size, data, size);
	note_file->size += size;
	return true;
}

/*
 * Make a file that holds the ELF headers, with room for the caller to append exactly
 * @size bytes of notes.  pts_note_file_release() frees it.  May sleep; returns an
 * ERR_PTR() on failure.
 */
struct pts_note_file *pts_note_file_create(size_t size)
{
	const struct headers headers = {
		.file = {
			.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
				     ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
			.e_type = ET_CORE,
			.e_machine = EM_X86_64,
			.e_version = EV_CURRENT,
			.e_phoff = offsetof(struct headers, notes),
			.e_ehsize = sizeof(headers.file),
			.e_phentsize = sizeof(headers.notes),
			.e_phnum = 1,
		},
		.notes = {
			.p_type = PT_NOTE,
			.p_offset = sizeof(headers),
			.p_filesz = size,
			.p_align = 4,
		},
	};
	struct pts_note_file *note_file;

	note_file = kvmalloc(struct_size(note_file, bytes, pts_note_file_size_for(size)),
			     GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!note_file)
		return ERR_PTR(-ENOMEM);
	note_file->size = 0;
	pts_note_file_append(note_file, &headers, sizeof(headers));
	return note_file;
}

/* The bytes that a file with @size bytes of notes takes. */
size_t pts_note_file_size_for(size_t size)
{
	return sizeof(struct headers) + size;
}

size_t pts_note_file_size(const struct pts_note_file *note_file)
{
	return note_file->size;
}

ssize_t pts_note_file_read(struct file *file, char __user *buffer, size_t size, loff_t *position)
{
	const struct pts_note_file *note_file = file->private_data;

	return simple_read_from_buffer(buffer, size, position, note_file->bytes, note_file->size);
}

loff_t pts_note_file_llseek(struct file *file, loff_t offset, int whence)
{
	const struct pts_note_file *note_file = file->private_data;

	return fixed_size_llseek(file, offset, whence, note_file->size);
}

int pts_note_file_release(struct inode *inode, struct file *file)
{
	kvfree(file->private_data);
	return 0;
}
