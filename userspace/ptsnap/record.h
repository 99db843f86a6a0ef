/* SPDX-License-Identifier: GPL-2.0 */
/* What "ptsnap record" offers to the other commands. */
#ifndef PTSNAP_RECORD_H
#define PTSNAP_RECORD_H

/*
 * Record this process with the defaults while @trial runs, and return its result.  If the
 * process cannot be recorded, return the cause with what to do about it.
 */
const char *record_self_during(const char *(*trial)(void));

#endif
