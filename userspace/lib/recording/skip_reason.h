/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_RECORDING_SKIP_REASON_H
#define PTSNAP_RECORDING_SKIP_REASON_H

#include "base/base.h"

/* For an enum ptsnap_skip: why there is no trace, and what to change. */
const char *skip_explanation(u32 skip);

#endif
