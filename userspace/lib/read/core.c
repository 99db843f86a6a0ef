// SPDX-License-Identifier: GPL-2.0
/* A process's core, or a perffs file, which is a core with only ptsnap's notes. */
#include "base/message.h"
#include "base/segments.h"
#include "read/core.h"
#include "read/core_regions.h"
#include "read/notes/buffers.h"
#include "read/notes/notes.h"
#include "read/notes/prstatus.h"
#include "read/substitute_kernel.h"

/*
 * Only a kernel's dump gives its segments physical addresses.  But a guest's memory may be
 * one segment at address 0, so it is also a kernel's if no segment has a user's address.
 */
bool core_is_vmcore(int fd)
{
	struct segments segments = segments_read_fd(fd);
	bool has_memory = false, has_physical = false, has_user = false;

	array_for_each(segment, &segments.all) {
		if (segment->p_type != PT_LOAD)
			continue;
		has_memory = true;
		has_physical |= segment->p_paddr != 0;
		has_user |= segment->p_vaddr && !is_kernel_address(segment->p_vaddr);
	}
	free(segments.all.items);
	return has_physical || (has_memory && !has_user);
}

/* gdb gives a core sections and a table of their names.  Linux gives it one section at most. */
static bool is_from_gcore(struct bytes file)
{
	Elf32_Ehdr narrow;
	Elf64_Ehdr wide;

	bytes_read(&file, &wide, sizeof(wide));
	memcpy(&narrow, &wide, sizeof(narrow));
	return wide.e_ident[EI_CLASS] == ELFCLASS32 ? narrow.e_shstrndx : wide.e_shstrndx;
}

/* As much of a segment as the file has. */
static struct bytes contents_of(const struct recording *recording, const Elf64_Phdr *segment)
{
	return bytes_slice(recording->map, segment->p_offset, segment->p_filesz);
}

static bool traces_kernel(const struct recording *recording)
{
	array_for_each(stream, &recording->streams)
		if (((*stream)->info.flags & PTSNAP_STREAM_KERNEL) && (*stream)->trace.size)
			return true;
	return false;
}

/*
 * Make the core's memory from its segments and from the code in its notes.  For kernel
 * code that both lack, look for a substitute.  Returns false if a file in @options is
 * unusable.
 */
static bool gather_memory(struct segment_memory *core, const struct segments *segments,
			  struct notes *notes, const struct input_options *options)
{
	const struct ptsnap_contents *contents = &notes->payloads.contents;
	struct recording *recording = notes->recording;

	core->spans = notes->payloads.code;
	notes->payloads.code = (struct spans){};
	array_for_each(segment, &segments->all)
		if (segment->p_type == PT_LOAD)
			spans_add(&core->spans, segment->p_vaddr,
				  contents_of(recording, segment).size, segment->p_offset);
	spans_finish(&core->spans);

	if (contents->source == PTSNAP_SOURCE_EXTRACT || !recording->machine.kernel_base ||
	    !traces_kernel(recording))
		return true;
	buffers_find_unseen_patches(recording);
	return substitute_kernel_find(recording, options,
				      !contents->size ||
					      (contents->flags & PTSNAP_CONTENTS_LESS_CODE),
				      &core->fallback);
}

/*
 * Read the notes that follow a core's segments.  If the note that leads to them is damaged,
 * they are still found there.  Returns how many bytes of them the file has.
 */
static size_t read_trailer(struct notes *notes, const struct segments *segments)
{
	struct ptsnap_trailer place = notes->trailer;
	struct bytes file = notes->recording->map, trailer;

	if (!place.size)
		array_for_each(segment, &segments->all)
			if (segment->p_align != 1)
				place.offset = max_u64(place.offset,
						       segment->p_offset + segment->p_filesz);
	trailer = bytes_slice(file, place.offset, place.size ? place.size : SIZE_MAX);
	notes->is_cut = trailer.size < place.size;
	notes_read(notes, trailer);
	return trailer.size;
}

bool core_read(struct recording *recording, int fd, const struct input_options *options)
{
	struct notes notes = { .recording = recording };
	bool sound, notes_cut, memory_cut = false;
	const char *cut_place = "inside its notes";
	size_t unread;
	struct segment_memory *core;
	struct segments segments;

	if (!recording_map(recording, fd))
		return false;
	core = segment_memory_of_map(recording->map);
	recording->memory = &core->memory;
	segments = segments_read_fd(fd);

	notes.stand_alone = segments.all.count == 1;
	notes_cut = !segments.all.count;
	unread = recording->map.size;
	array_for_each(segment, &segments.all) {
		struct bytes contents = contents_of(recording, segment);

		if (segment->p_type == PT_NOTE && contents.size > unread) {
			recording_miss(
				recording,
				"its note segments overlap, so some are ignored; get a sound copy");
		} else if (segment->p_type == PT_NOTE) {
			unread -= contents.size;
			notes.is_cut = contents.size < segment->p_filesz;
			notes_read(&notes, contents);

			prstatus_read_all(recording, contents);
			notes_cut |= notes.is_cut;
		}
		memory_cut |= contents.size < segment->p_filesz;
	}
	/* A core with a trailer has just one of our notes in its segment. */
	if (notes.count == 1 && !notes.stand_alone && !notes_cut) {
		if (!read_trailer(&notes, &segments) && notes.is_cut)
			cut_place = "before its trace";
		notes_cut |= notes.is_cut;
	}
	if (notes_cut || memory_cut)
		recording_miss(
			recording,
			"the file is cut short, at %zu bytes, %s; get a whole copy, or raise the core size limit and free some disk",
			recording->map.size, notes_cut ? cut_place : "after its trace");
	/* The next boot's symbols must be there before a substitute is sought. */
	next_boot_finish(&notes.payloads.next_boot, recording);
	core_regions_read(recording, &segments);
	sound = gather_memory(core, &segments, &notes, options);
	free(segments.all.items);
	notes_finish(&notes);

	if (!notes.count && is_from_gcore(recording->map)) {
		complain(
			"%s: a core with no trace, since gcore or gdb wrote it and not the kernel; for the trace of a recorded process that is still running, run 'ptsnap snapshot PID'",
			recording->name);
		return false;
	}
	if (!notes.count && !notes_cut) {
		complain(
			"%s: a core with no trace: the process was not recorded, or its core size limit left no room; run 'ptsnap check', and start it with 'ptsnap record -- COMMAND'",
			recording->name);
		return false;
	}
	return sound;
}
