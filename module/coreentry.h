/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_COREENTRY_H
#define PTSNAP_COREENTRY_H

#include "coreshim.h"

size_t pts_core_entries_room(const struct pts_snapshot *snapshot);
void pts_core_entries_add(struct pts_core_extras *extras, const struct coredump_params *params);

#endif
