// SPDX-License-Identifier: GPL-2.0
/*
 * makedumpfile and QEMU write the flattened form where they cannot seek.  It has a header
 * of one page, and then records, each of which gives its offset in the real dump.  It is
 * read in place, since a second copy of a large dump may not fit on the disk.
 */
#include <endian.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "read/container/flattened.h"

/* QEMU's records, of 16 KiB, are the smallest in use.  This many of them make a terabyte. */
#define MAX_RECORDS (1 << 26)
#define LAST_RECORD UINT64_MAX

struct record {
	u64 offset; /* big-endian, as is @size */
	u64 size;
};

static void index_records(struct dumpfile *file, u64 file_size)
{
	u64 position = PAGE_BYTES, size;
	struct record record;

	while (file->pieces.all.count < MAX_RECORDS &&
	       file_read_at(file->fd, position, &record, sizeof(record))) {
		position += sizeof(record);
		file->holes_are_zero = record.offset == LAST_RECORD;
		size = min_u64(be64toh(record.size), file_size - position);
		if (file->holes_are_zero)
			break;
		spans_add(&file->pieces, be64toh(record.offset), size, position);
		position += size;
	}
}

void dumpfile_open(struct dumpfile *file, int fd)
{
	char magic[sizeof(FLATTENED_MAGIC) - 1];
	struct stat info = {};

	*file = (struct dumpfile){ .fd = fcntl(fd, F_DUPFD_CLOEXEC, 0) };
	fstat(fd, &info);
	file->stored = info.st_size;
	if (file_read_at(fd, 0, magic, sizeof(magic)) &&
	    !memcmp(magic, FLATTENED_MAGIC, sizeof(magic)))
		index_records(file, info.st_size);
	else
		spans_add(&file->pieces, 0, info.st_size, 0);
	spans_finish(&file->pieces);
	array_for_each(piece, &file->pieces.all)
		file->size = piece->end;
}

void dumpfile_close(struct dumpfile *file)
{
	close(file->fd);
	free(file->pieces.all.items);
}

bool dumpfile_read(const struct dumpfile *file, u64 offset, void *buffer, size_t size)
{
	size_t length;

	for (u8 *out = buffer; size; out += length, offset += length, size -= length) {
		const struct span *piece = spans_from(&file->pieces, offset);

		if (!piece || (piece->start > offset && !file->holes_are_zero))
			return false;
		length = min_u64(size,
				 (piece->start > offset ? piece->start : piece->end) - offset);
		if (piece->start > offset)
			memset(out, 0, length);
		else if (!file_read_at(file->fd, piece->offset + offset - piece->start, out,
				       length))
			return false;
	}
	return true;
}
