/* SPDX-License-Identifier: GPL-2.0 */
/* A CPU's records of task switches, while the whole machine is recorded. */
#ifndef PTSNAP_RECORD_MACHINE_SWITCHES_H
#define PTSNAP_RECORD_MACHINE_SWITCHES_H

#include "record/events.h"

void pts_switches_add(struct pts_events *events, const struct task_struct *next);

#endif
