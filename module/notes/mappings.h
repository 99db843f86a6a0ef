/* SPDX-License-Identifier: GPL-2.0 */
/* Notes that say where a process's code is, and which files it came from. */
#ifndef PTSNAP_NOTES_MAPPINGS_H
#define PTSNAP_NOTES_MAPPINGS_H

#include <linux/mm_types.h>

int pts_mappings_add_notes(struct list_head *notes, struct mm_struct *mm, u64 stream, u32 flags);
void pts_mappings_add_vdso(struct list_head *notes, struct mm_struct *mm, u64 stream);

#endif
