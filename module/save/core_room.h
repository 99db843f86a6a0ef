/* SPDX-License-Identifier: GPL-2.0 */
/* Deciding how much may be added to a core, and where. */
#ifndef PTSNAP_SAVE_CORE_ROOM_H
#define PTSNAP_SAVE_CORE_ROOM_H

#include "save/core_shim.h"

ssize_t pts_core_room(const struct coredump_params *params, pts_dump_fn dump,
		      struct pts_core_extras *extras);

#endif
