/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_INSTANCE_H
#define PTSNAP_INSTANCE_H

#include "base/alloc.h"

/* The ftrace instance that we keep running.  No other is ever touched. */
#define INSTANCE_NAME "ptsnap"

struct patterns {
	ARRAY(const char *) all;
};

/* False also if we may not look. */
bool instance_exists(void);

/*
 * Make it if need be, and turn on the events that @patterns match: SYSTEM:EVENT, or
 * either alone, with wildcards.  Complains and changes nothing unless each matches some.
 */
bool instance_start(const struct patterns *patterns);

/* Complains on failure. */
bool instance_remove(void);

size_t instance_count_events(void);

#endif
