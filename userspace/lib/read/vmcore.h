/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_VMCORE_H
#define PTSNAP_READ_VMCORE_H

#include "read/input.h"

/* Complains and returns false if the file is no kernel's dump, or nothing was traced. */
bool vmcore_read(struct recording *recording, int fd, const struct input_options *options);

#endif
