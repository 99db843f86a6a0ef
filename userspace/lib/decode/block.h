/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Basic blocks.  A trace says only which way each branch went, so the decoder
 * moves through the code a block at a time, and caches each block that it meets.
 */
#ifndef PTSNAP_DECODE_BLOCK_H
#define PTSNAP_DECODE_BLOCK_H

#include "base/table.h"
#include "recording/image.h"

/* How execution leaves a block.  The order matters: some code compares them. */
enum branch {
	BRANCH_NONE, /* it runs on into the next block */
	BRANCH_CONDITIONAL,
	BRANCH_JUMP,
	BRANCH_CALL,
	BRANCH_RETURN,
	BRANCH_FAR_CALL, /* syscall, int */
	BRANCH_FAR_RETURN, /* iret, sysret */
};

#define MAX_INSTRUCTION_SIZE 15

/* Instructions of one function that run in a row, of which only the last can branch. */
struct block {
	u64 address;
	u64 last; /* the address of its last instruction */
	u64 end; /* the address after that instruction */
	u64 target; /* of a direct or conditional branch */
	u64 valid_until; /* the time at which its code next changes */
	struct block *successors[2]; /* a cache: the block at @end, and the last one branched to */
	const struct space *space; /* NULL for kernel code */
	enum branch branch;
	u8 count; /* of instructions; 0 if the code is missing or invalid */
	u8 bits; /* the execution mode: 16, 32 or 64 */
	bool is_direct;

	/*
	 * What the block does to the stack.  This tells a deliberate return to an
	 * unusual place, as in a retpoline or longjmp(), from a corrupt one.
	 */
	bool wrote_return_slot; /* it pushed or stored the word that a RET at its end would pop */
	bool loads_sp; /* it loads the stack pointer, and so may switch stacks */
	bool restores_sp; /* it sets the stack pointer as an epilogue does: by LEA, or from RBP */

	u32 serial; /* its index in the cache, for callers' own tables */
	struct function function;
	const char *problem; /* why the code is missing, if @count is 0; NULL if it is invalid */
	const u8 *sizes; /* of each instruction */
	const u8 *code;
};

/* A decoder's cache of blocks.  To start, set @image and zero the rest. */
struct blocks {
	struct image *image;
	struct table by_address;
	ARRAY(struct block *) all;
};

/*
 * Returns the block at @address, which lasts until blocks_release().  The caller
 * must have set the image to @space and @time.
 */
struct block *blocks_get(struct blocks *blocks, const struct space *space, u64 time, u64 address,
			 int bits);
void blocks_release(struct blocks *blocks);

/* Returns how many of @block's instructions precede @address, or -1 if none starts there. */
int block_index(const struct block *block, u64 address);

#endif
