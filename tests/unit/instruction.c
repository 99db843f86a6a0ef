// SPDX-License-Identifier: GPL-2.0
/* Lengths and kinds of instructions: random ones against Zydis, and those that are too new for it. */
#include "decode/instruction.h"
#include "decode/operands.h"
#include "unit.h"

#define CODE(text) ((struct bytes){ (const u8 *)(text), sizeof(text) - 1 })
#define ADDRESS 0x400000
#define ROUNDS 300000

static enum branch branch_of(const ZydisDecodedInstruction *decoded)
{
	bool is_far = decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;

	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return is_far ? BRANCH_FAR_CALL : BRANCH_CALL;
	case ZYDIS_MNEMONIC_RET:
		return is_far ? BRANCH_FAR_RETURN : BRANCH_RETURN;
	case ZYDIS_MNEMONIC_JMP:
		return BRANCH_JUMP;
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_VMCALL:
		return BRANCH_FAR_CALL;
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_RSM:
	case ZYDIS_MNEMONIC_SYSEXIT:
	case ZYDIS_MNEMONIC_SYSRET:
	case ZYDIS_MNEMONIC_UIRET:
	case ZYDIS_MNEMONIC_VMLAUNCH:
	case ZYDIS_MNEMONIC_VMRESUME:
		return BRANCH_FAR_RETURN;
	case ZYDIS_MNEMONIC_XABORT:
	case ZYDIS_MNEMONIC_XBEGIN:
	case ZYDIS_MNEMONIC_XEND:
		return BRANCH_NONE;
	default:
		return decoded->meta.category == ZYDIS_CATEGORY_COND_BR ? BRANCH_CONDITIONAL :
									  BRANCH_NONE;
	}
}

/* Random bytes seldom start with a prefix or an escape, so most are given one. */
static void make_random(u8 *bytes, size_t size, u64 *seed)
{
	const struct bytes starts[] = {
		CODE(""),	  CODE(""),	    CODE("\x66"),	  CODE("\x67"),
		CODE("\x48"),	  CODE("\x66\x48"), CODE("\x48\x66"),	  CODE("\x0f"),
		CODE("\x66\x0f"), CODE("\xf3\x0f"), CODE("\xf2\x0f"),	  CODE("\x0f\x01"),
		CODE("\x0f\x38"), CODE("\xc5\xf9"), CODE("\x66\x0f\x3a"), CODE("\xc4\xe2\x79"),
		CODE("\xc4\xe3"), CODE("\x62\xf1"), CODE("\x62\xf2\x7d"), CODE("\x62\xf3\x7d"),
		CODE("\x62\xf5"), CODE("\x62\xf6"), CODE("\x8f\xe8"),	  CODE("\xf3\x0f\x01"),
	};
	struct bytes start = starts[next_random(seed) % ARRAY_SIZE(starts)];

	for (size_t i = 0; i < size; i++)
		bytes[i] = i < start.size ? start.data[i] : next_random(seed);
}

/* Only AMD has SSE4a, and only Intel's Knights Corner had its own jumps.  Neither has PT. */
static bool may_run_with_pt(const ZydisDecodedInstruction *decoded)
{
	return decoded->meta.isa_ext != ZYDIS_ISA_EXT_SSE4A &&
	       decoded->meta.isa_ext != ZYDIS_ISA_EXT_KNC &&
	       decoded->meta.isa_ext != ZYDIS_ISA_EXT_KNCE &&
	       decoded->meta.isa_ext != ZYDIS_ISA_EXT_KNCV;
}

static void random_instructions_are_decoded_as_by_zydis(void **state UNUSED)
{
	size_t valid = 0;
	u64 seed = 1;

	for (int round = 0; round < ROUNDS; round++) {
		int bits = 16 << round % 3;
		u8 bytes[MAX_INSTRUCTION_SIZE];
		struct instruction ours;
		struct decoding theirs;
		u64 next;

		make_random(bytes, sizeof(bytes), &seed);
		ours = instruction_decode(BYTES_OF(bytes), ADDRESS, bits);
		if (!operands_decode(&theirs, BYTES_OF(bytes), bits) ||
		    !may_run_with_pt(&theirs.decoded))
			continue;
		valid++;
		next = ADDRESS + theirs.decoded.length;
		if (ours.branch && theirs.decoded.raw.imm[0].is_relative)
			next = (next + theirs.decoded.raw.imm[0].value.s) &
			       (bits == 64 ? UINT64_MAX : UINT32_MAX);
		if (ours.length != theirs.decoded.length || ours.next != next ||
		    ours.branch != branch_of(&theirs.decoded))
			fail_msg("%02x %02x %02x %02x %02x in %d-bit mode", bytes[0], bytes[1],
				 bytes[2], bytes[3], bytes[4], bits);
		assert_int_equal(instruction_decode((struct bytes){ bytes, ours.length - 1 }, 0,
						    bits)
					 .length,
				 0);
	}
	assert_true(valid > ROUNDS / 3);
}

static void assert_decoded(struct bytes code, enum branch branch, enum stack_effect effect)
{
	u8 bytes[2 * MAX_INSTRUCTION_SIZE] = {};
	struct instruction found;

	memcpy(bytes, code.data, code.size);
	found = instruction_decode(BYTES_OF(bytes), ADDRESS, 64);
	assert_int_equal(found.length, code.size);
	assert_int_equal(found.branch, branch);
	assert_int_equal(found.stack_effect, effect);
}

static void assert_plain(struct bytes code)
{
	assert_decoded(code, BRANCH_NONE, STACK_UNTOUCHED);
}

/* The bytes are from GNU as, for the instruction in each comment. */
static void instructions_newer_than_zydis_have_their_lengths(void **state UNUSED)
{
	/* add %r16,%r17 */
	assert_plain(CODE("\xd5\x58\x01\xc1"));
	/* movabs $0x1122334455667788,%r31 */
	assert_plain(CODE("\xd5\x19\xbf\x88\x77\x66\x55\x44\x33\x22\x11"));
	/* imul 0x8(%r20,%r21,4),%r22 */
	assert_plain(CODE("\xd5\xf8\xaf\x74\xac\x08"));
	/* add $0x1234,%r16w,%r17w */
	assert_plain(CODE("\x62\xfc\x75\x10\x81\xc0\x34\x12"));
	/* add $0x12345678,%r16,%r17 */
	assert_plain(CODE("\x62\xfc\xf4\x10\x81\xc0\x78\x56\x34\x12"));
	/* shld $0x3,%r16,%r17,%r18 */
	assert_plain(CODE("\x62\xec\xec\x10\x24\xc1\x03"));
	/* cteste {dfv=} $0x12345678,%eax */
	assert_plain(CODE("\x62\xf4\x04\x04\xf7\xc0\x78\x56\x34\x12"));
	/* {nf} neg %r16 */
	assert_plain(CODE("\x62\xfc\xfc\x0c\xf7\xd8"));
	/* urdmsr $0x1b01,%rax */
	assert_plain(CODE("\xc4\xe7\x7b\xf8\xc0\x01\x1b\x00\x00"));
	/* wrmsrns */
	assert_plain(CODE("\x0f\x01\xc6"));
	/* cmpbexadd %eax,%ecx,(%rdx) */
	assert_plain(CODE("\xc4\xe2\x79\xe6\x0a"));
	/* vsha512rnds2 %xmm3,%ymm2,%ymm1 */
	assert_plain(CODE("\xc4\xe2\x6f\xcb\xcb"));
	/* vminmaxps $0x1,%zmm1,%zmm2,%zmm3 */
	assert_plain(CODE("\x62\xf3\x6d\x48\x52\xd9\x01"));
	/* tcmmimfp16ps %tmm1,%tmm2,%tmm3 */
	assert_plain(CODE("\xc4\xe2\x71\x6c\xda"));
	/* push2 %rbx,%rax */
	assert_decoded(CODE("\x62\xf4\x7c\x18\xff\xf3"), BRANCH_NONE, STACK_WRITTEN);
	/* pop2 %rax,%rbx */
	assert_decoded(CODE("\x62\xf4\x64\x18\x8f\xc0"), BRANCH_NONE, STACK_MOVED);
	/* mov %rdi,%r20 */
	assert_plain(CODE("\xd5\x18\x89\xfc"));
	/* jmpabs $0x1122334455667788 */
	assert_decoded(CODE("\xd5\x00\xa1\x88\x77\x66\x55\x44\x33\x22\x11"), BRANCH_JUMP,
		       STACK_UNTOUCHED);
	/* call *%r16 */
	assert_decoded(CODE("\xd5\x10\xff\xd0"), BRANCH_CALL, STACK_UNTOUCHED);
	/* eretu */
	assert_decoded(CODE("\xf3\x0f\x01\xca"), BRANCH_FAR_RETURN, STACK_UNTOUCHED);
	/* erets */
	assert_decoded(CODE("\xf2\x0f\x01\xca"), BRANCH_FAR_RETURN, STACK_UNTOUCHED);
}

static void writes_to_the_stack_pointer_are_told_apart(void **state UNUSED)
{
	/* mov %rdi, %rsp; mov (%rdi), %rsp; mov %rbp, %rsp; lea -8(%rbp), %rsp; add $8, %rsp */
	assert_decoded(CODE("\x48\x89\xfc"), BRANCH_NONE, STACK_LOADED);
	assert_decoded(CODE("\x48\x8b\x27"), BRANCH_NONE, STACK_LOADED);
	assert_decoded(CODE("\x48\x89\xec"), BRANCH_NONE, STACK_RESTORED);
	assert_decoded(CODE("\x48\x8d\x65\xf8"), BRANCH_NONE, STACK_RESTORED);
	assert_decoded(CODE("\x48\x83\xc4\x08"), BRANCH_NONE, STACK_MOVED);
	/* mov %rax, (%rsp); and the same to 8(%rsp), to (%r12), of %eax, and to %r12 */
	assert_decoded(CODE("\x48\x89\x04\x24"), BRANCH_NONE, STACK_WRITTEN);
	assert_plain(CODE("\x48\x89\x44\x24\x08"));
	assert_plain(CODE("\x49\x89\x04\x24"));
	assert_plain(CODE("\x89\x04\x24"));
	assert_plain(CODE("\x49\x89\xc4"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_instructions_are_decoded_as_by_zydis),
		cmocka_unit_test(instructions_newer_than_zydis_have_their_lengths),
		cmocka_unit_test(writes_to_the_stack_pointer_are_told_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
