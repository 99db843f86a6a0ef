/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping the trace from the start of a stall, which a lockup detector reports far too late. */
#ifndef PTSNAP_RECORD_STALLS_H
#define PTSNAP_RECORD_STALLS_H

#include "record/events.h"
#include "record/kept.h"

void pts_stalls_watch(const struct pts_target *target, struct pts_events *events);
void pts_stalls_unwatch(const struct pts_events *events);
struct pts_kept *pts_stalls_get(const struct pts_target *target, struct ptsnap_kept *note);
int pts_stalls_init(void);
void pts_stalls_exit(void);

#endif
