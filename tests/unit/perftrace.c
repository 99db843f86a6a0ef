// SPDX-License-Identifier: GPL-2.0
/* The FUP that an export to perf adds after each gap in a trace. */
#include "encode.h"
#include "write/perf/perf_pt_fixup.h"

#define RESUME WITH(fup, ip, pt_ipc_full, BASE)

static struct text rewrite(struct pt_config config)
{
	struct text text;

	perf_write_trace((struct bytes){ config.begin, config.end - config.begin },
			 text_open(&text));
	text_close(&text);
	return text;
}

static void assert_is(struct text text, struct pt_config expected)
{
	assert_int_equal(text.size, expected.end - expected.begin);
	assert_memory_equal(text.data, expected.begin, text.size);
	free(text.data);
}

static void assert_unchanged(struct pt_config config)
{
	assert_is(rewrite(config), config);
}

static void each_gap_ends_in_an_address(void **state UNUSED)
{
	struct text text = rewrite(ENCODE(HEADER, BARE(ovf), HEADER, DISABLE, BARE(ovf), HEADER));

	assert_is(text,
		  ENCODE(HEADER, BARE(ovf), RESUME, HEADER, DISABLE, BARE(ovf), RESUME, HEADER));
}

static void a_gap_with_tracing_off_after_it_gets_no_address(void **state UNUSED)
{
	assert_unchanged(ENCODE(HEADER, BARE(ovf), BARE(psb), BARE(psbend), TO(tip_pge, BASE),
				TO(fup, BASE), DISABLE));
	assert_unchanged(ENCODE(HEADER, BARE(ovf)));
}

static void a_gap_that_has_an_address_gets_no_second(void **state UNUSED)
{
	assert_unchanged(ENCODE(HEADER, BARE(ovf), RESUME, HEADER));
}

static void an_address_with_the_bytes_of_an_ovf_is_no_gap(void **state UNUSED)
{
	assert_unchanged(ENCODE(HEADER, WITH(tip, ip, pt_ipc_update_16, 0xf302), HEADER));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_gap_ends_in_an_address),
		cmocka_unit_test(a_gap_with_tracing_off_after_it_gets_no_address),
		cmocka_unit_test(a_gap_that_has_an_address_gets_no_second),
		cmocka_unit_test(an_address_with_the_bytes_of_an_ovf_is_no_gap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
