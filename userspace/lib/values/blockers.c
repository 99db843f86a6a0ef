// SPDX-License-Identifier: GPL-2.0
/* What may have changed a word between two of its accesses, and what each tier makes of that. */
#include "values/solver.h"

/* How far below the stack pointer a function may keep data, by the ABI. */
#define RED_ZONE 128

static bool is_store(const struct access *access)
{
	return access->kind == ACCESS_STORE || access->kind == ACCESS_RANGE;
}

static void sort_by_field(struct solver *solver)
{
	struct blockers *blockers = &solver->blockers;
	u32 count = solver->flow.field_count + 1, *starts = xzalloc((count + 2) * sizeof(u32));

	array_for_each(access, &solver->flow.accesses)
		starts[access->field + 2] += access->field && is_store(access);
	for (u32 field = 0; field < count; field++)
		starts[field + 2] += starts[field + 1];
	blockers->by_field = xzalloc((starts[count + 1] + 1) * sizeof(u32));
	bitset_init(&blockers->fields, starts[count + 1]);
	array_for_each(access, &solver->flow.accesses)
		if (access->field && is_store(access))
			blockers->by_field[starts[access->field + 1]++] =
				access - solver->flow.accesses.items;
	blockers->field_starts = starts;
}

void blockers_init(struct solver *solver)
{
	struct blockers *blockers = &solver->blockers;

	for (int i = 0; i < NR_BLOCKER_SETS; i++)
		bitset_init(&blockers->sets[i], solver->lifted_accesses);
	for (u32 id = 1; id < solver->lifted_accesses; id++) {
		enum access_kind kind = solver_access(solver, id)->kind;

		if (kind >= ACCESS_KERNEL)
			bitset_put(&blockers->sets[BLOCKERS_KERNEL], id, true);
		if (kind == ACCESS_ANYWHERE)
			bitset_put(&blockers->sets[BLOCKERS_ANYWHERE], id, true);
	}
	sort_by_field(solver);
}

void blockers_release(struct blockers *blockers)
{
	for (int i = 0; i < NR_BLOCKER_SETS; i++)
		bitset_release(&blockers->sets[i]);
	bitset_release(&blockers->fields);
	free(blockers->by_field);
	free(blockers->field_starts);
}

/* Returns the index in by_field of @field's first store at or after the access @id. */
static u32 field_index(const struct blockers *blockers, u32 field, u32 id)
{
	u32 low = blockers->field_starts[field], high = blockers->field_starts[field + 1];

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (blockers->by_field[middle] < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void blockers_set(struct solver *solver, u32 id, bool blocks)
{
	const struct access *store = solver_access(solver, id);
	struct blockers *blockers = &solver->blockers;

	if (!is_store(store))
		return;
	bitset_put(&blockers->sets[BLOCKERS_STORES], id, blocks);
	if (store->is_bulk && (store->form == FORM_POINTER || store->kind == ACCESS_RANGE))
		bitset_put(&blockers->sets[BLOCKERS_BULK], id, blocks);
	if (store->field)
		bitset_put(&blockers->fields, field_index(blockers, store->field, id), blocks);
}

/* Some of the blockers: those in @set, or if that is NULL the stores to @field. */
struct choice {
	const struct bitset *set;
	u32 field;
};

/* Returns the first chosen access from @from up to @end, or 0. */
static u32 next_blocker(const struct solver *solver, struct choice choice, u32 from, u32 end)
{
	const struct blockers *blockers = &solver->blockers;
	u32 found, last;

	if (from >= end)
		return 0;
	if (choice.set) {
		found = bitset_next(choice.set, from, end);
		return found < end ? found : 0;
	}
	last = blockers->field_starts[choice.field + 1];
	found = bitset_next(&blockers->fields, field_index(blockers, choice.field, from), last);
	return found < last && blockers->by_field[found] < end ? blockers->by_field[found] : 0;
}

/* As next_blocker(), but for those of @thread, whose order is sure. */
static u32 next_foreign(const struct solver *solver, struct choice choice, u32 from, u32 end,
			u32 thread)
{
	const struct history *history = solver->flow.history;

	while ((from = next_blocker(solver, choice, from, end))) {
		const struct chunk *chunk = history_chunk(history,
							  solver_access(solver, from)->position);

		if (chunk->thread != thread)
			break;
		from = dataflow_first_access(&solver->flow, chunk_end(history, chunk));
	}
	return from;
}

static const struct chunk *chunk_of(const struct solver *solver, const struct access *access)
{
	return history_chunk(solver->flow.history, access->position);
}

static u32 find_blocker(const struct solver *solver, struct choice choice,
			const struct interval *interval)
{
	u32 from = interval->from + 1, to = min_u64(interval->to, solver->lifted_accesses), found;
	/* Waiting on a blocker taken at random keeps a link from waiting on each in turn. */
	u32 middle = from < to ? from + (u32)((u64)(u32)(to * 0x9e3779b9U +
							 solver->waiters.count * 0x85ebca6bU) *
						      (to - from) >>
					      32) :
				 to;
	const struct chunk *first, *last;

	found = next_blocker(solver, choice, middle, to) ?:
							   next_blocker(solver, choice, from, middle);
	if (found || solver->flow.history->threads.count == 1)
		return found;
	first = chunk_of(solver, interval->first);
	last = chunk_of(solver, interval->last);
	if (first->is_contended)
		found = next_foreign(solver, choice,
				     dataflow_first_access(&solver->flow, first->early), from,
				     first->thread);
	if (!found && last->is_contended)
		found = next_foreign(solver, choice, to,
				     min_u64(dataflow_first_access(&solver->flow, last->late),
					     solver->lifted_accesses),
				     last->thread);
	return found;
}

u32 blockers_find(const struct solver *solver, enum blocker_set set,
		  const struct interval *interval)
{
	return find_blocker(solver, (struct choice){ &solver->blockers.sets[set] }, interval);
}

/* Whether, in @interval, other threads ran unseen; or with @or_kernel, were in a system call. */
static bool has_unseen_threads(const struct solver *solver, const struct interval *interval,
			       bool or_kernel)
{
	static const struct chunk none;
	const struct history *history = solver->flow.history;
	const struct chunk *end = &history->chunks.items[history->chunks.count - 1], *first, *last;

	if (!end->unseen && !(or_kernel && end->in_kernel))
		return false;
	first = chunk_of(solver, interval->first);
	last = chunk_of(solver, interval->last);
	first = first > history->chunks.items ? first - 1 : &none;
	return last->unseen != first->unseen || (or_kernel && last->in_kernel != first->in_kernel);
}

static bool is_read_only(const struct solver *solver, const struct interval *interval)
{
	return interval->word->final.storage >= STORAGE_PROTECTED &&
	       interval->from >= solver->flow.last_protection;
}

static bool ends_in_aftermath(const struct solver *solver, const struct interval *interval)
{
	return interval->to >= solver->lifted_accesses && solver->flow.history->has_aftermath;
}

static enum passage judge_sure(const struct solver *solver, struct interval *interval)
{
	if (!solver->layout.is_trusted || solver->distrust || ends_in_aftermath(solver, interval) ||
	    interval->word->final.storage == STORAGE_UNMAPPED ||
	    has_unseen_threads(solver, interval, !is_read_only(solver, interval)))
		return PASSAGE_BLOCKED;
	if (is_read_only(solver, interval))
		return PASSAGE_CLEAR;
	if (blockers_find(solver, BLOCKERS_KERNEL, interval))
		return PASSAGE_BLOCKED;
	interval->blocker = blockers_find(solver, solver->tier ? BLOCKERS_UNSURE : BLOCKERS_STORES,
					  interval);
	return interval->blocker ? PASSAGE_BLOCKED : PASSAGE_CLEAR;
}

/* A history that ends inside a crash hook has frames that the dump no longer has. */
static u64 final_stack_pointer(const struct solver *solver, u32 thread)
{
	const struct register_log *log = &solver->flow.registers[thread][RSP];

	if (!thread && solver->flow.history->hooked_sp)
		return solver->flow.history->hooked_sp;
	return solver_term(solver, log->terms.items[log->terms.count - 1])->value;
}

/* Was the word on the stack, below where the history ends?  What handled the crash ran there. */
static bool is_under_handler(const struct solver *solver, const struct interval *interval)
{
	const struct history *history = solver->flow.history;
	u64 depth = final_stack_pointer(solver, 0) - interval->word->address;

	return depth > (history->is_kernel ? 0 : RED_ZONE) &&
	       depth <= (history->is_kernel ? KERNEL_STACK_SIZE : 256 * PAGE_BYTES);
}

/*
 * A kernel's other CPUs run on, untraced, while its crash is printed.  They are likely to use again
 * what they used last, and the stack of any task but the one that crashed.
 */
static bool is_reused_by_other_cpus(const struct solver *solver, const struct interval *interval)
{
	const struct history *history = solver->flow.history;

	return history->is_kernel && ends_in_aftermath(solver, interval) &&
	       (chunk_of(solver, interval->first)->thread ||
		history->threads.items[0].stream->stop.hook == PTSNAP_HOOK_NMI ||
		(interval->first->form == FORM_STACK &&
		 interval->word->address - final_stack_pointer(solver, 0) >= KERNEL_STACK_SIZE));
}

/* Had the word's frame returned by the end?  Then it may since have been any function's buffer. */
static bool is_dead_stack(const struct solver *solver, const struct interval *interval)
{
	u32 thread = chunk_of(solver, interval->first)->thread;

	return interval->first->form == FORM_STACK && !interval->first->saves &&
	       interval->word->address < final_stack_pointer(solver, thread);
}

static u32 find_field_blocker(const struct solver *solver, const struct interval *interval)
{
	const struct access *first = interval->first, *last = interval->last;
	u32 found = 0;

	if (first->field)
		found = find_blocker(solver, (struct choice){ .field = first->field }, interval);
	if (!found && last->field && last->field != first->field)
		found = find_blocker(solver, (struct choice){ .field = last->field }, interval);
	if (!found && (first->is_bulk || last->is_bulk ||
		       (last->kind == ACCESS_DUMP && is_dead_stack(solver, interval))))
		found = blockers_find(solver, BLOCKERS_BULK, interval);
	return found;
}

enum passage blockers_judge(const struct solver *solver, struct interval *interval, enum tier tier)
{
	const struct word *word = interval->word;
	bool is_on_stack = interval->first->form == FORM_STACK ||
			   interval->last->form == FORM_STACK;
	bool is_unseen;

	interval->blocker = 0;
	if (word->is_crowded || (word->final.storage == STORAGE_VOLATILE && !is_on_stack))
		return PASSAGE_BLOCKED;
	if (tier == TIER_SURE)
		return judge_sure(solver, interval);
	if (word->final.storage == STORAGE_CONSTANT || is_read_only(solver, interval))
		return PASSAGE_CLEAR;
	if (ends_in_aftermath(solver, interval) && is_under_handler(solver, interval))
		return PASSAGE_BLOCKED;
	is_unseen = has_unseen_threads(solver, interval, false) ||
		    (ends_in_aftermath(solver, interval) && solver->flow.history->others_ran_on);
	if (blockers_find(solver, BLOCKERS_ANYWHERE, interval) || (is_unseen && !is_on_stack) ||
	    is_reused_by_other_cpus(solver, interval))
		return tier == TIER_ANY ? PASSAGE_GUESSED : PASSAGE_BLOCKED;
	interval->blocker = blockers_find(solver, BLOCKERS_STORES, interval);
	if (!interval->blocker && !is_unseen && !ends_in_aftermath(solver, interval))
		return PASSAGE_CLEAR;
	if (tier == TIER_FRAME)
		return PASSAGE_BLOCKED;
	interval->blocker = tier == TIER_FIELD ? find_field_blocker(solver, interval) : 0;
	return interval->blocker ? PASSAGE_BLOCKED : PASSAGE_GUESSED;
}
