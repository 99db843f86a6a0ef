/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BASE_SKIP_H
#define PTSNAP_BASE_SKIP_H

#include "base/base.h"

/* For an enum ptsnap_skip: why there is no trace, and what to change. */
const char *skip_explanation(u32 skip);

#endif
