// SPDX-License-Identifier: GPL-2.0
/* Which file an address space had mapped at an address, at a given time. */
#include "recording/address_space.h"
#include "unit.h"

static struct binary shell = { .path = "/sh" }, program = { .path = "/program" };
static struct binary first = { .path = "/first.so" }, second = { .path = "/second.so" };

static void map(struct space *space, u64 start, u64 time, struct binary *binary)
{
	*array_push(&space->mappings) = (struct mapping){ start, start + 0x1000, 0, time, binary };
}

static const struct binary *binary_at(const struct space *space, u64 address, u64 time)
{
	const struct mapping *mapping = space_find(space, address, time).mapping;

	return mapping ? mapping->binary : NULL;
}

/*
 * A shell's child execs a program at the shell's address, and that swaps one library for
 * another.
 */
static int make_space(void **state)
{
	struct space *space = space_create(1);

	map(space, 0x400000, 10, &shell);
	map(space, 0x500000, 10, &shell);
	*array_push(&space->execs) = 100;
	map(space, 0x400000, 101, &program);
	map(space, 0x700000, 200, &first);
	map(space, 0x700000, 300, &second);
	map(space, 0x400000, TIME_FINAL, &program);
	map(space, 0x700000, TIME_FINAL, &second);
	space_finish(space);
	*state = space;
	return 0;
}

static int free_space(void **state)
{
	space_destroy(*state);
	return 0;
}

static void an_exec_replaces_everything(void **state)
{
	assert_ptr_equal(binary_at(*state, 0x400010, 50), &shell);
	assert_ptr_equal(binary_at(*state, 0x400010, 100), &program);
	assert_null(binary_at(*state, 0x500010, 150));
	assert_null(binary_at(*state, 0x700010, 50));
}

static void a_reused_address_goes_by_time(void **state)
{
	assert_ptr_equal(binary_at(*state, 0x700010, 250), &first);
	assert_int_equal(space_find(*state, 0x700010, 250).until, 300);
	assert_ptr_equal(binary_at(*state, 0x700010, 350), &second);
	/* PT's clock lags, so a time just before the first mapping finds it too. */
	assert_ptr_equal(binary_at(*state, 0x700010, 199), &first);
}

static void only_a_mapping_that_lasted_is_read_from_the_dump(void **state)
{
	assert_false(space_find(*state, 0x400010, 50).lasted);
	assert_false(space_find(*state, 0x700010, 250).lasted);
	assert_true(space_find(*state, 0x700010, 350).lasted);
}

static void mappings_from_before_lost_records_are_not_trusted(void **state)
{
	struct space *space = *state;

	space->execs.count = 0;
	space->complete_from = 150;
	assert_ptr_equal(binary_at(space, 0x400010, 160), &program);
	assert_null(binary_at(space, 0x500010, 160));
}

static void a_mapping_with_no_record_since_the_exec_is_undated(void **state)
{
	struct space *space = *state;

	map(space, 0x800000, TIME_FINAL, &second);
	assert_true(space_find(space, 0x800010, 250).is_undated);
	assert_false(space_find(space, 0x700010, 350).is_undated);
	/* With no exec, it may be from before the recording, unless that began with a list. */
	space->execs.count = 0;
	assert_false(space_find(space, 0x800010, 250).is_undated);
	space->has_first_mappings = true;
	assert_true(space_find(space, 0x800010, 250).is_undated);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_space, free_space)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(an_exec_replaces_everything),
		TEST(a_reused_address_goes_by_time),
		TEST(only_a_mapping_that_lasted_is_read_from_the_dump),
		TEST(mappings_from_before_lost_records_are_not_trusted),
		TEST(a_mapping_with_no_record_since_the_exec_is_undated),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
