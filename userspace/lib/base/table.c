// SPDX-License-Identifier: GPL-2.0
/* A hash table with open addressing and linear probing. */
#include <sys/auxv.h>

#include "base/alloc.h"
#include "base/table.h"

#define MIN_SLOTS 16

/* The kernel gives each process 16 random bytes, which cost no system call and cannot fail. */
static u64 random_seed(void)
{
	u64 halves[2];

	memcpy(halves, (const void *)getauxval(AT_RANDOM), sizeof(halves));
	return halves[0] ^ halves[1];
}

static void grow(struct table *table)
{
	struct table old = *table;

	table->size = old.size ? 2 * old.size : MIN_SLOTS;
	table->seed = old.size ? old.seed : random_seed();
	table->slots = must(calloc(table->size, sizeof(*table->slots)));
	for (size_t i = 0; i < old.size; i++)
		if (old.slots[i].value)
			*table_slot(table, old.slots[i].key) = old.slots[i];
	free(old.slots);
}

void table_put(struct table *table, u64 key, void *value)
{
	struct table_slot *slot;

	if (2 * table->count >= table->size)
		grow(table);
	slot = table_slot(table, key);
	table->count += !slot->value;
	*slot = (struct table_slot){ key, value };
}

void table_for_each(const struct table *table, void (*visit)(void *value))
{
	for (size_t i = 0; i < table->size; i++)
		if (table->slots[i].value)
			visit(table->slots[i].value);
}

void table_release(struct table *table, void (*destroy)(void *value))
{
	if (destroy)
		table_for_each(table, destroy);
	free(table->slots);
	*table = (struct table){};
}
