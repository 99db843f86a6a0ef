/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Basic blocks.  A trace says only which way each branch went, so the decoder
 * moves through the code a block at a time.
 */
#ifndef PTSNAP_DECODE_BLOCK_H
#define PTSNAP_DECODE_BLOCK_H

#include "decode/instruction.h"
#include "decode/position.h"

/* Which of the blocks that ran a decoder lists.  The fewer it does, the faster it is. */
enum flow_detail {
	FLOW_COUNTS, /* none */
	FLOW_CALLS, /* those that enter or leave a function, or that set the stack pointer */
	FLOW_EVERY_BLOCK,
};

/* Instructions that run in a row, of which only the last can branch. */
struct block {
	u64 address;
	u64 last; /* the address of its last instruction */
	u64 end; /* the address after that instruction */
	const struct function *function; /* that holds all of it; NULL with FLOW_COUNTS */
	u8 branch; /* an enum branch */
	u8 count; /* of instructions; 0 if the code is missing or invalid */
	u8 bits; /* the execution mode: 16, 32 or 64 */
	bool is_direct : 1;
	bool is_presumed : 1; /* see image_is_presumed() */
	bool enters_guest : 1; /* it is one VMLAUNCH or VMRESUME */

	/*
	 * What the block does to the stack.  This tells a deliberate return to an
	 * unusual place, as in a retpoline or longjmp(), from a corrupt one.
	 */
	bool wrote_return_slot : 1; /* it pushed or stored the word that a RET would pop */
	bool loads_sp : 1; /* it loads the stack pointer, and so may switch stacks */
	bool restores_sp : 1; /* it sets that as an epilogue does: by LEA, or from RBP */

	/*
	 * It has neither a symbol nor a mapping.  If it runs it was generated, as a seccomp
	 * filter is, and @function says so.  If it is only reached, it may be data.
	 */
	bool is_unplaced : 1;
	u32 serial; /* its number among the decoder's blocks, for callers' own tables */
	u64 target; /* of a direct or conditional branch */
	const struct space *space; /* NULL for kernel code */
	u64 valid_from; /* its code is known to be the same from this time to the next */
	u64 valid_until;
	union {
		const u8 *code; /* only with FLOW_EVERY_BLOCK */
		const char *problem; /* if @count is 0: why the code is missing; NULL if invalid */
	};
	u8 sizes[]; /* of each instruction */
};

/* The blocks of one decoder.  To start, set the first two members and zero the rest. */
struct blocks {
	const struct position *position;
	enum flow_detail detail;
	u32 count;
	ARRAY(u8 *) chunks; /* the memory that they are in */
	size_t room; /* what is left of the last chunk */
};

/*
 * Make the block that is now at @address.  It lasts until blocks_release().  @near is NULL,
 * or a valid block that may be in the same function.
 */
struct block *block_make(struct blocks *blocks, u64 address, int bits, const struct block *near);

/* Is @block's code what it was when the block was made? */
bool block_is_valid(const struct blocks *blocks, struct block *block);
void blocks_release(struct blocks *blocks);

/* Does it take a packet to tell where @block leads? */
static inline bool block_needs_packet(const struct block *block)
{
	return block->branch == BRANCH_CONDITIONAL || (block->branch && !block->is_direct);
}

/* Returns how many of @block's instructions precede @address, or -1 if none starts there. */
int block_index(const struct block *block, u64 address);

#endif
