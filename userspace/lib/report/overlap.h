/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each CPU has a ring of its own, and a busy CPU's reaches less far back.  Before the time
 * at which all the rings overlap, a CPU that seems idle may not have been.
 */
#ifndef PTSNAP_REPORT_OVERLAP_H
#define PTSNAP_REPORT_OVERLAP_H

#include "recording/recording.h"

/* The time, on perf's clock, from which every CPU has PT; or 0 unless several have timed PT. */
u64 overlap_of_pt(const struct recording *recording);

/* The time, on @buffer's clock, since which no CPU has lost events; or 0 if none ever did. */
u64 overlap_of_buffer(const struct ftrace_buffer *buffer);

/* Say the same in a sentence, which the caller must escape and free.  NULL stands for 0. */
char *overlap_word_pt(const struct recording *recording);
char *overlap_word_buffer(const struct ftrace_buffer *buffer);

#endif
