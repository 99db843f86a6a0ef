/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BASE_PROGRESS_H
#define PTSNAP_BASE_PROGRESS_H

#include "base/base.h"

/* Show how far work has got, if it takes over a second and stderr is a terminal. */

/* @total is in bytes, or 0 if it is not known.  @what is a constant; NULL shows nothing. */
void progress_begin(const char *what, u64 total);

/* Any thread may call this. */
void progress_add(u64 bytes);

/* Take the line away, before anything else is printed. */
void progress_clear(void);

#endif
