/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BASE_DIRECTORY_H
#define PTSNAP_BASE_DIRECTORY_H

#include <sys/types.h>

#include "base/base.h"

bool is_directory(const char *path);

/* With its parents, which get @mode too.  Complains on failure. */
bool make_directory(const char *path, mode_t mode);

#endif
