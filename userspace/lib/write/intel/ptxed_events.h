/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_INTEL_PTXED_EVENTS_H
#define PTSNAP_WRITE_INTEL_PTXED_EVENTS_H

#include <intel-pt.h>
#include <stdio.h>

#include "base/base.h"

/* What happened, in the words of Intel's ptxed. */
void event_describe(const struct pt_event *event, FILE *file);

/* Where it happened, to follow that; nothing if the trace does not say. */
void event_locate(const struct pt_event *event, FILE *file);

#endif
