/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The solver works out the terms of a data flow.  This header is for its own files.
 *
 * Rules carry known bits forwards and backwards through each operator.  Once an access's
 * address is known, the access is *placed*: it joins a list, in order of time, for each word
 * that it touches.  A load is then *linked* to the access before it, and the two share their
 * bits, unless a store that is not placed may have come between.
 *
 * When nothing more is sure, the solver *guesses* that such a store went elsewhere, one link at
 * a time, and the shortest first.  Guesses are numbered, so each term can name the latest on
 * which it rests.  A guess that leads to a contradiction is undone.  One that is refuted only
 * later is banned, and the solver starts again.
 */
#ifndef PTSNAP_VALUES_SOLVER_H
#define PTSNAP_VALUES_SOLVER_H

#include "base/set.h"
#include "values/bitset.h"
#include "values/dataflow.h"
#include "values/layout.h"

/* What a store that is not placed is taken to leave alone.  Each tier adds to the one before. */
enum tier {
	TIER_SURE, /* nothing */
	TIER_FRAME, /* the registers and return addresses that were pushed */
	TIER_FIELD, /* the stack's and static variables, and other members of structures */
	TIER_ANY, /* all memory */
	NR_TIERS,
};

/* An access's part of one word. */
struct piece {
	u32 access;
	u32 word;
	u32 previous; /* in the word's list, or 0 */
	u32 next;
	u32 children[2]; /* in the word's treap, which finds a time in that list */
	u8 bytes; /* a bit for each byte of the word that it touches */
	u8 linked; /* those that a load has taken from an earlier access */
	int8_t shift; /* the byte of the word at which its value starts; negative in a second word */
};

struct word {
	u64 address;
	struct final_word final;
	u32 root; /* of its treap, or 0 */
	u32 dump_floor; /* see struct access */
	bool is_open; /* it has the pieces of the dump and of the ranges that are placed */
	bool is_crowded; /* it has too many of those, and so is never linked */
};

/* The reasons why memory may have changed, each a set of accesses. */
enum blocker_set {
	BLOCKERS_STORES, /* those that are not placed */
	BLOCKERS_UNSURE, /* those that were not, when TIER_SURE was done */
	BLOCKERS_BULK, /* the bulk ones that are not, but for those of the stack's variables */
	BLOCKERS_KERNEL, /* all barriers */
	BLOCKERS_ANYWHERE,
	NR_BLOCKER_SETS,
};

struct blockers {
	struct bitset sets[NR_BLOCKER_SETS];
	struct bitset fields; /* by index in @by_field */
	u32 *by_field; /* the stores, sorted by field and then by time */
	u32 *field_starts;
};

/* Whether one of a word's accesses can have the bytes of another. */
enum passage {
	PASSAGE_CLEAR,
	PASSAGE_GUESSED,
	PASSAGE_BLOCKED,
};

struct interval {
	const struct word *word;
	/* The accesses at its ends.  Either may stand in for a moment: see memory.c. */
	const struct access *first;
	const struct access *last;
	u32 from; /* the stores that count are after this access, and before that */
	u32 to;
	u32 blocker; /* a result: a store that blocks it until that is placed, or 0 */
};

struct waiting_load {
	u32 access;
	u32 next;
};

/* A load to try again, once those before it in the heap are done. */
struct candidate {
	u32 lifetime;
	u32 access;
	bool is_twin;
};

enum change_kind {
	CHANGE_TERM,
	CHANGE_LINK,
	CHANGE_LINKED,
	CHANGE_SOURCE,
	CHANGE_PIECE,
	CHANGE_PLACED,
	CHANGE_OPENED,
};

/* What undoing a change needs. */
struct change {
	enum change_kind kind;
	u32 id;
	u64 old;
	u32 old_number;
};

struct range_list {
	ARRAY(u32) accesses;
};

struct solver {
	struct dataflow flow;
	struct layout layout;
	struct blockers blockers;
	u32 lifted_terms; /* how many the data flow had, before the solver added its own */
	u32 lifted_accesses;

	ARRAY(struct piece) pieces;
	ARRAY(struct word) words;
	struct table words_by_address;
	struct table ranges_by_page; /* struct range_list */
	struct range_list long_ranges;
	u64 range_budget; /* how many more words the ranges may be entered in */

	ARRAY(u32) changed; /* terms whose rules must run */
	ARRAY(u32) to_place; /* accesses */
	ARRAY(u32) to_link;
	ARRAY(struct waiting_load) waiters;
	ARRAY(struct candidate) candidates; /* a heap */
	ARRAY(struct change) trail; /* of the present guess, as is the next */
	ARRAY(struct candidate) offered;

	enum tier tier;
	u32 guess; /* the number of the present one; 0 before the first */
	u32 first_guesses[NR_TIERS];
	bool is_guessing; /* changes go on the trail */
	bool is_contradicted;
	struct set doubted; /* those that the last attempt refuted */
	ARRAY(u32) refuted; /* guesses that were kept, and later found wrong */
	size_t refuted_before; /* how many were, when the present one began */
	u32 attempts;
	u32 distrust; /* 1 if memory contradicted itself with no guess, and 2 if registers did too */
	u64 undone; /* guesses */
};

/* solve.c */
void solver_init(struct solver *solver, const struct history *history);
void solver_release(struct solver *solver);

/* Solve up to TIER_FIELD; and after that, go on with TIER_ANY. */
void solver_run(struct solver *solver);
void solver_run_any(struct solver *solver);
void solver_offer(struct solver *solver, struct candidate candidate);

/* Begin a guess; propagate it, which returns false at a contradiction; and take it back. */
void solver_begin_guess(struct solver *solver);
bool solver_propagate(struct solver *solver);
void solver_undo(struct solver *solver);

/* rules.c.  Apply the rule of the term @id. */
void rules_apply(struct solver *solver, u32 id);
void rules_apply_link(struct solver *solver, const struct term *link);

/* words.c */
void words_place(struct solver *solver, u32 access);
void words_undo(struct solver *solver, const struct change *change);
void words_forget(struct solver *solver);

/* Returns the word at @address, with its list filled in.  The result is good until the next call. */
struct word *words_open(struct solver *solver, u64 address);

/* Returns the last of @word's pieces whose access is before @access, or 0; and the next in *@next. */
u32 words_find(const struct solver *solver, const struct word *word, u32 access, u32 *next);

/* links.c */
void links_try(struct solver *solver, u32 load, bool may_guess);
void links_join_twins(struct solver *solver, u32 load);
void links_note_piece(struct solver *solver, u32 piece);

/*
 * Might another thread's store to @bytes have come on either side of the step at @position?
 * This looks from the piece @start, to later ones or to earlier.
 */
bool links_has_rival(const struct solver *solver, u32 position, u32 start, u8 bytes, bool is_later);

/* blockers.c */
void blockers_init(struct solver *solver);
void blockers_release(struct blockers *blockers);
void blockers_set(struct solver *solver, u32 store, bool blocks);
enum passage blockers_judge(const struct solver *solver, struct interval *interval, enum tier tier);

/* Returns a member of @set that ran in the interval, or that may have; or 0. */
u32 blockers_find(const struct solver *solver, enum blocker_set set,
		  const struct interval *interval);

static inline struct term *solver_term(const struct solver *solver, u32 id)
{
	return &solver->flow.terms.items[id];
}

static inline struct access *solver_access(const struct solver *solver, u32 id)
{
	return &solver->flow.accesses.items[id];
}

static inline struct piece *solver_piece(const struct solver *solver, u32 id)
{
	return &solver->pieces.items[id];
}

/* The address of an access whose address is known.  A range's length is in *@length. */
static inline u64 solver_address(const struct solver *solver, const struct access *access,
				 u64 *length)
{
	const struct term *term = solver_term(solver, access->address);

	if (access->kind == ACCESS_RANGE) {
		*length = solver_term(solver, term->inputs[1])->value;
		return solver_term(solver, term->inputs[0])->value;
	}
	*length = access->size;
	return term->value + access->displacement;
}

static inline void solver_note(struct solver *solver, struct change change)
{
	if (solver->is_guessing)
		*array_extend(&solver->trail) = change;
}

/* The term @id has the bits of @value that are set in @known. */
static inline void solver_learn(struct solver *solver, u32 id, u64 value, u64 known)
{
	struct term *term = solver_term(solver, id);

	if ((term->value ^ value) & term->known & known) {
		solver->is_contradicted = true;
		return;
	}
	if (!(known & ~term->known))
		return;
	solver_note(solver, (struct change){ CHANGE_TERM, id, term->known, term->guess });
	term->value |= value & known;
	term->known |= known;
	term->guess = solver->guess;
	if (!term->is_queued)
		*array_extend(&solver->changed) = id;
	term->is_queued = true;
}

/* Returns a mask with all the bits of the bytes that @bytes has a bit for. */
static inline u64 bits_of_bytes(u8 bytes)
{
	u64 spread = bytes * UINT64_C(0x0101010101010101) & UINT64_C(0x8040201008040201);

	return ((spread + UINT64_C(0x7f7f7f7f7f7f7f7f)) >> 7 & UINT64_C(0x0101010101010101)) * 0xff;
}

/* Shift left by @bytes, which may be negative. */
static inline u64 shift_bytes(u64 value, int bytes)
{
	return bytes >= 0 ? value << 8 * bytes : value >> -8 * bytes;
}

#endif
