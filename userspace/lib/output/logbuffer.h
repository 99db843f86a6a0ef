/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_OUTPUT_LOGBUFFER_H
#define PTSNAP_OUTPUT_LOGBUFFER_H

#include "recording.h"

/* Add the kernel's log, if there is one, to ftrace's buffers as the instance "log". */
void logbuffer_add(struct recording *recording);

#endif
