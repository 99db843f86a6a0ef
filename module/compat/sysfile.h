/* SPDX-License-Identifier: GPL-2.0 */
/* Reading sysfs from the kernel, for values that are exported to no module. */
#ifndef PTSNAP_COMPAT_SYSFILE_H
#define PTSNAP_COMPAT_SYSFILE_H

#include <linux/types.h>

int pts_sysfile_read(const char *path, char *text, size_t size);

#endif
