/* SPDX-License-Identifier: GPL-2.0 */
/* Listing the recorded threads' perffs files in a core's NT_FILE note. */
#ifndef PTSNAP_SAVE_CORE_NTFILE_H
#define PTSNAP_SAVE_CORE_NTFILE_H

#include "save/core_shim.h"

int pts_core_ntfile_init(void);
void pts_core_ntfile_exit(void);
size_t pts_core_ntfile_size(const struct pts_snapshot *snapshot);
void pts_core_ntfile_add(struct pts_core_extras *extras, const struct coredump_params *params);

#endif
