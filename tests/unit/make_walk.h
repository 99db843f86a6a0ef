/* SPDX-License-Identifier: GPL-2.0 */
/* A random program, a random walk through it, and the trace that a processor would make of that. */
#ifndef TESTS_MAKE_WALK_H
#define TESTS_MAKE_WALK_H

#include "make_kernel.h"

/* The program is made of slots, each with some one-byte NOPs and then one other instruction. */
#define SLOT_SIZE 8
#define SLOTS_PER_FUNCTION 12
#define FUNCTION_SIZE ((size_t)SLOT_SIZE * SLOTS_PER_FUNCTION)
#define FUNCTIONS 40
#define SLOTS (FUNCTIONS * SLOTS_PER_FUNCTION)
#define TICKS_PER_MTC 100
#define GAP UINT32_MAX

enum operation {
	OP_MOVE,
	OP_SET_STACK,
	OP_BRANCH,
	OP_JUMP,
	OP_CALL,
	OP_CALL_INDIRECT,
	OP_JUMP_INDIRECT,
	OP_RETURN,
	OP_SYSTEM_CALL,
};

/* What the processor does, beyond the least. */
struct habits {
	bool long_tnt;
	bool defers_tips;
	bool counts_cycles;
	bool overflows;
	bool returns_elsewhere; /* as after a retpoline or longjmp() */
	size_t psb_period;
};

struct executed {
	u32 offset; /* or GAP */
	u64 tsc;
};

struct random_walk {
	struct habits habits;
	u64 seed;
	u8 code[SLOTS * SLOT_SIZE];
	struct {
		enum operation operation;
		u32 offset;
		u32 target;
	} slots[SLOTS];
	ARRAY(struct executed) truth;
	struct pt_config config; /* the trace; the caller frees its bytes, and those of @truth */

	struct pt_encoder *encoder;
	u32 at;
	ARRAY(u32) stack;
	size_t compressible; /* how many of the newest calls the processor remembers */
	size_t shown; /* how much of @truth the packets so far show */
	struct pt_packet_tnt tnt;
	ARRAY(u32) deferred;
	u64 last_ip, crystal, tsc, last_psb;
};

static u32 pick(struct random_walk *walk, u32 choices)
{
	return next_random(&walk->seed) % choices;
}

/* Direct calls and jumps go only forwards, so that no loop is without a packet. */
static void make_slot(struct random_walk *walk, u32 slot)
{
	static const u8 mix[] = { OP_MOVE,   OP_MOVE,	     OP_BRANCH,	       OP_BRANCH,
				  OP_BRANCH, OP_BRANCH,	     OP_BRANCH,	       OP_JUMP,
				  OP_CALL,   OP_CALL,	     OP_CALL_INDIRECT, OP_JUMP_INDIRECT,
				  OP_RETURN, OP_SYSTEM_CALL, OP_SET_STACK,     OP_BRANCH };
	const struct bytes encodings[] = {
		CODE("\x48\x89\xc3"), CODE("\x48\x89\xfc"), CODE("\x0f\x85\0\0\0\0"),
		CODE("\xe9\0\0\0\0"), CODE("\xe8\0\0\0\0"), CODE("\xff\xd0"),
		CODE("\xff\xe0"),     CODE("\xc3"),	    CODE("\x0f\x05"),
	};
	u32 function = slot / SLOTS_PER_FUNCTION, end = (slot + 1) * SLOT_SIZE, target = 0;
	u32 left = SLOTS_PER_FUNCTION - 1 - slot % SLOTS_PER_FUNCTION;
	enum operation operation = left ? mix[pick(walk, sizeof(mix))] : OP_RETURN;

	if (operation == OP_CALL && function == FUNCTIONS - 1)
		operation = OP_MOVE;
	if (operation == OP_BRANCH)
		target = function * FUNCTION_SIZE + pick(walk, SLOTS_PER_FUNCTION) * SLOT_SIZE;
	else if (operation == OP_JUMP)
		target = end + pick(walk, left) * SLOT_SIZE;
	else if (operation == OP_CALL)
		target = (function + 1 + pick(walk, FUNCTIONS - 1 - function)) * FUNCTION_SIZE;
	walk->slots[slot].operation = operation;
	walk->slots[slot].offset = end - encodings[operation].size;
	walk->slots[slot].target = target;
	memcpy(walk->code + walk->slots[slot].offset, encodings[operation].data,
	       encodings[operation].size);
	if (operation >= OP_BRANCH && operation <= OP_CALL)
		memcpy(walk->code + end - sizeof(u32), &(u32){ target - end }, sizeof(u32));
}

static void put(struct random_walk *walk, struct pt_packet packet)
{
	assert_true(pt_enc_next(walk->encoder, &packet) > 0);
}

static void put_cycles(struct random_walk *walk)
{
	if (walk->habits.counts_cycles)
		put(walk, (struct pt_packet)WITH(cyc, cyc, pick(walk, 1 << pick(walk, 16))));
}

static void put_address(struct random_walk *walk, enum pt_packet_type type, u32 offset)
{
	static const enum pt_ip_compression compressions[] = {
		pt_ipc_sext_48, pt_ipc_full, pt_ipc_update_16, pt_ipc_update_32, pt_ipc_update_48,
	};

	put(walk, (struct pt_packet){
			  type, .payload.ip = { compressions[pick(walk, walk->last_ip ? 5 : 2)],
						AT(offset) } });
	walk->last_ip = AT(offset);
	if (!pick(walk, 4))
		put(walk, (struct pt_packet)BARE(pad));
}

/* Send the TNT in progress, and the TIPs that wait for it. */
static void flush(struct random_walk *walk)
{
	if (walk->tnt.bit_size) {
		put_cycles(walk);
		put(walk, (struct pt_packet){ walk->tnt.bit_size > 6 ? ppt_tnt_64 : ppt_tnt_8,
					      .payload.tnt = walk->tnt });
	}
	array_for_each(target, &walk->deferred)
		put_address(walk, ppt_tip, *target);
	walk->tnt = (struct pt_packet_tnt){};
	walk->deferred.count = 0;
}

/* A packet shows all that has run, and the time holds from there on. */
static void show(struct random_walk *walk)
{
	walk->shown = walk->truth.count;
	walk->tsc = walk->crystal * TICKS_PER_MTC;
}

static void send_bit(struct random_walk *walk, bool bit)
{
	walk->tnt.payload = walk->tnt.payload << 1 | bit;
	if (++walk->tnt.bit_size == (walk->habits.long_tnt ? 47 : 6))
		flush(walk);
	show(walk);
}

static void send_address(struct random_walk *walk, enum pt_packet_type type, u32 offset)
{
	flush(walk);
	put_cycles(walk);
	put_address(walk, type, offset);
	walk->at = offset;
	show(walk);
}

static void send_psb(struct random_walk *walk)
{
	flush(walk);
	pt_enc_get_offset(walk->encoder, &walk->last_psb);
	put(walk, (struct pt_packet)BARE(psb));
	put(walk, (struct pt_packet)TIME(walk->crystal * TICKS_PER_MTC));
	put(walk, (struct pt_packet)WITH(tma, tma, walk->crystal & 0xffff, 0));
	put(walk, (struct pt_packet)MODE(exec, .csl = 1));
	walk->last_ip = walk->compressible = 0;
	put_address(walk, ppt_fup, walk->at);
	put(walk, (struct pt_packet)BARE(psbend));
	show(walk);
}

static void call(struct random_walk *walk, u32 next)
{
	*array_push(&walk->stack) = next;
	walk->compressible += walk->compressible < 64;
}

static void branch_anywhere(struct random_walk *walk)
{
	u32 target = pick(walk, 4) ? pick(walk, FUNCTIONS) * FUNCTION_SIZE :
				     pick(walk, SLOTS) * (size_t)SLOT_SIZE;

	if (!walk->habits.defers_tips || !walk->tnt.bit_size) {
		send_address(walk, ppt_tip, target);
		return;
	}
	*array_push(&walk->deferred) = walk->at = target;
	show(walk);
}

static void take_return(struct random_walk *walk)
{
	bool goes_back = walk->stack.count && !(walk->habits.returns_elsewhere && !pick(walk, 16));
	u32 target = pick(walk, SLOTS) * SLOT_SIZE;

	walk->stack.count -= !!walk->stack.count;
	if (goes_back)
		target = walk->stack.items[walk->stack.count];
	walk->at = target;
	if (goes_back && walk->compressible)
		send_bit(walk, true);
	else
		send_address(walk, ppt_tip, target);
	walk->compressible -= !!walk->compressible;
}

static void leave_and_return(struct random_walk *walk)
{
	flush(walk);
	put(walk, (struct pt_packet)DISABLE);
	send_address(walk, ppt_tip_pge, walk->at);
}

static void execute(struct random_walk *walk)
{
	typeof(walk->slots[0]) slot = walk->slots[walk->at / SLOT_SIZE];
	u32 next = align_up(walk->at + 1, SLOT_SIZE);
	bool taken = pick(walk, 2);

	*array_push(&walk->truth) = (struct executed){ walk->at, walk->tsc };
	if (walk->at++ < slot.offset)
		return;
	walk->at = next;
	if (slot.operation == OP_CALL || slot.operation == OP_CALL_INDIRECT)
		call(walk, next);
	if (slot.operation == OP_CALL || slot.operation == OP_JUMP ||
	    (slot.operation == OP_BRANCH && taken))
		walk->at = slot.target;

	if (slot.operation == OP_BRANCH)
		send_bit(walk, taken);
	else if (slot.operation == OP_CALL_INDIRECT || slot.operation == OP_JUMP_INDIRECT)
		branch_anywhere(walk);
	else if (slot.operation == OP_RETURN)
		take_return(walk);
	else if (slot.operation == OP_SYSTEM_CALL)
		leave_and_return(walk);
}

static void overflow(struct random_walk *walk)
{
	flush(walk);
	put(walk, (struct pt_packet)BARE(ovf));
	walk->truth.count = walk->shown;
	*array_push(&walk->truth) = (struct executed){ GAP };
	walk->last_ip = walk->compressible = 0;
	send_address(walk, ppt_fup, pick(walk, SLOTS) * SLOT_SIZE);
}

/* What may happen between two instructions. */
static void disturb(struct random_walk *walk)
{
	u32 chance = pick(walk, 2000);

	if (chance < 10) {
		flush(walk);
		put(walk, (struct pt_packet)WITH(mtc, mtc, (u8)++walk->crystal));
	} else if (chance < 14) {
		send_address(walk, ppt_fup, walk->at);
		if (chance < 12)
			leave_and_return(walk);
		else
			send_address(walk, ppt_tip, pick(walk, FUNCTIONS) * FUNCTION_SIZE);
	} else if (chance == 14 && walk->habits.overflows) {
		overflow(walk);
	}
}

/* Make a program and at least @size bytes of trace.  @walk has its habits and seed, and is zero. */
static void make_walk(struct random_walk *walk, size_t size)
{
	const size_t room = size + 4096;
	u64 offset = 0;

	memset(walk->code, 0x90, sizeof(walk->code));
	for (u32 slot = 0; slot < SLOTS; slot++)
		make_slot(walk, slot);
	walk->config = (struct pt_config){ sizeof(walk->config), xzalloc(room) };
	walk->config.end = walk->config.begin + room;
	walk->encoder = pt_alloc_encoder(&walk->config);
	walk->crystal = 1;

	for (send_psb(walk); offset < size; pt_enc_get_offset(walk->encoder, &offset)) {
		if (offset >= walk->last_psb + walk->habits.psb_period)
			send_psb(walk);
		execute(walk);
		disturb(walk);
	}
	send_address(walk, ppt_fup, walk->at);
	put(walk, (struct pt_packet)DISABLE);
	pt_enc_get_offset(walk->encoder, &offset);
	walk->config.end = walk->config.begin + offset;
	pt_free_encoder(walk->encoder);
	free(walk->stack.items);
	free(walk->deferred.items);
}

#endif
