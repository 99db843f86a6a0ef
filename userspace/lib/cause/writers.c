// SPDX-License-Identifier: GPL-2.0
/* Finding the store that a load read.  The value that was loaded rules out most of the others. */
#include "cause/inquiry.h"

/* A value at least this large is unlikely to be stored by chance. */
#define DISTINCTIVE 4096

u32 term_origin(const struct inquiry *inquiry, u32 id)
{
	for (;;) {
		const struct term *term = inquiry_term(inquiry, id);

		if ((term->op != TERM_EXTRACT || term->detail) && term->op != TERM_EXTEND)
			return id;
		id = term->inputs[0];
	}
}

enum agreement {
	VALUES_DIFFER,
	VALUES_MAY_AGREE,
	VALUES_AGREE,
};

/* Compare the bytes that two accesses share, or would share if they had one address. */
static enum agreement compare_values(const struct inquiry *inquiry, u32 store, u32 load)
{
	struct access from = inquiry_access(inquiry, store), to = inquiry_access(inquiry, load);
	const struct term *stored = inquiry_term(inquiry, from.value);
	const struct term *loaded = inquiry_term(inquiry, to.value);
	bool are_placed = from.is_placed && to.is_placed;
	int64_t distance = 0;
	u64 shared, both;

	if (are_placed && from.size)
		distance = (int64_t)(values_address(inquiry->values, store).number -
				     values_address(inquiry->values, load).number);
	if (!from.value || (!are_placed && from.size != to.size) || distance <= -8 || distance >= 8)
		return VALUES_MAY_AGREE;
	shared = shift_bytes(mask_of_bits(8 * (from.size ?: 8)), (int)distance) &
		 mask_of_bits(8 * to.size);
	both = shift_bytes(stored->known, (int)distance) & loaded->known & shared;
	if ((shift_bytes(stored->value, (int)distance) ^ loaded->value) & both)
		return VALUES_DIFFER;
	return both == shared ? VALUES_AGREE : VALUES_MAY_AGREE;
}

static bool may_agree(const struct inquiry *inquiry, u32 store, u32 load)
{
	return compare_values(inquiry, store, load) != VALUES_DIFFER;
}

static bool surely_agree(const struct inquiry *inquiry, u32 store, u32 load)
{
	return compare_values(inquiry, store, load) == VALUES_AGREE;
}

static struct interval interval_between(struct inquiry *inquiry, u32 store, u32 load)
{
	static const struct access start = { .form = FORM_STATIC };
	struct solver *solver = &inquiry->values->solver;
	const struct word *word = words_open(solver,
					     values_address(inquiry->values, load).number & ~7ULL);

	return (struct interval){ word, store ? solver_access(solver, store) : &start,
				  solver_access(solver, load), store, load };
}

static u32 next_unplaced(const struct inquiry *inquiry, u32 after, u32 end)
{
	return bitset_next(&inquiry->values->solver.blockers.sets[BLOCKERS_STORES], after + 1, end);
}

/*
 * Does the program itself make a store between the two, of no known place, that is like them?
 * It must be known to have the load's value, or with @is_doubt_enough only not known to differ.
 */
static bool has_lookalike(struct inquiry *inquiry, u32 store, u32 load, bool is_doubt_enough)
{
	u32 fields[2] = { inquiry_access(inquiry, load).field,
			  inquiry_access(inquiry, store).field };

	for (u32 at = store; (at = next_unplaced(inquiry, at, load)) < load;) {
		struct access other = inquiry_access(inquiry, at);

		if (other.field && (other.field == fields[0] || other.field == fields[1]) &&
		    (is_doubt_enough ? may_agree : surely_agree)(inquiry, at, load) &&
		    !place_is_library(inquiry, other.position))
			return true;
	}
	return false;
}

static enum confidence judge(struct inquiry *inquiry, u32 store, u32 load)
{
	struct solver *solver = &inquiry->values->solver;
	struct interval interval = interval_between(inquiry, store, load);

	if (blockers_judge(solver, &interval, TIER_SURE) == PASSAGE_CLEAR)
		return CONFIDENCE_CERTAIN;
	if (blockers_judge(solver, &interval, TIER_FIELD) != PASSAGE_BLOCKED)
		return CONFIDENCE_LIKELY;
	if (!store)
		return CONFIDENCE_UNKNOWN;
	if (interval.blocker && solver_access(solver, interval.blocker)->field &&
	    !has_lookalike(inquiry, store, load, !surely_agree(inquiry, store, load)))
		return CONFIDENCE_LIKELY;
	return surely_agree(inquiry, store, load) ? CONFIDENCE_GUESS : CONFIDENCE_UNKNOWN;
}

/* Are the two steps one instruction, or of one thread's copy in the library, which may overlap? */
static bool is_one_writer(struct inquiry *inquiry, u32 one, u32 other)
{
	return inquiry_site(inquiry, one) == inquiry_site(inquiry, other) ||
	       (place_is_library(inquiry, one) &&
		place_own_caller(inquiry, one) == place_own_caller(inquiry, other));
}

/*
 * Where threads ran too close together to be ordered, any of their stores may have been the
 * last.  Returns the one that fits the value, if those that do are all by one instruction.
 */
static u32 find_racer(struct inquiry *inquiry, u32 load, bool *is_race)
{
	struct access access = inquiry_access(inquiry, load);
	const struct chunk *chunk = history_chunk(inquiry->history, access.position);
	const struct dataflow *flow = &inquiry->values->solver.flow;
	u64 address = values_address(inquiry->values, load).number;
	u32 at = min_u64(dataflow_first_access(flow, chunk->late),
			 inquiry->values->solver.lifted_accesses);
	u32 found = 0, seen = 0, early = chunk->early;
	bool has_rivals = false, has_foreign = false, is_last = true;

	while ((at = values_last_store(inquiry->values, at, address, access.size))) {
		u32 position = inquiry_access(inquiry, at).position;
		const struct chunk *other = history_chunk(inquiry->history, position);
		bool is_foreign = other->thread != chunk->thread;

		if (!is_foreign && at > load)
			continue;
		if (!is_last && position < early)
			break;
		has_foreign |= is_foreign;
		seen++;
		*is_race = has_foreign && (seen > 1 || position >= chunk->early);
		if (may_agree(inquiry, at, load)) {
			has_rivals |= found &&
				      !is_one_writer(inquiry, position,
						     inquiry_access(inquiry, found).position);
			found = found && found < load ? found : at;
		}
		/* Stores that surely came before this one are overwritten. */
		if (is_last && position < chunk->early)
			early = other->early;
		is_last &= position >= chunk->early;
	}
	return has_rivals ? 0 : found;
}

/* Returns the last access before @load that shows its bytes to have been different, or 0. */
static u32 last_difference(struct inquiry *inquiry, u32 load)
{
	const struct solver *solver = &inquiry->values->solver;
	const struct piece *own = solver_piece(solver, inquiry_access(inquiry, load).piece);

	for (u32 at = own->previous; at; at = solver_piece(solver, at)->previous)
		if (!may_agree(inquiry, solver_piece(solver, at)->access, load))
			return solver_piece(solver, at)->access;
	return 0;
}

/* Returns the last system call after @from whose buffer has the load's bytes, if not its count. */
static u32 find_input(struct inquiry *inquiry, u32 from, u32 load)
{
	u64 address = values_address(inquiry->values, load).number;
	u32 found = 0;

	for (u32 at = from; (at = next_unplaced(inquiry, at, load)) < load;) {
		struct value limit = values_term(inquiry->values, inquiry_access(inquiry, at).limit,
						 64, 0);
		struct value start = values_address(inquiry->values, at);

		if (value_is_shown(limit) && value_is_shown(start) &&
		    address - start.number < limit.number)
			found = at;
	}
	return found;
}

/* Some store of no known place, after @from, wrote the value.  Find one that is known to have it. */
static struct writer find_suspect(struct inquiry *inquiry, u32 from, u32 load)
{
	struct value value = values_accessed(inquiry->values, load);
	struct access wanted = inquiry_access(inquiry, load);
	const struct site *site = NULL;
	u32 found = find_input(inquiry, from, load);

	if (found)
		return (struct writer){ found, CONFIDENCE_LIKELY };
	for (u32 at = from; from && (at = next_unplaced(inquiry, at, load)) < load;) {
		struct access other = inquiry_access(inquiry, at);

		if (!surely_agree(inquiry, at, load) || other.form != FORM_POINTER ||
		    (value.number < DISTINCTIVE && other.field != wanted.field))
			continue;
		if (site && site != inquiry_site(inquiry, other.position))
			return (struct writer){ 0, CONFIDENCE_UNKNOWN };
		site = inquiry_site(inquiry, other.position);
		found = at;
	}
	return (struct writer){ found, found ? CONFIDENCE_GUESS : CONFIDENCE_UNKNOWN };
}

/* A load whose address is not known may still be linked, through its twins. */
static struct writer follow_twins(const struct inquiry *inquiry, u32 load)
{
	u32 guess = 0;

	while (load && inquiry_access(inquiry, load).kind == ACCESS_LOAD) {
		guess = max_u64(guess, inquiry_access(inquiry, load).guess);
		load = inquiry_access(inquiry, load).source;
	}
	return (struct writer){ load, load ? values_confidence(inquiry->values, guess) :
					     CONFIDENCE_UNKNOWN };
}

struct writer writer_of(struct inquiry *inquiry, u32 load)
{
	struct access access = inquiry_access(inquiry, load);
	struct value address = values_address(inquiry->values, load);
	struct writer writer;
	bool is_race = false;
	u32 store, differing;

	if (!access.is_placed)
		return follow_twins(inquiry, load);
	store = inquiry->history->threads.count > 1 ? find_racer(inquiry, load, &is_race) : 0;
	if (is_race && !store)
		return (struct writer){ 0, CONFIDENCE_UNKNOWN };
	if (!is_race)
		store = values_last_store(inquiry->values, load, address.number, access.size);
	differing = is_race ? 0 : last_difference(inquiry, load);
	if (differing && differing >= store)
		return find_suspect(inquiry, differing, load);
	/* A system call whose buffer has the bytes may have written them, or stopped short. */
	if (store && store < load && find_input(inquiry, store, load) &&
	    !surely_agree(inquiry, store, load))
		return (struct writer){ 0, CONFIDENCE_UNKNOWN };

	writer = (struct writer){ store,
				  store > load ? CONFIDENCE_LIKELY : judge(inquiry, store, load) };
	if (is_race)
		writer.confidence =
			surely_agree(inquiry, store, load) ?
				confidence_weaker(min_u64(writer.confidence, CONFIDENCE_GUESS),
						  CONFIDENCE_LIKELY) :
				CONFIDENCE_UNKNOWN;
	if (writer.confidence == CONFIDENCE_UNKNOWN)
		return (struct writer){ 0, CONFIDENCE_UNKNOWN };
	writer.confidence = confidence_weaker(writer.confidence, address.confidence);
	if (store)
		writer.confidence =
			confidence_weaker(writer.confidence,
					  values_address(inquiry->values, store).confidence);
	return writer;
}

/* A prologue copies the canary to its frame from the thread's own data. */
static bool sets_canary(const struct inquiry *inquiry, u32 store)
{
	struct access access = inquiry_access(inquiry, store);
	const struct term *value = inquiry_term(inquiry, term_origin(inquiry, access.value));

	return access.form == FORM_STACK && value->op == TERM_LOAD &&
	       inquiry_access(inquiry, value->inputs[1]).form == FORM_STATIC;
}

struct writer writer_of_canary(struct inquiry *inquiry, u32 load)
{
	struct access access = inquiry_access(inquiry, load);
	u64 address = values_address(inquiry->values, load).number;
	u32 last = access.is_placed ?
			   values_last_store(inquiry->values, load, address, access.size) :
			   0;
	struct writer writer = sets_canary(inquiry, last) ? find_suspect(inquiry, last, load) :
							    writer_of(inquiry, load);

	return sets_canary(inquiry, writer.store) ? (struct writer){ 0, CONFIDENCE_UNKNOWN } :
						    writer;
}
