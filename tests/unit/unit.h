/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_UNIT_UNIT_H
#define PTSNAP_UNIT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* cmocka.h needs the four headers above, and does not include them. */
#include <cmocka.h>

#include "base/alloc.h"

/* A pseudo-random number from the caller's seed, so that a failure can be repeated. */
static inline u32 next_random(u64 *state)
{
	*state = *state * 6364136223846793005 + 1442695040888963407;
	return *state >> 33;
}

#endif
