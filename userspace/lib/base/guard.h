/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BASE_GUARD_H
#define PTSNAP_BASE_GUARD_H

#include "base/base.h"

/*
 * Call @work, and return false if it faulted.  This is for a library that trusts its
 * input; whatever it was building is then lost.  Only one thread may use it.
 */
bool guard_run(void (*work)(void *context), void *context);

#endif
