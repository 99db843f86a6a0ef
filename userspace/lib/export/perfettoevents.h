/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_EXPORT_PERFETTOEVENTS_H
#define PTSNAP_EXPORT_PERFETTOEVENTS_H

#include "export/trackevent.h"
#include "recording.h"

/* ftrace's events and the kernel's log. */
void perfettoevents_write(struct timeline *timeline, struct recording *recording);

#endif
