// SPDX-License-Identifier: GPL-2.0
/* Which bytes of a dump's memory an extract holds, after each kind of read. */
#include "unit.h"
#include "write/extract/read_tracker.h"

/* The dump has three pages. */
#define START (16 * PAGE_BYTES)
#define END (START + 3 * PAGE_BYTES)

static struct read_tracker tracker;
static u8 buffer[PAGE_BYTES];

static size_t read_dump(struct memory *memory UNUSED, u64 address, void *out UNUSED, size_t size)
{
	return address < START || address >= END ? 0 : min_u64(size, END - address);
}

static int start_tracking(void **state UNUSED)
{
	static struct memory dump = { .read = read_dump };

	read_tracker_init(&tracker, &dump);
	return 0;
}

static void read_data(u64 offset, size_t size, size_t count)
{
	for (size_t i = 0; i < count; i++)
		memory_read(&tracker.memory, START + offset + i * size, buffer, size);
}

static void assert_spans_are(const struct spans *spans, u64 from, u64 to)
{
	for (u64 address = START - PAGE_BYTES; address < END + PAGE_BYTES; address++)
		assert_int_equal(spans_hold(spans, address),
				 address >= START + from && address < START + to);
}

/* The extract has the offsets @from to @to, with zeros before @kept_from. */
static void assert_extract_has(u64 from, u64 kept_from, u64 to)
{
	read_tracker_finish(&tracker);
	assert_spans_are(&tracker.readable, from, to);
	assert_spans_are(&tracker.kept, kept_from, to);
	read_tracker_release(&tracker);
}

static void one_byte_of_data_does_not_bring_its_page(void **state UNUSED)
{
	read_data(100, 1, 1);
	assert_extract_has(100, 100, 101);
}

static void data_of_any_size_is_kept_exactly(void **state)
{
	for (size_t size = 1; size <= 100; size++) {
		start_tracking(state);
		read_data(PAGE_BYTES - 3, size, 1);
		assert_extract_has(PAGE_BYTES - 3, PAGE_BYTES - 3, PAGE_BYTES - 3 + size);
	}
}

static void a_string_read_byte_by_byte_is_kept_whole(void **state UNUSED)
{
	read_data(100, 1, 50);
	assert_extract_has(100, 100, 150);
}

static void a_word_that_leaves_a_page_of_code_is_kept_whole(void **state UNUSED)
{
	memory_read_code(&tracker.memory, START, buffer, 1);
	read_data(PAGE_BYTES - 3, 8, 1);
	assert_extract_has(0, 0, PAGE_BYTES + 5);
}

static void a_word_of_code_at_the_end_of_a_page_brings_the_page(void **state)
{
	for (size_t size = 4; size <= 8; size += 4) {
		start_tracking(state);
		memory_read_code(&tracker.memory, START + PAGE_BYTES - size, buffer, size);
		assert_extract_has(0, 0, PAGE_BYTES);
	}
}

static void code_that_the_dump_lacks_brings_no_page(void **state UNUSED)
{
	memory_read_code(&tracker.memory, START - 1, buffer, 15);
	memory_read_code(&tracker.memory, END - 1, buffer, 15);
	assert_extract_has(2 * PAGE_BYTES, 2 * PAGE_BYTES, 3 * PAGE_BYTES);
}

static void a_run_of_saved_registers_is_kept_whole(void **state UNUSED)
{
	read_data(0, 8, 8);
	assert_extract_has(0, 0, 64);
}

static void a_search_of_a_stack_keeps_only_its_last_two_words(void **state)
{
	for (size_t size = 4; size <= 8; size += 4) {
		start_tracking(state);
		read_data(0, size, 9);
		assert_extract_has(0, 7 * size, 9 * size);
	}
}

#define TEST(name) cmocka_unit_test_setup(name, start_tracking)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(one_byte_of_data_does_not_bring_its_page),
		TEST(data_of_any_size_is_kept_exactly),
		TEST(a_string_read_byte_by_byte_is_kept_whole),
		TEST(a_word_that_leaves_a_page_of_code_is_kept_whole),
		TEST(a_word_of_code_at_the_end_of_a_page_brings_the_page),
		TEST(code_that_the_dump_lacks_brings_no_page),
		TEST(a_run_of_saved_registers_is_kept_whole),
		TEST(a_search_of_a_stack_keeps_only_its_last_two_words),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
