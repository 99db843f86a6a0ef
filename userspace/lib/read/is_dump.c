// SPDX-License-Identifier: GPL-2.0
/*
 * ptdump and ptxed accept a dump wherever Intel's tools accept a raw stream or an ELF
 * file, and so must tell them apart.  A core that ptsnap did not record, such as a copy of
 * /proc/kcore, counts as a plain ELF file.
 */
#include <byteswap.h>
#include <linux/ptsnap.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/segments.h"
#include "format/perf_layout.h"
#include "read/container/container.h"
#include "read/is_dump.h"
#include "read/packing/apport.h"
#include "read/packing/decompress.h"
#include "read/packing/members.h"

static bool mentions_ptsnap(int fd, const Elf64_Phdr *segment)
{
	u8 *notes = xzalloc(segment->p_filesz);
	bool found = file_read_at(fd, segment->p_offset, notes, segment->p_filesz) &&
		     memmem(notes, segment->p_filesz, PTSNAP_NOTE_OWNER, strlen(PTSNAP_NOTE_OWNER));

	free(notes);
	return found;
}

/* A core has notes that ptsnap owns, and a vmcore has the same name in a line of vmcoreinfo. */
static bool is_recorded_core(int fd)
{
	struct segments segments;
	bool found = false;
	Elf64_Ehdr header;
	struct stat info;
	u64 unread;

	if (fstat(fd, &info) || !file_read_at(fd, 0, &header, sizeof(header)) ||
	    header.e_type != ET_CORE)
		return false;
	segments = segments_read_fd(fd);
	/* Note segments may overlap, so read no more of them than the file could hold. */
	unread = info.st_size;
	array_for_each(segment, &segments.all) {
		if (found || segment->p_type != PT_NOTE || segment->p_filesz > unread)
			continue;
		unread -= segment->p_filesz;
		found = mentions_ptsnap(fd, segment);
	}
	free(segments.all.items);
	return found;
}

bool starts_as_dump(struct bytes start)
{
	struct bytes rest = bytes_slice(start, offsetof(Elf64_Ehdr, e_type), SIZE_MAX);
	u16 type = bytes_take_number(&rest, sizeof(type));

	if (HAS_MAGIC(start, 0, ELFMAG))
		return type == ET_CORE || bswap_16(type) == ET_CORE;
	return HAS_MAGIC(start, 0, KDUMP_MAGIC) || HAS_MAGIC(start, 0, FLATTENED_MAGIC) ||
	       HAS_MAGIC(start, 0, PERF_MAGIC);
}

static struct bytes read_start(int fd, u8 buffer[SOURCE_START_SIZE])
{
	ssize_t size = pread(fd, buffer, SOURCE_START_SIZE, 0);

	return (struct bytes){ buffer, size > 0 ? size : 0 };
}

bool is_dump(int fd)
{
	u8 buffer[SOURCE_START_SIZE];
	struct bytes start = read_start(fd, buffer);

	if (HAS_MAGIC(start, 0, ELFMAG))
		return is_recorded_core(fd);
	return starts_as_dump(start) || is_archive(start) || is_apport_report(start);
}

bool path_is_dump(const char *path)
{
	int fd = file_open_regular(path);
	u8 buffer[SOURCE_START_SIZE];
	bool found;

	if (fd < 0)
		return is_directory(path);
	found = is_compressed(read_start(fd, buffer)) || is_dump(fd);
	close(fd);
	return found;
}
