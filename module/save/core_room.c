// SPDX-License-Identifier: GPL-2.0
/*
 * Deciding how much may be added to a core, and where.  A core that would be whole without
 * us stays whole.  One that would be cut short gets the trace ahead of its memory, since its
 * stacks are lost anyway.
 *
 * Everything here may sleep.
 */
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/statfs.h>

#include "save/core_room.h"

/* The most that we add: under 2 GiB, for a 32-bit core's offsets and for readers of notes. */
#define MAX_ROOM ((u64)SZ_2G - SZ_16M)

/* Handlers cut a core at a size of their own, which is 1 GiB or more by default. */
#define MAY_BE_CUT_BY_HANDLER SZ_512M

/* Returns the bytes that are free for @file, or U64_MAX if its file system does not say. */
static u64 free_on_disk(const struct file *file)
{
	struct kstatfs disk;

	if (vfs_statfs(&file->f_path, &disk) || !disk.f_blocks)
		return U64_MAX;
	return (uid_eq(current_fsuid(), GLOBAL_ROOT_UID) ? disk.f_bfree : disk.f_bavail) *
	       disk.f_frsize;
}

/* Of @room on a disk, leave a little for the file system's own records and partial blocks. */
static u64 less_overhead(u64 room)
{
	return room - min(room, room / 64 + 2 * PAGE_SIZE);
}

/*
 * The room in a core that @limit cuts short even without us: half of what follows the
 * kernel's notes.  gdb rejects a core that is cut inside its notes, so ours must all
 * fit.
 */
static u64 room_in_cut_core(const struct pts_core_layout *layout, u64 limit)
{
	return limit > layout->notes_end ? (limit - layout->notes_end) / 2 : 0;
}

/* For a pipe the kernel lifts RLIMIT_CORE, and the handler applies it. */
static u64 room_in_pipe(const struct pts_core_layout *layout, bool *in_trailer)
{
	u64 limit = rlimit(RLIMIT_CORE);

	/* A handler whose limit is within the kernel's notes keeps the whole core or none. */
	if (limit <= layout->notes_end)
		limit = U64_MAX;
	*in_trailer = layout->size <= min_t(u64, limit, MAY_BE_CUT_BY_HANDLER);
	return layout->size <= limit ? limit - layout->size : room_in_cut_core(layout, limit);
}

/* Holes count against neither limit, so a core that is larger than one may still fit. */
static s64 room_in_file(const struct coredump_params *params, pts_dump_fn dump,
			struct pts_core_layout *layout, bool *in_trailer)
{
	u64 disk = free_on_disk(params->file), limit = min_t(u64, params->limit, disk);
	u64 needed = layout->size;
	int err;

	if (needed > limit) {
		err = pts_core_shim_measure(params, dump, true, layout);
		if (err)
			return err;
		needed = layout->written;
	}
	*in_trailer = needed <= disk && (needed < params->limit || layout->size <= limit);
	if (!*in_trailer)
		return min(room_in_cut_core(layout, limit), MAX_ROOM);
	return min3((u64)params->limit - needed, less_overhead(disk - needed), MAX_ROOM);
}

/*
 * Returns how many bytes we may add, in whole pages, and says in @extras where they go.
 * Returns a negative errno if the core must be left alone.
 */
ssize_t pts_core_room(const struct coredump_params *params, pts_dump_fn dump,
		      struct pts_core_extras *extras)
{
	struct pts_core_layout layout;
	s64 room;

	room = pts_core_shim_measure(params, dump, false, &layout);
	if (room)
		return room;
	if (S_ISREG(file_inode(params->file)->i_mode))
		room = room_in_file(params, dump, &layout, &extras->in_trailer);
	else
		room = min(room_in_pipe(&layout, &extras->in_trailer), MAX_ROOM);
	if (room < 0)
		return room;

	extras->memory_size = layout.memory_size;
	if (layout.is_32bit)
		room = min_t(s64, room, U32_MAX - min_t(u64, layout.size, U32_MAX));
	/* The note that leads to a trailer may move the memory up by a page. */
	if (extras->in_trailer)
		room -= min_t(s64, room, ELF_EXEC_PAGESIZE);
	return ALIGN_DOWN(room, ELF_EXEC_PAGESIZE);
}
