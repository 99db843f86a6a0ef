/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_FORMAT_DAT_LOAD_H
#define PTSNAP_FORMAT_DAT_LOAD_H

#include "format/dat_save.h"
#include "recording/recording.h"

/*
 * Take ftrace's buffers and tables, and the kernel's symbols, from what ftracedat_save()
 * wrote.  It is copied.  Whatever is damaged is a loss.
 */
void tracedat_read(struct recording *recording, struct bytes file);

#endif
