/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_REPORT_SIGNATURE_H
#define PTSNAP_REPORT_SIGNATURE_H

#include "report/report.h"

/* A number that the same crash gives in every run. */
u64 signature_of(const struct report *report);

#endif
