/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoint probes that follow recorded tasks through fork, exec and exit. */
#ifndef PTSNAP_RECORD_TASKS_H
#define PTSNAP_RECORD_TASKS_H

int pts_tasks_init(void);
void pts_tasks_exit(void);

#endif
