/* SPDX-License-Identifier: GPL-2.0 */
/* The end of the kernel's log, as a FILE note. */
#ifndef PTSNAP_NOTES_LOG_H
#define PTSNAP_NOTES_LOG_H

#include <linux/ptsnap.h>
#include <linux/sizes.h>

/* Enough for several oopses, yet within 32 KiB with the note's header added. */
#define PTS_LOG_SIZE (SZ_32K - SZ_1K)

void pts_log_read(struct ptsnap_file *file, char *text, size_t size);
bool pts_log_add_note(struct list_head *notes);

#endif
