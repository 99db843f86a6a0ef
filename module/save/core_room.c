// SPDX-License-Identifier: GPL-2.0
/* How much we may add to a core: never what makes it miss its limit. */
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "save/core_room.h"

/* Offsets in a 32-bit core, and readers of a note segment, go no further. */
#define MAX_ROOM ((u64)SZ_2G - SZ_16M)

/*
 * A core that is cut anyway gives us half of what follows the kernel's notes.
 * gdb rejects a core that is cut inside its notes, so they must all fit.
 */
static u64 room_in_cut_core(const struct pts_core_shape *shape, u64 limit)
{
	return limit > shape->notes_end ? (limit - shape->notes_end) / 2 : 0;
}

/* Whole pages, in bytes; or an error if the core must be left alone. */
ssize_t pts_core_room(const struct coredump_params *params, pts_dump_fn dump)
{
	/* For a pipe the kernel lifts the limit, and the handler applies it. */
	u64 room, limit = min(params->limit, rlimit(RLIMIT_CORE));
	bool handler_cuts = params->limit > limit;
	struct pts_core_shape shape;
	int err;

	err = pts_core_shim_measure(params, dump, false, &shape);
	if (err)
		return err;

	if (shape.size <= limit) {
		room = limit - shape.size;
	} else if (handler_cuts) {
		/* With a limit that low, a handler keeps either all or none. */
		room = room_in_cut_core(&shape, limit) ?: MAX_ROOM;
	} else {
		/* Holes do not count, so it may fit after all. */
		err = pts_core_shim_measure(params, dump, true, &shape);
		if (err)
			return err;
		room = shape.written < limit ? limit - shape.written :
					       room_in_cut_core(&shape, limit);
	}
	if (shape.is_32bit)
		room = min(room, shape.size < U32_MAX ? U32_MAX - shape.size : 0);
	return ALIGN_DOWN(min(room, MAX_ROOM), ELF_EXEC_PAGESIZE);
}
