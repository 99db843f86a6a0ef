/* SPDX-License-Identifier: GPL-2.0 */
/* The ftrace instance that "ptsnap record --events" keeps running.  No other is touched. */
#ifndef PTSNAP_INSTANCE_H
#define PTSNAP_INSTANCE_H

#include <linux/ptsnap.h>

#include "base/alloc.h"

#define INSTANCE_NAME PTSNAP_INSTANCE

struct patterns {
	ARRAY(const char *) all;
};

/* Returns false if we have no permission to look, or if it is a persistent one that is unused. */
bool instance_exists(void);

/*
 * Make the instance if need be, and turn on the events that @patterns match: SYSTEM:EVENT, or
 * either alone, with wildcards.  Complains and changes nothing unless each pattern matches some.
 */
bool instance_start(const struct patterns *patterns);

/* Remove the instance, with its events, or empty a persistent one.  Complains and returns false on failure. */
bool instance_remove(void);

/* How many kinds of event are turned on. */
size_t instance_count_events(void);

#endif
