// SPDX-License-Identifier: GPL-2.0
#include "base/elfnote.h"
#include "base/set.h"
#include "read/core_regions.h"

/* An entry of NT_FILE.  All the names follow the last. */
struct file_entry {
	u64 start;
	u64 end;
	u64 page;
};

static struct bytes find_files(const struct recording *recording, const struct segments *segments)
{
	struct note note;

	array_for_each(segment, &segments->all) {
		struct bytes notes = bytes_slice(recording->map, segment->p_offset,
						 segment->p_filesz);

		while (segment->p_type == PT_NOTE && note_next(&notes, &note))
			if (note.type == NT_FILE && note_is_from(&note, "CORE") && !note.cut)
				return note.descriptor;
		/* Linux writes one segment of notes. */
		if (segment->p_type == PT_NOTE)
			break;
	}
	return (struct bytes){};
}

static struct bytes take_name(struct bytes *names)
{
	struct bytes name =
		bytes_take(names,
			   names->size ? strnlen((const char *)names->data, names->size) : 0);

	bytes_take(names, 1);
	return name;
}

static bool has_text(struct bytes name, const char *text)
{
	return name.size && memmem(name.data, name.size, text, strlen(text));
}

/* The regions from @first to @last are one file's.  It is a binary if any of them is code. */
static void mark_file(struct region *first, struct region *last, struct bytes name, bool has_code)
{
	u32 flags = has_code && first != last ? REGION_BINARY : REGION_SHARED;

	if (has_text(name, "[io_uring]") || has_text(name, "/[aio]"))
		flags |= REGION_ASYNC_IO;
	for (; first && first <= last; first++)
		first->flags |= flags;
}

static void mark_files(struct recording *recording, const struct set *code, struct bytes files)
{
	u64 count = bytes_take_number(&files, sizeof(u64));
	struct region *first = NULL, *last = NULL;
	struct bytes entries, run = {};
	struct file_entry entry;
	bool has_code = false;

	bytes_take(&files, sizeof(u64));
	entries = bytes_take(&files, min_u64(count, files.size) * sizeof(entry));
	while (bytes_read(&entries, &entry, sizeof(entry))) {
		struct region *region = (struct region *)recording_region(recording, entry.start);
		struct bytes name = take_name(&files);

		if (!region || (last && region <= last))
			continue;
		if (!first || region != last + 1 || name.size != run.size ||
		    (name.size && memcmp(name.data, run.data, name.size) != 0)) {
			mark_file(first, last, run, has_code);
			first = region;
			run = name;
			has_code = false;
		}
		last = region;
		has_code |= set_has(code, region->start);
	}
	mark_file(first, last, run, has_code);
}

void core_regions_read(struct recording *recording, const struct segments *segments)
{
	struct bytes files = find_files(recording, segments);
	struct set code = {};
	u64 end = 0;

	if (!files.size || !recording->threads.count || recording->threads.items[0].is_32bit)
		return;
	array_for_each(segment, &segments->all) {
		struct bytes contents = bytes_slice(recording->map, segment->p_offset,
						    segment->p_filesz);

		if (segment->p_type != PT_LOAD || segment->p_vaddr < end ||
		    segment->p_vaddr + segment->p_memsz <= segment->p_vaddr)
			continue;
		end = segment->p_vaddr + segment->p_memsz;
		*array_push(&recording->regions) = (struct region){
			segment->p_vaddr, end,
			(segment->p_flags & PF_W ? REGION_WRITABLE : 0) |
				(contents.size < segment->p_memsz ? REGION_OMITTED : 0)
		};
		if (segment->p_flags & PF_X)
			set_add(&code, segment->p_vaddr);
	}
	mark_files(recording, &code, files);
	set_release(&code);
}
