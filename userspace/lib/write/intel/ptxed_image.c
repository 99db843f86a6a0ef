// SPDX-License-Identifier: GPL-2.0
/* Files go into libipt's image as sections, and a dump is read through the image's callback. */
#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"
#include "pt/packets.h"
#include "write/intel/ptxed_image.h"

void ptxed_image_init(struct ptxed_image *code)
{
	*code = (struct ptxed_image){ must(pt_image_alloc(NULL)), must(pt_iscache_alloc(NULL)) };
	elf_version(EV_CURRENT);
}

void ptxed_image_release(struct ptxed_image *code)
{
	pt_image_free(code->image);
	pt_iscache_free(code->files);
	if (code->dump.position.image)
		image_destroy(code->dump.position.image);
}

/* Open a file of code.  libipt maps it, so it must be regular.  Complains on failure. */
static int open_code(const char *path)
{
	struct stat info;
	int fd;

	if (!stat(path, &info) && !S_ISREG(info.st_mode)) {
		complain("%s: not a regular file; copy the code to one", path);
		return -1;
	}
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		complain("%s: %m; check its name and permissions", path);
	return fd;
}

static bool add_section(struct ptxed_image *code, const char *path, u64 offset, u64 size,
			u64 address)
{
	int section = pt_iscache_add_file(code->files, path, offset, size, address);

	if (section >= 0 && pt_image_add_cached(code->image, code->files, section, NULL) >= 0)
		return true;
	complain("%s: it has no code at offset %#" PRIx64 "; check the range, and that it is whole",
		 path, offset);
	return false;
}

bool ptxed_image_add_raw(struct ptxed_image *code, const char *path, u64 offset, u64 size,
			 u64 address)
{
	int fd = open_code(path);

	if (fd < 0)
		return false;
	close(fd);
	return add_section(code, path, offset, size, address);
}

static bool add_segments(struct ptxed_image *code, const char *path, Elf *elf, u64 base, FILE *log)
{
	u64 lowest = UINT64_MAX;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			lowest = min_u64(lowest, segment.p_vaddr);
	if (lowest == UINT64_MAX) {
		complain("%s: %s; give a program, a library or a core, or use --raw", path,
			 elf_kind(elf) == ELF_K_ELF ? "it has no segments" : "not an ELF file");
		return false;
	}

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || !segment.p_filesz)
			continue;
		if (!add_section(code, path, segment.p_offset, segment.p_filesz,
				 segment.p_vaddr + (base ? base - lowest : 0)))
			return false;
		if (!log)
			continue;
		put_text(path, log);
		fprintf(log, ": offset=0x%" PRIx64 " size=0x%" PRIx64 " vaddr=0x%" PRIx64 ".\n",
			segment.p_offset, segment.p_filesz, segment.p_vaddr);
	}
	return true;
}

bool ptxed_image_add_elf(struct ptxed_image *code, const char *path, u64 base, FILE *log)
{
	int fd = open_code(path);
	bool added;
	Elf *elf;

	if (fd < 0)
		return false;
	elf = elf_begin(fd, ELF_C_READ, NULL);
	added = add_segments(code, path, elf, base, log);
	elf_end(elf);
	close(fd);
	return added;
}

static int read_dump(u8 *buffer, size_t size, const struct pt_asid *asid UNUSED, u64 address,
		     void *image)
{
	return (int)image_read(image, address, buffer, size) ?: -pte_nomap;
}

/* In a stream with no times, trace gets the time of the sample that it came with. */
static void expect_sample(struct dump_code *dump, size_t offset)
{
	const struct stream *stream = dump->position.stream;
	size_t count = dump->trace.data == stream->trace.data ? stream->samples.count : 0;

	if (!stream->timeless)
		return;
	while (dump->sample < count && stream->samples.items[dump->sample].offset < offset)
		dump->sample++;
	position_assume_sample(&dump->position,
			       dump->sample < count ? &stream->samples.items[dump->sample] : NULL);
}

void dump_code_update(struct dump_code *dump, const struct pt_event *event, size_t offset)
{
	/* Each sample's trace starts with a PSB+.  At other events @offset is too far ahead. */
	if (event->status_update || event->type == ptev_overflow)
		expect_sample(dump, offset);
	if (event->has_tsc)
		position_advance(&dump->position, event->tsc);

	if (event->type == ptev_disabled) {
		dump->in_system_call = event->ip_suppressed;
	} else if (event->type == ptev_enabled) {
		if (dump->in_system_call && !event->variant.enabled.resumed)
			position_advance_to_exec(&dump->position,
						 packets_next_tsc(dump->trace, offset));
		dump->in_system_call = false;
	}
}

void ptxed_image_set_dump(struct ptxed_image *code, struct recording *recording,
			  const struct stream *stream, struct bytes trace)
{
	code->dump = (struct dump_code){ .trace = trace };
	position_init(&code->dump.position, recording, stream, image_create(recording, stream));
	expect_sample(&code->dump, 0);
	pt_image_set_callback(code->image, read_dump, code->dump.position.image);
}

size_t ptxed_image_read(struct ptxed_image *code, int section, u64 address, u8 *buffer, size_t size)
{
	int found;

	if (section <= 0)
		return code->dump.position.image ?
			       image_read(code->dump.position.image, address, buffer, size) :
			       0;
	found = pt_iscache_read(code->files, buffer, size, section, address);
	return found < 0 ? 0 : found;
}

const char *ptxed_image_problem(const struct ptxed_image *code)
{
	const char *problem = code->dump.position.image ? image_problem(code->dump.position.image) :
							  NULL;

	return problem ?: "it ran code that was not given; add that with --elf or --raw";
}
