// SPDX-License-Identifier: GPL-2.0
/*
 * Disassembly.  Zydis does it, and its text is then respelt as Intel's XED has it,
 * so that "ptconvert ptxed" prints what Intel's ptxed does.
 */
#include <stdio.h>

#include "decode/disasm.h"
#include "decode/instruction.h"
#include "decode/operands.h"

static const struct {
	ZydisFormatterProperty name;
	ZyanUPointer value;
} properties[] = {
	{ ZYDIS_FORMATTER_PROP_FORCE_SIZE, ZYAN_TRUE },
	{ ZYDIS_FORMATTER_PROP_FORCE_SCALE_ONE, ZYAN_TRUE },
	{ ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE },
	{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED },
	{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_RELATIVE, ZYDIS_PADDING_DISABLED },
	{ ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED },
	{ ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED },
	{ ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS, ZYDIS_SIGNEDNESS_UNSIGNED },
	{ ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE },
};

/* An instruction, and its text while that is being respelt. */
struct draft {
	struct decoding zydis;
	char text[DISASM_TEXT_SIZE];
};

/* Replace @length bytes at @at in the draft's text, unless the result might not fit. */
static void replace(struct draft *draft, char *at, size_t length, const char *with)
{
	char rest[DISASM_TEXT_SIZE];

	if (strlen(draft->text) + strlen(with) >= sizeof(draft->text))
		return;
	stpcpy(rest, at + length);
	stpcpy(stpcpy(at, with), rest);
}

/* Move the operands that XED shows to the front, with XED's sizes.  Returns their number. */
static u8 choose_operands(struct draft *draft)
{
	ZydisInstructionCategory category = draft->zydis.decoded.meta.category;
	u8 count = 0;

	if (category == ZYDIS_CATEGORY_PREFETCH || category == ZYDIS_CATEGORY_PREFETCHWT1)
		draft->zydis.operands[0].size = 512;
	/* Zydis 4.1 gives a size to an address that is only computed. */
	if (draft->zydis.decoded.mnemonic == ZYDIS_MNEMONIC_LEA)
		draft->zydis.operands[1].size = 0;
	if (category != ZYDIS_CATEGORY_STRINGOP)
		return draft->zydis.decoded.operand_count_visible;

	for (size_t i = 0; i < draft->zydis.decoded.operand_count; i++) {
		if (draft->zydis.operands[i].type != ZYDIS_OPERAND_TYPE_MEMORY)
			continue;
		draft->zydis.operands[count] = draft->zydis.operands[i];
		draft->zydis.operands[count].id = count;
		/* XED omits a string operation's ES.  Zydis omits only DS. */
		if (draft->zydis.operands[count].mem.segment == ZYDIS_REGISTER_ES)
			draft->zydis.operands[count].mem.segment = ZYDIS_REGISTER_DS;
		draft->zydis.operands[count++].visibility = ZYDIS_OPERAND_VISIBILITY_EXPLICIT;
	}
	return count;
}

/* XED writes "ptr" even before a memory operand that has no size. */
static void respell_intel(struct draft *draft)
{
	char *operand = strchr(draft->text, '[');

	if (!operand || strstr(draft->text, "ptr "))
		return;
	while (operand > draft->text && operand[-1] != ' ')
		operand--;
	replace(draft, operand, 0, "ptr ");
}

/* XED gives a size suffix to instructions that use the stack, and two spaces after any suffix. */
static void respell_att(struct draft *draft)
{
	const char *mnemonic = ZydisMnemonicGetString(draft->zydis.decoded.mnemonic);
	ZydisInstructionCategory category = draft->zydis.decoded.meta.category;
	u8 width = draft->zydis.decoded.operand_width;
	char *end = strstr(draft->text, mnemonic);

	if (!end)
		return;
	end += strlen(mnemonic);
	if ((!*end || *end == ' ') &&
	    (category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_PUSH ||
	     category == ZYDIS_CATEGORY_POP ||
	     draft->zydis.decoded.mnemonic == ZYDIS_MNEMONIC_RET ||
	     draft->zydis.decoded.mnemonic == ZYDIS_MNEMONIC_LEAVE))
		replace(draft, end, 0, width == 64 ? "q" : width == 32 ? "l" : "w");
	if (*end && end[0] != ' ' && end[1] == ' ')
		replace(draft, end + 1, 0, " ");
}

static void respell(struct draft *draft, ZydisFormatterStyle style)
{
	char *mask;

	while ((mask = strstr(draft->text, " {")))
		replace(draft, mask, 1, "");
	if (!strcmp(draft->text, "nop") &&
	    draft->zydis.decoded.attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE)
		replace(draft, draft->text, 0, "data16 ");
	if (style == ZYDIS_FORMATTER_STYLE_ATT)
		respell_att(draft);
	else
		respell_intel(draft);
}

static bool write_draft(struct draft *draft, ZydisFormatterStyle style, u64 address)
{
	ZydisFormatter formatter;

	ZydisFormatterInit(&formatter, style);
	for (size_t i = 0; i < ARRAY_SIZE(properties); i++)
		ZydisFormatterSetProperty(&formatter, properties[i].name, properties[i].value);
	draft->zydis.decoded.operand_count_visible = choose_operands(draft);
	return ZYAN_SUCCESS(
		ZydisFormatterFormatInstruction(&formatter, &draft->zydis.decoded,
						draft->zydis.operands,
						draft->zydis.decoded.operand_count_visible,
						draft->text, sizeof(draft->text), address, NULL));
}

/* Show an instruction as the directive that would assemble to it. */
static void write_bytes(struct draft *draft, struct bytes code)
{
	char *end = stpcpy(draft->text, ".byte");

	for (size_t i = 0; i < code.size; i++)
		end += sprintf(end, "%s0x%02x", i ? ", " : " ", code.data[i]);
}

/* Returns the name of one of FRED's returns, which Zydis 4 lacks; or NULL for anything else. */
static const char *name_fred_return(struct bytes code)
{
	if (code.size != 4)
		return NULL;
	if (!memcmp(code.data, "\xf3\x0f\x01\xca", code.size))
		return "eretu";
	return memcmp(code.data, "\xf2\x0f\x01\xca", code.size) ? NULL : "erets";
}

static size_t format(ZydisFormatterStyle style, struct bytes code, u64 address, int bits,
		     char *text, size_t size)
{
	const char *name;
	struct draft draft;

	code = bytes_take(&code, instruction_decode(code, address, bits).length);
	name = code.size ? name_fred_return(code) : "(bad)";
	if (!name && operands_decode(&draft.zydis, code, bits) &&
	    draft.zydis.decoded.length == code.size && write_draft(&draft, style, address))
		respell(&draft, style);
	else
		write_bytes(&draft, code);
	snprintf(text, size, "%s", name ?: draft.text);
	return code.size;
}

size_t disassemble(struct bytes code, u64 address, int bits, char *text, size_t size)
{
	return format(ZYDIS_FORMATTER_STYLE_INTEL, code, address, bits, text, size);
}

size_t disassemble_att(struct bytes code, u64 address, int bits, char *text, size_t size)
{
	return format(ZYDIS_FORMATTER_STYLE_ATT, code, address, bits, text, size);
}
