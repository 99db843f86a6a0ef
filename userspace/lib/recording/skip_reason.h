/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_RECORDING_SKIP_REASON_H
#define PTSNAP_RECORDING_SKIP_REASON_H

#include "base/base.h"

/* Returns why a task was not recorded, given an enum ptsnap_skip, and what to change. */
const char *skip_reason_text(u32 skip);

#endif
