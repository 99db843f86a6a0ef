// SPDX-License-Identifier: GPL-2.0
/*
 * A kernel's switches of task.  A task comes back with the stack pointer that it saved as it left,
 * so that store and that load are twins, whichever CPUs make them.
 */
#include "values/lift.h"

/* perf records a switch within this many steps of the one that changes the stack. */
#define MAX_DISTANCE 8192

/* The tasks on the two sides of a switch. */
struct handover {
	int from;
	int to;
};

/* Returns how far from @position its CPU's trace first has another tid, and puts that in *@tid. */
static u32 find_other_task(const struct history *history, u32 position, bool is_later, int *tid)
{
	const struct chunk *own = history_chunk(history, position), *chunk = own;
	u32 distance = is_later ? chunk_end(history, own) - position : position - own->first;

	while (distance < MAX_DISTANCE &&
	       (is_later ? chunk->next : chunk->previous) != NO_POSITION) {
		chunk = &history->chunks.items[is_later ? chunk->next : chunk->previous];
		*tid = chunk->tid;
		if (chunk->tid != own->tid)
			return distance;
		distance += chunk_end(history, chunk) - chunk->first;
	}
	return MAX_DISTANCE;
}

/* The tid changes a little before or after the stack does.  Both are -1 unless it is plain which. */
static struct handover handover_at(const struct history *history, u32 position)
{
	int own = history_chunk(history, position)->tid, earlier = -1, later = -1;
	u32 back = find_other_task(history, position, false, &earlier);
	u32 ahead = find_other_task(history, position, true, &later);

	if (back < MAX_DISTANCE && 2 * back < ahead)
		return (struct handover){ earlier, own };
	if (ahead < MAX_DISTANCE && 2 * ahead < back)
		return (struct handover){ own, later };
	return (struct handover){ -1, -1 };
}

/* Each CPU has an idle task of its own. */
static u64 task_key(const struct lifter *lifter, int tid)
{
	return tid ? (u64)tid : UINT64_C(1) << 32 | lifter->thread;
}

static bool moves_stack_pointer(const struct lifter *lifter, const struct access *access)
{
	const struct operand *reg = &lifter->operation->operands[access->kind == ACCESS_STORE];
	const char *name = lifter->site->function.name;

	return lifter->operation->mnemonic == ZYDIS_MNEMONIC_MOV && reg->type == OPERAND_GENERAL &&
	       reg->reg == RSP && name && !strcmp(name, "__switch_to_asm");
}

u32 switches_match(struct lifter *lifter, u32 id)
{
	const struct history *history = lifter->history;
	const struct access *accesses = lifter->flow->accesses.items, *access = &accesses[id];
	struct handover handover;
	u32 store;

	/* Any task may have run in a gap, and left again with another stack pointer. */
	if (history_kind(history, access->position) == STEP_GAP)
		table_release(&lifter->left_tasks, NULL);
	if (access->kind > ACCESS_STORE || !moves_stack_pointer(lifter, access))
		return 0;
	handover = handover_at(history, access->position);
	if (handover.from < 0 || handover.to < 0) {
		table_release(&lifter->left_tasks, NULL);
		return 0;
	}
	if (access->kind == ACCESS_STORE) {
		table_put(&lifter->left_tasks, task_key(lifter, handover.from), AS_POINTER(id));
		return 0;
	}
	store = (uintptr_t)table_get(&lifter->left_tasks, task_key(lifter, handover.to));
	return store && (!handover.to || history_chunk(history, accesses[store].position)->unseen ==
						 history_chunk(history, access->position)->unseen) ?
		       store :
		       0;
}
