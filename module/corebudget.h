/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_COREBUDGET_H
#define PTSNAP_COREBUDGET_H

#include "coreshim.h"

ssize_t pts_core_room(const struct coredump_params *params, pts_dump_fn dump);

#endif
