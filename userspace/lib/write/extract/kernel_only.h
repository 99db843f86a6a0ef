/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping the flow of a machine's users out of the extract of its vmcore. */
#ifndef PTSNAP_WRITE_EXTRACT_KERNEL_ONLY_H
#define PTSNAP_WRITE_EXTRACT_KERNEL_ONLY_H

#include "recording/recording.h"

/*
 * If @recording is of the whole machine, take user mode out of its CPUs' traces, and forget which
 * programs ran.  Call it before anything is decoded.  Returns whether there was any such trace.
 */
bool keep_kernel_only(struct recording *recording);

#endif
