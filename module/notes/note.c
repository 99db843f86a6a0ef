// SPDX-License-Identifier: GPL-2.0
/* Turning the structures of <linux/ptsnap.h> into ELF notes. */
#include <linux/crc32.h>
#include <linux/crc32poly.h>
#include <linux/lockdep.h>
#include <linux/slab.h>

#include "notes/note.h"

#define CRC_SIZE sizeof_field(struct ptsnap_note, crc)

/* Continue a CRC-32 as zlib computes it.  Not for NMIs: the kernel's code may use the FPU. */
u32 pts_note_crc32(u32 crc, const void *data, size_t size)
{
	lockdep_assert(!in_nmi());

	return ~crc32_le(~crc, data, size);
}

#define CRC_BIT(crc) ((crc) >> 1 ^ ((crc)&1 ? CRC32_POLY_LE : 0))
#define CRC_NIBBLE(n) CRC_BIT(CRC_BIT(CRC_BIT(CRC_BIT(n##U))))

/* A slower pts_note_crc32() for any context, which takes four bits at a time. */
u32 pts_note_crc32_nmi_safe(u32 crc, const void *data, size_t size)
{
	static const u32 table[] = {
		CRC_NIBBLE(0),	CRC_NIBBLE(1),	CRC_NIBBLE(2),	CRC_NIBBLE(3),
		CRC_NIBBLE(4),	CRC_NIBBLE(5),	CRC_NIBBLE(6),	CRC_NIBBLE(7),
		CRC_NIBBLE(8),	CRC_NIBBLE(9),	CRC_NIBBLE(10), CRC_NIBBLE(11),
		CRC_NIBBLE(12), CRC_NIBBLE(13), CRC_NIBBLE(14), CRC_NIBBLE(15),
	};
	const u8 *byte = data;

	crc = ~crc;
	while (size--) {
		crc ^= *byte++;
		crc = crc >> 4 ^ table[crc & 15];
		crc = crc >> 4 ^ table[crc & 15];
	}
	return ~crc;
}

static void put_header(void *out, u32 type, struct ptsnap_note *fixed, size_t size,
		       size_t payload_size)
{
	const struct elf64_note header = {
		.n_namesz = sizeof(PTSNAP_NOTE_OWNER),
		.n_descsz = size + payload_size,
		.n_type = type,
	};

	fixed->version = type == NT_PTSNAP_TRAILER ? PTSNAP_NEWEST_VERSION : PTSNAP_NOTE_VERSION;
	fixed->size = size;
	memcpy(out, &header, sizeof(header));
	strscpy_pad(out + sizeof(header), PTSNAP_NOTE_OWNER, PTS_NOTE_HEAD - sizeof(header));
	memcpy(out + PTS_NOTE_HEAD, fixed, size);
}

/*
 * Write all of a note but its payload to @out.  Returns the checksum so far,
 * to be continued over the payload and given to pts_note_seal().  Any context.
 */
u32 pts_note_begin(void *out, u32 type, struct ptsnap_note *fixed, size_t size, size_t payload_size)
{
	put_header(out, type, fixed, size, payload_size);
	return pts_note_crc32_nmi_safe(0, out + PTS_NOTE_HEAD + CRC_SIZE, size - CRC_SIZE);
}

/* Store the final checksum in the note that pts_note_begin() wrote at @out.  Any context. */
void pts_note_seal(void *out, u32 crc)
{
	memcpy(out + PTS_NOTE_HEAD, &crc, CRC_SIZE);
}

/* Write a whole note that has no payload to @out, or rewrite it there.  Any context. */
void pts_note_format(void *out, u32 type, struct ptsnap_note *fixed, size_t size)
{
	pts_note_seal(out, pts_note_begin(out, type, fixed, size, 0));
}

/*
 * Append a new note to @notes, which owns it until pts_note_list_free().  May sleep;
 * returns NULL if out of memory.
 */
struct pts_note *pts_note_add(struct list_head *notes, u32 type, struct ptsnap_note *fixed,
			      size_t size, const void *payload, size_t payload_size)
{
	size_t total = pts_note_size(size + payload_size);
	struct pts_note *note;
	u32 crc;

	note = kzalloc(struct_size(note, bytes, total), GFP_KERNEL | __GFP_NOWARN);
	if (!note)
		return NULL;
	note->size = total;
	crc = pts_note_begin(note->bytes, type, fixed, size, payload_size);
	if (payload_size) {
		memcpy(note->bytes + PTS_NOTE_HEAD + size, payload, payload_size);
		crc = pts_note_crc32(crc, payload, payload_size);
	}
	pts_note_seal(note->bytes, crc);
	list_add_tail(&note->list, notes);
	return note;
}

/* Append a copy of each note of @from to @to.  May sleep; returns false if out of memory. */
bool pts_note_list_copy(struct list_head *to, const struct list_head *from)
{
	struct pts_note *note, *copy;

	list_for_each_entry(note, from, list) {
		copy = kzalloc(struct_size(copy, bytes, note->size), GFP_KERNEL | __GFP_NOWARN);
		if (!copy)
			return false;
		copy->size = note->size;
		memcpy(copy->bytes, note->bytes, note->size);
		list_add_tail(&copy->list, to);
	}
	return true;
}

static void free_note(struct pts_note *note)
{
	if (note->packed)
		put_page(virt_to_page(note));
	else
		kfree(note);
}

/*
 * Move @notes from the slab into plain pages, because a makedumpfile that is older
 * than its kernel drops slab pages that are in use.  A note stays where it is if it is
 * larger than a page, or if no page can be had.
 *
 * Each note holds a reference to its page, and lists that share @packer share pages.
 * The notes change address, so they must not be published yet.  May sleep.
 */
void pts_note_list_pack(struct list_head *notes, struct pts_note_packer *packer)
{
	struct pts_note *note, *next, *copy;
	size_t size;

	might_sleep();

	list_for_each_entry_safe(note, next, notes, list) {
		size = ALIGN(struct_size(note, bytes, note->size), __alignof__(*note));
		if (note->packed || size > PAGE_SIZE)
			continue;
		if (packer->page && packer->used + size <= PAGE_SIZE) {
			get_page(packer->page);
		} else {
			*packer = (struct pts_note_packer){ alloc_page(GFP_KERNEL | __GFP_NOWARN) };
			if (!packer->page)
				return;
		}
		copy = page_address(packer->page) + packer->used;
		packer->used += size;
		memcpy((void *)copy, note, struct_size(note, bytes, note->size));
		copy->packed = true;
		list_replace(&note->list, &copy->list);
		free_note(note);
	}
}

/* The number of bytes that @notes take up in a file. */
size_t pts_note_list_size(const struct list_head *notes)
{
	const struct pts_note *note;
	size_t size = 0;

	list_for_each_entry(note, notes, list)
		size += note->size;
	return size;
}

/* Free those of @notes that end after their first @size bytes.  None is in the directory. */
void pts_note_list_trim(struct list_head *notes, size_t size)
{
	struct pts_note *note, *next;
	size_t end = 0;

	list_for_each_entry_safe(note, next, notes, list) {
		end += note->size;
		if (end <= size)
			continue;
		list_del(&note->list);
		free_note(note);
	}
}

void pts_note_list_free(struct list_head *notes)
{
	pts_note_list_trim(notes, 0);
}
