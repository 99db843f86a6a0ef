/* SPDX-License-Identifier: GPL-2.0 */
/* Access to the parts of perf's mmap code that the kernel does not export. */
#ifndef PTSNAP_COMPAT_PERF_H
#define PTSNAP_COMPAT_PERF_H

#include <linux/fs.h>
#include <linux/mm_types.h>

/* perf's mmap handler, which allocates an event's buffers. */
typedef int (*pts_mmap_fn)(struct file *file, struct vm_area_struct *vma);

int pts_perf_find_mmap(pts_mmap_fn *function);
void *pts_perf_find_page(struct vm_area_struct *vma, unsigned long index);

#endif
