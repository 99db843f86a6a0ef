/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_INPUT_PERFAUX_H
#define PTSNAP_INPUT_PERFAUX_H

#include "linux/structs.h"

/* Make a stream of each PT buffer that a perf had, in a recording that has none yet. */
void perfaux_read(struct kernel *kernel);

#endif
