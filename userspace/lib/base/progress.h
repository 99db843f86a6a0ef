/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A line that shows how far the work has got.  It appears only if stderr is a terminal,
 * and only once the work has taken a second.
 */
#ifndef PTSNAP_BASE_PROGRESS_H
#define PTSNAP_BASE_PROGRESS_H

#include "base/base.h"

/*
 * Start a stage of @total bytes, or 0 if that is unknown.  @what names the stage and must
 * outlast it.  If @what is NULL, nothing is shown.
 */
void progress_begin(const char *what, u64 total);

/* Count @bytes more as done.  Any thread may call this. */
void progress_add(u64 bytes);

/* Erase the line.  Call this before printing anything else. */
void progress_clear(void);

#endif
