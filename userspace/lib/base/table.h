/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BASE_TABLE_H
#define PTSNAP_BASE_TABLE_H

#include "base/base.h"

struct table_slot {
	u64 key;
	void *value;
};

/* A hash table from numbers to pointers, for the decoder's hot paths.  Zeroed, it is empty. */
struct table {
	struct table_slot *slots;
	size_t size; /* a power of two */
	size_t count;
};

static inline struct table_slot *table_slot(const struct table *table, u64 key)
{
	size_t i = key * UINT64_C(0x9e3779b97f4a7c15) >> 32;

	for (;; i++) {
		struct table_slot *slot = &table->slots[i & (table->size - 1)];

		if (!slot->value || slot->key == key)
			return slot;
	}
}

/* NULL if it has none. */
static inline void *table_get(const struct table *table, u64 key)
{
	return table->size ? table_slot(table, key)->value : NULL;
}

/* Replaces an earlier one.  @value is not NULL. */
void table_put(struct table *table, u64 key, void *value);

void table_for_each(const struct table *table, void (*visit)(void *value));

/* @destroy, unless it is NULL, is called on each value. */
void table_release(struct table *table, void (*destroy)(void *value));

#endif
