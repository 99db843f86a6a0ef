/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_SUBSTITUTE_KERNEL_H
#define PTSNAP_READ_SUBSTITUTE_KERNEL_H

#include "read/input.h"

/*
 * Add the symbols of the kernel that made a snapshot, and set @code to a source of
 * its code, or to NULL.  That is a loss if the snapshot @needs_code.  Complains and
 * returns false if a file in @options will not do.
 */
bool substitute_kernel_find(struct recording *recording, const struct input_options *options,
			    bool needs_code, struct memory **code);

#endif
