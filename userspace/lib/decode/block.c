// SPDX-License-Identifier: GPL-2.0
/* Cutting code into blocks. */
#include "decode/block.h"

/* In bytes.  It also keeps a block's count of instructions within a u8. */
#define MAX_BLOCK_SIZE 255

#define CHUNK_SIZE (UINT64_C(64) << 10)

#define VMLAUNCH "\x0f\x01\xc2"
#define VMRESUME "\x0f\x01\xc3"

static void note_stack_effect(struct block *block, enum stack_effect effect)
{
	if (effect == STACK_UNTOUCHED)
		return;
	block->wrote_return_slot = effect == STACK_WRITTEN;
	if (effect == STACK_RESTORED || effect == STACK_LOADED) {
		block->restores_sp = effect == STACK_RESTORED;
		block->loads_sp = effect == STACK_LOADED;
	}
}

/* Add the instructions of @code up to the first branch, or to the end of the function. */
static void add_instructions(struct block *block, struct bytes code)
{
	const struct function *function = block->function;
	bool is_bounded = function && function_is_bounded(function);

	block->end = block->address;
	while (!block->branch && !(is_bounded && block->end >= function->end)) {
		struct instruction found = instruction_decode(code, block->end, block->bits);

		if (!found.length)
			return;
		bytes_take(&code, found.length);
		block->sizes[block->count++] = found.length;
		block->last = block->end;
		block->end += found.length;
		block->branch = found.branch;
		block->is_direct = found.is_direct;
		block->target = found.next;
		note_stack_effect(block, found.stack_effect);
	}
}

/* Returns at least @size bytes.  Only as many as the caller then passes to keep() are taken. */
static void *find_room(struct blocks *blocks, size_t size)
{
	if (blocks->room < align_up(size, sizeof(u64))) {
		*array_push(&blocks->chunks) = must(malloc(CHUNK_SIZE));
		blocks->room = CHUNK_SIZE;
	}
	return blocks->chunks.items[blocks->chunks.count - 1] + CHUNK_SIZE - blocks->room;
}

static void keep(struct blocks *blocks, size_t size)
{
	blocks->room -= align_up(size, sizeof(u64));
}

/*
 * Blocks share their function where they can.  A page has one mapping, and named functions do
 * not overlap, so most need no lookup.
 */
static const struct function *find_function(struct blocks *blocks, const struct block *block,
					    const struct block *near)
{
	bool is_inside = near && near->space == block->space &&
			 near->address / PAGE_BYTES == block->address / PAGE_BYTES &&
			 function_has_inside(near->function, block->address);
	struct function *function;

	if (is_inside && near->function->name)
		return near->function;
	function = find_room(blocks, sizeof(*function));
	*function = image_function(blocks->position->image, block->address);
	if (is_inside && function->start == near->function->start)
		return near->function;
	keep(blocks, sizeof(*function));
	return function;
}

static u64 next_change(const struct blocks *blocks, const struct block *block)
{
	return image_next_change(blocks->position->image, block->address,
				 (block->end - block->address) ?: 1);
}

static bool is_guest_entry(const u8 *code, size_t size)
{
	return size == 3 && (!memcmp(code, VMLAUNCH, size) || !memcmp(code, VMRESUME, size));
}

/* A block's sizes and then its code lie just after it. */
struct block *block_make(struct blocks *blocks, u64 address, int bits, const struct block *near)
{
	const struct position *position = blocks->position;
	struct block *block, start = { address, .bits = bits, .serial = blocks->count++,
				       .space = is_kernel_address(address) ? NULL : position->space,
				       .valid_from = position->time };
	u8 code[MAX_BLOCK_SIZE];
	size_t size = image_read(position->image, address, code, sizeof(code));

	if (blocks->detail != FLOW_COUNTS)
		start.function = find_function(blocks, &start, near);
	block = find_room(blocks, sizeof(*block) + (size_t)2 * MAX_BLOCK_SIZE);
	*block = start;
	add_instructions(block, (struct bytes){ code, size });
	block->valid_until = next_change(blocks, block);
	if (!block->count)
		block->problem = size < MAX_INSTRUCTION_SIZE ? image_problem(position->image) :
							       NULL;
	block->is_presumed = block->count && image_is_presumed(position->image, address);
	block->enters_guest = is_guest_entry(code, block->end - address);

	size = blocks->detail == FLOW_EVERY_BLOCK ? block->end - address : 0;
	if (size)
		block->code = memcpy(block->sizes + block->count, code, size);
	if (block->count && block->function && !block->function->is_code) {
		/* It has no bounds, so no other block shares it. */
		struct function *function = (struct function *)block->function;

		block->is_unplaced = function->is_code = function->generated = true;
		function->presumed = block->is_presumed;
	}
	keep(blocks, sizeof(*block) + block->count + size);
	return block;
}

/* A decoder that has gone back in time can keep a block whose code was the same then. */
bool block_is_valid(const struct blocks *blocks, struct block *block)
{
	u64 time = blocks->position->time;

	if (time < block->valid_from && next_change(blocks, block) >= block->valid_until)
		block->valid_from = time;
	return time >= block->valid_from && time < block->valid_until;
}

void blocks_release(struct blocks *blocks)
{
	array_for_each(chunk, &blocks->chunks)
		free(*chunk);
	free(blocks->chunks.items);
}

int block_index(const struct block *block, u64 address)
{
	u64 at = block->address;

	for (int i = 0; i < block->count && at <= address; at += block->sizes[i++])
		if (at == address)
			return i;
	return -1;
}
