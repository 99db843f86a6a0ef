/* SPDX-License-Identifier: GPL-2.0 */
/* The reader of kernel dumps, in any container that read/container/ knows. */
#ifndef PTSNAP_READ_VMCORE_H
#define PTSNAP_READ_VMCORE_H

#include "read/input.h"

/*
 * Read the dump that is open as the @count @fds: one, unless it is split.  Complains and
 * returns false if it is not a kernel's dump, or if nothing was traced.
 */
bool vmcore_read(struct recording *recording, const int *fds, size_t count,
		 const struct input_options *options);

#endif
