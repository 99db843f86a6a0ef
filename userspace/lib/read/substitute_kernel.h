/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel code and symbols from outside a recording: from the running kernel, or a vmlinux. */
#ifndef PTSNAP_READ_SUBSTITUTE_KERNEL_H
#define PTSNAP_READ_SUBSTITUTE_KERNEL_H

#include "read/input.h"

/*
 * Add the symbols of the kernel that made a snapshot to @recording.  Set @code to a source
 * of that kernel's code, which the caller destroys, or to NULL if there is none.  Finding
 * none is recorded as a loss if the snapshot @needs_code.  Complains and returns false if
 * a file in @options is unusable.
 */
bool substitute_kernel_find(struct recording *recording, const struct input_options *options,
			    bool needs_code, struct memory **code);

#endif
