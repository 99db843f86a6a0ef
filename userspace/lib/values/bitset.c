// SPDX-License-Identifier: GPL-2.0
#include "values/bitset.h"

#define WORD_SHIFT 6

static size_t level_size(u32 size, int level)
{
	return (((size_t)size >> WORD_SHIFT * (level + 1)) + 1) * sizeof(u64);
}

void bitset_init(struct bitset *set, u32 size)
{
	set->size = size;
	for (int level = 0; level < BITSET_LEVELS; level++)
		set->levels[level] = xzalloc(level_size(size, level));
}

void bitset_release(struct bitset *set)
{
	for (int level = 0; level < BITSET_LEVELS; level++)
		free(set->levels[level]);
}

void bitset_copy(struct bitset *to, const struct bitset *from)
{
	for (int level = 0; level < BITSET_LEVELS; level++)
		memcpy(to->levels[level], from->levels[level], level_size(from->size, level));
}

void bitset_put(struct bitset *set, u32 number, bool is_member)
{
	for (int level = 0; level < BITSET_LEVELS; level++, number >>= WORD_SHIFT) {
		u64 *word = &set->levels[level][number >> WORD_SHIFT];
		u64 bit = UINT64_C(1) << number % 64;

		*word = is_member ? *word | bit : *word & ~bit;
		is_member = *word;
	}
}

u32 bitset_next(const struct bitset *set, u32 from, u32 end)
{
	u64 at = from;
	int level = 0;

	while (at << WORD_SHIFT * level < end) {
		u64 word = set->levels[level][at >> WORD_SHIFT] >> at % 64;

		if (word && !level)
			return min_u64(at + __builtin_ctzll(word), end);
		if (word) {
			at = (at + __builtin_ctzll(word)) << WORD_SHIFT;
			level--;
		} else if (level < BITSET_LEVELS - 1) {
			at = (at >> WORD_SHIFT) + 1;
			level++;
		} else {
			at = (at | 63) + 1;
		}
	}
	return end;
}
