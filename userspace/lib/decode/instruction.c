// SPDX-License-Identifier: GPL-2.0
/*
 * The lengths and the kinds of branch of instructions, from the opcode maps in appendix A of
 * the SDM's volume 2, and from Intel's specifications of APX and FRED.  In every map that
 * has grown in the last twenty years all instructions have one form, so new ones need no
 * entry here.
 */
#include "decode/instruction.h"

/* Prefixes, an escape, an opcode, ModRM, SIB and a displacement fit in this much. */
#define READ_AHEAD 32

/*
 * What follows each opcode:
 *
 *	.  nothing			m  ModRM
 *	b  a byte			B  ModRM and a byte
 *	z  a word or a doubleword	Z  ModRM and the same
 *	w  a word			D  ModRM and a doubleword
 *	v  a whole operand		g  ModRM, and for TEST an immediate
 *	j  a branch's displacement	r  ModRM, which always names a register
 *	a  an address			f  a far pointer
 *	e  a word and a byte		x  it is no instruction
 *	p  it is a prefix
 */
typedef char opcode_map[16][16 + 1];

/* clang-format off */
static const opcode_map one_byte_forms = {
	"mmmmbz..mmmmbz.x", "mmmmbz..mmmmbz..", "mmmmbzp.mmmmbzp.", "mmmmbzp.mmmmbzp.",
	"................", "................", "..mmppppzZbB....", "bbbbbbbbbbbbbbbb",
	"BZBBmmmmmmmmmmmm", "..........f.....", "aaaa....bz......", "bbbbbbbbvvvvvvvv",
	"BBw.mmBZe.w..b..", "mmmmbb..mmmmmmmm", "bbbbbbbbjjfb....", "p.pp..gg......mm",
};

/* The same in 64-bit mode, where REX is a prefix, and many old instructions are gone. */
static const opcode_map long_mode_forms = {
	"mmmmbzxxmmmmbzxx", "mmmmbzxxmmmmbzxx", "mmmmbzpxmmmmbzpx", "mmmmbzpxmmmmbzpx",
	"pppppppppppppppp", "................", "xxxmppppzZbB....", "bbbbbbbbbbbbbbbb",
	"BZxBmmmmmmmmmmmm", "..........x.....", "aaaa....bz......", "bbbbbbbbvvvvvvvv",
	"BBw.xxBZe.w..bx.", "mmmmxxx.mmmmmmmm", "bbbbbbbbjjxb....", "p.pp..gg......mm",
};

static const opcode_map two_byte_forms = {
	"mmmmx.....x.xm.B", "mmmmmmmmmmmmmmmm", "rrrrxxxxmmmmmmmm", "......x.xxxxxxxx",
	"mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "BBBBmmm.mmxxmmmm",
	"jjjjjjjjjjjjjjjj", "mmmmmmmmmmmmmmmm", "...mBmmm...mBmmm", "mmmmmmmmmmBmmmmm",
	"mmBmBBBm........", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm",
};
/* clang-format on */

static char form_of(const opcode_map forms, u8 opcode)
{
	return forms[opcode >> 4][opcode & 0xf];
}

enum map {
	MAP_ONE_BYTE,
	MAP_0F,
	MAP_0F38,
	MAP_0F3A,
	MAP_APX, /* general instructions under an EVEX prefix */
	MAP_FP16,
	MAP_FP16_MORE,
	MAP_MSR,
	MAP_XOP, /* this and the next two are AMD's, but are found in libraries that run anywhere */
	MAP_XOP_MORE,
	MAP_XOP_DOUBLEWORD,
};

/* The bits of a REX2 prefix, of which a REX has the low four. */
#define REX_B 0x11
#define REX_X 0x22
#define REX_R 0x44
#define REX_W 0x08
#define REX2_MAP_0F 0x80

#define REGISTER_SP 4
#define REGISTER_BP 5
#define MOD_REGISTER 3

struct parts {
	const u8 *at; /* the next byte */
	int bits;
	bool operand_prefix;
	bool address_prefix;
	bool has_rex2;
	bool is_vector; /* it has a VEX, EVEX or XOP prefix */
	u8 repeat_prefix; /* 0xf2, 0xf3 or 0 */
	u8 rex;
	u8 map;
	u8 opcode;
	u8 modrm;
	const u8 *after_modrm;
};

static unsigned int mod_of(const struct parts *parts)
{
	return parts->modrm >> 6;
}

static unsigned int reg_of(const struct parts *parts)
{
	return parts->modrm >> 3 & 7;
}

static unsigned int rm_of(const struct parts *parts)
{
	return parts->modrm & 7;
}

/* In bytes, as is the next. */
static size_t operand_size(const struct parts *parts)
{
	if (parts->rex & REX_W)
		return 8;
	return (parts->bits == 16) != parts->operand_prefix ? 2 : 4;
}

static size_t address_size(const struct parts *parts)
{
	if (!parts->address_prefix)
		return parts->bits / 8;
	return parts->bits == 32 ? 2 : 4;
}

/* A REX counts only if it is the last prefix. */
static void take_prefixes(struct parts *parts, const opcode_map forms)
{
	const u8 *end = parts->at + MAX_INSTRUCTION_SIZE;

	for (; form_of(forms, *parts->at) == 'p' && parts->at < end; parts->at++) {
		u8 prefix = *parts->at;

		parts->rex = prefix >> 4 == 4 ? prefix & 0xf : 0;
		parts->operand_prefix |= prefix == 0x66;
		parts->address_prefix |= prefix == 0x67;
		if (prefix == 0xf2 || prefix == 0xf3)
			parts->repeat_prefix = prefix;
	}
}

static char apx_form(u8 opcode)
{
	switch (opcode) {
	case 0x24: /* SHLD */
	case 0x2c: /* SHRD */
	case 0x6b: /* IMUL */
	case 0x80: /* arithmetic */
	case 0x83:
	case 0xc0: /* shifts */
	case 0xc1:
		return 'B';
	case 0x69:
	case 0x81:
		return 'Z';
	case 0xf6:
	case 0xf7:
		return 'g';
	default:
		return 'm';
	}
}

/* Take a VEX, EVEX or XOP prefix of @size bytes and the opcode.  Returns the opcode's form. */
static char take_vector_opcode(struct parts *parts, size_t size, unsigned int map)
{
	const u8 *prefix = parts->at;

	parts->is_vector = true;
	parts->map = map;
	parts->opcode = prefix[size];
	parts->at += size + 1;

	switch (map) {
	case MAP_0F:
		/* VZEROUPPER and VZEROALL */
		if (parts->opcode == 0x77)
			return '.';
		return form_of(two_byte_forms, parts->opcode) == 'B' ? 'B' : 'm';
	case MAP_APX:
		parts->rex = prefix[2] & 0x80 ? REX_W : 0;
		parts->operand_prefix = (prefix[2] & 3) == 1;
		return prefix[0] == 0x62 ? apx_form(parts->opcode) : 'x';
	case MAP_0F38:
	case MAP_FP16:
	case MAP_FP16_MORE:
	case MAP_XOP_MORE:
		return 'm';
	case MAP_0F3A:
	case MAP_XOP:
		return 'B';
	case MAP_MSR:
	case MAP_XOP_DOUBLEWORD:
		return 'D';
	default:
		return 'x';
	}
}

static char take_escaped_opcode(struct parts *parts)
{
	u8 second = parts->at[1];

	if (second == 0x38 || second == 0x3a) {
		parts->map = second == 0x38 ? MAP_0F38 : MAP_0F3A;
		parts->opcode = parts->at[2];
		parts->at += 3;
		return second == 0x38 ? 'm' : 'B';
	}
	parts->map = MAP_0F;
	parts->opcode = second;
	parts->at += 2;
	return form_of(two_byte_forms, second);
}

/* JMPABS, with its eight bytes, has the opcode and so the length of a MOV from an address. */
static char take_rex2_opcode(struct parts *parts)
{
	parts->has_rex2 = true;
	parts->rex = parts->at[1];
	parts->map = parts->rex & REX2_MAP_0F ? MAP_0F : MAP_ONE_BYTE;
	parts->opcode = parts->at[2];
	parts->at += 3;
	return form_of(parts->map == MAP_0F ? two_byte_forms : long_mode_forms, parts->opcode);
}

/* Take the opcode, with whatever selects its map.  Returns its form. */
static char take_opcode(struct parts *parts, const opcode_map forms)
{
	u8 first = parts->at[0], second = parts->at[1];
	/* Outside 64-bit mode, LES, LDS and BOUND have these bytes and a memory operand. */
	bool may_be_vector = parts->bits == 64 || second >> 6 == MOD_REGISTER;

	if (first == 0x0f)
		return take_escaped_opcode(parts);
	if (first == 0xc5 && may_be_vector)
		return take_vector_opcode(parts, 2, MAP_0F);
	if (first == 0xc4 && may_be_vector)
		return take_vector_opcode(parts, 3, second & 0x1f);
	if (first == 0x62 && may_be_vector)
		return take_vector_opcode(parts, 4, second & 7);
	if (first == 0x8f && (second & 0x1f) >= MAP_XOP)
		return take_vector_opcode(parts, 3, second & 0x1f);
	if (first == 0xd5 && parts->bits == 64)
		return take_rex2_opcode(parts);
	parts->opcode = *parts->at++;
	return form_of(forms, first);
}

/* Take the ModRM byte, and any SIB byte and displacement that it calls for. */
static void take_modrm(struct parts *parts)
{
	unsigned int mod, base;

	parts->modrm = *parts->at++;
	parts->after_modrm = parts->at;
	mod = mod_of(parts);
	base = rm_of(parts);
	if (mod == MOD_REGISTER)
		return;
	if (address_size(parts) == 2) {
		parts->at += !mod && base == 6 ? 2 : mod;
		return;
	}
	if (base == REGISTER_SP)
		base = *parts->at++ & 7;
	parts->at += mod == 2 || (!mod && base == REGISTER_BP) ? 4 : mod;
}

/* Take the operands of @form but for the immediate, and return its size; -1 if it is no form. */
static int take_operands(struct parts *parts, char form)
{
	int word = operand_size(parts) == 2 ? 2 : 4;

	if (form == 'm' || form == 'g' || (form >= 'A' && form <= 'Z'))
		take_modrm(parts);
	switch (form) {
	case '.':
	case 'm':
		return 0;
	case 'b':
	case 'B':
	case 'r':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'D':
		return 4;
	case 'z':
	case 'Z':
		return word;
	case 'j':
		/* Intel's processors ignore an operand-size prefix here in 64-bit mode. */
		return parts->bits == 64 ? 4 : word;
	case 'f':
		return word + 2;
	case 'v':
		return (int)operand_size(parts);
	case 'a':
		return (int)address_size(parts);
	case 'g':
		return reg_of(parts) > 1 ? 0 : parts->opcode & 1 ? word : 1;
	default:
		return -1;
	}
}

static void set_direct(struct instruction *found, enum branch branch)
{
	found->branch = branch;
	found->is_direct = true;
}

static void set_far(struct instruction *found, enum branch branch)
{
	found->branch = branch;
	found->is_far = true;
}

/* Does the memory operand lie at the stack pointer, and have the size of a return address? */
static bool is_return_slot(const struct parts *parts)
{
	const u8 *sib = parts->after_modrm;

	return mod_of(parts) != MOD_REGISTER && rm_of(parts) == REGISTER_SP &&
	       address_size(parts) > 2 && (*sib & 0x3f) == (REGISTER_SP << 3 | REGISTER_SP) &&
	       !(parts->rex & (REX_B | REX_X)) && operand_size(parts) * 8 == (size_t)parts->bits &&
	       bytes_are_zero((struct bytes){ sib + 1, parts->at - sib - 1 });
}

static bool reg_is(const struct parts *parts, unsigned int reg)
{
	return reg_of(parts) == reg && !(parts->rex & REX_R) && operand_size(parts) > 2;
}

static bool rm_is(const struct parts *parts, unsigned int reg)
{
	return mod_of(parts) == MOD_REGISTER && rm_of(parts) == reg && !(parts->rex & REX_B) &&
	       operand_size(parts) > 2;
}

/* The effect of writing the r/m operand, which is @effect if that is the stack pointer. */
static enum stack_effect write_rm(const struct parts *parts, enum stack_effect effect)
{
	if (rm_is(parts, REGISTER_SP))
		return effect;
	return is_return_slot(parts) ? STACK_WRITTEN : STACK_UNTOUCHED;
}

static enum stack_effect write_reg(const struct parts *parts, enum stack_effect effect)
{
	return reg_is(parts, REGISTER_SP) ? effect : STACK_UNTOUCHED;
}

/* The effect on the stack of an instruction in the one-byte map. */
static enum stack_effect find_stack_effect(const struct parts *parts)
{
	switch (parts->opcode) {
	case 0x06: /* PUSH */
	case 0x0e:
	case 0x16:
	case 0x1e:
	case 0x50 ... 0x57:
	case 0x68:
	case 0x6a:
		return STACK_WRITTEN;
	case 0xff:
		return reg_of(parts) == 6 ? STACK_WRITTEN : STACK_UNTOUCHED;
	case 0x07: /* POP */
	case 0x17:
	case 0x1f:
	case 0x58 ... 0x5f:
	case 0x8f:
		return STACK_MOVED;
	case 0xc9: /* LEAVE */
		return STACK_RESTORED;
	case 0x8d: /* LEA */
		return write_reg(parts, STACK_RESTORED);
	case 0x01: /* ADD and SUB */
	case 0x29:
		return write_rm(parts, STACK_MOVED);
	case 0x03:
	case 0x2b:
		return write_reg(parts, STACK_MOVED);
	case 0x81:
	case 0x83:
		return reg_of(parts) % 5 ? STACK_UNTOUCHED : write_rm(parts, STACK_MOVED);
	case 0x87: /* XCHG and MOV */
	case 0x89:
		return write_rm(parts, reg_is(parts, REGISTER_BP) ? STACK_RESTORED : STACK_LOADED);
	case 0x8b:
		return write_reg(parts, rm_is(parts, REGISTER_BP) ? STACK_RESTORED : STACK_LOADED);
	case 0xc7:
		return reg_of(parts) ? STACK_UNTOUCHED : write_rm(parts, STACK_LOADED);
	default:
		return STACK_UNTOUCHED;
	}
}

/*
 * The kinds of branch are those of the SDM's table of change-of-flow instructions.  XBEGIN
 * and INTO are none: where they do branch, PT reports that as it does an interrupt.
 */
static void classify_one_byte(const struct parts *parts, struct instruction *found)
{
	switch (parts->opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3: /* LOOP and JRCXZ */
		set_direct(found, BRANCH_CONDITIONAL);
		break;
	case 0xe8:
		set_direct(found, BRANCH_CALL);
		break;
	case 0xe9:
	case 0xeb:
		set_direct(found, BRANCH_JUMP);
		break;
	case 0xc2:
	case 0xc3:
		found->branch = BRANCH_RETURN;
		break;
	case 0xa1: /* JMPABS, which sends a TIP */
		found->branch = parts->has_rex2 ? BRANCH_JUMP : BRANCH_NONE;
		break;
	case 0xea:
		set_far(found, BRANCH_JUMP);
		break;
	case 0x9a:
	case 0xcc: /* INT3, INT and INT1 */
	case 0xcd:
	case 0xf1:
		set_far(found, BRANCH_FAR_CALL);
		break;
	case 0xca:
	case 0xcb:
	case 0xcf: /* IRET */
		set_far(found, BRANCH_FAR_RETURN);
		break;
	case 0xff:
		if (reg_of(parts) == 2 || reg_of(parts) == 4)
			found->branch = reg_of(parts) == 2 ? BRANCH_CALL : BRANCH_JUMP;
		else if (reg_of(parts) == 3 || reg_of(parts) == 5)
			set_far(found, reg_of(parts) == 3 ? BRANCH_FAR_CALL : BRANCH_JUMP);
		else if (reg_of(parts) == 7)
			found->length = 0;
		break;
	default:
		break;
	}
	found->stack_effect = find_stack_effect(parts);
}

/* The instructions that begin 0F 01 are told apart by their ModRM. */
static void classify_system(const struct parts *parts, struct instruction *found)
{
	bool is_eret = parts->modrm == 0xca && parts->repeat_prefix;
	bool is_uiret = parts->modrm == 0xec && parts->repeat_prefix == 0xf3;
	bool enters_guest = parts->modrm == 0xc2 || parts->modrm == 0xc3;

	if (parts->modrm == 0xc1) /* VMCALL */
		set_far(found, BRANCH_FAR_CALL);
	else if (is_eret || is_uiret || enters_guest)
		set_far(found, BRANCH_FAR_RETURN);
}

static void classify_two_byte(const struct parts *parts, struct instruction *found)
{
	switch (parts->opcode) {
	case 0x80 ... 0x8f:
		set_direct(found, BRANCH_CONDITIONAL);
		break;
	case 0x05: /* SYSCALL and SYSENTER */
	case 0x34:
		set_far(found, BRANCH_FAR_CALL);
		break;
	case 0x07: /* SYSRET, SYSEXIT and RSM */
	case 0x35:
	case 0xaa:
		set_far(found, BRANCH_FAR_RETURN);
		break;
	case 0x01:
		classify_system(parts, found);
		break;
	case 0xa0: /* PUSH and POP of FS and GS */
	case 0xa8:
		found->stack_effect = STACK_WRITTEN;
		break;
	case 0xa1:
	case 0xa9:
		found->stack_effect = STACK_MOVED;
		break;
	default:
		break;
	}
}

static void classify(const struct parts *parts, struct instruction *found)
{
	if (parts->map == MAP_ONE_BYTE)
		classify_one_byte(parts, found);
	else if (parts->map == MAP_0F && !parts->is_vector)
		classify_two_byte(parts, found);
	else if (parts->map == MAP_APX && (parts->opcode == 0xff || parts->opcode == 0x8f))
		found->stack_effect = find_stack_effect(parts); /* PUSH2 and POP2 */
}

static int64_t read_displacement(const u8 *at, int size)
{
	int32_t doubleword;

	memcpy(&doubleword, at, sizeof(doubleword));
	return size == 1 ? (int8_t)doubleword : size == 2 ? (int16_t)doubleword : doubleword;
}

/* With every helper inlined, the parts stay in registers. */
__attribute__((flatten)) struct instruction instruction_decode(struct bytes code, u64 address,
							       int bits)
{
	const opcode_map *forms = bits == 64 ? &long_mode_forms : &one_byte_forms;
	size_t room = min_u64(code.size, MAX_INSTRUCTION_SIZE), length;
	struct instruction found = { .next = address };
	const u8 *start = code.data;
	u8 padded[READ_AHEAD];
	struct parts parts;
	int immediate;

	if (code.size < READ_AHEAD) {
		bytes_read(&code, padded, sizeof(padded));
		start = padded;
	}
	parts = (struct parts){ start, bits };
	take_prefixes(&parts, *forms);
	immediate = take_operands(&parts, take_opcode(&parts, *forms));
	length = parts.at - start + immediate;
	if (immediate < 0 || length > room)
		return found;

	found.length = length;
	classify(&parts, &found);
	found.next += found.length;
	if (found.is_direct)
		found.next = (found.next + read_displacement(parts.at, immediate)) &
			     (bits == 64 ? UINT64_MAX : UINT32_MAX);
	return found;
}
