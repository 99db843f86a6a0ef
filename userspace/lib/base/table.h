/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A hash table from numbers to pointers.  Lookups are inline, for the decoder's
 * hot paths.  The keys may come from an untrusted dump: the hash has a random
 * seed, so whoever wrote the dump cannot choose keys that collide.
 */
#ifndef PTSNAP_BASE_TABLE_H
#define PTSNAP_BASE_TABLE_H

#include "base/base.h"

struct table_slot {
	u64 key;
	void *value; /* NULL in a free slot */
};

/* A zeroed table is empty. */
struct table {
	struct table_slot *slots;
	size_t size; /* the number of slots: a power of two, and at least twice @count */
	size_t count;
	u64 seed;
};

/*
 * Hash @key with the seed of @table, which must not be empty.
 *
 * The random multiplier alone would keep evenly spaced keys, such as tids and page
 * numbers, evenly spaced, and an unlucky one packs them into runs of thousands of
 * slots.  It takes two rounds of mixing to make the runs as short as chance does.
 */
static inline u32 table_hash(const struct table *table, u64 key)
{
	const u64 golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
	u64 hash = key * (table->seed | 1);

	hash = (hash ^ hash >> 32) * golden_ratio;
	return (hash ^ hash >> 32) * golden_ratio >> 32;
}

/* The slot that holds @key, or the free one where it belongs. */
static inline struct table_slot *table_slot(const struct table *table, u64 key)
{
	for (size_t i = table_hash(table, key);; i++) {
		struct table_slot *slot = &table->slots[i & (table->size - 1)];

		if (!slot->value || slot->key == key)
			return slot;
	}
}

/* Returns the value of @key, or NULL if there is none. */
static inline void *table_get(const struct table *table, u64 key)
{
	return table->size ? table_slot(table, key)->value : NULL;
}

/* Set the value of @key, in place of any earlier one.  @value must not be NULL. */
void table_put(struct table *table, u64 key, void *value);

/* Call @visit on each value.  The order differs from run to run, so no output may follow it. */
void table_for_each(const struct table *table, void (*visit)(void *value));

/* Empty the table and free its slots.  @destroy, unless it is NULL, is called on each value. */
void table_release(struct table *table, void (*destroy)(void *value));

#endif
