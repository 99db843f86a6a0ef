// SPDX-License-Identifier: GPL-2.0
/*
 * Placing accesses in the lists of their words.  Addresses become known in any order, so
 * each list has a treap too.
 */
#include "values/solver.h"

/* A range of more pages is kept in one list for all words, and not in a list for each page. */
#define LONG_RANGE_PAGES 16

static u32 priority(u32 piece)
{
	u32 hash = piece * 0x9e3779b9U;

	return (hash ^ hash >> 15) * 0x85ebca6bU;
}

u32 words_find(const struct solver *solver, const struct word *word, u32 access, u32 *next)
{
	u32 previous = 0;

	*next = 0;
	for (u32 at = word->root; at;) {
		bool is_before = solver_piece(solver, at)->access < access;

		*(is_before ? &previous : next) = at;
		at = solver_piece(solver, at)->children[is_before];
	}
	return previous;
}

static void tree_insert(struct solver *solver, u32 *root, u32 id)
{
	struct piece *piece = solver_piece(solver, id);
	u32 *ends[2] = { &piece->children[0], &piece->children[1] }, at;

	while (*root && priority(*root) > priority(id)) {
		struct piece *parent = solver_piece(solver, *root);

		root = &parent->children[parent->access < piece->access];
	}
	/* Split what is below into the pieces before the new one and those after it. */
	for (at = *root; at;) {
		struct piece *below = solver_piece(solver, at);
		bool is_before = below->access < piece->access;

		*ends[!is_before] = at;
		ends[!is_before] = &below->children[is_before];
		at = below->children[is_before];
	}
	*ends[0] = *ends[1] = 0;
	*root = id;
}

static void tree_remove(struct solver *solver, u32 *root, u32 id)
{
	struct piece *piece = solver_piece(solver, id);
	u32 sides[2] = { piece->children[0], piece->children[1] };

	while (*root != id) {
		struct piece *parent = solver_piece(solver, *root);

		root = &parent->children[parent->access < piece->access];
	}
	while (sides[0] && sides[1]) {
		bool is_later = priority(sides[1]) > priority(sides[0]);

		*root = sides[is_later];
		root = &solver_piece(solver, *root)->children[!is_later];
		sides[is_later] = *root;
	}
	*root = sides[0] | sides[1];
}

/* Enter the part of @access, which has @length bytes at @address, that is in the word @number. */
static u32 add_piece(struct solver *solver, u32 number, u32 access, u64 address, u64 length)
{
	struct word *word = &solver->words.items[number];
	u64 skipped = word->address - min_u64(word->address, address);
	u64 first = address + skipped - word->address, count = min_u64(length - skipped, 8 - first);
	u32 id = solver->pieces.count, next, previous = words_find(solver, word, access, &next);

	*array_extend(&solver->pieces) = (struct piece){
		access, number, previous, next, .bytes = mask_of_bits(count) << first,
		/* A range's value is the same at any alignment. */
		.shift = solver_access(solver, access)->size ? (int8_t)(first - skipped) : 0
	};
	solver_piece(solver, previous)->next = id;
	solver_piece(solver, next)->previous = id;
	tree_insert(solver, &word->root, id);
	solver_note(solver, (struct change){ CHANGE_PIECE, id });
	return id;
}

static bool overlaps(u64 word, u64 address, u64 length)
{
	return word < address ? address - word < 8 : word - address < length;
}

static void add_ranges(struct solver *solver, u32 number, const struct range_list *list)
{
	for (size_t i = 0; list && i < list->accesses.count; i++) {
		struct word *word = &solver->words.items[number];
		u32 id = list->accesses.items[i];
		u64 length, address = solver_address(solver, solver_access(solver, id), &length);

		word->is_crowded |= !solver->range_budget;
		if (word->is_crowded)
			return;
		if (overlaps(word->address, address, length)) {
			add_piece(solver, number, id, address, length);
			solver->range_budget--;
		}
	}
}

static void add_dump(struct solver *solver, u32 number)
{
	const struct word *word = &solver->words.items[number];
	u32 id = solver->flow.accesses.count, piece;
	struct term value = { word->final.value, UINT64_MAX, .op = TERM_CONSTANT, .bits = 64 };

	*array_extend(&solver->flow.accesses) = (struct access){
		.position = solver->flow.history->steps.count - 1,
		.value = dataflow_add_term(&solver->flow, value),
		.size = 8,
		.kind = ACCESS_DUMP,
		.form = FORM_STATIC,
		.is_placed = true,
		.floor = word->dump_floor,
	};
	piece = add_piece(solver, number, id, word->address, 8);
	solver_access(solver, id)->piece = piece;
}

/* Returns the number of the word at @address, or 0 if it has never been opened. */
static u32 number_of(const struct solver *solver, u64 address)
{
	return (uintptr_t)table_get(&solver->words_by_address, address);
}

struct word *words_open(struct solver *solver, u64 address)
{
	u32 number = number_of(solver, address);

	if (!number) {
		number = solver->words.count;
		*array_extend(&solver->words) =
			(struct word){ address, layout_word(&solver->layout, address) };
		table_put(&solver->words_by_address, address, AS_POINTER(number));
	}
	if (!solver->words.items[number].is_open) {
		solver->words.items[number].is_open = true;
		solver_note(solver, (struct change){ CHANGE_OPENED, number });
		if (solver->words.items[number].final.has_value)
			add_dump(solver, number);
		add_ranges(solver, number,
			   table_get(&solver->ranges_by_page, address / PAGE_BYTES));
		add_ranges(solver, number, &solver->long_ranges);
	}
	return &solver->words.items[number];
}

static bool is_long(u64 length)
{
	return length > LONG_RANGE_PAGES * PAGE_BYTES;
}

/* Add the range @id to the lists in which words will find it, or if that is 0 take the last off. */
static void list_range(struct solver *solver, u32 id, u64 address, u64 length)
{
	u64 last = is_long(length) ? address / PAGE_BYTES : (address + length - 1) / PAGE_BYTES;

	for (u64 page = address / PAGE_BYTES; length && page <= last; page++) {
		struct range_list *list = is_long(length) ?
						  &solver->long_ranges :
						  table_get(&solver->ranges_by_page, page);

		if (!list) {
			list = xzalloc(sizeof(*list));
			table_put(&solver->ranges_by_page, page, list);
		}
		if (id)
			*array_push(&list->accesses) = id;
		else
			list->accesses.count--;
	}
}

static void enter_range(struct solver *solver, u32 number, u32 id, u64 address, u64 length)
{
	const struct word *word = &solver->words.items[number];

	if (number && word->is_open && overlaps(word->address, address, length))
		links_note_piece(solver, add_piece(solver, number, id, address, length));
}

/* Returns false if that would take too long, and the range must stay a store of no known place. */
static bool place_range(struct solver *solver, u32 id, u64 address, u64 length)
{
	u64 words = min_u64(length / 8 + 2, solver->words.count);

	if (words > solver->range_budget || address + length < address)
		return false;
	solver->range_budget -= words;
	list_range(solver, id, address, length);
	for (u64 i = 0; length && i < words; i++)
		enter_range(solver,
			    words == solver->words.count ?
				    i :
				    number_of(solver, (address & ~7ULL) + 8 * i),
			    id, address, length);
	return true;
}

/* An access that was completed cannot have faulted. */
static bool would_fault(const struct solver *solver, u32 id, const struct word *word)
{
	bool is_store = solver_access(solver, id)->kind == ACCESS_STORE;

	if (solver_access(solver, id)->is_attempted)
		return false;
	if (layout_is_impossible(&solver->layout, word->address))
		return true;
	return id > solver->flow.last_unmapping && solver->tier && solver->layout.is_trusted &&
	       !solver->flow.history->has_aftermath && solver->flow.history->threads.count == 1 &&
	       (word->final.storage == STORAGE_UNMAPPED ||
		(is_store && word->final.storage >= STORAGE_PROTECTED));
}

static void place_in_words(struct solver *solver, u32 id, u64 address, u64 length)
{
	u32 numbers[2], count = (address % 8 + length + 7) / 8;

	for (u32 i = 0; i < count; i++) {
		struct word *word = words_open(solver, (address & ~7ULL) + 8ULL * i);

		solver->is_contradicted |= would_fault(solver, id, word);
		numbers[i] = word - solver->words.items;
	}
	solver_access(solver, id)->piece = solver->pieces.count;
	for (u32 i = 0; i < count; i++)
		add_piece(solver, numbers[i], id, address, length);
	for (u32 i = 0; i < count; i++)
		links_note_piece(solver, solver_access(solver, id)->piece + i);
}

void words_place(struct solver *solver, u32 id)
{
	struct access *access = solver_access(solver, id);
	u64 length, address = solver_address(solver, access, &length);

	if (access->is_placed)
		return;
	if (access->kind != ACCESS_RANGE)
		place_in_words(solver, id, address, length);
	else if (!place_range(solver, id, address, length))
		return;
	access = solver_access(solver, id);
	access->is_placed = true;
	solver_note(solver, (struct change){ CHANGE_PLACED, id });
	blockers_set(solver, id, false);
	for (u32 at = access->waiters; at; at = solver->waiters.items[at].next)
		*array_extend(&solver->to_link) = solver->waiters.items[at].access;
}

void words_undo(struct solver *solver, const struct change *change)
{
	if (change->kind == CHANGE_PIECE) {
		struct piece *piece = solver_piece(solver, change->id);

		solver_piece(solver, piece->previous)->next = piece->next;
		solver_piece(solver, piece->next)->previous = piece->previous;
		tree_remove(solver, &solver->words.items[piece->word].root, change->id);
		solver_access(solver, piece->access)->is_placed &=
			solver_access(solver, piece->access)->kind != ACCESS_DUMP;
		solver->pieces.count--;
	} else if (change->kind == CHANGE_PLACED) {
		struct access *access = solver_access(solver, change->id);
		u64 length, address = solver_address(solver, access, &length);

		if (access->kind == ACCESS_RANGE)
			list_range(solver, 0, address, length);
		access->is_placed = false;
		blockers_set(solver, change->id, true);
	} else {
		solver->words.items[change->id].is_open = false;
	}
}

static void free_list(void *list)
{
	free(((struct range_list *)list)->accesses.items);
	free(list);
}

void words_forget(struct solver *solver)
{
	array_for_each(word, &solver->words) {
		word->root = 0;
		word->is_open = word->is_crowded = false;
	}
	solver->pieces.count = solver->long_ranges.accesses.count = 0;
	table_release(&solver->ranges_by_page, free_list);
}
