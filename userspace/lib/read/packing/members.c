// SPDX-License-Identifier: GPL-2.0
/* Archives as sources.  Nothing is unpacked under a member's name, so any name is harmless. */
#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include "base/file.h"
#include "read/packing/members.h"

#define TAR_HEADER_SIZE 512
#define TAR_SUM_OFFSET 148
#define TAR_SUM_SIZE 8

struct members {
	struct source source;
	struct archive *archive;
	int copy; /* of an archive that must seek but came from a stream; or -1 */
	int status; /* of the last call of libarchive */
	u64 size; /* of the current file, or 0 if that is unknown */
	bool is_sparse;
	u64 zeros; /* how many come before @block, in a sparse file */
	u64 position; /* in the current file, of the end of @block */
	struct bytes block;
};

struct archive_format {
	support_fn support;
	bool must_seek; /* its table of contents is at its end */
};

/* The oldest tar has no magic number, so check the header's sum.  Its own field counts as spaces. */
static bool is_tar(struct bytes start)
{
	char stated[TAR_SUM_SIZE + 1] = "";
	u64 sum = 0;

	if (start.size < TAR_HEADER_SIZE)
		return false;
	memcpy(stated, start.data + TAR_SUM_OFFSET, TAR_SUM_SIZE);
	for (size_t i = 0; i < TAR_HEADER_SIZE; i++)
		sum += i - TAR_SUM_OFFSET < TAR_SUM_SIZE ? ' ' : start.data[i];
	return strtoull(stated, NULL, 8) == sum;
}

static struct archive_format format_of(struct bytes start)
{
	if (is_tar(start))
		return (struct archive_format){ archive_read_support_format_tar };
	if (HAS_MAGIC(start, 0, "PK\3\4"))
		return (struct archive_format){ archive_read_support_format_zip, true };
	if (HAS_MAGIC(start, 0, "7z\xbc\xaf\x27\x1c"))
		return (struct archive_format){ archive_read_support_format_7zip, true };
	if (HAS_MAGIC(start, 0, "Rar!\x1a\7\0"))
		return (struct archive_format){ archive_read_support_format_rar };
	if (HAS_MAGIC(start, 0, "Rar!\x1a\7\1\0"))
		return (struct archive_format){ archive_read_support_format_rar5 };
	if (HAS_MAGIC(start, 0, "07070") || HAS_MAGIC(start, 0, "\xc7\x71"))
		return (struct archive_format){ archive_read_support_format_cpio };
	return (struct archive_format){};
}

bool is_archive(struct bytes start)
{
	return format_of(start).support;
}

static struct members *members_of(struct source *source)
{
	return container_of(source, struct members, source);
}

static void fail(struct members *members)
{
	const char *message = archive_error_string(members->archive) ?: "no reason is given";
	char *reason = xstrndup(message, strcspn(message, "\n"));

	/* libarchive gives no code by which to tell these from damage. */
	if (strcasestr(reason, "encrypt") || strcasestr(reason, "passphrase"))
		source_refuse(&members->source, "it is encrypted; unpack it yourself");
	else if (strcasestr(reason, "support") || strstr(reason, "program"))
		source_refuse(&members->source, "cannot unpack it (%s); unpack it yourself",
			      reason);
	else
		source_fail(&members->source, reason);
	free(reason);
}

/* Get the next block of the current file, unless the last one is not used up. */
static void load_block(struct members *members)
{
	const void *data = NULL;
	la_int64_t offset = 0;
	size_t size = 0;

	while (!members->zeros && !members->block.size && members->status == ARCHIVE_OK) {
		members->status = archive_read_data_block(members->archive, &data, &size, &offset);
		/* The warning of a wrong checksum comes with the last block. */
		if (members->status == ARCHIVE_OK || members->status == ARCHIVE_WARN) {
			members->block = (struct bytes){ data, size };
			members->zeros = max_u64(offset, members->position) - members->position;
		} else if (members->status == ARCHIVE_EOF && members->is_sparse) {
			members->zeros = max_u64(members->size, members->position) -
					 members->position;
		}
		members->position += members->zeros + members->block.size;
	}
}

static size_t fill_from_member(struct source *source, u8 *buffer, size_t size)
{
	struct members *members = members_of(source);

	load_block(members);
	if (members->zeros) {
		size = min_u64(size, members->zeros);
		members->zeros -= size;
		memset(buffer, 0, size);
		return size;
	}
	size = min_u64(size, members->block.size);
	bytes_read(&members->block, buffer, size);
	if (!size && members->status != ARCHIVE_EOF)
		fail(members);
	return size;
}

static u64 skip_hole(struct source *source)
{
	struct members *members = members_of(source);
	u64 zeros;

	load_block(members);
	zeros = members->zeros;
	members->zeros = 0;
	source->length += zeros;
	return zeros;
}

static void release_members(struct source *source)
{
	struct members *members = members_of(source);

	archive_read_free(members->archive);
	if (members->copy >= 0)
		close(members->copy);
}

static la_ssize_t read_source(struct archive *archive UNUSED, void *context, const void **data)
{
	struct source *from = context;

	*data = source_peek(from, 1).data;
	return (la_ssize_t)bytes_take(&from->ready, SIZE_MAX).size;
}

static struct members *create_members(struct source *from, support_fn format)
{
	struct members *members = source_create(sizeof(*members), from, fill_from_member);

	members->source.skip_hole = skip_hole;
	members->source.release = release_members;
	members->archive = must(archive_read_new());
	members->copy = -1;
	format(members->archive);
	return members;
}

/* Start to read the file @fd, or else the source that @members unpacks. */
static void open_archive(struct members *members, int fd)
{
	if (members->source.problem)
		return;
	if (fd >= 0 && !lseek(fd, 0, SEEK_SET))
		members->status = archive_read_open_fd(members->archive, fd, SOURCE_BUFFER_SIZE);
	else
		members->status = archive_read_open(members->archive, members->source.from, NULL,
						    read_source, NULL);
	if (members->status != ARCHIVE_OK)
		fail(members);
}

struct source *members_open(struct source *from)
{
	struct archive_format format = format_of(from->ready);
	struct members *members;

	if (!format.support)
		return NULL;
	members = create_members(from, format.support);
	if (format.must_seek && from->fd < 0) {
		members->copy = source_copy(from);
		if (members->copy < 0)
			source_refuse(&members->source, SOURCE_NO_ROOM, scratch_directory());
	}
	open_archive(members, members->copy >= 0 ? members->copy : from->fd);
	if (members->source.problem)
		members->status = ARCHIVE_FATAL;
	return &members->source;
}

static void start_file(struct members *members)
{
	struct source *source = &members->source;

	free(source->problem);
	source->problem = NULL;
	source->problem_is_told = false;
	source->has_ended = false;
	source->length = 0;
	source->ready = (struct bytes){};
	members->block = (struct bytes){};
	members->zeros = 0;
	members->position = 0;
}

const char *members_next(struct source *source)
{
	struct members *members = members_of(source);
	u64 unread = members->size - min_u64(members->size, members->position);
	struct archive_entry *entry;

	if (members->status == ARCHIVE_FATAL) {
		fail(members);
		return NULL;
	}
	/* To skip a file, libarchive may have to unpack it. */
	if (!source_charge(source, members->is_sparse ? 0 : unread))
		return NULL;
	start_file(members);
	/* A warning is about a name in another character set, or about an attribute. */
	while ((members->status = archive_read_next_header(members->archive, &entry)) ==
		       ARCHIVE_OK ||
	       members->status == ARCHIVE_WARN) {
		if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry))
			continue;
		members->status = ARCHIVE_OK;
		members->size = archive_entry_size(entry);
		members->is_sparse = archive_entry_sparse_count(entry);
		return archive_entry_pathname(entry) ?: archive_entry_pathname_utf8(entry) ?: "?";
	}
	if (members->status != ARCHIVE_EOF)
		fail(members);
	return NULL;
}

struct source *members_open_filtered(struct source *from, support_fn filter)
{
	struct members *members = create_members(from, archive_read_support_format_raw);

	archive_read_support_format_empty(members->archive);
	filter(members->archive);
	open_archive(members, -1);
	if (!members->source.problem && !members_next(&members->source))
		members->source.has_ended = true;
	members->source.is_plain = archive_filter_count(members->archive) == 1;
	return &members->source;
}
