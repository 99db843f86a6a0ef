/* SPDX-License-Identifier: GPL-2.0 */
/* Our ftrace instance, where the kernel's command line has put it in memory that outlasts a reboot. */
#ifndef PTSNAP_PERSISTENT_H
#define PTSNAP_PERSISTENT_H

#include <tracefs.h>

#include "base/base.h"

bool persistent_is(struct tracefs_instance *instance);

/* Whether any event or tracer is enabled in it. */
bool persistent_is_in_use(struct tracefs_instance *instance);

/* Whether it holds events of an earlier boot.  If so, complain that we @cannot, and what to do. */
bool persistent_refuses(struct tracefs_instance *instance, const char *cannot);

/*
 * Make it ready for this boot's events, if it is a persistent one.  Complains and returns false on
 * failure, or if it holds an earlier boot's.
 */
bool persistent_take_over(struct tracefs_instance *instance);

/* Turn it off, and empty it unless it holds an earlier boot's events.  Sets errno on failure. */
bool persistent_stop(struct tracefs_instance *instance);

#endif
