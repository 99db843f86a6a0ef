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

static void assert_class_and_next(struct bytes code, enum pt_insn_class class, u64 next)
{
	struct instruction instruction = instruction_decode(code, ADDRESS, 64);

	assert_int_equal(instruction.class, class);
	assert_int_equal(instruction.next, next);
}

static void only_direct_branches_have_a_target(void **state UNUSED)
{
	assert_class_and_next(CODE("\xeb\xfe"), ptic_jump, ADDRESS);
	assert_class_and_next(CODE("\xe8\x19\0\0\0"), ptic_call, ADDRESS + 0x1e);
	assert_class_and_next(CODE("\xff\x25\x10\0\0\0"), ptic_jump, ADDRESS + 6);
	assert_class_and_next(CODE("\x48\xcb"), ptic_far_return, ADDRESS + 2);
	/* xbegin is no branch: its target is used only by an abort. */
	assert_class_and_next(CODE("\xc7\xf8\x10\0\0\0"), ptic_other, ADDRESS + 6);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(instructions_are_spelt_as_by_xed),
		cmocka_unit_test(the_mode_decides_what_bytes_mean),
		cmocka_unit_test(truncated_code_and_short_buffers_are_handled),
		cmocka_unit_test(only_direct_branches_have_a_target),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
