/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_RECORDING_CLOCK_H
#define PTSNAP_RECORDING_CLOCK_H

#include <linux/ptsnap.h>

#include "base/base.h"

/* A TSC packet has 56 bits; take the rest from the nearest known instant. */
u64 clock_whole_tsc(const struct ptsnap_clock *clock, u64 tsc);

/* Nanoseconds on perf's clock, which sideband and the notes use. */
u64 clock_time(const struct ptsnap_clock *clock, u64 tsc);

/* A tick at @time, or a nanosecond later. */
u64 clock_tsc(const struct ptsnap_clock *clock, u64 time);

/* Whether a TSC value can be put on the ftrace clock called @name. */
bool clock_is_known(const char *name);
u64 clock_convert(const struct ptsnap_clock *clock, const char *name, u64 tsc);

/* For many times: a clock whose clock_time() is that conversion. */
struct ptsnap_clock clock_named(const struct ptsnap_clock *clock, const char *name);

#endif
