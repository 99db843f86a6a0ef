/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_NOTES_LOCATOR_H
#define PTSNAP_NOTES_LOCATOR_H

#include <linux/types.h>

bool pts_vmcoreinfo_value(const char *key, char *value, size_t size);
int pts_locator_add(phys_addr_t root);
void pts_locator_remove(void);

#endif
