// SPDX-License-Identifier: GPL-2.0
/* Cutting code into blocks and caching them, so that a loop is disassembled only once. */
#include "decode/block.h"
#include "decode/instruction.h"

/* In bytes.  It also keeps a block's count of instructions within a u8. */
#define MAX_BLOCK_SIZE 255

static const enum branch branches[] = {
	[ptic_call] = BRANCH_CALL,	   [ptic_return] = BRANCH_RETURN,
	[ptic_jump] = BRANCH_JUMP,	   [ptic_cond_jump] = BRANCH_CONDITIONAL,
	[ptic_far_call] = BRANCH_FAR_CALL, [ptic_far_return] = BRANCH_FAR_RETURN,
	[ptic_far_jump] = BRANCH_JUMP,
};

static bool is_stack_pointer(ZydisRegister reg)
{
	return reg == ZYDIS_REGISTER_RSP || reg == ZYDIS_REGISTER_ESP;
}

/* An instruction writes the stack pointer.  Adding or subtracting stays on the same stack. */
static void note_stack_pointer(struct block *block, ZydisMnemonic mnemonic,
			       const ZydisDecodedOperand *source)
{
	bool from_frame = source->type == ZYDIS_OPERAND_TYPE_REGISTER &&
			  (source->reg.value == ZYDIS_REGISTER_RBP ||
			   source->reg.value == ZYDIS_REGISTER_EBP);

	block->wrote_return_slot = false;
	if (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB)
		return;
	block->restores_sp = mnemonic == ZYDIS_MNEMONIC_LEA || from_frame;
	block->loads_sp = !block->restores_sp;
}

/* Update what @block does to the stack, by the instruction that was just added to it. */
static void note_stack_effect(struct block *block, struct decoding *decoding)
{
	const ZydisDecodedInstruction *decoded = &decoding->decoded;
	const ZydisDecodedOperand *operands;

	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
		block->wrote_return_slot = true;
		return;
	case ZYDIS_MNEMONIC_LEAVE:
		block->wrote_return_slot = block->loads_sp = false;
		block->restores_sp = true;
		return;
	case ZYDIS_MNEMONIC_POP:
		block->wrote_return_slot = false;
		return;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_LEA:
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_XCHG:
		break;
	default:
		return;
	}

	/*
	 * Decoding operands is slow, so skip it unless a ModRM field is 4.  That is
	 * the stack pointer's number, and also selects the SIB byte that [rsp]
	 * needs.
	 */
	if (decoded->raw.modrm.reg != 4 && decoded->raw.modrm.rm != 4)
		return;
	operands = instruction_operands(decoding);
	if (operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	    is_stack_pointer(operands[0].reg.value))
		note_stack_pointer(block, decoded->mnemonic, &operands[1]);
	else if (operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY &&
		 is_stack_pointer(operands[0].mem.base) && !operands[0].mem.index &&
		 !operands[0].mem.disp.value && operands[0].size == block->bits)
		block->wrote_return_slot = true;
}

/* Add the instruction that starts @code.  Returns its length, or 0 if it is not valid. */
static size_t add_instruction(struct block *block, struct bytes code)
{
	struct decoding decoding;
	struct instruction found = instruction_decode_into(&decoding, code, block->end,
							   block->bits);

	if (!found.length)
		return 0;
	block->count++;
	block->last = block->end;
	block->end += found.length;
	block->branch = (size_t)found.class < ARRAY_SIZE(branches) ? branches[found.class] :
								     BRANCH_NONE;
	block->is_direct = found.is_direct;
	block->target = found.next;
	note_stack_effect(block, &decoding);
	return found.length;
}

static bool has_ended(const struct block *block)
{
	return block->branch ||
	       (function_is_bounded(&block->function) && block->end >= block->function.end);
}

/* Decode the block at @block.address.  Its sizes and code are in the same allocation. */
static struct block *make_block(struct image *image, struct block block)
{
	u8 code[MAX_BLOCK_SIZE], sizes[MAX_BLOCK_SIZE];
	size_t size = image_read(image, block.address, code, sizeof(code));
	struct bytes rest = { code, size };
	struct block *made;
	size_t length;
	u8 *extra;

	block.function = image_function(image, block.address);
	block.end = block.address;
	while (!has_ended(&block) && (length = add_instruction(&block, rest)))
		sizes[block.count - 1] = bytes_take(&rest, length).size;
	if (!block.count)
		block.problem = size < MAX_INSTRUCTION_SIZE ? image_problem(image) : NULL;
	size -= rest.size;
	block.valid_until = image_next_change(image, block.address, size ?: 1);

	made = xzalloc(sizeof(block) + block.count + size);
	extra = (u8 *)(made + 1);
	block.sizes = memcpy(extra, sizes, block.count);
	block.code = memcpy(extra + block.count, code, size);
	*made = block;
	return made;
}

struct block *blocks_get(struct blocks *blocks, const struct space *space, u64 time, u64 address,
			 int bits)
{
	struct block *block;
	u64 key;

	if (is_kernel_address(address))
		space = NULL;
	/*
	 * Mix the address space into the key, so that processes with code at the
	 * same address seldom evict each other's blocks.  A collision costs only
	 * time.
	 */
	key = address ^ (uintptr_t)space << 20;
	block = table_get(&blocks->by_address, key);
	if (block && block->address == address && block->space == space && block->bits == bits &&
	    time < block->valid_until)
		return block;

	block = make_block(blocks->image, (struct block){ .address = address,
							  .space = space,
							  .bits = bits,
							  .serial = blocks->all.count });
	*array_push(&blocks->all) = block;
	table_put(&blocks->by_address, key, block);
	return block;
}

void blocks_release(struct blocks *blocks)
{
	array_for_each(block, &blocks->all)
		free(*block);
	free(blocks->all.items);
	table_release(&blocks->by_address, NULL);
}

int block_index(const struct block *block, u64 address)
{
	u64 at = block->address;

	for (int i = 0; i < block->count && at <= address; at += block->sizes[i++])
		if (at == address)
			return i;
	return -1;
}
