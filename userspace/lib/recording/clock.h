/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Conversions between the TSC, in which PT tells the time, and the kernel's clocks.  They
 * rest on the CLOCK note, which reads all the clocks at one instant and gives the TSC's
 * rate.  Without a rate, a conversion returns its argument.  On another architecture, the counter
 * behind sched_clock() stands for the TSC.
 */
#ifndef PTSNAP_RECORDING_CLOCK_H
#define PTSNAP_RECORDING_CLOCK_H

#include <linux/ptsnap.h>

#include "base/base.h"

/* Extend the 56 bits of a TSC packet to 64, by taking the value nearest to the note's. */
u64 clock_whole_tsc(const struct ptsnap_clock *clock, u64 tsc);

/* Convert a TSC value to nanoseconds on perf's clock, which sideband and the notes use. */
u64 clock_time(const struct ptsnap_clock *clock, u64 tsc);

/* The inverse of clock_time().  The result converts back to @time, or a nanosecond later. */
u64 clock_tsc(const struct ptsnap_clock *clock, u64 time);

/* Returns whether a TSC value can be converted to the ftrace clock called @name. */
bool clock_is_known(const char *name);

/* Convert a TSC value to the ftrace clock called @name. */
u64 clock_convert(const struct ptsnap_clock *clock, const char *name, u64 tsc);

/* Returns a clock whose clock_time() does clock_convert(), without a search for each call. */
struct ptsnap_clock clock_named(const struct ptsnap_clock *clock, const char *name);

#endif
