/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_OUTPUT_SUMMARY_H
#define PTSNAP_OUTPUT_SUMMARY_H

#include "recording.h"

/* What crashed, and its last few calls. */
void summary_print(struct recording *recording, FILE *file);

#endif
