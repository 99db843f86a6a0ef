/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_LINUX_KALLSYMS_H
#define PTSNAP_LINUX_KALLSYMS_H

#include "image/symbols.h"
#include "linux/dump.h"

enum kallsyms_result {
	KALLSYMS_WHOLE,
	KALLSYMS_DAMAGED,
	KALLSYMS_NOT_FOUND,
};

/* Add the kernel's own symbols, as far as they can be read. */
enum kallsyms_result kallsyms_read(struct dump *dump, struct symbols *symbols);

#endif
