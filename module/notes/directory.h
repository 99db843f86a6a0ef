/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The directory: the notes that a vmcore needs, linked by physical address from a root
 * page, so that a reader needs neither symbols nor page tables to find them.
 */
#ifndef PTSNAP_NOTES_DIRECTORY_H
#define PTSNAP_NOTES_DIRECTORY_H

#include <linux/types.h>

struct pts_note;

int pts_directory_init(void);
void pts_directory_exit(void);
phys_addr_t pts_directory_address(void);
const struct pts_note *pts_directory_next(const struct pts_note *note);
void pts_directory_publish(struct list_head *notes);
void pts_directory_withdraw(struct list_head *notes);

#endif
