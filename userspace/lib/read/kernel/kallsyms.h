/* SPDX-License-Identifier: GPL-2.0 */
/* The symbol table that a kernel keeps in its own memory. */
#ifndef PTSNAP_READ_KERNEL_KALLSYMS_H
#define PTSNAP_READ_KERNEL_KALLSYMS_H

#include "binary/symbols.h"
#include "read/container/dump.h"

enum kallsyms_result {
	KALLSYMS_WHOLE,
	KALLSYMS_DAMAGED,
	KALLSYMS_NOT_FOUND,
};

/* Add the kernel's symbols, but not its modules', as far as they can be read. */
enum kallsyms_result kallsyms_read(struct dump *dump, struct symbols *symbols);

#endif
