// SPDX-License-Identifier: GPL-2.0
/*
 * Copying a pipe or a compressed file to a temporary file.  Pages of zeros become holes in
 * the copy, so a sparse core stays small.
 */
#include <archive.h>
#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "base/progress.h"
#include "read/unpack.h"

#define READ_SIZE (1 << 16)

/*
 * Limits on a decompression bomb, as multiples of the packed size, beyond a first
 * FREE_SIZE.  The first limits the data, and so the disk used.  The second counts holes
 * too, and limits the time; it is above the best ratio of zstd, which packs zeros best of
 * the usual codecs.  What was unpacked before a limit is kept.
 */
#define MAX_DATA_GROWTH 1000
#define MAX_GROWTH 50000
#define FREE_SIZE (UINT64_C(256) << 20)

struct copy {
	int fd;
	u64 length;
	u64 data; /* how much of @length is not in holes */
};

static const struct {
	const char *magic;
	int (*support)(struct archive *archive);
} codecs[] = {
	{ "\x1f\x8b", archive_read_support_filter_gzip },
	{ "\xfd\x37zXZ", archive_read_support_filter_xz },
	{ "\x28\xb5\x2f\xfd", archive_read_support_filter_zstd },
	/* pzstd starts its output with a skippable frame. */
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

static bool write_sparsely(struct copy *copy, const u8 *data, size_t size)
{
	size_t start = 0, end, piece;

	/* A short write sets no errno, and means that the disk is full. */
	errno = ENOSPC;
	for (end = 0; end <= size; end += piece) {
		piece = min_u64(PAGE_BYTES - (copy->length + end) % PAGE_BYTES, size - end) ?: 1;
		if (end < size && !bytes_are_zero((struct bytes){ data + end, piece }))
			continue;
		if (end > start && pwrite(copy->fd, data + start, end - start,
					  (off_t)(copy->length + start)) != (ssize_t)(end - start))
			return false;
		copy->data += end - start;
		start = end + piece;
	}
	copy->length += size;
	return true;
}

static bool is_bomb(const struct copy *copy, u64 packed)
{
	return copy->data > FREE_SIZE + packed * MAX_DATA_GROWTH ||
	       copy->length > FREE_SIZE + packed * MAX_GROWTH;
}

/* Returns the copy's descriptor, or complains and returns -1.  @file_size is 0 for a pipe. */
static int copy_out(struct recording *recording, struct archive *archive, u64 file_size)
{
	struct copy copy = { scratch_open() };
	bool written = copy.fd >= 0, bomb = false;
	int status = ARCHIVE_OK;
	const void *data;
	la_int64_t offset;
	size_t size;

	while (written && !bomb &&
	       (status = archive_read_data_block(archive, &data, &size, &offset)) == ARCHIVE_OK) {
		written = write_sparsely(&copy, data, size);
		bomb = is_bomb(&copy, max_u64(file_size, archive_filter_bytes(archive, -1)));
		progress_add(size);
	}
	if (!written || ftruncate(copy.fd, (off_t)copy.length)) {
		complain("%s: cannot copy it to %s: %m; set TMPDIR to a place with room",
			 recording->name, scratch_directory());
		if (copy.fd >= 0)
			close(copy.fd);
		return -1;
	}
	if (bomb)
		recording_miss(recording,
			       "it unpacks to far more than a dump does, so only its first %" PRIu64
			       " bytes are read; if you trust it, unpack it yourself",
			       copy.length);
	else if (status != ARCHIVE_EOF)
		recording_miss(recording,
			       "it is cut short or corrupt after %" PRIu64
			       " unpacked bytes (%s); get a whole copy",
			       copy.length, archive_error_string(archive) ?: "no reason is given");
	return copy.fd;
}

int unpack(struct recording *recording, int fd, u64 file_size)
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
		copy = copy_out(recording, archive, file_size);
	else if (status == ARCHIVE_EOF)
		complain("%s: an empty file, not a dump; give a core or a vmcore", recording->name);
	else
		complain("%s: it is cut short or corrupt at its start (%s); get a whole copy",
			 recording->name, archive_error_string(archive) ?: "no reason is given");
	archive_read_free(archive);
	return copy;
}
