/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_PERFETTO_FTRACE_TRACKS_H
#define PTSNAP_WRITE_PERFETTO_FTRACE_TRACKS_H

#include "recording/recording.h"
#include "write/perfetto/trackevent.h"

/* ftrace's events and the kernel's log. */
void perfettoevents_write(struct timeline *timeline, struct recording *recording);

#endif
