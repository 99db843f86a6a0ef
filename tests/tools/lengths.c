// SPDX-License-Identifier: GPL-2.0
/*
 * lengths BITS: read the output of "objdump -d -w -M intel64", and print each line on whose
 * length, kind of branch or target the decoder disagrees.  Then print how many it agrees on.
 */
#include <stdio.h>

#include "decode/instruction.h"

#define FWAIT 0x9b

/* Skip the prefixes that objdump spells as words, or as "{rex2 0x10}". */
static char *find_mnemonic(char *text)
{
	static const char *const prefixes[] = { "bnd ", "notrack ", "rep", "lock ", "data",
						"addr", "rex",	    "cs ", "ds ",   "es ",
						"fs ",	"gs ",	    "ss ", "{",	    "0x" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes);) {
		if (!starts_with(text, prefixes[i++]))
			continue;
		text = strchr(text, ' ') ? strchr(text, ' ') + 1 : "";
		i = 0;
	}
	return text + strspn(text, " ");
}

static enum branch branch_of(const char *mnemonic)
{
	static const struct {
		const char *start;
		enum branch branch;
	} kinds[] = {
		{ "into", BRANCH_NONE },	   { "jmp", BRANCH_JUMP },
		{ "ljmp", BRANCH_JUMP },	   { "j", BRANCH_CONDITIONAL },
		{ "loop", BRANCH_CONDITIONAL },	   { "call", BRANCH_CALL },
		{ "ret", BRANCH_RETURN },	   { "lcall", BRANCH_FAR_CALL },
		{ "int", BRANCH_FAR_CALL },	   { "syscall", BRANCH_FAR_CALL },
		{ "sysenter", BRANCH_FAR_CALL },   { "vmcall", BRANCH_FAR_CALL },
		{ "lret", BRANCH_FAR_RETURN },	   { "iret", BRANCH_FAR_RETURN },
		{ "sysret", BRANCH_FAR_RETURN },   { "sysexit", BRANCH_FAR_RETURN },
		{ "uiret", BRANCH_FAR_RETURN },	   { "eret", BRANCH_FAR_RETURN },
		{ "vmlaunch", BRANCH_FAR_RETURN }, { "vmresume", BRANCH_FAR_RETURN },
		{ "rsm", BRANCH_FAR_RETURN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (starts_with(mnemonic, kinds[i].start))
			return kinds[i].branch;
	return BRANCH_NONE;
}

/* Returns 1 if the decoder agrees with @line, -1 if not, and 0 if that is no instruction. */
static int judge(char *line, int bits)
{
	char *at = strchr(line, '\t'), *text = at ? strchr(at + 1, '\t') : NULL, *mnemonic;
	u64 address = strtoull(line, NULL, 16);
	u8 bytes[2 * MAX_INSTRUCTION_SIZE] = {};
	size_t size = 0, start = 0;
	struct instruction found;

	if (!text || strstr(text, "(bad)") || strstr(text, ".byte"))
		return 0;
	mnemonic = find_mnemonic(text + 1);
	if (*mnemonic <= ' ')
		return 0;
	for (at++; *at > ' ' && size < MAX_INSTRUCTION_SIZE; at += 3)
		bytes[size++] = strtoul(at, NULL, 16);
	/* objdump joins an FWAIT to the x87 instruction after it. */
	start = size > 1 && bytes[0] == FWAIT;

	found = instruction_decode(bytes_slice(BYTES_OF(bytes), start, SIZE_MAX), address, bits);
	if (found.length != size - start || found.branch != branch_of(mnemonic))
		return -1;
	return !found.is_direct || found.next == strtoull(strchrnul(mnemonic, ' '), NULL, 16) ? 1 :
												-1;
}

int main(int argc, char **argv)
{
	size_t agreed = 0, room = 0;
	char *line = NULL;

	if (argc != 2)
		return 2;
	while (getline(&line, &room, stdin) > 0) {
		int verdict = judge(line, (int)strtol(argv[1], NULL, 10));

		if (verdict < 0)
			fputs(line, stdout);
		agreed += verdict > 0;
	}
	printf("%zu\n", agreed);
	free(line);
	return 0;
}
