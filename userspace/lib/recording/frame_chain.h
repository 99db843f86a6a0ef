/* SPDX-License-Identifier: GPL-2.0 */
/* Unwinding the stack of an arm64 or a ppc64le kernel, where each frame points to its caller's. */
#ifndef PTSNAP_RECORDING_FRAME_CHAIN_H
#define PTSNAP_RECORDING_FRAME_CHAIN_H

#include "base/arch.h"
#include "binary/symbols.h"
#include "binary/unwind.h"

/* Such an architecture uses only REGISTER_SP, REGISTER_BP for its frame pointer, and this. */
#define REGISTER_LINK REGISTER_AX

/* Where a ppc64le function saves its return address, in its caller's frame */
#define PPC64_LINK_SLOT 16

/* What arm64's stacks need.  Each is 0 if it is not known. */
struct frame_chain {
	u64 signature_mask; /* the bits in which pointer authentication signs a return address */
	u64 record_offset; /* of the frame record in a struct pt_regs */
};

/*
 * A function that was interrupted at @ip may not have saved its return address yet.  Returns
 * whether the link register, @link, has that address, as it does if it is in another function.
 */
bool frame_chain_link_is_caller(const struct symbols *symbols, u64 ip, u64 link);

/* Make @state that of the caller.  Its link register is 0 unless it was interrupted. */
enum unwind_result frame_chain_step(const struct arch *arch, const struct frame_chain *chain,
				    const struct symbols *symbols, struct unwind_state *state);

#endif
