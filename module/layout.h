/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_LAYOUT_H
#define PTSNAP_LAYOUT_H

#include <linux/mm_types.h>

int pts_layout_add_notes(struct list_head *notes, struct mm_struct *mm, u64 stream, u32 flags);
void pts_layout_add_vdso(struct list_head *notes, struct mm_struct *mm, u64 stream);

#endif
