// SPDX-License-Identifier: GPL-2.0
/* Pipes and compressed files.  The copy has holes, so a sparse core stays small. */
#include <archive.h>
#include <errno.h>
#include <unistd.h>

#include "base/message.h"
#include "base/progress.h"
#include "base/scratch.h"
#include "input/unpack.h"

#define READ_SIZE (1 << 16)

static const struct {
	const char *magic;
	int (*support)(struct archive *archive);
} codecs[] = {
	{ "\x1f\x8b", archive_read_support_filter_gzip },
	{ "\xfd\x37zXZ", archive_read_support_filter_xz },
	{ "\x28\xb5\x2f\xfd", archive_read_support_filter_zstd },
	/* pzstd starts with a frame that decoders skip. */
	{ "\x50\x2a\x4d\x18", archive_read_support_filter_zstd },
	{ "\x04\x22\x4d\x18", archive_read_support_filter_lz4 },
	{ "\x02\x21\x4c\x18", archive_read_support_filter_lz4 },
	{ "BZh", archive_read_support_filter_bzip2 },
};

bool is_compressed(int fd)
{
	char start[8] = "";

	if (pread(fd, start, sizeof(start) - 1, 0) > 0)
		for (size_t i = 0; i < ARRAY_SIZE(codecs); i++)
			if (starts_with(start, codecs[i].magic))
				return true;
	return false;
}

static bool write_sparsely(int fd, u64 offset, const u8 *data, size_t size)
{
	size_t start = 0, end, piece;

	/* What a short write means. */
	errno = ENOSPC;
	for (end = 0; end <= size; end += piece) {
		piece = min_u64(PAGE_BYTES - (offset + end) % PAGE_BYTES, size - end) ?: 1;
		if (end < size && !bytes_are_zero((struct bytes){ data + end, piece }))
			continue;
		if (end > start && pwrite(fd, data + start, end - start, (off_t)(offset + start)) !=
					   (ssize_t)(end - start))
			return false;
		start = end + piece;
	}
	return true;
}

static int copy_out(struct recording *recording, struct archive *archive)
{
	int status = ARCHIVE_OK, fd = scratch_open();
	const void *data;
	la_int64_t offset;
	u64 length = 0;
	size_t size;

	while (fd >= 0 &&
	       (status = archive_read_data_block(archive, &data, &size, &offset)) == ARCHIVE_OK &&
	       write_sparsely(fd, length, data, size)) {
		length += size;
		progress_add(size);
	}
	if (status == ARCHIVE_OK || ftruncate(fd, (off_t)length)) {
		complain("%s: cannot copy it to %s: %m; set TMPDIR to a place with room",
			 recording->name, scratch_directory());
		if (fd >= 0)
			close(fd);
		return -1;
	}
	if (status != ARCHIVE_EOF)
		recording_miss(recording,
			       "it is cut short or corrupt after %" PRIu64
			       " unpacked bytes (%s); get a whole copy",
			       length, archive_error_string(archive) ?: "no reason is given");
	return fd;
}

int unpack(struct recording *recording, int fd)
{
	struct archive *archive = must(archive_read_new());
	struct archive_entry *entry;
	int status, copy = -1;

	for (size_t i = 0; i < ARRAY_SIZE(codecs); i++)
		codecs[i].support(archive);
	archive_read_support_format_raw(archive);
	archive_read_support_format_empty(archive);
	status = archive_read_open_fd(archive, fd, READ_SIZE) ?:
			 archive_read_next_header(archive, &entry);
	if (status == ARCHIVE_OK)
		copy = copy_out(recording, archive);
	else if (status == ARCHIVE_EOF)
		complain("%s: an empty file, not a dump; give a core or a vmcore", recording->name);
	else
		complain("%s: it is cut short or corrupt at its start (%s); get a whole copy",
			 recording->name, archive_error_string(archive) ?: "no reason is given");
	archive_read_free(archive);
	return copy;
}
