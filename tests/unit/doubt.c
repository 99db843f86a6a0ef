// SPDX-License-Identifier: GPL-2.0
/* The report, on a trace that nothing stopped, and whose last period may be older trace. */
#include "make_kernel.h"
#include "pt/packets.h"
#include "report/saved_state.h"

#define ZEROS "\0\0\0\0\0\0\0\0"
#define STACK_WITH_CALL AT(0x10)
#define STACK_WITHOUT AT(0x18)

/* f0 is "jnz .; call panic; nop", and panic() at 8 is "jnz .".  The two stacks follow. */
#define MAY_PANIC \
	CODE("\x75\xfe\xe8\x01\0\0\0\x90\x75\xfe\0\0\0\0\0\0\x07\0\0\x81\xff\xff\xff\xff" ZEROS)

/* f0 is "call f1; nop", f1 is "jnz .; ret", and f2 is "nop; jnz .". */
#define MAY_STRAY CODE("\xe8\x0b\0\0\0\x90\0\0" ZEROS "\x75\xfe\xc3\0\0\0\0\0" ZEROS "\x90\x75\xfe")

static struct recording *doubt_its_end(struct recording *recording)
{
	struct stream *stream = recording->streams.items[0];

	stream->stale_tail_bytes = stream->trace.size - packets_find_psb(stream->trace, PSB_SIZE);
	return recording;
}

static struct recording *make_panic(void)
{
	struct recording *recording = make(MAY_PANIC,
					   ENCODE(START(0, 1), TNT(1, 1), START(0, 2), TNT(2, 1)));

	symbols_add(&recording->kernel_symbols, AT(8), 't', "panic");
	return doubt_its_end(recording);
}

static struct recording *make_stray(void)
{
	return make(MAY_STRAY, ENCODE(START(0, 1), TNT(1, 1), START(0x10, 2), TNT(1, 0),
				      TO(tip, AT(0x21)), TNT(1, 1)));
}

static void save_registers(struct recording *recording, int cpu, u64 stack)
{
	*array_push(&recording->threads) = (struct thread_state){ .cpu = cpu,
								  .registers[REGISTER_SP] = stack };
}

static void assert_reports(struct recording *recording, const char *expected)
{
	struct report report;
	struct text text;

	recording_finish(recording);
	report_make(&report, recording, &(struct report_options){});
	fprintf(text_open(&text), "cpu%d %s in %s", report.accounts.items[0].stream->info.cpu,
		report.fault.is_traced ? "died" : "was", report.fault.place.function.name);
	array_for_each(finding, &report.findings)
		fprintf(text.file, ", %s", finding_name(finding->kind));
	assert_string_equal(text_close(&text), expected);
	free(text.data);
	report_release(&report);
	recording_destroy(recording);
}

static void a_panic_that_the_stack_has_is_believed(void **state UNUSED)
{
	struct recording *recording = make_panic();

	save_registers(recording, 0, STACK_WITH_CALL);
	assert_reports(recording, "cpu0 died in f0");
}

static void so_is_one_with_no_stack_to_ask(void **state UNUSED)
{
	assert_reports(make_panic(), "cpu0 died in f0");
}

static void one_that_the_stack_lacks_is_not(void **state UNUSED)
{
	struct recording *recording = make_panic();

	save_registers(recording, 0, STACK_WITHOUT);
	assert_reports(recording, "cpu0 was in f0");
}

static void nor_does_it_hide_the_cpu_that_died(void **state UNUSED)
{
	struct recording *recording = make_panic();
	struct stream *other = recording_stream(recording, 2);

	other->trace = recording->streams.items[0]->trace;
	other->info.cpu = 1;
	save_registers(recording, 0, STACK_WITHOUT);
	save_registers(recording, 1, STACK_WITH_CALL);
	assert_reports(recording, "cpu1 died in f0");
}

static void a_doubtful_return_is_no_finding(void **state UNUSED)
{
	assert_reports(make_stray(), "cpu0 was in f2, corrupt-return");
	assert_reports(doubt_its_end(make_stray()), "cpu0 was in f1");
}

static void unless_that_cpu_is_known_to_have_crashed(void **state UNUSED)
{
	struct recording *recording = doubt_its_end(make_stray());

	recording->cause.reason = PTSNAP_REASON_OOPS;
	recording->streams.items[0]->described = true;
	recording->streams.items[0]->info.flags = PTSNAP_STREAM_KERNEL;
	assert_reports(recording, "cpu0 was in f2, corrupt-return");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_panic_that_the_stack_has_is_believed),
		cmocka_unit_test(so_is_one_with_no_stack_to_ask),
		cmocka_unit_test(one_that_the_stack_lacks_is_not),
		cmocka_unit_test(nor_does_it_hide_the_cpu_that_died),
		cmocka_unit_test(a_doubtful_return_is_no_finding),
		cmocka_unit_test(unless_that_cpu_is_known_to_have_crashed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
