/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_OBSTACLE_H
#define PTSNAP_OBSTACLE_H

#include "base/base.h"

/*
 * What stands in the way of a recording, and what to do about it; NULL if
 * nothing of that kind does.
 */
const char *obstacle_in_processor(void);
const char *obstacle_in_module(void);
const char *obstacle_in_permissions(bool all_cpus);

#endif
