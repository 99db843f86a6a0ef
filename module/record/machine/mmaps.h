/* SPDX-License-Identifier: GPL-2.0 */
/* A process's records of mappings, from among those of the whole machine. */
#ifndef PTSNAP_RECORD_MACHINE_MMAPS_H
#define PTSNAP_RECORD_MACHINE_MMAPS_H

#include "record/events.h"

void pts_mmaps_watch(struct pts_events *events);
bool pts_mmaps_add_notes(struct list_head *notes, pid_t tgid, struct ptsnap_process *process);
int pts_mmaps_create(struct pts_session *session);
void pts_mmaps_destroy(void);

#endif
