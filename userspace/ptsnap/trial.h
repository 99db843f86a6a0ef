/* SPDX-License-Identifier: GPL-2.0 */
/* Trying a recording out, since settings that look right do not prove that PT is written. */
#ifndef PTSNAP_TRIAL_H
#define PTSNAP_TRIAL_H

/* Each returns NULL if a trace grows, and otherwise the cause with what to do about it. */

/* Record this process for a moment, unless it is recorded already. */
const char *trial_of_process(void);

/* Watch the CPUs that are being recorded. */
const char *trial_of_cpus(void);

#endif
