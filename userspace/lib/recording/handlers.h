/* SPDX-License-Identifier: GPL-2.0 */
/* Checking that the handler of each kept fault was still running at the dump. */
#ifndef PTSNAP_RECORDING_HANDLERS_H
#define PTSNAP_RECORDING_HANDLERS_H

#include "recording/recording.h"

/* Drop the kept faults that their thread had got past.  Call it on a finished recording. */
void handlers_check(struct recording *recording);

#endif
