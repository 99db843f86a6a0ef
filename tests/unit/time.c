// SPDX-License-Identifier: GPL-2.0
/* Times: from the TSC to ftrace's clocks, and into ring-buffer pages. */
#include <traceevent/kbuffer.h>

#include "format/ftrace_pages.h"
#include "recording/clock.h"
#include "unit.h"

/* A TSC of 2 GHz, a little after it has outgrown a packet's 56 bits. */
static const struct ptsnap_clock clock_note = {
	.tsc = (UINT64_C(1) << 56) + 1000,
	.perf_ns = 50000,
	.sched_ns = 60000,
	.monotonic_ns = 70000,
	.mult = 1U << 30,
	.shift = 31,
};

static void a_tsc_packet_gets_its_top_byte_back(void **state UNUSED)
{
	assert_int_equal(clock_whole_tsc(&clock_note, 400), clock_note.tsc - 600);
	assert_int_equal(clock_whole_tsc(&clock_note, (UINT64_C(1) << 56) - 400),
			 clock_note.tsc - 1400);
}

static void each_clock_has_its_own_zero(void **state UNUSED)
{
	u64 tsc = clock_note.tsc - 2000;

	assert_int_equal(clock_time(&clock_note, tsc), 49000);
	assert_int_equal(clock_convert(&clock_note, "global", tsc), 49000);
	assert_int_equal(clock_convert(&clock_note, "local", tsc), 59000);
	assert_int_equal(clock_convert(&clock_note, "mono", tsc + 4000), 71000);
	assert_int_equal(clock_convert(&clock_note, "x86-tsc", tsc), tsc);
	assert_false(clock_is_known("counter"));
}

static void a_time_converts_to_the_tsc_and_back(void **state UNUSED)
{
	for (u64 time = 49990; time < 50010; time++)
		assert_in_range(clock_time(&clock_note, clock_tsc(&clock_note, time)), time,
				time + 1);
}

#define EVENTS 5000

/* libtraceevent reads back events whose sizes and time deltas straddle each limit of the format. */
static void pages_keep_each_event_and_its_time(void **state UNUSED)
{
	struct kbuffer *reader = kbuffer_alloc(KBUFFER_LSIZE_8, KBUFFER_ENDIAN_LITTLE);
	static u64 times[EVENTS], sizes[EVENTS];
	struct text file;
	struct page_writer writer = { .file = text_open(&file) };
	u64 seed = 1, time = 0;
	unsigned long long found;
	size_t next = 0;
	u8 event[256];

	for (size_t i = 0; i < EVENTS; i++) {
		time += (u64)next_random(&seed) >> next_random(&seed) % 32;
		times[i] = time;
		sizes[i] = 8 + next_random(&seed) % 200;
		memset(event, (int)i, sizes[i]);
		ftrace_pages_add_event(&writer, time, event, sizes[i]);
	}
	ftrace_pages_flush(&writer);
	text_close(&file);

	for (size_t page = 0; page < file.size; page += PAGE_BYTES) {
		kbuffer_load_subbuffer(reader, file.data + page);
		for (u8 *data = kbuffer_read_event(reader, &found); data;
		     data = kbuffer_next_event(reader, &found), next++) {
			assert_int_equal(found, times[next]);
			assert_int_equal(kbuffer_event_size(reader), align_up(sizes[next], 4));
			assert_int_equal(data[sizes[next] - 1], (u8)next);
		}
	}
	assert_int_equal(next, EVENTS);
	kbuffer_free(reader);
	free(file.data);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_tsc_packet_gets_its_top_byte_back),
		cmocka_unit_test(each_clock_has_its_own_zero),
		cmocka_unit_test(a_time_converts_to_the_tsc_and_back),
		cmocka_unit_test(pages_keep_each_event_and_its_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
