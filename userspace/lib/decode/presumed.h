/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Leaving presumed code.  A direct branch sends no packet, so if generated code has been
 * rewritten, its calls seem to go where the new code's would, and the trace may fit even so.
 * Only psb_period.c uses this.
 */
#ifndef PTSNAP_DECODE_PRESUMED_H
#define PTSNAP_DECODE_PRESUMED_H

#include "decode/walk.h"

/* @walk is at a gate.  Does a later address in the trace show that execution came that way? */
bool presumed_exit_is_confirmed(struct walk *walk);

/*
 * Whatever it entered there, that may have returned before the next event.  Returns the position
 * after that return's bit, if the trace leaves no choice; and else 0.
 */
u32 presumed_find_return(struct walk *walk);

#endif
