/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_PT_CONFIG_H
#define PTSNAP_PT_CONFIG_H

#include "base/base.h"

/* Bits of an intel_pt event's perf_event_attr.config, which is laid out as IA32_RTIT_CTL. */
#define PT_CONFIG_PASS_THROUGH (UINT64_C(1) << 0) /* if clear, perf sets BRANCH itself */
#define PT_CONFIG_CYC (UINT64_C(1) << 1)
#define PT_CONFIG_MTC (UINT64_C(1) << 9)
#define PT_CONFIG_TSC (UINT64_C(1) << 10)
#define PT_CONFIG_NORETCOMP (UINT64_C(1) << 11)
#define PT_CONFIG_BRANCH (UINT64_C(1) << 13)
#define PT_CONFIG_MTC_PERIOD_SHIFT 14
#define PT_CONFIG_MTC_PERIOD_BITS (UINT64_C(0xf) << PT_CONFIG_MTC_PERIOD_SHIFT)
#define PT_CONFIG_NO_TNT (UINT64_C(1) << 55)

#endif
