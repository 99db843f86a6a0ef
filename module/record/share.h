/* SPDX-License-Identifier: GPL-2.0 */
/* Sharing out memory among threads, so that each has a trace. */
#ifndef PTSNAP_RECORD_SHARE_H
#define PTSNAP_RECORD_SHARE_H

#include "record/recorder.h"

unsigned int pts_share_pages(const struct pts_target *target);
void pts_share_start(struct pts_recorder *recorder);
bool pts_share_make_room(struct pts_recorder *recorder);
void pts_share_wake_waiting(void);
void pts_share_forget(struct pts_recorder *recorder);

#endif
