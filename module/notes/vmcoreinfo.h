/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the kernel's vmcoreinfo note, and adding the directory's address to it. */
#ifndef PTSNAP_NOTES_VMCOREINFO_H
#define PTSNAP_NOTES_VMCOREINFO_H

#include <linux/types.h>

bool pts_vmcoreinfo_value(const char *key, char *value, size_t size);
int pts_vmcoreinfo_add_locator(phys_addr_t root);
void pts_vmcoreinfo_remove_locator(void);

#endif
