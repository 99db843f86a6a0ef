// SPDX-License-Identifier: GPL-2.0
/*
 * The contents of memory at any step.  No access there says which member of a structure the
 * bytes are, so this asks more of an interval than a link does.
 */
#include "values/values.h"

/* How many of a word's accesses are passed, in search of one that touches a byte. */
#define MAX_NEIGHBOURS 256

/* The greatest stack pointer is kept for each block of this many in a thread's log. */
#define TOPS_BLOCK 256

/* A function saves at most this many registers below its return address. */
#define MAX_SAVED 6

/* No stack is deeper. */
#define MAX_STACK (UINT64_C(8) << 20)

/* One byte of a word, at one moment. */
struct question {
	struct values *values;
	const struct word *word;
	unsigned int byte;
	struct access moment; /* stands in for an access at one end of an interval */
	u32 next_access;
	u32 pieces[2]; /* of the nearest accesses to the byte, before and after; or 0 */
};

static u32 nearest(const struct solver *solver, u32 at, unsigned int byte, bool is_later)
{
	for (int i = 0; at && i < MAX_NEIGHBOURS; i++) {
		const struct piece *piece = solver_piece(solver, at);

		if (piece->bytes >> byte & 1)
			return at;
		at = is_later ? piece->next : piece->previous;
	}
	return 0;
}

/* The byte as the access on one side has it.  A later store says nothing of it. */
static struct value byte_beside(const struct question *question, bool is_later)
{
	const struct solver *solver = &question->values->solver;
	const struct piece *piece = solver_piece(solver, question->pieces[is_later]);
	const struct access *access = solver_access(solver, piece->access);
	struct value byte;

	if (!question->pieces[is_later] || (is_later && !access_is_load(access)))
		return (struct value){ 0, CONFIDENCE_UNKNOWN };
	byte = values_term(question->values, access->value, 8, 8 * (question->byte - piece->shift));
	byte.confidence =
		confidence_weaker(byte.confidence,
				  values_confidence(question->values,
						    solver_term(solver, access->address)->guess));
	return byte;
}

static struct interval interval_to(const struct question *question, bool is_later)
{
	const struct solver *solver = &question->values->solver;
	u32 id = solver_piece(solver, question->pieces[is_later])->access;

	return is_later ? (struct interval){ question->word, &question->moment,
					     solver_access(solver, id), question->next_access - 1,
					     id } :
			  (struct interval){ question->word, solver_access(solver, id),
					     &question->moment, id, question->next_access };
}

/* Might another thread's store to the byte have come on either side of the moment? */
static bool is_contested(const struct question *question)
{
	const struct solver *solver = &question->values->solver;
	u32 position = question->moment.position;
	u8 bytes = 1 << question->byte;

	for (int side = 0; side < 2; side++) {
		const struct piece *piece = solver_piece(solver, question->pieces[side]);

		if (question->pieces[side] &&
		    (links_has_rival(solver, position, question->pieces[side], bytes, side) ||
		     links_has_rival(solver, solver_access(solver, piece->access)->position,
				     side ? piece->next : piece->previous, bytes, side)))
			return true;
	}
	return false;
}

static const u64 *stack_tops(struct values *values, u32 thread)
{
	const struct register_log *log = &values->solver.flow.registers[thread][RSP];
	u64 *tops;

	if (!values->stack_tops)
		values->stack_tops = xzalloc(values->history.threads.count * sizeof(u64 *));
	if (values->stack_tops[thread])
		return values->stack_tops[thread];
	tops = xzalloc((log->terms.count / TOPS_BLOCK + 1) * sizeof(u64));
	for (size_t i = 0; i < log->terms.count; i++)
		tops[i / TOPS_BLOCK] =
			max_u64(tops[i / TOPS_BLOCK],
				values_term(values, log->terms.items[i], 64, 0).number);
	return values->stack_tops[thread] = tops;
}

/* Returns the greatest known stack pointer that @thread has before each step from @from to @to. */
static u64 stack_top(struct values *values, u32 thread, u32 from, u32 to)
{
	const struct dataflow *flow = &values->solver.flow;
	const struct register_log *log = &flow->registers[thread][RSP];
	size_t at = dataflow_log_index(flow, log, from), last = dataflow_log_index(flow, log, to);
	const u64 *tops = stack_tops(values, thread);
	u64 top = 0;

	while (at <= last) {
		bool has_block = at % TOPS_BLOCK == 0 && last - at >= TOPS_BLOCK;

		top = max_u64(top, has_block ?
					   tops[at / TOPS_BLOCK] :
					   values_term(values, log->terms.items[at], 64, 0).number);
		at += has_block ? TOPS_BLOCK : 1;
	}
	return top;
}

/* Does the frame that the access at one end of @interval is in last through all of it? */
static bool stays_in_frame(const struct question *question, const struct interval *interval,
			   bool is_later)
{
	const struct access *access = is_later ? interval->last : interval->first;
	u32 thread = history_chunk(&question->values->history, access->position)->thread;
	u32 own = access->position + !is_later;
	u64 frame = stack_top(question->values, thread, own, own);

	return frame && stack_top(question->values, thread, interval->first->position + !is_later,
				  interval->last->position) <=
				(access->saves ? question->word->address : frame);
}

/* Is the word one that a frame, which lasts from the moment to the dump, has saved for its caller? */
static bool is_saved_in_dump(const struct question *question)
{
	struct values *values = question->values;
	u64 address = question->word->address;
	bool is_live = false;

	for (u32 thread = 0; thread < values->history.threads.count && !is_live; thread++) {
		u64 top = stack_top(values, thread, question->moment.position,
				    values->history.steps.count);

		is_live =
			top &&
			values->history.threads.items[thread].first <= question->moment.position &&
			address - top < (values->history.is_kernel ? KERNEL_STACK_SIZE : MAX_STACK);
	}
	for (u64 i = 0; is_live && i <= MAX_SAVED; i++)
		if (layout_is_code(&values->solver.layout,
				   layout_word(&values->solver.layout, address + 8 * i).value))
			return true;
	return false;
}

/*
 * A byte that only one side vouches for is wrong one time in ten.  Those of the stack's frames
 * and of static variables are not, since few pointers lead there.
 */
static bool is_out_of_reach(const struct question *question, const struct interval *interval,
			    bool is_later)
{
	const struct access *access = is_later ? interval->last : interval->first;

	if (access->kind == ACCESS_DUMP)
		return !blockers_find(&question->values->solver, BLOCKERS_STORES, interval) ||
		       is_saved_in_dump(question);
	if (access->is_bulk || access->form == FORM_POINTER)
		return false;
	return access->form == FORM_STATIC || stays_in_frame(question, interval, is_later);
}

static enum confidence judge_side(const struct question *question, bool is_later, bool are_linked)
{
	const struct solver *solver = &question->values->solver;
	struct interval interval = interval_to(question, is_later);
	enum passage passage;

	if (blockers_judge(solver, &interval, TIER_SURE) == PASSAGE_CLEAR)
		return CONFIDENCE_CERTAIN;
	passage = blockers_judge(solver, &interval, TIER_FIELD);
	if (passage == PASSAGE_CLEAR)
		return CONFIDENCE_LIKELY;
	if (passage == PASSAGE_BLOCKED)
		return CONFIDENCE_UNKNOWN;
	if (are_linked || is_out_of_reach(question, &interval, is_later))
		return CONFIDENCE_LIKELY;
	return CONFIDENCE_UNKNOWN;
}

static struct value answer(const struct question *question)
{
	struct value sides[2] = { byte_beside(question, false), byte_beside(question, true) };
	const struct piece *later = solver_piece(&question->values->solver, question->pieces[1]);
	bool has_both = value_is_shown(sides[0]) && value_is_shown(sides[1]);
	bool agree = has_both && sides[0].number == sides[1].number;
	bool are_linked = agree && (later->linked >> question->byte & 1);

	if (is_contested(question))
		return (struct value){ 0, CONFIDENCE_UNKNOWN };
	for (int side = 0; side < 2; side++) {
		enum confidence confidence = value_is_shown(sides[side]) ?
						     judge_side(question, side, are_linked) :
						     CONFIDENCE_UNKNOWN;

		sides[side].confidence = confidence_weaker(sides[side].confidence, confidence);
	}
	if (has_both && !agree && sides[0].confidence == sides[1].confidence)
		return (struct value){ 0, CONFIDENCE_UNKNOWN };
	return sides[sides[1].confidence < sides[0].confidence];
}

struct value values_memory(struct values *values, u32 position, u64 address, unsigned int size)
{
	struct solver *solver = &values->solver;
	struct question question = { values, .moment = { position, .form = FORM_STATIC } };
	struct value result = {}, byte;
	u32 around[2] = {};

	question.next_access = min_u64(dataflow_first_access(&solver->flow, position),
				       solver->lifted_accesses);
	for (unsigned int i = 0; i < size && value_is_shown(result); i++) {
		question.byte = (address + i) % 8;
		if (!i || !question.byte) {
			question.word = words_open(solver, address + i - question.byte);
			around[0] = words_find(solver, question.word, question.next_access,
					       &around[1]);
		}
		for (int side = 0; side < 2; side++)
			question.pieces[side] = nearest(solver, around[side], question.byte, side);
		byte = answer(&question);
		result.number |= byte.number << 8 * i;
		result.confidence = confidence_weaker(result.confidence, byte.confidence);
	}
	return value_is_shown(result) ? result : (struct value){ 0, CONFIDENCE_UNKNOWN };
}

u32 values_last_store(struct values *values, u32 before, u64 address, unsigned int size)
{
	struct solver *solver = &values->solver;
	u32 last = 0, next;

	for (u64 done = 0, count; done < size; done += count) {
		u64 first = (address + done) % 8;
		u32 at = words_find(solver, words_open(solver, address + done - first), before,
				    &next);
		u8 bytes;

		count = min_u64(size - done, 8 - first);
		bytes = mask_of_bits(count) << first;
		while (at &&
		       (!(solver_piece(solver, at)->bytes & bytes) ||
			access_is_load(solver_access(solver, solver_piece(solver, at)->access))))
			at = solver_piece(solver, at)->previous;
		if (at)
			last = max_u64(last, solver_piece(solver, at)->access);
	}
	return last;
}

u32 values_unplaced_stores(const struct values *values, u32 from, u32 to)
{
	const struct bitset *stores = &values->solver.blockers.sets[BLOCKERS_STORES];
	u32 count = 0;

	to = min_u64(to, stores->size);
	for (; (from = bitset_next(stores, from + 1, to)) < to; count++)
		;
	return count;
}
