// SPDX-License-Identifier: GPL-2.0
/* The hash table on keys that a hostile dump could choose, and the set that is built on it. */
#include "base/set.h"
#include "unit.h"

#define KEYS 20000

/* The most slots in a row that are in use, which bounds the cost of any lookup. */
static size_t longest_run(const struct table *table)
{
	size_t longest = 0, run = 0;

	for (size_t i = 0; i < table->size; i++) {
		run = table->slots[i].value ? run + 1 : 0;
		longest = max_u64(longest, run);
	}
	return longest;
}

/*
 * With under a third of the slots in use, a random hash makes a run of 200 in fewer
 * than one table in 10^30.  A hash that the keys defeat makes one of thousands.
 */
static void assert_multiples_spread(u64 step)
{
	struct table table = {};

	for (u64 i = 0; i < KEYS; i++)
		table_put(&table, i * step, &table);
	assert_int_equal(table.count, KEYS);
	assert_in_range(longest_run(&table), 1, 200);
	table_release(&table, NULL);
}

static void keys_that_differ_in_few_bits_do_not_collide(void **state UNUSED)
{
	for (int shift = 0; shift <= 49; shift++)
		assert_multiples_spread(UINT64_C(1) << shift);
}

/* The inverse of the hash's one constant, whose multiples that constant alone would not mix. */
static void keys_crafted_against_the_constant_do_not_collide(void **state UNUSED)
{
	assert_multiples_spread(UINT64_C(0xf1de83e19937733d));
}

static void a_set_takes_each_number_once(void **state UNUSED)
{
	struct set set = {};

	for (u64 i = 0; i < KEYS; i++) {
		assert_false(set_has(&set, -i));
		assert_true(set_add(&set, -i));
		assert_false(set_add(&set, -(i / 2)));
		assert_true(set_has(&set, -i));
	}
	set_release(&set);
	assert_false(set_has(&set, 0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(keys_that_differ_in_few_bits_do_not_collide),
		cmocka_unit_test(keys_crafted_against_the_constant_do_not_collide),
		cmocka_unit_test(a_set_takes_each_number_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
