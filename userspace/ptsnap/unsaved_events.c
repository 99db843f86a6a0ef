// SPDX-License-Identifier: GPL-2.0
/* The file is a series of pieces, of which the first holds the settings. */
#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/file.h"
#include "unsaved_events.h"

#define UNSAVED_PATH "/run/ptsnap-unsaved-events"

/* In place of a CPU, for the first piece. */
#define SETTINGS (UINT32_MAX - 1)

static struct unsaved_piece *make_piece(u32 cpu, u32 size)
{
	struct unsaved_piece *piece = xzalloc(sizeof(*piece) + size + 1);

	piece->cpu = cpu;
	piece->size = size;
	return piece;
}

/* Read the piece at *@offset, and move past it.  Returns NULL unless all of it is there. */
static struct unsaved_piece *read_piece(int fd, u64 *offset)
{
	struct unsaved_piece header, *piece;

	if (!file_read_at(fd, *offset, &header, sizeof(header)))
		return NULL;
	piece = make_piece(header.cpu, header.size);
	if (!file_read_at(fd, *offset + sizeof(header), piece->data, piece->size)) {
		free(piece);
		return NULL;
	}
	*offset += sizeof(header) + piece->size;
	return piece;
}

static void stop_copying(struct unsaved_events *unsaved)
{
	if (unsaved->fd >= 0)
		close(unsaved->fd);
	unsaved->fd = -1;
}

void unsaved_open(struct unsaved_events *unsaved, const char *settings)
{
	struct unsaved_piece *piece;
	struct statvfs space;
	u64 end = 0;
	int fd;

	/* An initramfs may have no /run. */
	mkdir("/run", 0755);
	fd = open(UNSAVED_PATH, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
	*unsaved = (struct unsaved_events){ .fd = fd };
	piece = read_piece(fd, &end);
	if (piece && strcmp((char *)piece->data, settings) != 0)
		end = 0;
	free(piece);
	while (end && (piece = read_piece(fd, &end)))
		*array_push(&unsaved->pieces) = piece;
	if (ftruncate(fd, (off_t)end) || fstatvfs(fd, &space)) {
		stop_copying(unsaved);
		return;
	}
	/* However many snapshots fail, half of the room in /run is left to others.  ramfs has no size. */
	unsaved->room = space.f_blocks ? (space.f_bavail * space.f_frsize + end) / 2 : UINT64_MAX;
	unsaved->room -= min_u64(unsaved->room, end);
	if (!end)
		unsaved_add(unsaved, SETTINGS, bytes_of_text(settings));
}

void unsaved_add(struct unsaved_events *unsaved, u32 cpu, struct bytes contents)
{
	struct unsaved_piece *piece = make_piece(cpu, contents.size);
	size_t size = sizeof(*piece) + piece->size;

	bytes_read(&contents, piece->data, piece->size);
	*array_push(&unsaved->pieces) = piece;
	if (size <= unsaved->room && write(unsaved->fd, piece, size) == (ssize_t)size)
		unsaved->room -= size;
	else
		stop_copying(unsaved);
}

bool unsaved_close(struct unsaved_events *unsaved)
{
	bool has_all = unsaved->fd >= 0;

	stop_copying(unsaved);
	array_for_each(piece, &unsaved->pieces)
		free(*piece);
	free(unsaved->pieces.items);
	return has_all;
}

void unsaved_forget(void)
{
	unlink(UNSAVED_PATH);
}
