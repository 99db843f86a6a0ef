// SPDX-License-Identifier: GPL-2.0
/*
 * The report on a trace with a stale tail: nothing stopped the ring, so its last
 * PSB period may run into older trace.
 */
#include "make_kernel.h"
#include "pt/packets.h"
#include "report/saved_state.h"

#define ZEROS "\0\0\0\0\0\0\0\0"
#define STACK_WITH_CALL AT(0x10)
#define STACK_WITHOUT AT(0x18)

/*
 * f0 is "jnz .; call panic; nop", and panic() at 8 is "jnz .".  Two stacks follow,
 * of which the first holds the return address of that call.
 */
#define MAY_PANIC \
	CODE("\x75\xfe\xe8\x01\0\0\0\x90\x75\xfe\0\0\0\0\0\0\x07\0\0\x81\xff\xff\xff\xff" ZEROS)

/* f0 is "call f1; nop", f1 is "jnz .; ret", and f2 is "nop; jnz .". */
#define MAY_RETURN_BADLY \
	CODE("\xe8\x0b\0\0\0\x90\0\0" ZEROS "\x75\xfe\xc3\0\0\0\0\0" ZEROS "\x90\x75\xfe")

/* Make all that follows the first PSB period the stale tail. */
static struct recording *with_stale_tail(struct recording *recording)
{
	struct stream *stream = recording->streams.items[0];

	stream->stale_tail_bytes = stream->trace.size - packets_find_psb(stream->trace, PSB_SIZE);
	return recording;
}

/* The call of panic() is in the stale tail. */
static struct recording *make_panic(void)
{
	struct recording *recording = make(MAY_PANIC,
					   ENCODE(START(0, 1), TNT(1, 1), START(0, 2), TNT(2, 1)));

	symbols_add(&recording->kernel_symbols, AT(8), 't', "panic");
	return with_stale_tail(recording);
}

/* In the second PSB period, f1 returns into f2 and not to f0. */
static struct recording *make_bad_return(void)
{
	return make(MAY_RETURN_BADLY, ENCODE(START(0, 1), TNT(1, 1), START(0x10, 2), TNT(1, 0),
					     TO(tip, AT(0x21)), TNT(1, 1)));
}

static void save_registers(struct recording *recording, int cpu, u64 stack)
{
	*array_push(&recording->threads) =
		(struct thread_state){ .cpu = cpu, .ip = AT(0), .registers[REGISTER_SP] = stack };
}

/*
 * Report on @recording, and destroy it.  @expected has the first CPU, its fault and
 * the findings.
 */
static void assert_reports(struct recording *recording, const char *expected)
{
	struct report report;
	struct text text;

	recording_finish(recording);
	report_make(&report, recording, &(struct report_options){});
	fprintf(text_open(&text), "cpu%d %s in %s", report.streams.items[0].stream->info.cpu,
		report.fault.is_traced ? "died" : "was", report.fault.place.function.name);
	array_for_each(finding, &report.findings)
		fprintf(text.file, ", %s", finding_name(finding->kind));
	assert_string_equal(text_close(&text), expected);
	free(text.data);
	report_release(&report);
	recording_destroy(recording);
}

static void a_panic_in_the_tail_counts_if_the_stack_has_it(void **state UNUSED)
{
	struct recording *recording = make_panic();

	save_registers(recording, 0, STACK_WITH_CALL);
	assert_reports(recording, "cpu0 died in f0");
}

static void a_panic_in_the_tail_counts_if_no_stack_was_saved(void **state UNUSED)
{
	assert_reports(make_panic(), "cpu0 died in f0");
}

static void a_panic_in_the_tail_is_ignored_if_the_stack_lacks_it(void **state UNUSED)
{
	struct recording *recording = make_panic();

	save_registers(recording, 0, STACK_WITHOUT);
	assert_reports(recording, "cpu0 was in f0");
}

static void a_false_panic_does_not_hide_the_cpu_that_died(void **state UNUSED)
{
	struct recording *recording = make_panic();
	struct stream *other = recording_stream(recording, 2);

	other->trace = recording->streams.items[0]->trace;
	other->info.cpu = 1;
	save_registers(recording, 0, STACK_WITHOUT);
	save_registers(recording, 1, STACK_WITH_CALL);
	assert_reports(recording, "cpu1 died in f0");
}

static void a_bad_return_in_the_tail_is_ignored(void **state UNUSED)
{
	assert_reports(make_bad_return(), "cpu0 was in f2, corrupt-return");
	assert_reports(with_stale_tail(make_bad_return()), "cpu0 was in f1");
}

static void a_bad_return_in_the_tail_counts_on_the_crashed_cpu(void **state UNUSED)
{
	struct recording *recording = with_stale_tail(make_bad_return());

	recording->cause.reason = PTSNAP_REASON_OOPS;
	recording->streams.items[0]->described = true;
	recording->streams.items[0]->info.flags = PTSNAP_STREAM_KERNEL;
	assert_reports(recording, "cpu0 was in f2, corrupt-return");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_panic_in_the_tail_counts_if_the_stack_has_it),
		cmocka_unit_test(a_panic_in_the_tail_counts_if_no_stack_was_saved),
		cmocka_unit_test(a_panic_in_the_tail_is_ignored_if_the_stack_lacks_it),
		cmocka_unit_test(a_false_panic_does_not_hide_the_cpu_that_died),
		cmocka_unit_test(a_bad_return_in_the_tail_is_ignored),
		cmocka_unit_test(a_bad_return_in_the_tail_counts_on_the_crashed_cpu),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
