/* SPDX-License-Identifier: GPL-2.0 */
/* Making sure that a thread's ring holds a PSB, from which it can be decoded. */
#ifndef PTSNAP_RECORD_PSB_H
#define PTSNAP_RECORD_PSB_H

#include "record/recorder.h"

bool pts_psb_is_due(const struct pts_events *events);
void pts_psb_force(struct pts_recorder *recorder);

#endif
