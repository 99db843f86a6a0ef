// SPDX-License-Identifier: GPL-2.0
/*
 * Twins are two accesses that the code alone shows to have one address, such as a push and
 * its pop.  The solver may link them without knowing that address.  It has to: the stack
 * pointer before a LEAVE is known only from the frame pointer that callees saved.
 */
#include "values/lift.h"

/* The last access to a word, by the word's offset from a base. */
struct slot {
	u32 base;
	int32_t word;
	u32 access;
};

struct twins {
	/* Two caches.  The heap's many words must not evict the slots of the outer frames. */
	struct slot *stack;
	struct slot *other;
	u32 size;
	ARRAY(u32) last_stores; /* by field */
	u32 last_barrier; /* the last access after which any memory may differ */
	u32 thread; /* of the last access */
};

struct twins *twins_create(size_t steps)
{
	struct twins *twins = xzalloc(sizeof(*twins));

	for (twins->size = 1 << 10; twins->size < steps / 8; twins->size *= 2)
		;
	twins->stack = xzalloc(twins->size * sizeof(struct slot));
	twins->other = xzalloc(twins->size * sizeof(struct slot));
	return twins;
}

void twins_destroy(struct twins *twins)
{
	free(twins->stack);
	free(twins->other);
	free(twins->last_stores.items);
	free(twins);
}

static int64_t offset_of(const struct lifter *lifter, const struct access *access)
{
	return (int64_t)lifter->forms.items[access->address].offset + access->displacement;
}

static struct slot *slot_of(const struct twins *twins, bool on_stack, u32 base, int64_t word)
{
	u32 index = (u32)(base * UINT64_C(0x9e3779b97f4a7c15) >> 32) + (u32)word;

	return &(on_stack ? twins->stack : twins->other)[index & (twins->size - 1)];
}

static u32 find_twin(const struct lifter *lifter, const struct access *load, bool on_stack)
{
	u32 base = lifter->forms.items[load->address].base;
	int64_t offset = offset_of(lifter, load);
	const struct slot *slot = slot_of(lifter->twins, on_stack, base, offset >> 3);
	const struct access *twin = &lifter->flow->accesses.items[slot->access];

	return slot->base == base && slot->word == offset >> 3 && twin->size == load->size &&
			       offset_of(lifter, twin) == offset && (offset & 7) + load->size <= 8 ?
		       slot->access :
		       0;
}

/* Does the instruction load a register that callees save, as an epilogue may in place of a pop? */
static bool is_restore(const struct lifter *lifter, const struct access *load)
{
	const struct operand *to = &lifter->operation->operands[0];

	return lifter->operation->mnemonic == ZYDIS_MNEMONIC_MOV && load->size == 8 &&
	       (to->reg == RBX || to->reg == RBP || to->reg > R11) &&
	       (to[1].reg == RSP || to[1].reg == RBP);
}

/* @load gets back what the store @id saved. */
static void restore(struct lifter *lifter, struct access *load, u32 id)
{
	struct offset_form saved = lifter->forms.items[lifter->flow->accesses.items[id].value];

	load->twin = id;
	load->twin_is_saved = true;
	if (load->size == 8)
		lifter->forms.items[load->value] = (struct offset_form){ saved.base, false,
									 saved.offset };
}

static void match_load(struct lifter *lifter, struct access *load)
{
	const struct twins *twins = lifter->twins;
	u32 id = find_twin(lifter, load, true);
	const struct access *twin = &lifter->flow->accesses.items[id];

	if (id && twin->kind == ACCESS_STORE &&
	    (load->saves || (twin->saves && is_restore(lifter, load)))) {
		if (load->saves)
			slot_of(twins, true, lifter->forms.items[load->address].base,
				offset_of(lifter, load) >> 3)
				->base = 0;
		restore(lifter, load, id);
	} else if (load->form == FORM_POINTER && !load->is_bulk) {
		id = find_twin(lifter, load, false);
		if (id > twins->last_barrier && id >= twins->last_stores.items[load->field])
			load->twin = id;
	}
}

static void note_words(struct lifter *lifter, u32 id, bool on_stack)
{
	const struct access *access = &lifter->flow->accesses.items[id];
	u32 base = lifter->forms.items[access->address].base;
	int64_t offset = offset_of(lifter, access);

	for (int64_t word = offset >> 3; word <= (offset + access->size - 1) >> 3; word++)
		*slot_of(lifter->twins, on_stack, base, word) = (struct slot){ base, (int32_t)word,
									       id };
}

static bool stores_stack_pointer(const struct lifter *lifter, const struct access *store)
{
	return store->value == lifter->machine->general[RSP];
}

void twins_match(struct lifter *lifter, u32 id)
{
	struct access *access = &lifter->flow->accesses.items[id];
	u32 left = lifter->history->is_kernel ? switches_match(lifter, id) : 0;
	struct twins *twins = lifter->twins;

	while (twins->last_stores.count <= access->field)
		array_push(&twins->last_stores);
	if (lifter->thread != twins->thread || access->kind >= ACCESS_RANGE || lifter->is_contended)
		twins->last_barrier = id;
	twins->thread = lifter->thread;

	if (left) {
		restore(lifter, access, left);
	} else if (access->kind == ACCESS_LOAD) {
		match_load(lifter, access);
		if (access->form == FORM_POINTER)
			note_words(lifter, id, false);
	} else if (access->kind == ACCESS_STORE) {
		twins->last_stores.items[access->field] = id;
		/* Code that moves to another stack leaves the old pointer on top of the new one. */
		if (access->form == FORM_STACK || stores_stack_pointer(lifter, access))
			note_words(lifter, id, true);
		if (access->form == FORM_POINTER)
			note_words(lifter, id, false);
	}
}
