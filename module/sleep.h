/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_SLEEP_H
#define PTSNAP_SLEEP_H

int pts_sleep_init(void);
void pts_sleep_exit(void);

#endif
