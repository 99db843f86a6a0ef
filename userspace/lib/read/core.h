/* SPDX-License-Identifier: GPL-2.0 */
/* The reader of a process's core, and of the other ELF files that hold ptsnap's notes. */
#ifndef PTSNAP_READ_CORE_H
#define PTSNAP_READ_CORE_H

#include "read/input.h"

/* Whether the ELF core @fd is a kernel's, rather than a process's or a perffs file. */
bool core_is_vmcore(int fd);

/* Read @fd into @recording.  Complains and returns false if there is nothing to convert. */
bool core_read(struct recording *recording, int fd, const struct input_options *options);

#endif
