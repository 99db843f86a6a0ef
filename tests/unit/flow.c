// SPDX-License-Identifier: GPL-2.0
/* The decoder, on packets that processors send and the emulator does not, and on gaps. */
#include "base/parallel.h"
#include "calls/calls.h"
#include "calls/count.h"
#include "make_kernel.h"
#include "pt/packets.h"

static void list_step(void *file, const struct flow_step *step)
{
	u64 address = step->address;

	for (size_t i = 0; step->kind == FLOW_BLOCK && i < step->count;
	     address += step->block->sizes[i++])
		fprintf(file, "%" PRIx64 " ", address - BASE);
	if (step->kind == FLOW_GAP)
		fputs("gap ", file);
	if (step->kind == FLOW_SAMPLE)
		fputs("sample ", file);
}

static void list_call(void *file, const struct call *call)
{
	if (call->kind == CALL_GAP)
		fputs("gap ", file);
	else
		fprintf(file, "%s%s@%u ", call->kind == CALL_ENTER ? "+" : "-", call->function.name,
			call->depth);
}

/*
 * Decode @recording, and destroy it.  @instructions is the offset of each
 * instruction that should run.  @calls, unless it is NULL, has "+f@depth" for each
 * entry and "-f@depth" for each exit.
 */
static void assert_runs(struct recording *recording, const char *instructions, const char *calls)
{
	struct stream *stream = recording->streams.items[0];
	struct image *image;
	struct text text;

	recording_finish(recording);
	image = image_create(recording, stream);
	flow_decode(recording, stream, 0, image, list_step, text_open(&text));
	assert_string_equal(text_close(&text), instructions);
	free(text.data);
	calls_decode(recording, stream, 0, list_call, text_open(&text));
	text_close(&text);
	if (calls)
		assert_string_equal(text.data, calls);
	free(text.data);
	image_destroy(image);
	recording_destroy(recording);
}

/* 0: jnz 0; 2: jmp *%rax; 4: jnz 4; 6: nop; 7: nop */
#define LOOPS CODE("\x75\xfe\xff\xe0\x75\xfe\x90\x90")

static void a_deferred_tip_keeps_its_place(void **state UNUSED)
{
	assert_runs(make(LOOPS, ENCODE(HEADER, TNT(4, 0xa), TO(tip, AT(4)), STOP(7))),
		    "0 0 2 4 4 6 ", NULL);
}

static void a_long_tnt_and_padding_are_read(void **state UNUSED)
{
	assert_runs(make(LOOPS, ENCODE(HEADER, BARE(pad), WITH(tnt_64, tnt, 8, 0xfe), BARE(pad),
				       STOP(2), BARE(pad), BARE(pad))),
		    "0 0 0 0 0 0 0 0 ", NULL);
}

static void power_and_guest_packets_do_not_affect_the_flow(void **state UNUSED)
{
	assert_runs(make(LOOPS,
			 ENCODE(HEADER, TNT(1, 1), WITH(mwait, mwait, 1, 1), WITH(pwre, pwre, 1, 1),
				WITH(exstop, exstop, 1), TO(fup, AT(0)), WITH(pwrx, pwrx, 1, 1, 1),
				WITH(cbr, cbr, 20), WITH(vmcs, vmcs, 0x1000),
				WITH(pip, pip, 0x2000), TNT(1, 0), STOP(2))),
		    "0 0 ", NULL);
}

static void a_sample_after_timing_packets_precedes_what_runs_next(void **state UNUSED)
{
#define WAITING HEADER, STOP(0), BARE(psb), BARE(psbend), WITH(mtc, mtc, 1), WITH(mtc, mtc, 2)
	struct pt_config piece = ENCODE(WAITING);
	struct recording *recording = make(LOOPS, ENCODE(WAITING, TO(tip_pge, AT(6)), STOP(7)));

	*array_push(&recording->streams.items[0]->samples) =
		(struct sample){ .offset = piece.end - piece.begin, .event = "event" };
	assert_runs(recording, "sample 6 ", NULL);
}

static void ptwrite_is_an_ordinary_instruction(void **state UNUSED)
{
	/* ptwrite %eax; jnz 0; nop */
	assert_runs(make(CODE("\xf3\x0f\xae\xe0\x75\xfa\x90"),
			 ENCODE(HEADER, WITH(ptw, ptw, 7, 0, 1), TO(fup, AT(0)), TNT(1, 0),
				STOP(7))),
		    "0 4 6 ", NULL);
}

static void an_aborted_transaction_goes_to_its_handler(void **state UNUSED)
{
	/* 0: xbegin 8; 6: nop; 7: nop; 8: nop; 9: nop */
	assert_runs(make(CODE("\xc7\xf8\x02\0\0\0\x90\x90\x90\x90"),
			 ENCODE(HEADER, MODE(tsx, .intx = 1), TO(fup, AT(0)), MODE(tsx, .abrt = 1),
				TO(fup, AT(7)), TO(tip, AT(8)), STOP(9))),
		    "0 6 8 ", "+f0@0 ");
}

static struct recording *on_model(int model, struct recording *recording)
{
	recording->machine.family = 6;
	recording->machine.model = model;
	return recording;
}

#define BROADWELL 0x3d
#define SKYLAKE 0x4e
#define GOLDMONT 0x5c
/* No processor has this number yet. */
#define FUTURE 0xfe

/* These are an EVD with CR2, the CFE of an interrupt, and the CFE of an IRET with its own FUP. */
#define EVD RAW(3, 0x5302), RAW(8, 0x1234)
#define CFE_INTERRUPT RAW(4, 0x0e011302)
#define CFE_IRET RAW(4, 0x00821302)

static void event_trace_does_not_affect_the_flow(void **state UNUSED)
{
	/* 0: nop; 1: cli; 2: nop; 3: nop; 4: iretq */
	assert_runs(make(CODE("\x90\xfa\x90\x90\x48\xcf"),
			 ENCODE(HEADER, MODE(exec, .csl = 1), TO(fup, AT(2)), EVD, CFE_INTERRUPT,
				TO(fup, AT(2)), TO(tip, AT(4)), CFE_IRET, TO(fup, AT(4)),
				TO(tip, AT(2)), STOP(3))),
		    "0 1 4 2 ", NULL);
}

static void triggers_and_pebs_blocks_do_not_affect_the_flow(void **state UNUSED)
{
	/* Outside the block, the first byte of each BIP would be a TNT. */
	assert_runs(make(LOOPS, ENCODE(HEADER, TNT(1, 1), RAW(3, 0x0100d9), RAW(5, 0x0001c0d9),
				       TO(fup, AT(0)), RAW(3, 0x816302), RAW(5, 0x0c),
				       RAW(3, 0x046302), RAW(1, 0x14), RAW(8, UINT64_MAX),
				       RAW(2, 0xb302), TO(fup, AT(0)), TNT(1, 0), STOP(2))),
		    "0 0 ", NULL);
}

static void each_ptwrite_in_a_loop_is_listed(void **state UNUSED)
{
	/* 0: ptwrite %eax; 4: jmp 0 */
	assert_runs(make(CODE("\xf3\x0f\xae\xe0\xeb\xfa"),
			 ENCODE(HEADER, WITH(ptw, ptw, 7, 0, 1), TO(fup, AT(0)),
				WITH(ptw, ptw, 7, 0, 1), TO(fup, AT(0)), STOP(4))),
		    "0 4 0 ", NULL);
}

static void the_branches_of_apx_and_fred_are_followed(void **state UNUSED)
{
	/* 0: push2 %rbx, %rax; 6: jmpabs; 11: erets; 15: eretu; 19: nop */
	assert_runs(make(CODE("\x62\xf4\x7c\x18\xff\xf3\xd5\x00\xa1\x11\0\0\x81\xff\xff\xff\xff"
			      "\xf2\x0f\x01\xca\xf3\x0f\x01\xca\x90"),
			 ENCODE(HEADER, TO(tip, AT(0x11)), TO(tip, AT(0x15)), DISABLE)),
		    "0 6 11 15 ", NULL);
}

/* 0: vmresume; 3: nop; 4: nop */
#define HYPERVISOR CODE("\x0f\x01\xc3\x90\x90")
#define TO_GUEST WITH(pip, pip, 0x5000, 1)
#define TO_HOST WITH(pip, pip, 0x1000, 0)

static void a_guest_is_a_gap_even_at_the_addresses_of_the_host(void **state UNUSED)
{
	assert_runs(make(HYPERVISOR, ENCODE(HEADER, TO_GUEST, TO(tip, AT(3)), TNT(2, 1), STOP(4),
					    TO_HOST, TO(tip_pge, AT(3)), STOP(4))),
		    "0 gap 3 ", NULL);
	assert_runs(make(HYPERVISOR, ENCODE(BARE(psb), TO(fup, AT(3)), TO_GUEST, BARE(psbend),
					    TO(fup, AT(4)), TO_HOST, TO(tip, AT(4)), STOP(5))),
		    "gap 4 ", NULL);
}

static void note_time(void *latest, const struct flow_step *step)
{
	*(u64 *)latest = step->tsc;
	assert_false(step->is_loss);
}

static void the_timestamps_of_a_guest_are_ignored(void **state UNUSED)
{
	struct recording *recording = make(HYPERVISOR,
					   ENCODE(START(0, 1000), WITH(tma, tma, 0, 0), TO_GUEST,
						  TO(tip, AT(3)), BARE(psb), TIME(900000),
						  WITH(tma, tma, 9, 0), TO_GUEST, TO(fup, AT(3)),
						  BARE(psbend), WITH(mtc, mtc, 5), TO(fup, AT(4)),
						  TO_HOST, TO(tip, AT(4)), STOP(5)));
	struct stream *stream = recording->streams.items[0];
	struct image *image = image_create(recording, stream);
	u64 latest = 0;

	recording->machine.cpuid_15_eax = 1;
	recording->machine.cpuid_15_ebx = 10;
	recording_finish(recording);
	flow_decode(recording, stream, 0, image, note_time, &latest);
	assert_int_equal(latest, 1000 + 5 * 10);
	assert_int_equal(packets_next_tsc(stream->trace, 1), 0);
	image_destroy(image);
	recording_destroy(recording);
}

static void erratum_bdm64_drops_the_path_before_an_abort(void **state UNUSED)
{
	/* The first branch was taken, though its bit says otherwise. */
	const struct pt_config config = ENCODE(HEADER, TNT(1, 0), MODE(tsx, .abrt = 1),
					       TO(fup, AT(0)), TO(tip, AT(6)), STOP(7));

	assert_runs(on_model(BROADWELL, make(LOOPS, config)), "0 6 ", NULL);
	assert_runs(on_model(SKYLAKE, make(LOOPS, config)), "gap 6 ", NULL);
}

static void erratum_skd007_hides_no_overflow(void **state UNUSED)
{
	assert_runs(on_model(SKYLAKE, make(LOOPS, ENCODE(HEADER, RAW(1, 0xf7), BARE(ovf),
							 TO(fup, AT(6)), STOP(7)))),
		    "gap 6 ", NULL);
}

static void erratum_skd022_is_assumed_on_new_models(void **state UNUSED)
{
	const struct pt_config config = ENCODE(HEADER, STOP(0));

	assert_runs(on_model(FUTURE, make(HYPERVISOR, config)), "0 ", NULL);
	assert_runs(on_model(GOLDMONT, make(HYPERVISOR, config)), "", NULL);
}

static void erratum_skl014_ends_tracing_at_a_direct_jump(void **state UNUSED)
{
	/* 0: jmp 3; 2: nop; 3: syscall */
	struct recording *recording =
		on_model(SKYLAKE, make(CODE("\xeb\x01\x90\x0f\x05"), ENCODE(HEADER, DISABLE)));

	*array_push(&recording->streams.items[0]->filters) = (struct ptsnap_filter){ .start = BASE,
										     .size = 3 };
	assert_runs(recording, "0 ", NULL);
}

static void erratum_skz84_costs_only_the_tma(void **state UNUSED)
{
	const struct pt_config config = ENCODE(HEADER, RAW(8, 0xc900010101017302), TNT(1, 0),
					       STOP(2));

	assert_runs(on_model(FUTURE, make(LOOPS, config)), "0 ", NULL);
	assert_runs(on_model(SKYLAKE, make(LOOPS, config)), "gap ", NULL);
}

/* These are SKD010, APL11 and APL12. */
static void the_errata_of_an_overflow_are_tolerated_on_any_model(void **state UNUSED)
{
	assert_runs(make(LOOPS, ENCODE(HEADER, BARE(ovf), TO(tip, AT(6)), STOP(7))), "gap 6 ",
		    NULL);
	assert_runs(make(LOOPS, ENCODE(HEADER, BARE(ovf), DISABLE, TO(tip_pge, AT(6)), STOP(7))),
		    "gap 6 ", NULL);
	assert_runs(make(LOOPS,
			 ENCODE(HEADER, BARE(ovf), TO(fup, AT(0)), TO(tip_pge, AT(6)), STOP(7))),
		    "gap 6 ", NULL);
}

static void erratum_bdm70_is_tolerated_on_any_model(void **state UNUSED)
{
	assert_runs(make(LOOPS, ENCODE(HEADER, TO(tip_pge, AT(6)), STOP(7))), "6 ", NULL);
}

static void tracing_ends_at_sysret_and_not_at_the_cr3_write(void **state UNUSED)
{
	/* mov %rdi, %cr3; nop; sysretq */
	assert_runs(make(CODE("\x0f\x22\xdf\x90\x48\x0f\x07"), ENCODE(HEADER, DISABLE)), "0 3 4 ",
		    NULL);
}

#define FILL "\x90\x90\x90\x90\x90\x90\x90\x90\x90"
/* f0 calls f1, which calls f2, which loops: "call +11; nop; ret", and "jnz .; ret". */
#define NESTED CODE("\xe8\x0b\0\0\0\x90\xc3" FILL "\xe8\x0b\0\0\0\x90\xc3" FILL "\x75\xfe\xc3")

static void an_overflow_invents_no_frames(void **state UNUSED)
{
	/* No PSB follows the overflow. */
	assert_runs(make(NESTED, ENCODE(HEADER, TNT(1, 1), BARE(ovf), TO(fup, AT(0x20)), TNT(1, 0),
					TO(tip, AT(0x15)), TO(tip, AT(5)), STOP(6))),
		    "0 10 20 gap 20 22 15 16 5 ", "+f0@0 +f1@1 +f2@2 gap +f2@0 -f2@0 ");
}

static void an_interrupt_does_not_hide_a_switch_of_stacks(void **state UNUSED)
{
	/* f0 calls f1, which does "mov %rdi, %rsp; nop; ret", and so starts f2. */
	struct bytes code = CODE("\xe8\x0b\0\0\0\x90\xc3" FILL "\x48\x89\xfc\x90\xc3\x90\x90" FILL
				 "\x90\x90");

	assert_runs(make(code, ENCODE(HEADER, STOP(0x13), TO(tip_pge, AT(0x13)), TO(tip, AT(0x20)),
				      STOP(0x21))),
		    "0 10 13 14 20 ", "+f0@0 +f1@1 -f1@1 -f0@0 +f2@0 ");
}

static void an_overflow_at_the_very_end_is_a_gap(void **state UNUSED)
{
	assert_runs(make(LOOPS, ENCODE(HEADER, TNT(1, 1), BARE(ovf))), "0 gap ", NULL);
}

static void a_walk_that_misses_the_next_psb_is_dropped(void **state UNUSED)
{
	assert_runs(make(LOOPS, ENCODE(START(0, 1), TNT(2, 3), START(0, 2), TNT(3, 7), START(4, 3),
				       TNT(1, 0), STOP(7))),
		    "0 0 gap 4 6 ", NULL);
}

static void both_sides_of_a_stale_head_are_kept(void **state UNUSED)
{
	assert_runs(make(LOOPS, ENCODE(START(0, 9), TNT(2, 3), START(4, 3), TNT(1, 0), STOP(7))),
		    "0 0 0 gap 4 6 ", NULL);
}

static void decoding_goes_on_after_missing_code(void **state UNUSED)
{
	assert_runs(make(LOOPS, ENCODE(START(2, 1), TO(tip, AT(0x9000)), TNT(3, 5),
				       TO(tip, AT(0x9100)), TO(tip, AT(4)), TNT(1, 0), STOP(7))),
		    "2 gap 4 6 ", NULL);
}

static void code_between_two_gaps_is_listed(void **state UNUSED)
{
	assert_runs(make(LOOPS, ENCODE(START(2, 1), TO(tip, AT(0x9000)), TNT(2, 0), TO(tip, AT(0)),
				       TNT(2, 2), TO(tip, AT(0x9000)), TO(tip, AT(6)), STOP(7))),
		    "2 gap 0 0 2 gap 6 ", NULL);
}

static void a_return_into_a_gap_keeps_what_led_to_it(void **state UNUSED)
{
	assert_runs(make(NESTED, ENCODE(START(0x9000, 1), TO(tip, AT(0x20)), TNT(2, 1),
					TO(tip, AT(5)), STOP(6))),
		    "gap 20 22 gap 5 ", NULL);
}

/* The interrupt may be what forced the TNT out, with the branch at 4 in it. */
static void a_tip_may_be_deferred_behind_a_tnt_that_is_not_full(void **state UNUSED)
{
	assert_runs(make(LOOPS, ENCODE(START(0x9000, 1), TNT(3, 2), TO(tip, AT(2)), TO(tip, AT(4)),
				       STOP(7))),
		    "gap 2 4 gap ", NULL);
}

/* The last bit of the full TNT may be the first branch at 4, so the walk there is unknown. */
static void no_bit_is_used_after_a_tip_that_may_be_deferred(void **state UNUSED)
{
	assert_runs(make(LOOPS, ENCODE(START(2, 1), TO(tip, AT(0x9000)), TNT(6, 1), TO(tip, AT(4)),
				       TNT(1, 0), STOP(7))),
		    "2 gap 4 gap ", NULL);
}

static void a_walk_starts_after_a_full_tnt_if_no_bits_follow(void **state UNUSED)
{
	/* 0: nop; 1: jmp *%rax */
	assert_runs(make(CODE("\x90\xff\xe0"),
			 ENCODE(START(0x9000, 1), TNT(6, 1), TO(tip, AT(0)), STOP(1))),
		    "gap 0 ", NULL);
}

static void an_uncompressed_return_pops_the_return_stack(void **state UNUSED)
{
	/* f2 returns to 0x16 and not to 0x15, and the next return is then f1's. */
	assert_runs(make(NESTED, ENCODE(HEADER, TNT(1, 0), TO(tip, AT(0x16)), TNT(1, 1), STOP(6))),
		    "0 10 20 22 16 5 ", NULL);
}

static void a_jump_to_itself_becomes_a_gap(void **state UNUSED)
{
	assert_runs(make(CODE("\xeb\xfe"), ENCODE(HEADER, TNT(1, 1))), "gap ", NULL);
}

static void patched_code_is_read_as_it_was(void **state UNUSED)
{
	/* 0: a static key's nop, or jmp 3; 2: nop; 3: jnz 0 */
	const struct patch on = { 20, BASE, CODE("\x66\x90"), CODE("\xeb\x01") };
	const struct patch off = { 40, BASE, on.after, on.before };
	struct recording *recording = make(CODE("\x66\x90\x90\x75\xfb\x90"),
					   ENCODE(START(0, 10), TNT(1, 1), START(0, 30), TNT(1, 1),
						  START(0, 50), TNT(1, 0), STOP(5)));

	patches_add(&recording->patches, &off);
	patches_add(&recording->patches, &on);
	assert_runs(recording, "0 2 3 0 3 0 2 3 ", NULL);
}

static void the_count_is_the_same_with_any_number_of_threads(void **state UNUSED)
{
	const struct pt_config period = ENCODE(HEADER, TNT(6, 0x3f), TNT(1, 1));
	const size_t periods = 100000, size = period.end - period.begin;
	struct recording *recording = make(LOOPS, period);
	struct stream *stream = recording->streams.items[0];

	stream->storage = xzalloc(periods * size);
	stream->trace = (struct bytes){ stream->storage, periods * size };
	for (size_t i = 0; i < periods; i++)
		memcpy(stream->storage + i * size, period.begin, size);
	recording_finish(recording);
	for (u64 threads = 1; threads < 4; threads++) {
		parallel_set_limit(threads);
		assert_int_equal(count_instructions(recording, stream, -1), 7 * periods);
	}
	assert_int_equal(recording->losses.count, 0);
	recording_destroy(recording);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_deferred_tip_keeps_its_place),
		cmocka_unit_test(a_long_tnt_and_padding_are_read),
		cmocka_unit_test(power_and_guest_packets_do_not_affect_the_flow),
		cmocka_unit_test(a_sample_after_timing_packets_precedes_what_runs_next),
		cmocka_unit_test(ptwrite_is_an_ordinary_instruction),
		cmocka_unit_test(an_aborted_transaction_goes_to_its_handler),
		cmocka_unit_test(event_trace_does_not_affect_the_flow),
		cmocka_unit_test(triggers_and_pebs_blocks_do_not_affect_the_flow),
		cmocka_unit_test(each_ptwrite_in_a_loop_is_listed),
		cmocka_unit_test(the_branches_of_apx_and_fred_are_followed),
		cmocka_unit_test(a_guest_is_a_gap_even_at_the_addresses_of_the_host),
		cmocka_unit_test(the_timestamps_of_a_guest_are_ignored),
		cmocka_unit_test(erratum_bdm64_drops_the_path_before_an_abort),
		cmocka_unit_test(erratum_skd007_hides_no_overflow),
		cmocka_unit_test(erratum_skd022_is_assumed_on_new_models),
		cmocka_unit_test(erratum_skl014_ends_tracing_at_a_direct_jump),
		cmocka_unit_test(erratum_skz84_costs_only_the_tma),
		cmocka_unit_test(the_errata_of_an_overflow_are_tolerated_on_any_model),
		cmocka_unit_test(erratum_bdm70_is_tolerated_on_any_model),
		cmocka_unit_test(tracing_ends_at_sysret_and_not_at_the_cr3_write),
		cmocka_unit_test(an_overflow_invents_no_frames),
		cmocka_unit_test(an_interrupt_does_not_hide_a_switch_of_stacks),
		cmocka_unit_test(an_overflow_at_the_very_end_is_a_gap),
		cmocka_unit_test(a_walk_that_misses_the_next_psb_is_dropped),
		cmocka_unit_test(both_sides_of_a_stale_head_are_kept),
		cmocka_unit_test(decoding_goes_on_after_missing_code),
		cmocka_unit_test(code_between_two_gaps_is_listed),
		cmocka_unit_test(a_return_into_a_gap_keeps_what_led_to_it),
		cmocka_unit_test(a_tip_may_be_deferred_behind_a_tnt_that_is_not_full),
		cmocka_unit_test(no_bit_is_used_after_a_tip_that_may_be_deferred),
		cmocka_unit_test(a_walk_starts_after_a_full_tnt_if_no_bits_follow),
		cmocka_unit_test(an_uncompressed_return_pops_the_return_stack),
		cmocka_unit_test(a_jump_to_itself_becomes_a_gap),
		cmocka_unit_test(patched_code_is_read_as_it_was),
		cmocka_unit_test(the_count_is_the_same_with_any_number_of_threads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
