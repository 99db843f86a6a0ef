// SPDX-License-Identifier: GPL-2.0
/*
 * A process's executable mappings.  perf's sideband reports only changes, so it says
 * nothing of what a task inherited, or had mapped before it was recorded.
 *
 * Everything here may sleep, but none of it waits for a file: that would let a stalled
 * filesystem hold up a fork or a core.  So a build-id is read only if the file's first
 * page is in the page cache.
 */
#include <linux/highmem.h>
#include <linux/pagemap.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <asm/vdso.h>

#include "notes/mappings.h"
#include "notes/note.h"

/*
 * Bounds on what a hostile process can make us keep.  A stream's first mappings stay for as
 * long as it does, and have room for 1,500 libraries.  The final ones are freed at once, and
 * have room for the 65,530 that a process may have by default.
 */
#define MAX_FIRST_SIZE SZ_256K
#define MAX_FINAL_SIZE SZ_16M

#define NT_GNU_BUILD_ID 3

/* Look for a build-id among the @size bytes of ELF notes at @offset in @page. */
static void find_build_id_note(struct ptsnap_mapping *mapping, const u8 *page, u64 offset, u64 size)
{
	struct elf64_note header;
	u64 end, descriptor;

	if (offset > PAGE_SIZE)
		return;
	end = offset + min(size, PAGE_SIZE - offset);
	while (offset + sizeof(header) <= end) {
		memcpy(&header, page + offset, sizeof(header));
		offset += sizeof(header);
		descriptor = offset + ALIGN((u64)header.n_namesz, 4);
		if (descriptor + header.n_descsz > end)
			return;
		if (header.n_type == NT_GNU_BUILD_ID && header.n_namesz == sizeof("GNU") &&
		    !memcmp(page + offset, "GNU", sizeof("GNU")) &&
		    header.n_descsz <= sizeof(mapping->build_id)) {
			memcpy(mapping->build_id, page + descriptor, header.n_descsz);
			mapping->build_id_size = header.n_descsz;
			return;
		}
		offset = descriptor + ALIGN((u64)header.n_descsz, 4);
	}
}

/*
 * Set @mapping's build-id from @page, the first of an ELF file.  The file's owner can
 * change the page under us, so each field is read only once.
 */
static void find_build_id(struct ptsnap_mapping *mapping, const u8 *page)
{
	bool is64 = page[EI_CLASS] == ELFCLASS64;
	const struct elf64_hdr *elf64 = (const void *)page;
	const struct elf32_hdr *elf32 = (const void *)page;
	u64 offset = is64 ? READ_ONCE(elf64->e_phoff) : READ_ONCE(elf32->e_phoff);
	u16 count = is64 ? READ_ONCE(elf64->e_phnum) : READ_ONCE(elf32->e_phnum);
	union {
		struct elf64_phdr p64;
		struct elf32_phdr p32;
	} u;

	if (memcmp(page, ELFMAG, SELFMAG))
		return;
	while (count-- && offset <= PAGE_SIZE - sizeof(u) && !mapping->build_id_size) {
		memcpy(&u, page + offset, sizeof(u));
		offset += is64 ? sizeof(u.p64) : sizeof(u.p32);
		if (u.p64.p_type == PT_NOTE)
			find_build_id_note(mapping, page, is64 ? u.p64.p_offset : u.p32.p_offset,
					   is64 ? u.p64.p_filesz : u.p32.p_filesz);
	}
}

static const char *describe_file(struct ptsnap_mapping *mapping, struct vm_area_struct *vma,
				 char *buffer)
{
	struct page *page = find_get_page(vma->vm_file->f_mapping, 0);
	const char *path = d_path(file_user_path(vma->vm_file), buffer, PATH_MAX);
	void *header;

	mapping->offset = (u64)vma->vm_pgoff * PAGE_SIZE;
	if (page) {
		if (PageUptodate(page)) {
			header = kmap_local_page(page);
			find_build_id(mapping, header);
			kunmap_local(header);
		}
		put_page(page);
	}
	return IS_ERR(path) ? "//toolong" : path;
}

/*
 * Fill in @mapping, and return its name, which may be in the PATH_MAX bytes of
 * @buffer.
 *
 * Relies on x86's mm->context to say where the vDSO is, and what it holds.
 */
static const char *describe(struct ptsnap_mapping *mapping, struct vm_area_struct *vma,
			    char *buffer)
{
	const mm_context_t *context = &vma->vm_mm->context;

	mmap_assert_locked(vma->vm_mm);

	mapping->start = vma->vm_start;
	mapping->end = vma->vm_end;
	if (vma->vm_file)
		return describe_file(mapping, vma, buffer);
	if (!context->vdso_image || vma->vm_start != (unsigned long)context->vdso)
		return "//anon";
	find_build_id(mapping, context->vdso_image->data);
	return "[vdso]";
}

/* What add_some() keeps from one call to the next. */
struct listing {
	struct list_head *notes;
	struct ptsnap_mapping common;
	size_t room;
	bool has_repeats;
	char *path; /* PATH_MAX bytes */
};

/* List either the executable VMAs that map the same file as the one before, or the others. */
static int add_some(struct listing *listing, struct mm_struct *mm, bool repeats)
{
	const struct address_space *last = NULL, *file;
	struct ptsnap_mapping mapping;
	struct vm_area_struct *vma;
	struct pts_note *note;
	const char *name;
	bool is_repeat;

	VMA_ITERATOR(iterator, mm, 0);

	for_each_vma(iterator, vma) {
		if (!(vma->vm_flags & VM_EXEC))
			continue;
		file = vma->vm_file ? vma->vm_file->f_mapping : NULL;
		is_repeat = file == last && vma->vm_start != (unsigned long)mm->context.vdso;
		last = file;
		listing->has_repeats |= is_repeat;
		if (is_repeat != repeats)
			continue;
		if (!listing->room)
			break;
		mapping = listing->common;
		name = describe(&mapping, vma, listing->path);
		note = pts_note_add(listing->notes, NT_PTSNAP_MAPPING, &mapping.note,
				    sizeof(mapping), name, strlen(name));
		if (!note)
			return -ENOMEM;
		listing->room -= min(listing->room, note->size);
		cond_resched();
	}
	return 0;
}

/*
 * Append a MAPPING note with @flags for each executable VMA of @mm.  Runs of VMAs of one file
 * come last, so that they crowd out no library.  Takes the mmap lock.  Returns 0 or a
 * negative errno, leaving in @notes whatever was added by then.
 */
int pts_mappings_add_notes(struct list_head *notes, struct mm_struct *mm, u64 stream, u32 flags)
{
	struct listing listing = {
		.notes = notes,
		.common = { .note.stream = stream, .flags = flags },
		.room = flags & PTSNAP_MAPPING_FINAL ? MAX_FINAL_SIZE : MAX_FIRST_SIZE,
		.path = kmalloc(PATH_MAX, GFP_KERNEL),
	};
	int err = listing.path ? mmap_read_lock_killable(mm) : -ENOMEM;

	if (!err) {
		err = add_some(&listing, mm, false);
		if (!err && listing.has_repeats)
			err = add_some(&listing, mm, true);
		mmap_read_unlock(mm);
	}
	kfree(listing.path);
	return err;
}

/*
 * Append a copy of @mm's vDSO, which is in no file and differs on the reader's kernel.
 * The note is left out if there is no memory for it.
 */
void pts_mappings_add_vdso(struct list_head *notes, struct mm_struct *mm, u64 stream)
{
	const struct vdso_image *image = mm->context.vdso_image;
	struct ptsnap_file file = { .note.stream = stream, .name = "[vdso]" };

	if (!image)
		return;
	file.size = image->size;
	pts_note_add(notes, NT_PTSNAP_FILE, &file.note, sizeof(file), image->data, image->size);
}
