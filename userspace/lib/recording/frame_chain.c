// SPDX-License-Identifier: GPL-2.0
#include "recording/frame_chain.h"

/* From Linux 6.13 on, this word follows the empty record in an interrupted kernel's registers. */
#define ARM64_META_REGISTERS 2

#define MAX_STACK_SIZE (64 << 10)

/* A struct pt_regs starts as NT_PRSTATUS's registers do. */
static u64 saved_register(const struct unwind_state *state, u64 registers, u8 index)
{
	u64 value;

	return unwind_read(state, registers + index * sizeof(u64), &value) ? value : 0;
}

static enum unwind_result resume(const struct arch *arch, struct unwind_state *state, u64 registers,
				 u64 signature_mask)
{
	state->ip = saved_register(state, registers, arch->ip);
	state->registers[REGISTER_SP] = saved_register(state, registers, arch->sp);
	state->registers[REGISTER_BP] = saved_register(state, registers, arch->frame);
	state->registers[REGISTER_LINK] = saved_register(state, registers, arch->link) |
					  signature_mask;
	return is_kernel_address(state->ip) ? UNWIND_INTERRUPTED : UNWIND_FAILED;
}

/* A frame record has the caller's frame pointer, and the return address. */
static enum unwind_result step_arm64(const struct frame_chain *chain, struct unwind_state *state,
				     u64 link)
{
	u64 frame = state->registers[REGISTER_BP], registers = frame - chain->record_offset;
	u64 record[2], meta;

	if (frame % sizeof(u64) || !memory_read(state->memory, frame, record, sizeof(record)))
		return UNWIND_FAILED;
	if (link && link != (record[1] | chain->signature_mask)) {
		state->ip = link;
		return UNWIND_CALLER;
	}
	if (!record[0] && !record[1]) {
		if (!unwind_read(state, frame + sizeof(record), &meta) ||
		    meta != ARM64_META_REGISTERS)
			return UNWIND_OUTERMOST;
		return chain->record_offset ?
			       resume(&arch_arm64, state, registers, chain->signature_mask) :
			       UNWIND_FAILED;
	}
	/* Before 6.13, the entry code makes a record of the interrupted frame and instruction. */
	if (chain->record_offset &&
	    saved_register(state, registers, arch_arm64.frame) == record[0] &&
	    saved_register(state, registers, arch_arm64.ip) == record[1])
		return resume(&arch_arm64, state, registers, chain->signature_mask);
	state->ip = record[1] | chain->signature_mask;
	state->registers[REGISTER_SP] = frame + sizeof(record);
	state->registers[REGISTER_BP] = record[0];
	return UNWIND_CALLER;
}

/* If @frame is an interrupt's, of a function whose frame is @next, returns its registers; or 0. */
static u64 find_ppc64_registers(const struct unwind_state *state, u64 frame, u64 next)
{
	/* The marker is "REGS" from Linux 6.2 on, and "regshere" before. */
	static const struct {
		u64 offset, marker;
	} layouts[] = { { 32, 0x53474552 }, { 96, 0x7265677368657265 } };
	u64 word;

	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		u64 registers = frame + layouts[i].offset + 2 * sizeof(u64);

		if (unwind_read(state, frame + layouts[i].offset, &word) &&
		    word == layouts[i].marker &&
		    saved_register(state, registers, arch_ppc64.sp) == next)
			return registers;
	}
	return 0;
}

static enum unwind_result step_ppc64(const struct symbols *symbols, struct unwind_state *state,
				     u64 link)
{
	u64 frame = state->registers[REGISTER_SP], next, saved = 0, registers;

	if (frame % sizeof(u64) || !unwind_read(state, frame, &next))
		return UNWIND_FAILED;
	registers = link ? 0 : find_ppc64_registers(state, frame, next);
	if (registers && is_kernel_address(next))
		return resume(&arch_ppc64, state, registers, 0);
	if (!link && (registers || !next))
		return UNWIND_OUTERMOST;
	/* The frame at the top of an interrupt's stack belongs to the function that it points to. */
	if (!link && next - frame > MAX_STACK_SIZE && !unwind_read(state, next, &next))
		return UNWIND_FAILED;
	if (!unwind_read(state, next + PPC64_LINK_SLOT, &saved) && !link)
		return UNWIND_FAILED;
	state->ip = link ?: saved;
	/* A function that has made no frame is still on its caller's. */
	if (!link || symbols_find(symbols, saved - 1) == symbols_find(symbols, link))
		state->registers[REGISTER_SP] = next;
	return UNWIND_CALLER;
}

bool frame_chain_link_is_caller(const struct symbols *symbols, u64 ip, u64 link)
{
	const struct symbol *caller = symbols_find(symbols, link);

	return caller && symbol_is_code(caller) && link != caller->start &&
	       caller != symbols_find(symbols, ip);
}

enum unwind_result frame_chain_step(const struct arch *arch, const struct frame_chain *chain,
				    const struct symbols *symbols, struct unwind_state *state)
{
	u64 link = state->registers[REGISTER_LINK];

	state->registers[REGISTER_LINK] = 0;
	if (!frame_chain_link_is_caller(symbols, state->ip, link))
		link = 0;
	return arch == &arch_arm64 ? step_arm64(chain, state, link) :
				     step_ppc64(symbols, state, link);
}
