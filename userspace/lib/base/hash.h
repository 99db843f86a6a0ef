/* SPDX-License-Identifier: GPL-2.0 */
/* A string hash that is the same in every run.  Crash signatures are made with it. */
#ifndef PTSNAP_BASE_HASH_H
#define PTSNAP_BASE_HASH_H

#include "base/base.h"

#define HASH_START UINT64_C(0xcbf29ce484222325)

/*
 * Add @word to @hash, by FNV-1a.  The NUL is hashed too, so that "ab", "c" differs from
 * "a", "bc".  Changing this function would change every report's signature.
 */
static inline u64 hash_word(u64 hash, const char *word)
{
	do
		hash = (hash ^ (u8)*word) * UINT64_C(0x100000001b3);
	while (*word++);
	return hash;
}

#endif
