// SPDX-License-Identifier: GPL-2.0
/* The kernel's code at a time, when some of its changes were not recorded. */
#include "recording/patches.h"
#include "unit.h"

#define SITE 0x1000
#define NOP "\x66\x90"
#define JUMP "\xeb\x05"
#define HALFWAY "\xcc\x90"
#define SIZE 2

struct site {
	struct memory memory;
	const char *code;
	struct patches patches;
};

static size_t read_site(struct memory *memory, u64 address, void *buffer, size_t size)
{
	if (address != SITE || size != SIZE)
		return 0;
	memcpy(buffer, container_of(memory, struct site, memory)->code, size);
	return size;
}

static void flip(struct site *site, u64 time, const char *before, const char *after)
{
	patches_add(&site->patches, &(struct patch){ time,
						     SITE,
						     { (const u8 *)before, SIZE },
						     { (const u8 *)after, SIZE } });
}

/* Finish the patches, for a dump that has @code at the site. */
static void finish(struct site *site, const char *code, u64 limit)
{
	site->code = code;
	patches_add_unseen(&site->patches, &site->memory, limit);
	patches_finish(&site->patches);
}

static bool is_at(const struct site *site, u64 time, const char *expected)
{
	u8 code[SIZE];

	memcpy(code, site->code, SIZE);
	patches_apply(&site->patches, time, SITE, code, SIZE, SIZE);
	return !memcmp(code, expected, SIZE);
}

/* Taking a CPU offline flips a key, and it is flipped back before that CPU is recorded. */
static int make_site(void **state)
{
	struct site *site = xzalloc(sizeof(*site));

	site->memory.read = read_site;
	site->patches.complete_from = 200;
	flip(site, 100, NOP, JUMP);
	*state = site;
	return 0;
}

static int free_site(void **state)
{
	patches_release(&((struct site *)*state)->patches);
	free(*state);
	return 0;
}

static void an_unseen_change_is_dated_to_when_all_cpus_were_recorded(void **state)
{
	finish(*state, NOP, UINT64_MAX);
	assert_true(is_at(*state, 99, NOP));
	assert_true(is_at(*state, 199, JUMP));
	assert_true(is_at(*state, 200, NOP));
}

static void an_unseen_change_is_dated_after_the_last_recorded_one(void **state)
{
	flip(*state, 400, NOP, JUMP);
	flip(*state, 300, JUMP, NOP);
	finish(*state, NOP, UINT64_MAX);
	assert_true(is_at(*state, 299, JUMP));
	assert_true(is_at(*state, 400, JUMP));
	assert_true(is_at(*state, 401, NOP));
}

static void a_change_that_the_dump_still_has_is_not_undone(void **state)
{
	finish(*state, JUMP, UINT64_MAX);
	assert_true(is_at(*state, 1000, JUMP));
}

static void a_site_that_was_half_changed_is_not_undone(void **state)
{
	finish(*state, HALFWAY, UINT64_MAX);
	assert_true(is_at(*state, 1000, JUMP));
}

static void a_site_that_may_have_changed_after_the_trace_is_not_undone(void **state)
{
	finish(*state, NOP, 100);
	assert_true(is_at(*state, 1000, JUMP));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_site, free_site)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(an_unseen_change_is_dated_to_when_all_cpus_were_recorded),
		TEST(an_unseen_change_is_dated_after_the_last_recorded_one),
		TEST(a_change_that_the_dump_still_has_is_not_undone),
		TEST(a_site_that_was_half_changed_is_not_undone),
		TEST(a_site_that_may_have_changed_after_the_trace_is_not_undone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
