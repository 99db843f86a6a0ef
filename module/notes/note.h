/* SPDX-License-Identifier: GPL-2.0 */
/*
 * ELF notes, the only form in which the module gives out a recording.
 *
 * A note's descriptor is a structure from <linux/ptsnap.h>, followed by an optional
 * payload.  Functions take that structure as @fixed, a pointer to its common header,
 * and @size, the size of the whole structure.  They fill in the header's version and
 * size.
 */
#ifndef PTSNAP_NOTES_NOTE_H
#define PTSNAP_NOTES_NOTE_H

#include <linux/elf.h>
#include <linux/list.h>
#include <linux/ptsnap.h>

#define PTS_MOUNT_POINT "/sys/kernel/perf"

/* The size of what precedes a descriptor: the ELF note header and the padded owner. */
#define PTS_NOTE_HEAD (sizeof(struct elf64_note) + ALIGN(sizeof(PTSNAP_NOTE_OWNER), 4))

/**
 * struct pts_note - a finished note, in physically contiguous memory
 * @list: entry in its owner's list of notes
 * @published: entry in the directory, once the note is published
 * @size: the size of @bytes
 * @packed: the note is in a plain page, not in the slab
 * @ring: in a buffer's first RING note, that buffer; else NULL
 * @link: what a reader of the vmcore follows; @bytes must come next
 * @bytes: the note, exactly as in an ELF file
 */
struct pts_note {
	struct list_head list;
	struct list_head published;
	size_t size;
	bool packed;
	const struct pts_ring *ring;
	struct ptsnap_link link;
	u8 bytes[];
};

/* The page that pts_note_list_pack() is filling.  Zero this before its first use. */
struct pts_note_packer {
	struct page *page;
	size_t used;
};

static inline u32 pts_note_type(const struct pts_note *note)
{
	return ((const struct elf64_note *)note->bytes)->n_type;
}

/* Copy out the first @size bytes of @note's descriptor, which is only 4-byte aligned. */
static inline void pts_note_read(const struct pts_note *note, void *fixed, size_t size)
{
	memcpy(fixed, note->bytes + PTS_NOTE_HEAD, size);
}

/* The size of a whole note, padding included, whose descriptor has @descriptor_size bytes. */
static inline size_t pts_note_size(size_t descriptor_size)
{
	return PTS_NOTE_HEAD + ALIGN(descriptor_size, 4);
}

u32 pts_note_crc32(u32 crc, const void *data, size_t size);
u32 pts_note_crc32_nmi_safe(u32 crc, const void *data, size_t size);
u32 pts_note_begin(void *out, u32 type, struct ptsnap_note *fixed, size_t size,
		   size_t payload_size);
void pts_note_seal(void *out, u32 crc);
void pts_note_format(void *out, u32 type, struct ptsnap_note *fixed, size_t size);
struct pts_note *pts_note_add(struct list_head *notes, u32 type, struct ptsnap_note *fixed,
			      size_t size, const void *payload, size_t payload_size);
bool pts_note_list_copy(struct list_head *to, const struct list_head *from);
void pts_note_list_pack(struct list_head *notes, struct pts_note_packer *packer);
void pts_note_list_trim(struct list_head *notes, size_t size);
size_t pts_note_list_size(const struct list_head *notes);
void pts_note_list_free(struct list_head *notes);

#endif
