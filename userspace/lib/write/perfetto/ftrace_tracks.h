/* SPDX-License-Identifier: GPL-2.0 */
/* ftrace's events and the kernel's log, as instant events on Perfetto's timeline. */
#ifndef PTSNAP_WRITE_PERFETTO_FTRACE_TRACKS_H
#define PTSNAP_WRITE_PERFETTO_FTRACE_TRACKS_H

#include "recording/recording.h"
#include "write/perfetto/trackevent.h"

/* Write them all.  This adds the log to the buffers of @recording. */
void ftrace_tracks_write(struct timeline *timeline, struct recording *recording);

#endif
