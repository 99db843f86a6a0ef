/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_LINUX_KALLSYMS_H
#define PTSNAP_LINUX_KALLSYMS_H

#include "image/symbols.h"
#include "linux/dump.h"

/* Add the kernel's own symbols.  Returns NULL, or what went wrong. */
const char *kallsyms_read(struct dump *dump, struct symbols *symbols);

#endif
