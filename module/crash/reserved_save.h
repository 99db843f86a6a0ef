/* SPDX-License-Identifier: GPL-2.0 */
/* Saving the whole recording into reserved memory at a panic. */
#ifndef PTSNAP_CRASH_RESERVED_SAVE_H
#define PTSNAP_CRASH_RESERVED_SAVE_H

int pts_reserved_save_init(void);
void pts_reserved_save_exit(void);
void pts_reserved_save(void);

#endif
