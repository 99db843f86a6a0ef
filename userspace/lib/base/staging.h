/* SPDX-License-Identifier: GPL-2.0 */
/* Unfinished files and directories, which are removed if the process exits or is killed. */
#ifndef PTSNAP_BASE_STAGING_H
#define PTSNAP_BASE_STAGING_H

#include "base/base.h"

/* Note that @path was just made.  It is copied. */
void staging_add(const char *path);

/* Remove and forget @path, and all that was added after it.  Any that is gone is skipped. */
void staging_remove(const char *path);

#endif
