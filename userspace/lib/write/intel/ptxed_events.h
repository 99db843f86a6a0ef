/* SPDX-License-Identifier: GPL-2.0 */
/* The events that libipt reports between instructions, spelled as by Intel's ptxed. */
#ifndef PTSNAP_WRITE_INTEL_PTXED_EVENTS_H
#define PTSNAP_WRITE_INTEL_PTXED_EVENTS_H

#include <intel-pt.h>
#include <stdio.h>

#include "base/base.h"

/* Print the event's name and details. */
void ptxed_event_describe(const struct pt_event *event, FILE *file);

/* Print the event's addresses, to follow its description; nothing if it has none. */
void ptxed_event_print_addresses(const struct pt_event *event, FILE *file);

#endif
