/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's log as ftrace events, so that every viewer shows it among the others. */
#ifndef PTSNAP_WRITE_COMMON_LOG_EVENTS_H
#define PTSNAP_WRITE_COMMON_LOG_EVENTS_H

#include "recording/recording.h"

/* Add the kernel's log, if there is one, to ftrace's buffers as the instance "log". */
void log_events_add(struct recording *recording);

#endif
