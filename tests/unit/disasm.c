// SPDX-License-Identifier: GPL-2.0
/* Instructions as text.  Each expected spelling is what XED printed for those bytes. */
#include "decode/disasm.h"
#include "decode/instruction.h"
#include "unit.h"

#define CODE(text) ((struct bytes){ (const u8 *)(text), sizeof(text) - 1 })
#define ADDRESS 0x400000

static void assert_spelt(struct bytes code, int bits, const char *intel, const char *att)
{
	char text[DISASM_TEXT_SIZE];

	assert_int_equal(disassemble(code, ADDRESS, bits, text, sizeof(text)), code.size);
	assert_string_equal(text, intel);
	assert_int_equal(disassemble_att(code, ADDRESS, bits, text, sizeof(text)), code.size);
	assert_string_equal(text, att);
}

static void instructions_are_spelt_as_by_xed(void **state UNUSED)
{
	assert_spelt(CODE("\xc7\x45\xfc\0\0\0\0"), 64, "mov dword ptr [rbp-0x4], 0x0",
		     "movl  $0x0, -0x4(%rbp)");
	assert_spelt(CODE("\xe8\x19\0\0\0"), 64, "call 0x40001e", "callq  0x40001e");
	assert_spelt(CODE("\x48\x8d\x1d\x10\0\0\0"), 64, "lea rbx, ptr [rip+0x10]",
		     "lea 0x10(%rip), %rbx");
	assert_spelt(CODE("\x64\x48\x2b\x14\x25\x28\0\0\0"), 64, "sub rdx, qword ptr fs:[0x28]",
		     "subq  %fs:0x28, %rdx");
	assert_spelt(CODE("\x83\xf8\xff"), 64, "cmp eax, 0xffffffff", "cmp $0xffffffff, %eax");
	assert_spelt(CODE("\xf3\x48\xa5"), 64, "rep movsq qword ptr [rdi], qword ptr [rsi]",
		     "rep movsqq  (%rsi), (%rdi)");
	assert_spelt(CODE("\x62\xa1\x65\xa1\xda\xda"), 64, "vpminub ymm19{k1}{z}, ymm19, ymm18",
		     "vpminub %ymm18, %ymm19, %ymm19{%k1}{z}");
	assert_spelt(CODE("\x66\x90"), 64, "data16 nop", "data16 nop");
}

static void the_mode_decides_what_bytes_mean(void **state UNUSED)
{
	assert_spelt(CODE("\x50"), 64, "push rax", "pushq  %rax");
	assert_spelt(CODE("\x50"), 32, "push eax", "pushl  %eax");
	assert_spelt(CODE("\x50"), 16, "push ax", "pushw  %ax");
}

static void truncated_code_and_short_buffers_are_handled(void **state UNUSED)
{
	char text[4];

	assert_int_equal(disassemble(CODE("\xe8\x19"), ADDRESS, 64, text, sizeof(text)), 0);
	assert_int_equal(instruction_decode(CODE(""), ADDRESS, 64).length, 0);
	assert_int_equal(disassemble(CODE("\x50"), ADDRESS, 64, text, sizeof(text)), 1);
	assert_string_equal(text, "pus");
}

/* These are WRMSRNS, VSM4RNDS4 and APX's PUSH2. */
static void an_instruction_that_zydis_lacks_is_shown_as_bytes(void **state UNUSED)
{
	const struct bytes newer[] = { CODE("\x0f\x01\xc6"), CODE("\xc4\xe2\x6b\xda\xcb"),
				       CODE("\x62\xf4\x7c\x18\xff\xf3") };
	char text[DISASM_TEXT_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(newer); i++) {
		assert_int_equal(disassemble(newer[i], ADDRESS, 64, text, sizeof(text)),
				 newer[i].size);
		assert_string_not_equal(text, "(bad)");
	}
	/* No instruction has this opcode, in a map where all have one form. */
	assert_spelt(CODE("\xc4\xe2\x79\xff\xc0"), 64, ".byte 0xc4, 0xe2, 0x79, 0xff, 0xc0",
		     ".byte 0xc4, 0xe2, 0x79, 0xff, 0xc0");
}

static void the_returns_of_fred_are_named(void **state UNUSED)
{
	assert_spelt(CODE("\xf3\x0f\x01\xca"), 64, "eretu", "eretu");
	assert_spelt(CODE("\xf2\x0f\x01\xca"), 64, "erets", "erets");
	assert_spelt(CODE("\x0f\x01\xca"), 64, "clac", "clac");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(instructions_are_spelt_as_by_xed),
		cmocka_unit_test(the_mode_decides_what_bytes_mean),
		cmocka_unit_test(truncated_code_and_short_buffers_are_handled),
		cmocka_unit_test(an_instruction_that_zydis_lacks_is_shown_as_bytes),
		cmocka_unit_test(the_returns_of_fred_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
