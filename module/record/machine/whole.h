/* SPDX-License-Identifier: GPL-2.0 */
/* Recording the whole machine: every CPU in both modes, for vmcores and cores alike. */
#ifndef PTSNAP_RECORD_MACHINE_WHOLE_H
#define PTSNAP_RECORD_MACHINE_WHOLE_H

#include "record/recorder.h"

int pts_whole_start(struct pts_session *cpus);
void pts_whole_stop(void);
struct pts_session *pts_whole_get_session(void);
bool pts_whole_is_recorded(void);
struct pts_recorder *pts_whole_register_current(void);
void pts_whole_keep_fault(struct pts_kept *kept, const struct pts_target *target);

#endif
