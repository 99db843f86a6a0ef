// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>

#include "binary/elfsymbols.h"
#include "binary/unwind.h"

/* DWARF's numbers for the registers. */
#define DWARF_BP 6
#define DWARF_SP 7
#define DWARF_IP 16

/* Find the canonical frame address, which is the caller's stack pointer. */
static bool find_frame_address(Dwarf_Frame *frame, const struct unwind_state *state, u64 *address)
{
	Dwarf_Op *rule;
	size_t count;

	if (dwarf_frame_cfa(frame, &rule, &count) || count != 1 || rule->atom != DW_OP_bregx ||
	    (rule->number != DWARF_SP && rule->number != DWARF_BP))
		return false;
	*address = (rule->number == DWARF_SP ? state->sp : state->bp) + rule->number2;
	return true;
}

/* Set @value to what the caller had in register @number, if the function has saved that. */
static bool restore(Dwarf_Frame *frame, int number, u64 address, struct memory *memory, u64 *value)
{
	Dwarf_Op room[3], *rule;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &rule, &count))
		return false;
	if (!count)
		return number != DWARF_IP;
	return count == 2 && rule[0].atom == DW_OP_call_frame_cfa &&
	       rule[1].atom == DW_OP_plus_uconst &&
	       memory_read(memory, address + rule[1].number, value, sizeof(*value));
}

bool unwind_step(Elf *elf, u64 offset, struct memory *memory, struct unwind_state *state)
{
	Dwarf_CFI *table = dwarf_getcfi_elf(elf);
	Dwarf_Frame *frame = NULL;
	u64 address;
	bool found = table && elf_address_of(elf, offset, &address) &&
		     !dwarf_cfi_addrframe(table, address, &frame) &&
		     find_frame_address(frame, state, &state->sp) &&
		     restore(frame, DWARF_IP, state->sp, memory, &state->ip) &&
		     restore(frame, DWARF_BP, state->sp, memory, &state->bp);

	free(frame);
	dwarf_cfi_end(table);
	return found;
}
