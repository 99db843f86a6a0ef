// SPDX-License-Identifier: GPL-2.0
/* The solver's main loop: propagating, guessing, undoing and starting again. */
#include "values/solver.h"

#define MAX_ATTEMPTS 4

/* How many words the ranges may be entered in, for each access, and at the least. */
#define RANGE_WORDS 2
#define MIN_RANGE_WORDS (UINT64_C(1) << 20)

void solver_init(struct solver *solver, const struct history *history)
{
	*solver = (struct solver){};
	dataflow_make(&solver->flow, history);
	layout_init(&solver->layout, history);
	solver->lifted_terms = solver->flow.terms.count;
	solver->lifted_accesses = solver->flow.accesses.count;
	blockers_init(solver);
	array_push(&solver->words);
}

void solver_release(struct solver *solver)
{
	words_forget(solver);
	set_release(&solver->doubted);
	table_release(&solver->words_by_address, NULL);
	blockers_release(&solver->blockers);
	layout_release(&solver->layout);
	dataflow_release(&solver->flow);
	free(solver->pieces.items);
	free(solver->words.items);
	free(solver->long_ranges.accesses.items);
	free(solver->changed.items);
	free(solver->to_place.items);
	free(solver->to_link.items);
	free(solver->waiters.items);
	free(solver->candidates.items);
	free(solver->offered.items);
	free(solver->trail.items);
	free(solver->refuted.items);
}

static bool comes_first(struct candidate a, struct candidate b)
{
	return a.lifetime != b.lifetime ? a.lifetime < b.lifetime : a.access > b.access;
}

static void push_candidate(struct solver *solver, struct candidate candidate)
{
	size_t at = solver->candidates.count;
	struct candidate *heap;

	array_extend(&solver->candidates);
	heap = solver->candidates.items;
	for (; at && comes_first(candidate, heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = candidate;
}

/* What a guess offers counts only if that guess stands. */
void solver_offer(struct solver *solver, struct candidate candidate)
{
	if (solver->is_guessing)
		*array_extend(&solver->offered) = candidate;
	else
		push_candidate(solver, candidate);
}

static struct candidate take_candidate(struct solver *solver)
{
	struct candidate *heap = solver->candidates.items, first = heap[0];
	size_t count = --solver->candidates.count, at = 0, child;

	for (; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && comes_first(heap[child + 1], heap[child]);
		if (!comes_first(heap[child], heap[count]))
			break;
		heap[at] = heap[child];
	}
	heap[at] = heap[count];
	return first;
}

static void wake_uses(struct solver *solver, u32 id)
{
	bool is_whole = solver_term(solver, id)->known == UINT64_MAX;

	solver_term(solver, id)->is_queued = false;
	rules_apply(solver, id);
	for (u32 use = solver_term(solver, id)->uses; use;) {
		u32 user = use >> USE_SHIFT, kind = use & mask_of_bits(USE_SHIFT);

		if (kind == USE_ADDRESS) {
			if (is_whole)
				*array_extend(&solver->to_place) = user;
			use = solver_access(solver, user)->next_use;
		} else {
			rules_apply(solver, user);
			use = solver_term(solver, user)->next_use[kind];
		}
	}
}

bool solver_propagate(struct solver *solver)
{
	while (!solver->is_contradicted || !solver->is_guessing) {
		if (solver->changed.count)
			wake_uses(solver, solver->changed.items[--solver->changed.count]);
		else if (solver->to_place.count)
			words_place(solver, solver->to_place.items[--solver->to_place.count]);
		else if (solver->to_link.count)
			links_try(solver, solver->to_link.items[--solver->to_link.count], false);
		else
			break;
	}
	return !solver->is_contradicted;
}

/* Take a link, which is the newest use of each of its inputs, off their lists. */
static void unhook(struct solver *solver, u32 id)
{
	const struct term *link = solver_term(solver, id);

	for (int i = 2; i--;)
		if (solver_term(solver, link->inputs[i])->op != TERM_CONSTANT)
			solver_term(solver, link->inputs[i])->uses = link->next_use[i];
}

void solver_undo(struct solver *solver)
{
	while (solver->changed.count)
		solver_term(solver, solver->changed.items[--solver->changed.count])->is_queued =
			false;
	solver->to_place.count = solver->to_link.count = 0;
	while (solver->trail.count) {
		const struct change *change = &solver->trail.items[--solver->trail.count];

		if (change->kind == CHANGE_TERM) {
			solver_term(solver, change->id)->known = change->old;
			solver_term(solver, change->id)->value &= change->old;
			solver_term(solver, change->id)->guess = change->old_number;
		} else if (change->kind == CHANGE_LINK) {
			unhook(solver, change->id);
		} else if (change->kind == CHANGE_LINKED) {
			solver_piece(solver, change->id)->linked = change->old;
		} else if (change->kind == CHANGE_SOURCE) {
			solver_access(solver, change->id)->guess = change->old;
			solver_access(solver, change->id)->source = change->old_number;
		} else {
			words_undo(solver, change);
		}
	}
	solver->refuted.count = solver->refuted_before;
	solver->is_contradicted = solver->is_guessing = false;
}

void solver_begin_guess(struct solver *solver)
{
	solver->guess++;
	solver->is_guessing = true;
	solver->trail.count = solver->offered.count = 0;
	solver->refuted_before = solver->refuted.count;
}

static void end_guess(struct solver *solver)
{
	if (!solver_propagate(solver)) {
		solver_undo(solver);
		solver->undone++;
		return;
	}
	solver->is_guessing = false;
	array_for_each(candidate, &solver->offered)
		push_candidate(solver, *candidate);
}

static void make_guess(struct solver *solver, struct candidate candidate)
{
	solver_begin_guess(solver);
	if (candidate.is_twin)
		links_join_twins(solver, candidate.access);
	else
		links_try(solver, candidate.access, true);
	end_guess(solver);
}

/* Forget all that was worked out, but for the floors of the loads. */
static void reset(struct solver *solver)
{
	struct dataflow *flow = &solver->flow;

	for (u32 id = flow->terms.count; id-- > solver->lifted_terms;)
		if (solver_term(solver, id)->op == TERM_LINK)
			for (int i = 2; i--;)
				if (solver_term(solver, solver_term(solver, id)->inputs[i])->uses ==
				    (id << USE_SHIFT | i))
					solver_term(solver, solver_term(solver, id)->inputs[i])
						->uses = solver_term(solver, id)->next_use[i];
	flow->terms.count = solver->lifted_terms;
	flow->accesses.count = solver->lifted_accesses;
	array_for_each(term, &flow->terms)
		if (term->op != TERM_CONSTANT) {
			term->value = term->guess = 0;
			term->known = ~term_mask(term);
		}
	for (u32 id = 1; id < solver->lifted_accesses; id++) {
		struct access *access = solver_access(solver, id);

		access->is_placed = false;
		access->waiters = access->source = access->guess = 0;
		blockers_set(solver, id, true);
	}
	words_forget(solver);
	array_push(&solver->pieces);
	solver->waiters.count = solver->refuted.count = 0;
	array_push(&solver->waiters);
	solver->range_budget = MIN_RANGE_WORDS + (u64)RANGE_WORDS * solver->lifted_accesses;
	solver->guess = 0;
	solver->tier = TIER_SURE;
	solver->is_contradicted = false;
	memset(solver->first_guesses, 0xff, sizeof(solver->first_guesses));
}

static void solve_sure(struct solver *solver)
{
	reset(solver);
	array_for_each(fact, &solver->flow.facts)
		solver_learn(solver, fact->term, fact->value, UINT64_MAX);
	for (u32 id = 1; id < solver->lifted_terms; id++) {
		rules_apply(solver, id);
		while (solver->changed.count)
			wake_uses(solver, solver->changed.items[--solver->changed.count]);
	}
	for (u32 id = 1; id < solver->lifted_accesses; id++)
		if (solver_access(solver, id)->address &&
		    solver_term(solver, solver_access(solver, id)->address)->op == TERM_CONSTANT)
			*array_extend(&solver->to_place) = id;
	solver_propagate(solver);
	bitset_copy(&solver->blockers.sets[BLOCKERS_UNSURE],
		    &solver->blockers.sets[BLOCKERS_STORES]);
}

static void solve_tier(struct solver *solver, enum tier tier)
{
	solver->tier = tier;
	solver->first_guesses[tier] = solver->guess + 1;
	solver->is_contradicted = false;
	for (u32 id = 1; id < solver->lifted_accesses; id++) {
		const struct access *access = solver_access(solver, id);

		if (access->twin && !access->source &&
		    tier == (access->twin_is_saved ? TIER_FRAME : TIER_FIELD))
			solver_offer(solver, (struct candidate){ id - access->twin, id, true });
		solver_access(solver, id)->waiters = 0;
	}
	solver->waiters.count = 1;
	/* Even a link that is now clear gets a number, so that it can be undone. */
	for (u32 id = solver->flow.accesses.count; tier > TIER_FRAME && --id;) {
		const struct access *access = solver_access(solver, id);

		if (!access_is_load(access) || !access->is_placed)
			continue;
		solver_begin_guess(solver);
		links_try(solver, id, false);
		end_guess(solver);
	}
	while (solver->candidates.count)
		make_guess(solver, take_candidate(solver));
}

void solver_run(struct solver *solver)
{
	do {
		solve_sure(solver);
		/* What cannot be so, with no guess made, shows memory or code that is not as it seems. */
		while (solver->is_contradicted && ++solver->distrust < 2)
			solve_sure(solver);
		solve_tier(solver, TIER_FRAME);
		solve_tier(solver, TIER_FIELD);
	} while (solver->refuted.count && ++solver->attempts < MAX_ATTEMPTS);
	array_for_each(guess, &solver->refuted)
		set_add(&solver->doubted, *guess);
}

void solver_run_any(struct solver *solver)
{
	if (solver->tier != TIER_ANY)
		solve_tier(solver, TIER_ANY);
}
