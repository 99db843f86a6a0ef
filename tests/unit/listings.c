// SPDX-License-Identifier: GPL-2.0
/* ptdump's and ptxed's listings of packets that processors send and the emulator does not. */
#include <sys/mman.h>
#include <unistd.h>

#include "encode.h"
#include "pt/packet_walk.h"
#include "write/intel/ptdump_list.h"
#include "write/intel/ptxed_list.h"

/* Also checks that a loss was noted if, and only if, the listing shows an error. */
static void assert_listed(struct text *text, struct recording *recording, const char *expected)
{
	char *listed = text_close(text);

	assert_string_equal(listed, expected);
	assert_int_equal(recording->losses.count,
			 strstr(expected, ": error: ") || strstr(expected, "error decoding"));
	recording_destroy(recording);
	free(listed);
}

static void assert_packets(struct pt_config config, struct ptdump_style style, const char *expected)
{
	struct recording *recording = recording_create("test");
	struct text text;

	style.no_offset = true;
	ptdump_list(&config, 0, &style, recording, text_open(&text));
	assert_listed(&text, recording, expected);
}

static void list_instructions(const struct pt_config *config, struct bytes program,
			      const struct ptxed_style *style, struct recording *recording,
			      FILE *file)
{
	int fd = memfd_create("code", 0);
	char *path = xasprintf("/proc/self/fd/%d", fd);
	struct ptxed_image loader;

	assert_int_equal(write(fd, program.data, program.size), program.size);
	ptxed_image_init(&loader);
	assert_true(ptxed_image_add_raw(&loader, path, 0, program.size, BASE));
	ptxed_list(config, &loader, style, recording, file);
	ptxed_image_release(&loader);
	free(path);
	close(fd);
}

/* Check ptxed's listing with both libipt's block decoder and its instruction decoder. */
static void assert_flow(struct pt_config config, struct bytes program, const char *expected)
{
	for (int each = 0; each < 2; each++) {
		struct ptxed_style style = { .insn_decoder = each,
					     .event_ip = true,
					     .check = true };
		struct recording *recording = recording_create("test");
		struct text text;

		list_instructions(&config, program, &style, recording, text_open(&text));
		assert_listed(&text, recording, expected);
	}
}

static void rare_packets_have_their_names(void **state UNUSED)
{
	assert_packets(ENCODE(BARE(psb), WITH(tnt_64, tnt, 9, 0x183), MODE(tsx, .intx = 1),
			      MODE(tsx, .abrt = 1), MODE(exec), WITH(vmcs, vmcs, 0xabc000),
			      WITH(pip, pip, 0xdef000, 1), WITH(ptw, ptw, 0x1234, 1, 1),
			      WITH(mwait, mwait, 0x20, 1), WITH(pwre, pwre, 5, 15, 1),
			      WITH(exstop, exstop, 1), WITH(pwrx, pwrx, 0, 5, .store = 1),
			      WITH(mnt, mnt, 0xf00), BARE(ovf), BARE(stop)),
		       (struct ptdump_style){ .exec_mode = true },
		       "psb\n"
		       "tnt.64     !!.....!!\n"
		       "mode.tsx   intx\n"
		       "mode.tsx   abrt\n"
		       "mode.exec                           em   16-bit\n"
		       "vmcs       abc000                    vmcs 0000000000abc000\n"
		       "pip        def000, nr                cr3  0000000000def000\n"
		       "ptw        1: 1234, ip\n"
		       "mwait      00000020, 00000001\n"
		       "pwre       c6.0, hw\n"
		       "exstop     ip\n"
		       "pwrx        st: c1, c6\n"
		       "mnt        f00\n"
		       "ovf\n"
		       "stop\n");
}

static void each_compression_keeps_the_rest_of_the_address(void **state UNUSED)
{
	assert_packets(ENCODE(TO(tip, 0x800011112222), WITH(tip, ip, pt_ipc_update_16, 0x33),
			      DISABLE, WITH(fup, ip, pt_ipc_update_32, 0x44),
			      WITH(tip, ip, pt_ipc_update_48, 0x55),
			      WITH(tip, ip, pt_ipc_full, 0x66)),
		       (struct ptdump_style){ .lastip = true },
		       "tip        3: ffff800011112222       ip   ffff800011112222\n"
		       "tip        1: ????????????0033       ip   ffff800011110033\n"
		       "tip.pgd    0: ????????????????       ip   <suppressed>\n"
		       "fup        2: ????????00000044       ip   ffff800000000044\n"
		       "tip        4: ????000000000055       ip   ffff000000000055\n"
		       "tip        6: 0000000000000066       ip   0000000000000066\n");
}

/* The TSC runs at 16 times the crystal's rate, and at twice the core's. */
static struct pt_config with_clocks(struct pt_config config, u8 mtc_period)
{
	config.cpuid_0x15_eax = 1;
	config.cpuid_0x15_ebx = 16;
	config.nom_freq = 20;
	config.mtc_freq = mtc_period;
	return config;
}

static void time_follows_each_clock(void **state UNUSED)
{
	assert_packets(with_clocks(ENCODE(WITH(tsc, tsc, 0x10008), WITH(tma, tma, 0x7fe, 8),
					  WITH(cbr, cbr, 10), WITH(cyc, cyc, 4), WITH(mtc, mtc, 0),
					  WITH(mtc, mtc, 2)),
				   3),
		       (struct ptdump_style){ .time = true },
		       "tsc        10008                     tsc  0000000000010008\n"
		       "tma        7fe, 8                    tsc  0000000000010008\n"
		       "cbr        a\n"
		       "cyc        4                         tsc  0000000000010010\n"
		       "mtc        0                         tsc  0000000000010020\n"
		       "mtc        2                         tsc  0000000000010120\n");
}

/* A TMA has bits 0 to 15 of the crystal, and this MTC bits 12 to 19. */
static void a_slow_mtc_is_timed_by_the_bits_that_its_tma_has(void **state UNUSED)
{
	assert_packets(with_clocks(ENCODE(WITH(tsc, tsc, 0x10000), WITH(tma, tma, 0xfff0, 0),
					  WITH(mtc, mtc, 0x70)),
				   12),
		       (struct ptdump_style){ .time = true, .time_delta = true },
		       "tsc        10000                     tsc  +10000\n"
		       "tma        fff0, 0                   tsc  +0\n"
		       "mtc        70                        tsc  +100\n");
}

static void an_overflow_ends_a_calibration(void **state UNUSED)
{
	struct pt_config config =
		with_clocks(ENCODE(WITH(cbr, cbr, 10), BARE(ovf), WITH(mtc, mtc, 1)), 3);

	assert_packets(config, (struct ptdump_style){ .tcal = true, .quiet = true },
		       "[6: error printing time: no timing information]\n");
	assert_packets(config, (struct ptdump_style){ .tcal = true, .keep_tcal_on_ovf = true },
		       "cbr        a                         fcr  2.000\n"
		       "ovf\n"
		       "mtc        1                         fcr  2.000\n");
}

/* The spellings but for the PEBS block's are those of Intel's ptdump 2.2. */
static void packets_newer_than_libipt_are_listed(void **state UNUSED)
{
	assert_packets(ENCODE(RAW(2, 0x0599), RAW(3, 0x5302), RAW(8, 0xbad), RAW(4, 0x0e811302),
			      RAW(5, 0x00031ac0d9), RAW(3, 0x816302), RAW(5, 0x70c),
			      RAW(2, 0xb302)),
		       (struct ptdump_style){},
		       "mode.exec  cs.l, if\n"
		       "evd        0: bad                    type cr2\n"
		       "cfe        1: 14, ip                 type intr\n"
		       "trig       1a, ip, icnt: 3\n"
		       "bbp        1, 4-byte\n"
		       "bip        1: 7\n"
		       "bep        ip\n");
}

static void listing_resumes_at_a_psb_that_a_packet_ran_into(void **state UNUSED)
{
	assert_packets(
		ENCODE(BARE(psb), RAW(3, 0x88c302), BARE(psb), BARE(psbend), RAW(8, 0)),
		(struct ptdump_style){ .no_pad = true },
		"psb\nmnt        8202820282028202\n[1b: error decoding packet: unknown packet]\n"
		"psb\npsbend\n");
}

static void listing_resumes_at_the_psb_after_damage(void **state UNUSED)
{
	struct pt_config config = ENCODE(BARE(psb), BARE(psbend), BARE(ovf), BARE(psb), BARE(pad));

	trace[17] = 0x01;
	assert_packets(config, (struct ptdump_style){},
		       "psb\n[10: error decoding packet: unknown opcode]\npsb\npad\n");
	assert_int_equal(packet_count(&config, 0).packets, 3);
	assert_int_equal(packet_count(&config, 0).errors, 1);
}

static void the_last_packets_are_found_from_any_window(void **state UNUSED)
{
	static struct pt_packet packets[12000];
	static size_t from_end[ARRAY_SIZE(packets) + 1];
	const size_t total = ARRAY_SIZE(packets);
	struct pt_config config;
	u64 seed = 1;

	for (size_t i = 0; i < total; i++) {
		bool is_psb = !i || (i < 7000 && !(next_random(&seed) % 400));

		packets[i] = is_psb ? (struct pt_packet)BARE(psb) :
				      (struct pt_packet)WITH(mtc, mtc, i & 0x7f);
		from_end[total - i - 1] = from_end[total - i] + (is_psb ? 16 : 2);
	}
	config = encode(packets, total);
	for (size_t count = 1; count <= total; count += 1 + next_random(&seed) % 200)
		assert_int_equal(packet_find_last(&config, count), from_end[count]);
	assert_int_equal(packet_find_last(&config, UINT64_MAX), 0);
}

/* Both conditions share one long TNT, which comes before the TIP that lies between them. */
static void a_deferred_tip_waits_for_its_branch(void **state UNUSED)
{
	assert_flow(ENCODE(HEADER, WITH(tnt_64, tnt, 2, 1), TO(tip, BASE + 5), DISABLE),
		    CODE("\x74\x02\xff\xe0\xcc\x75\x01\xcc\x0f\x05"),
		    "0000000000001000  jz 0x1004\n"
		    "0000000000001002  jmp rax\n"
		    "0000000000001005  jnz 0x1008\n"
		    "0000000000001008  syscall\n"
		    "[disabled]\n");
}

static void a_transaction_is_marked_until_it_aborts(void **state UNUSED)
{
	assert_flow(ENCODE(HEADER, MODE(tsx, .intx = 1), TO(fup, BASE), MODE(tsx, .abrt = 1),
			   TO(fup, BASE + 7), TO(tip, BASE + 8), DISABLE),
		    CODE("\xc7\xf8\x02\0\0\0\x90\xcc\x0f\x05"),
		    "[begin transaction, ip: 0000000000001000]\n"
		    "? 0000000000001000  xbegin 0x1008\n"
		    "? 0000000000001006  nop\n"
		    "[aborted, ip: 0000000000001007]\n"
		    "[interrupt, from: 0000000000001007, to: 0000000000001008]\n"
		    "0000000000001008  syscall\n"
		    "[disabled]\n");
}

static void entering_a_guest_lists_its_vmcs_and_mode(void **state UNUSED)
{
	assert_flow(ENCODE(HEADER, WITH(vmcs, vmcs, 0xabc000), WITH(pip, pip, 0xdef000, 1),
			   MODE(exec, .csd = 1), TO(tip, BASE + 6), DISABLE),
		    CODE("\x0f\xc7\x30\x0f\x01\xc2\x40\x0f\x34"),
		    "0000000000001000  vmptrld qword ptr [rax]\n"
		    "[vmcs, base: 0000000000abc000]\n"
		    "0000000000001003  vmlaunch\n"
		    "[paging, cr3: 0000000000def000, nr]\n"
		    "[exec mode: 32-bit, ip: 0000000000001006]\n"
		    "0000000000001006  inc eax\n"
		    "0000000000001007  sysenter\n"
		    "[disabled]\n");
}

static void ptwrite_and_sleep_are_events(void **state UNUSED)
{
	assert_flow(ENCODE(HEADER, WITH(ptw, ptw, 0x1234, 0, 1), TO(fup, BASE),
			   WITH(mwait, mwait, 0x20, 1), WITH(exstop, exstop, 1), TO(fup, BASE + 7),
			   WITH(pwrx, pwrx, 0, 5, .interrupt = 1), DISABLE),
		    CODE("\xf3\x0f\xae\xe0\x0f\x01\xc9\x0f\x05"),
		    "0000000000001000  ptwrite eax\n"
		    "[ptwrite: 1234, ip: 0000000000001000]\n"
		    "0000000000001004  mwait\n"
		    "[mwait 20 1, ip: 0000000000001007]\n"
		    "[exstop, ip: 0000000000001007]\n"
		    "[pwrx int: c1 (c6)]\n"
		    "0000000000001007  syscall\n"
		    "[disabled]\n");
}

static void missing_code_is_marked_where_it_starts(void **state UNUSED)
{
	struct pt_version libipt = pt_library_version();
	/* From 2.1, libipt reads one event further, and is already inside the second PSB+. */
	bool reads_ahead = libipt.major > 2 || libipt.minor > 0;

	assert_flow(ENCODE(HEADER, WITH(tnt_8, tnt, 1, 1), HEADER, TO(fup, BASE), DISABLE),
		    CODE("\xeb\x20"),
		    reads_ahead ? "0000000000001000  jmp 0x1022\n"
				  "[1c, 1022: error: no memory mapped at this address]\n" :
				  "0000000000001000  jmp 0x1022\n"
				  "[1b, 1022: error: no memory mapped at this address]\n"
				  "[disabled, at: 0000000000001000]\n");
}

static void wrong_code_cannot_loop_for_ever(void **state UNUSED)
{
	struct pt_config config = ENCODE(HEADER, TO(tip, BASE), DISABLE);

	for (int each = 0; each < 4; each++) {
		struct ptxed_style style = { .insn_decoder = each & 1, .quiet = each & 2 };
		struct recording *recording = recording_create("test");
		struct text text;
		char *listed;

		list_instructions(&config, CODE("\x90\x90\xeb\xfd"), &style, recording,
				  text_open(&text));
		listed = text_close(&text);
		assert_non_null(strstr(listed, "error: trace stream does not match query]\n"));
		assert_in_range(strlen(listed), 1, 20000);
		recording_destroy(recording);
		free(listed);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rare_packets_have_their_names),
		cmocka_unit_test(each_compression_keeps_the_rest_of_the_address),
		cmocka_unit_test(time_follows_each_clock),
		cmocka_unit_test(a_slow_mtc_is_timed_by_the_bits_that_its_tma_has),
		cmocka_unit_test(an_overflow_ends_a_calibration),
		cmocka_unit_test(packets_newer_than_libipt_are_listed),
		cmocka_unit_test(listing_resumes_at_a_psb_that_a_packet_ran_into),
		cmocka_unit_test(listing_resumes_at_the_psb_after_damage),
		cmocka_unit_test(the_last_packets_are_found_from_any_window),
		cmocka_unit_test(a_deferred_tip_waits_for_its_branch),
		cmocka_unit_test(a_transaction_is_marked_until_it_aborts),
		cmocka_unit_test(entering_a_guest_lists_its_vmcs_and_mode),
		cmocka_unit_test(ptwrite_and_sleep_are_events),
		cmocka_unit_test(missing_code_is_marked_where_it_starts),
		cmocka_unit_test(wrong_code_cannot_loop_for_ever),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
