// SPDX-License-Identifier: GPL-2.0
/* An ELF vmcore: /proc/vmcore or a copy, or the output of "makedumpfile -E" or a hypervisor. */
#include "base/segments.h"
#include "read/container/container.h"

/* Three sets of physical addresses, each of which includes the one before it. */
struct elf_dump {
	struct container container;
	struct spans present; /* what the file really holds */
	struct spans saved; /* what its headers say that it holds */
	struct spans memory; /* what the machine had, filtered pages included */
};

static enum page_state read_page(struct container *container, u64 address, u8 *page)
{
	struct elf_dump *elf = container_of(container, struct elf_dump, container);
	u64 length;

	for (u64 at = address; at < address + PAGE_BYTES; at += length) {
		const struct span *span = spans_from(&elf->present, at);

		if (!span || span->start > at) {
			if (spans_hold(&elf->saved, at))
				return PAGE_CUT_OFF;
			return spans_hold(&elf->memory, at) ? PAGE_FILTERED : PAGE_NOT_MEMORY;
		}
		length = min_u64(span->end, address + PAGE_BYTES) - at;
		if (!dumpfile_read(container->file, span->offset + at - span->start,
				   page + (at - address), length))
			return PAGE_CUT_OFF;
	}
	return address + PAGE_BYTES ? PAGE_PRESENT : PAGE_NOT_MEMORY;
}

static u64 next_page(struct container *container, u64 address)
{
	struct elf_dump *elf = container_of(container, struct elf_dump, container);
	const struct span *span = spans_from(&elf->present, address);

	return span ? max_u64(address, span->start & -PAGE_BYTES) : NO_PAGE;
}

static void destroy(struct container *container)
{
	struct elf_dump *elf = container_of(container, struct elf_dump, container);

	free(elf->present.all.items);
	free(elf->saved.all.items);
	free(elf->memory.all.items);
	free(container->notes.data);
	free(elf);
}

/*
 * The kernel's image is in two segments: its own, and that of the RAM around it.  Each is
 * trimmed to what the file holds, so that one that is cut off does not hide the other.
 */
static void add_segment(struct elf_dump *elf, const Elf64_Phdr *segment)
{
	u64 file_size = elf->container.file->size;
	u64 left = file_size - min_u64(segment->p_offset, file_size);

	if (segment->p_type == PT_NOTE)
		container_add_notes(&elf->container, segment->p_offset, segment->p_filesz);
	if (segment->p_type != PT_LOAD)
		return;
	spans_add(&elf->present, segment->p_paddr, min_u64(segment->p_filesz, left),
		  segment->p_offset);
	spans_add(&elf->saved, segment->p_paddr, segment->p_filesz, 0);
	spans_add(&elf->memory, segment->p_paddr, segment->p_memsz, 0);
}

static bool read_dumpfile(const void *file, u64 offset, void *buffer, size_t size)
{
	return dumpfile_read(file, offset, buffer, size);
}

struct container *container_open_elf(const char *name, const struct dumpfile *file)
{
	struct segments segments;
	struct elf_dump *elf;
	Elf64_Ehdr header;

	if (!dumpfile_read(file, 0, &header, sizeof(header)))
		return container_refuse_damaged(name, "it is cut short inside its header");
	if (!elf_arch(&header) && !elf_may_be_mislabelled(&header))
		return container_refuse_foreign(name, elf_architecture(&header));

	elf = xzalloc(sizeof(*elf));
	elf->container = (struct container){ file,
					     {},
					     read_page,
					     next_page,
					     destroy,
					     .page_size = PAGE_BYTES,
					     .arch = elf_arch(&header),
					     .is_swapped = !elf_arch(&header) };
	text_open(&elf->container.notes);
	/* A flattened file may claim a table of any length, in a hole that reads as zeros. */
	segments = segments_read(read_dumpfile, file, file->stored / sizeof(Elf64_Phdr));
	array_for_each(segment, &segments.all)
		add_segment(elf, segment);
	free(segments.all.items);
	text_close(&elf->container.notes);
	spans_finish(&elf->present);
	spans_finish(&elf->saved);
	spans_finish(&elf->memory);
	return &elf->container;
}
