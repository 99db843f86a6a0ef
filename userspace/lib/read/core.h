/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_CORE_H
#define PTSNAP_READ_CORE_H

#include "read/input.h"

/* Is this ELF core a kernel's, rather than a process's or a perffs file? */
bool core_is_vmcore(int fd);

/* Complains and returns false if there is nothing to convert. */
bool core_read(struct recording *recording, int fd, const struct input_options *options);

#endif
