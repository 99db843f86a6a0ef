// SPDX-License-Identifier: GPL-2.0
/*
 * A process's core, or a perffs file, which is a core with only our notes.
 * libelf refuses a file that is cut short, and size limits cut many, so the
 * program headers are read here.
 */
#include <elf.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "read/core.h"
#include "read/notes/buffers.h"
#include "read/notes/notes.h"
#include "read/notes/prstatus.h"
#include "read/substitute_kernel.h"

struct core {
	struct memory memory;
	struct bytes file;
	ARRAY(Elf64_Phdr) segments;
	struct spans contents; /* of memory: segments, and the code in notes */
	struct memory *substitute; /* for what those lack, or NULL */
};

static bool read_segment(int fd, bool is_32bit, u64 table, u64 index, Elf64_Phdr *segment)
{
	Elf32_Phdr narrow;

	if (!is_32bit)
		return file_read_at(fd, table + index * sizeof(*segment), segment,
				    sizeof(*segment));
	if (!file_read_at(fd, table + index * sizeof(narrow), &narrow, sizeof(narrow)))
		return false;
	*segment = (Elf64_Phdr){
		.p_type = narrow.p_type,
		.p_offset = narrow.p_offset,
		.p_vaddr = narrow.p_vaddr,
		.p_paddr = narrow.p_paddr,
		.p_filesz = narrow.p_filesz,
	};
	return true;
}

static void read_segments(int fd, struct core *core)
{
	union {
		Elf64_Ehdr wide;
		Elf32_Ehdr narrow;
	} header;
	Elf64_Phdr segment;
	u64 table, count;
	bool is_32bit;

	if (!file_read_at(fd, 0, &header, sizeof(header)))
		return;
	is_32bit = header.wide.e_ident[EI_CLASS] == ELFCLASS32;
	table = is_32bit ? header.narrow.e_phoff : header.wide.e_phoff;
	count = is_32bit ? header.narrow.e_phnum : header.wide.e_phnum;
	for (u64 i = 0; i < count && read_segment(fd, is_32bit, table, i, &segment); i++) {
		/* The true count is at the file's end; but the notes follow the table. */
		if (!i && count == PN_XNUM && segment.p_type == PT_NOTE && segment.p_offset > table)
			count = (segment.p_offset - table) /
				(is_32bit ? sizeof(Elf32_Phdr) : sizeof(Elf64_Phdr));
		*array_push(&core->segments) = segment;
	}
}

bool core_is_vmcore(int fd)
{
	struct core core = {};
	bool physical = false;

	read_segments(fd, &core);
	array_for_each(segment, &core.segments)
		physical |= segment->p_type == PT_LOAD && segment->p_paddr;
	free(core.segments.items);
	return physical;
}

static struct bytes contents_of(const struct core *core, const Elf64_Phdr *segment)
{
	return bytes_slice(core->file, segment->p_offset, segment->p_filesz);
}

static size_t read_memory(struct memory *memory, u64 address, void *buffer, size_t size)
{
	struct core *core = container_of(memory, struct core, memory);
	size_t done = 0, piece = 1;

	for (; done < size && piece; done += piece, address += piece) {
		const struct span *span = spans_from(&core->contents, address);
		size_t wanted = size - done;
		struct bytes found;

		if (span && span->start <= address) {
			found = bytes_slice(core->file, span->offset + address - span->start,
					    min_u64(wanted, span->end - address));
			piece = found.size;
			bytes_read(&found, (u8 *)buffer + done, piece);
		} else if (core->substitute) {
			piece = core->substitute->read(
				core->substitute, address, (u8 *)buffer + done,
				span ? min_u64(wanted, span->start - address) : wanted);
		} else {
			piece = 0;
		}
	}
	return done;
}

static void destroy_core(struct memory *memory)
{
	struct core *core = container_of(memory, struct core, memory);

	if (core->substitute)
		core->substitute->destroy(core->substitute);
	free(core->contents.all.items);
	free(core->segments.items);
	free(core);
}

static bool traces_kernel(const struct recording *recording)
{
	array_for_each(stream, &recording->streams)
		if (((*stream)->info.flags & PTSNAP_STREAM_KERNEL) && (*stream)->trace.size)
			return true;
	return false;
}

/* Takes the code that the notes brought, and finds the kernel that has the rest. */
static bool gather_memory(struct core *core, struct notes *notes,
			  const struct input_options *options)
{
	const struct ptsnap_contents *contents = &notes->payloads.contents;
	struct recording *recording = notes->recording;

	core->contents = notes->payloads.code;
	notes->payloads.code = (struct spans){};
	array_for_each(segment, &core->segments)
		if (segment->p_type == PT_LOAD)
			spans_add(&core->contents, segment->p_vaddr,
				  contents_of(core, segment).size, segment->p_offset);
	spans_finish(&core->contents);

	if (contents->source == PTSNAP_SOURCE_EXTRACT || !recording->machine.kernel_base ||
	    !traces_kernel(recording))
		return true;
	buffers_find_unseen_patches(recording);
	return substitute_kernel_find(recording, options,
				      !contents->size ||
					      (contents->flags & PTSNAP_CONTENTS_LESS_CODE),
				      &core->substitute);
}

bool core_read(struct recording *recording, int fd, const struct input_options *options)
{
	struct notes notes = { .recording = recording };
	bool sound, notes_cut, memory_cut = false;
	size_t unread;
	struct core *core;

	if (!recording_map(recording, fd))
		return false;
	core = xzalloc(sizeof(*core));
	core->memory = (struct memory){ .read = read_memory, .destroy = destroy_core };
	core->file = recording->map;
	recording->memory = &core->memory;
	read_segments(fd, core);

	notes.stand_alone = core->segments.count == 1;
	notes_cut = !core->segments.count;
	unread = core->file.size;
	array_for_each(segment, &core->segments) {
		struct bytes contents = contents_of(core, segment);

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
	if (notes_cut || memory_cut)
		recording_miss(
			recording,
			"the file is cut short, at %zu bytes, %s; get a whole copy, or raise the core size limit",
			core->file.size, notes_cut ? "inside its notes" : "after its trace");
	sound = gather_memory(core, &notes, options);
	notes_finish(&notes);

	if (!notes.count && !notes_cut) {
		complain(
			"%s: a core with no trace: the process was not recorded, or its core size limit left no room; run 'ptsnap check', and start it with 'ptsnap record -- COMMAND'",
			recording->name);
		return false;
	}
	return sound;
}
