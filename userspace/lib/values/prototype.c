// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>

#include "binary/debuginfo.h"
#include "recording/lines.h"
#include "values/prototype.h"

/* How many of a function's first steps are searched for reads of its arguments. */
#define SEARCHED_STEPS 64

static const u8 argument_order[MAX_PARAMETERS] = { RDI, RSI, RDX, RCX, R8, R9 };

enum passing {
	IN_GENERAL,
	IN_VECTOR,
	IN_DOUBT, /* a structure, which may take any number of registers */
	NOT_PASSED,
};

static enum passing classify(Dwarf_Die *die, struct parameter *parameter)
{
	Dwarf_Attribute link;
	Dwarf_Word size;
	Dwarf_Die type;
	u64 encoding;

	if (!debuginfo_follow(dwarf_attr_integrate(die, DW_AT_type, &link), &type) ||
	    dwarf_peel_type(&type, &type))
		return NOT_PASSED;
	encoding = debuginfo_number(&type, DW_AT_encoding);
	if (dwarf_tag(&type) == DW_TAG_structure_type || dwarf_tag(&type) == DW_TAG_class_type ||
	    dwarf_tag(&type) == DW_TAG_union_type || dwarf_aggregate_size(&type, &size) || !size ||
	    size > sizeof(u64))
		return IN_DOUBT;
	if (encoding == DW_ATE_float || encoding == DW_ATE_complex_float)
		return IN_VECTOR;
	parameter->bits = 8 * size;
	parameter->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	return IN_GENERAL;
}

/* Returns the register that @variable is in at @address, or NO_REGISTER. */
static u8 register_of(Dwarf_Die *variable, u64 address)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *place;
	size_t count;

	if (dwarf_attr(variable, DW_AT_location, &attribute) &&
	    dwarf_getlocation_addr(&attribute, address, &place, &count, 1) == 1 && count == 1)
		for (int reg = 0; reg < NR_GENERAL; reg++)
			if (place->atom == DW_OP_reg0 + dwarf_register_number(reg))
				return reg;
	return NO_REGISTER;
}

/* Unoptimised code gives only a parameter's later place on the stack, so the ABI must tell. */
static void read_parameters(struct prototype *prototype, Dwarf_Die *function, u64 address,
			    bool follows_abi)
{
	enum passing passing = classify(function, &prototype->result);
	size_t used = 0;
	Dwarf_Die die;

	follows_abi &= passing != IN_DOUBT;
	for (int result = dwarf_child(function, &die); !result;
	     result = dwarf_siblingof(&die, &die)) {
		struct parameter parameter = { dwarf_diename(&die), register_of(&die, address) };

		prototype->has_more |= dwarf_tag(&die) == DW_TAG_unspecified_parameters;
		if (dwarf_tag(&die) != DW_TAG_formal_parameter)
			continue;
		passing = classify(&die, &parameter);
		follows_abi &= passing != IN_DOUBT && used < MAX_PARAMETERS;
		if (parameter.reg == NO_REGISTER && follows_abi)
			parameter.reg = argument_order[used];
		used += passing == IN_GENERAL;
		if (passing == IN_GENERAL && parameter.reg != NO_REGISTER &&
		    prototype->count < MAX_PARAMETERS)
			prototype->parameters[prototype->count++] = parameter;
		else
			prototype->has_more = true;
	}
}

static bool find_in_dwarf(struct prototype *prototype, struct recording *recording,
			  const struct site *site)
{
	u64 address = site->address;
	struct binary *binary = lines_binary(recording, &site->function, &address);
	/* A compiler's clone, such as f.isra.0, has parameters of its own. */
	bool is_clone = site->function.name && strchr(site->function.name, '.');
	struct scopes scopes = {};
	Dwarf_Die *function;
	bool found;

	if (binary)
		binary_scopes(&recording->binaries, binary, address, &scopes);
	function = scopes.dies.count ? &scopes.dies.items[scopes.dies.count - 1] : NULL;
	found = function && dwarf_tag(function) == DW_TAG_subprogram &&
		dwarf_srclang(&scopes.unit) != DW_LANG_Mips_Assembler;
	if (found)
		read_parameters(prototype, function, scopes.address,
				!is_clone && dwarf_srclang(&scopes.unit) != DW_LANG_Go &&
					dwarf_srclang(&scopes.unit) != DW_LANG_Rust);
	free(scopes.dies.items);
	return found;
}

/* Set the bits of the registers that @operation reads and writes. */
static void find_uses(const struct operation *operation, u32 *read, u32 *written)
{
	const struct operand *operands = operation->operands;
	bool only_zeroes = operation->mnemonic == ZYDIS_MNEMONIC_XOR &&
			   operands[1].type == OPERAND_GENERAL &&
			   operands[0].reg == operands[1].reg;

	for (int i = 0; i < operation->count; i++) {
		bool is_address = operands[i].type == OPERAND_MEMORY ||
				  operands[i].type == OPERAND_ADDRESS;
		bool is_general = operands[i].type == OPERAND_GENERAL;

		if ((is_general && operands[i].reads && !only_zeroes) ||
		    (is_address && operands[i].reg != NO_REGISTER))
			*read |= 1U << operands[i].reg & ~*written;
		if (is_address && operands[i].index != NO_REGISTER)
			*read |= 1U << operands[i].index & ~*written;
	}
	for (int i = 0; i < operation->count; i++)
		if (operands[i].type == OPERAND_GENERAL && operands[i].writes)
			*written |= 1U << operands[i].reg;
}

static void find_in_code(struct prototype *prototype, const struct history *history, u32 position)
{
	u32 read = 0, written = 0;

	for (int i = 0; i < SEARCHED_STEPS && position != NO_POSITION; i++) {
		const struct site *site = history_site(history, position);

		if (history_kind(history, position) != STEP_INSTRUCTION ||
		    site->branch == BRANCH_RETURN)
			break;
		find_uses(&site->operation, &read, &written);
		position = history_next(history, position);
	}
	for (size_t i = 0; i < MAX_PARAMETERS; i++) {
		struct operand whole = { .reg = argument_order[i], .bits = 64 };

		if (read >> whole.reg & 1)
			prototype->parameters[prototype->count++] =
				(struct parameter){ operand_register_name(&whole), whole.reg, 64 };
	}
	prototype->result = (struct parameter){ NULL, RAX, 64 };
}

void prototype_find(struct prototype *prototype, const struct history *history, u32 position)
{
	if (!find_in_dwarf(prototype, history->recording, history_site(history, position)))
		find_in_code(prototype, history, position);
}
