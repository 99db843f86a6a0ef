/* SPDX-License-Identifier: GPL-2.0 */
/* Reading back the trace.dat that a snapshot or an extract holds in its FILE notes. */
#ifndef PTSNAP_FORMAT_DAT_LOAD_H
#define PTSNAP_FORMAT_DAT_LOAD_H

#include "format/dat_save.h"
#include "recording/recording.h"

/*
 * Copy ftrace's buffers and tables, and the kernel's symbols, into @recording from a @file
 * that dat_save() wrote.  Damage is reported as a loss.
 */
void dat_load(struct recording *recording, struct bytes file);

#endif
