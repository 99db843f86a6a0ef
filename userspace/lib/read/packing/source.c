// SPDX-License-Identifier: GPL-2.0
/* What all sources share: buffering, the limits on growth, and copying to a temporary file. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/progress.h"
#include "read/packing/source.h"

/*
 * Limits on a decompression bomb, as multiples of the packed size, beyond a first
 * FREE_SIZE.  The first limits the data, and so the disk used.  The second counts zeros
 * too, and limits the time; it is above the best ratio of zstd, which packs zeros best of
 * the usual codecs.  What was unpacked before a limit is kept.
 */
#define MAX_DATA_GROWTH 1000
#define MAX_GROWTH 50000
#define FREE_SIZE (UINT64_C(256) << 20)

struct file_source {
	struct source source;
	int fd;
};

static size_t fill_from_file(struct source *source, u8 *buffer, size_t size)
{
	int fd = container_of(source, struct file_source, source)->fd;
	ssize_t length = source->fd < 0 ? read(fd, buffer, size) :
					  pread(fd, buffer, size, (off_t)source->length);

	if (length >= 0)
		return length;
	source_refuse(source, "cannot read it: %m; get another copy");
	return 0;
}

struct source *source_of_fd(int fd, struct growth *growth)
{
	struct file_source *file = xzalloc(sizeof(*file));
	struct stat info;

	/* A perffs file has a size of 0 until it is read, so it counts as a pipe. */
	if (!fstat(fd, &info) && S_ISREG(info.st_mode))
		growth->file_size = info.st_size;
	file->fd = fd;
	file->source.fd = growth->file_size ? fd : -1;
	file->source.fill = fill_from_file;
	file->source.growth = growth;
	return &file->source;
}

void *source_create(size_t size, struct source *from,
		    size_t (*fill)(struct source *source, u8 *buffer, size_t size))
{
	struct source *source = xzalloc(size);

	source->fill = fill;
	source->from = from;
	source->growth = from->growth;
	source->depth = from->depth + 1;
	source->fd = -1;
	if (source->depth > SOURCE_MAX_DEPTH)
		source_refuse(source, "it is packed over %d times; unpack it yourself",
			      SOURCE_MAX_DEPTH);
	return source;
}

void source_close(struct source *source)
{
	if (source->release)
		source->release(source);
	free(source->problem);
	free(source);
}

bool source_charge(struct source *source, u64 size)
{
	struct growth *growth = source->growth;
	u64 *made = &growth->made[source->depth];
	double packed;

	*made += min_u64(size, UINT64_MAX - *made);
	packed = (double)max_u64(growth->file_size, growth->made[0]);
	if (!source->from || ((double)growth->stored <= FREE_SIZE + packed * MAX_DATA_GROWTH &&
			      (double)*made <= FREE_SIZE + packed * MAX_GROWTH))
		return true;
	source_refuse(source,
		      "it unpacks to far more than a dump does, so only its first %" PRIu64
		      " bytes are read; if you trust it, unpack it yourself",
		      source->length);
	return false;
}

struct bytes source_peek(struct source *source, size_t size)
{
	struct bytes *ready = &source->ready;
	size_t length;

	if (ready->size >= size || source->has_ended)
		return *ready;
	if (ready->size)
		memmove(source->buffer, ready->data, ready->size);
	ready->data = source->buffer;
	while (ready->size < size && !source->has_ended) {
		length = source->fill(source, source->buffer + ready->size,
				      sizeof(source->buffer) - ready->size);
		ready->size += length;
		source->length += length;
		source->has_ended |= !length;
		source_charge(source, length);
	}
	return *ready;
}

void source_drain(struct source *source)
{
	while (source_peek(source, 1).size)
		bytes_take(&source->ready, SIZE_MAX);
}

/* Write @data at @offset, except for its pages of zeros. */
static bool write_sparsely(int fd, u64 offset, struct bytes data, struct growth *growth)
{
	size_t start = 0, end, piece;

	/* A short write sets no errno, and means that the disk is full. */
	errno = ENOSPC;
	for (end = 0; end <= data.size; end += piece) {
		piece = min_u64(PAGE_BYTES - (offset + end) % PAGE_BYTES, data.size - end) ?: 1;
		if (end < data.size && !bytes_are_zero(bytes_slice(data, end, piece)))
			continue;
		if (end > start && pwrite(fd, data.data + start, end - start,
					  (off_t)(offset + start)) != (ssize_t)(end - start))
			return false;
		growth->stored += end - start;
		start = end + piece;
	}
	return true;
}

int source_copy(struct source *source)
{
	int error, fd = scratch_open();
	bool written = fd >= 0;
	struct bytes data;
	u64 offset = 0;

	while (written && source_peek(source, 1).size) {
		data = bytes_take(&source->ready, SIZE_MAX);
		written = write_sparsely(fd, offset, data, source->growth);
		offset += data.size;
		if (written && source->skip_hole && !source->has_ended)
			offset += source->skip_hole(source);
		progress_add(data.size);
	}
	if (fd < 0 || (written && !ftruncate(fd, (off_t)offset)))
		return fd;
	error = errno;
	close(fd);
	errno = error;
	return -1;
}

void source_refuse(struct source *source, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	source->problem = source->problem ?: xvasprintf(format, arguments);
	va_end(arguments);
	source->has_ended = true;
}

void source_fail(struct source *source, const char *reason)
{
	if (source->length)
		source_refuse(source,
			      "it is cut short or corrupt after %" PRIu64
			      " unpacked bytes (%s); get a whole copy",
			      source->length, reason);
	else
		source_refuse(source,
			      "it is cut short or corrupt at its start (%s); get a whole copy",
			      reason);
}

/* A source that ends early takes those inside it along, so the outermost problem is the cause. */
const char *source_take_problem(struct source *source)
{
	if (!source->problem)
		return NULL;
	while (source->from && source->from->problem)
		source = source->from;
	if (source->problem_is_told)
		return NULL;
	source->problem_is_told = true;
	return source->problem;
}
