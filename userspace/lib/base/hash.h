/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BASE_HASH_H
#define PTSNAP_BASE_HASH_H

#include "base/base.h"

#define HASH_START UINT64_C(0xcbf29ce484222325)

/* FNV-1a.  The NUL parts one word from the next.  Reports' signatures depend on this. */
static inline u64 hash_word(u64 hash, const char *word)
{
	do
		hash = (hash ^ (u8)*word) * UINT64_C(0x100000001b3);
	while (*word++);
	return hash;
}

#endif
