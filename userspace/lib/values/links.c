// SPDX-License-Identifier: GPL-2.0
/* Linking each load to the accesses whose bytes it reads, and finding links that were wrong. */
#include "values/solver.h"

/* How many of a word's other accesses are looked at, in search of those with the same bytes. */
#define MAX_NEIGHBOURS 32

static const struct chunk *chunk_of(const struct solver *solver, u32 access)
{
	return history_chunk(solver->flow.history, solver_access(solver, access)->position);
}

/* Is it unsure in which order the access @id and another thread's @other ran? */
static bool is_unordered(const struct solver *solver, u32 id, u32 other)
{
	const struct chunk *chunk;
	u32 position = solver_access(solver, other)->position;

	if (solver->flow.history->threads.count == 1 || id >= solver->lifted_accesses ||
	    other >= solver->lifted_accesses)
		return false;
	chunk = chunk_of(solver, id);
	return chunk->is_contended && position >= chunk->early && position < chunk->late &&
	       chunk_of(solver, other)->thread != chunk->thread;
}

bool links_has_rival(const struct solver *solver, u32 position, u32 start, u8 bytes, bool is_later)
{
	const struct history *history = solver->flow.history;
	const struct chunk *chunk;
	u32 at = start;

	if (history->threads.count == 1)
		return false;
	chunk = history_chunk(history, position);
	for (int i = 0; at && chunk->is_contended; i++) {
		const struct piece *piece = solver_piece(solver, at);
		const struct access *other = solver_access(solver, piece->access);

		if (other->position < chunk->early || other->position >= chunk->late)
			break;
		if (i == 8 * MAX_NEIGHBOURS ||
		    ((piece->bytes & bytes) && !access_is_load(other) &&
		     history_chunk(history, other->position)->thread != chunk->thread))
			return true;
		at = is_later ? piece->next : piece->previous;
	}
	return false;
}

/* A link of @load passed over the store @store. */
static void refute(struct solver *solver, u32 load, u32 store)
{
	struct access *access = solver_access(solver, load);

	access->floor = store;
	if (access->kind == ACCESS_DUMP)
		solver->words.items[solver_piece(solver, access->piece)->word].dump_floor = store;
	if (access->guess == solver->guess)
		solver->is_contradicted = true;
	else
		*array_push(&solver->refuted) = access->guess;
}

static void add_link(struct solver *solver, u32 from, u32 load, u8 bytes, int shift)
{
	struct access *access = solver_access(solver, load);
	u32 source = solver_access(solver, from)->value;

	solver_note(solver, (struct change){ CHANGE_SOURCE, load, access->guess, access->source });
	if (!access->source || from < access->source) {
		access->source = from;
		access->guess = solver->guess;
	}
	if (source) {
		struct term link = { .inputs = { source, access->value },
				     .op = TERM_LINK,
				     .bits = bytes,
				     .detail = (u8)shift };
		bool is_settled = term_has(solver_term(solver, source), UINT64_MAX) ||
				  term_has(solver_term(solver, access->value), UINT64_MAX);
		u32 id;

		/* A link from a value that is all known has done its work at once. */
		if (is_settled) {
			rules_apply_link(solver, &link);
			return;
		}
		id = dataflow_add_term(&solver->flow, link);
		solver_note(solver, (struct change){ CHANGE_LINK, id });
		rules_apply(solver, id);
	}
}

void links_join_twins(struct solver *solver, u32 load)
{
	const struct access *access = solver_access(solver, load);

	if (!access->source && access->twin >= access->floor)
		add_link(solver, access->twin, load, mask_of_bits(access->size), 0);
}

static void link_pieces(struct solver *solver, u32 earlier, u32 later, u8 bytes)
{
	const struct piece *from = solver_piece(solver, earlier);
	struct piece *to = solver_piece(solver, later);
	const struct access *load = solver_access(solver, to->access);

	solver_note(solver, (struct change){ CHANGE_LINKED, later, to->linked });
	to->linked |= bytes;
	if (load->twin != from->access || load->source != load->twin)
		add_link(solver, from->access, to->access,
			 to->shift >= 0 ? bytes >> to->shift : bytes << -to->shift,
			 from->shift - to->shift);
}

static void wait_for(struct solver *solver, u32 load, u32 store)
{
	struct access *blocker = solver_access(solver, store);

	*array_extend(&solver->waiters) = (struct waiting_load){ load, blocker->waiters };
	blocker->waiters = solver->waiters.count - 1;
}

/* Returns false if the load has to wait, as it then must for its earlier accesses too. */
static bool try_pair(struct solver *solver, u32 earlier, u32 later, u8 bytes, bool *may_guess)
{
	const struct piece *from = solver_piece(solver, earlier), *to = solver_piece(solver, later);
	struct interval interval = { &solver->words.items[to->word],
				     solver_access(solver, from->access),
				     solver_access(solver, to->access), from->access, to->access };
	enum passage passage;

	if (from->access < interval.last->floor || is_unordered(solver, to->access, from->access) ||
	    links_has_rival(solver, interval.first->position, from->previous, bytes, false) ||
	    links_has_rival(solver, interval.last->position, to->next, bytes, true))
		return false;
	passage = blockers_judge(solver, &interval, solver->tier);
	if (passage == PASSAGE_CLEAR || (passage == PASSAGE_GUESSED && *may_guess)) {
		*may_guess &= passage == PASSAGE_CLEAR;
		link_pieces(solver, earlier, later, bytes);
		return true;
	}
	if (passage == PASSAGE_GUESSED)
		solver_offer(solver,
			     (struct candidate){ min_u64(to->access, solver->lifted_accesses) -
							 from->access,
						 to->access });
	else if (interval.blocker)
		wait_for(solver, to->access, interval.blocker);
	return false;
}

static void try_piece(struct solver *solver, u32 id, bool *may_guess)
{
	const struct piece *piece = solver_piece(solver, id);
	u8 wanted = piece->bytes & ~piece->linked;
	u32 at = piece->previous, load = piece->access;

	for (int i = 0; at && wanted && i < MAX_NEIGHBOURS; i++) {
		const struct piece *earlier = solver_piece(solver, at);
		bool is_load = access_is_load(solver_access(solver, earlier->access));
		u8 bytes = earlier->bytes & wanted;

		if (bytes && !is_load && solver_access(solver, load)->source &&
		    solver_access(solver, load)->source == solver_access(solver, load)->twin &&
		    earlier->access > solver_access(solver, load)->twin) {
			refute(solver, load, earlier->access);
			return;
		}
		if (bytes && !(is_load && is_unordered(solver, load, earlier->access))) {
			if (!try_pair(solver, at, id, bytes, may_guess))
				return;
			wanted &= ~bytes;
		}
		at = earlier->previous;
	}
}

void links_try(struct solver *solver, u32 load, bool may_guess)
{
	const struct access *access = solver_access(solver, load);

	if (!access->is_placed)
		return;
	for (u32 id = access->piece; id < solver->pieces.count && id < access->piece + 2 &&
				     solver_piece(solver, id)->access == load;
	     id++)
		try_piece(solver, id, &may_guess);
}

/* The loads that follow a new piece may now be linked to it, or may have been linked past it. */
void links_note_piece(struct solver *solver, u32 id)
{
	const struct piece *piece = solver_piece(solver, id);
	bool is_load = access_is_load(solver_access(solver, piece->access));
	u8 unread = piece->bytes, live = piece->bytes;
	u32 at = piece->next;

	if (is_load)
		*array_extend(&solver->to_link) = piece->access;
	for (int i = 0; at && (is_load ? unread : live) && i < MAX_NEIGHBOURS / 4; i++) {
		const struct piece *later = solver_piece(solver, at);
		const struct access *access = solver_access(solver, later->access);

		if (!access_is_load(access)) {
			live &= ~later->bytes;
		} else if (!is_load && (later->bytes & live) && access->source &&
			   access->source < piece->access &&
			   ((later->linked & live) || access->source == access->twin)) {
			refute(solver, later->access, piece->access);
		} else if (later->bytes & unread & ~later->linked) {
			*array_extend(&solver->to_link) = later->access;
		}
		if (!is_unordered(solver, piece->access, later->access))
			unread &= ~later->bytes;
		at = later->next;
	}
}
