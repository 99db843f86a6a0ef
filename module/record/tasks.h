/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_RECORD_TASKS_H
#define PTSNAP_RECORD_TASKS_H

int pts_tasks_init(void);
void pts_tasks_exit(void);

#endif
