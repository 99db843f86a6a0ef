/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_DECODE_BLOCK_H
#define PTSNAP_DECODE_BLOCK_H

#include "base/table.h"
#include "recording/image.h"

/* How execution leaves a block. */
enum branch {
	BRANCH_NONE, /* it runs on */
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
	u64 last; /* of its last instruction */
	u64 end;
	u64 target; /* of a direct or conditional branch */
	u64 until; /* the time at which its code changes */
	struct block *successors[2]; /* as last looked up: at @end, and where it branched to */
	const struct space *space; /* or NULL for the kernel's */
	enum branch branch;
	u8 count; /* of instructions; if 0, @problem says why */
	u8 bits;
	bool is_direct;

	/* What it does to the stack, which tells a deliberate return from a corrupt one. */
	bool wrote_return_slot; /* the word on top at its end is of its own making */
	bool switches; /* it loads the stack pointer from elsewhere */
	bool restores; /* from the frame pointer, as any function may */

	u32 serial; /* counts from 0 in one cache */
	struct function function;
	const char *problem;
	const u8 *sizes; /* of each instruction */
	const u8 *code;
};

/* The blocks that a decoder has met.  They last until it is released. */
struct blocks {
	struct image *image;
	struct table by_address;
	ARRAY(struct block *) all;
};

/* The block at @address, in the image's present state, which is at @time in @space. */
struct block *blocks_get(struct blocks *blocks, const struct space *space, u64 time, u64 address,
			 int bits);
void blocks_release(struct blocks *blocks);

/* How many of its instructions come before @address; -1 if none starts there. */
int block_index(const struct block *block, u64 address);

#endif
