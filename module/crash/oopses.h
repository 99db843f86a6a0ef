/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping the traces of the oopses that the kernel survives. */
#ifndef PTSNAP_CRASH_OOPSES_H
#define PTSNAP_CRASH_OOPSES_H

#include <linux/ptsnap.h>

void pts_oopses_keep(const struct ptsnap_cause *cause, const char *comm);
void pts_oopses_release(void);
void pts_oopses_set_paused(bool paused);

#endif
