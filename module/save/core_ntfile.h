/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_SAVE_CORE_NTFILE_H
#define PTSNAP_SAVE_CORE_NTFILE_H

#include "save/core_shim.h"

size_t pts_core_entries_room(const struct pts_snapshot *snapshot);
void pts_core_entries_add(struct pts_core_extras *extras, const struct coredump_params *params);

#endif
