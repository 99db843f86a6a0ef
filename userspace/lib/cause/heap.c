// SPDX-License-Identifier: GPL-2.0
/* The allocator's calls, and the crashes that they explain: a use after free, or a second free. */
#include "cause/inquiry.h"

#define MATCHES(name, patterns) name_matches_any(name, patterns, ARRAY_SIZE(patterns))

/* How many loads and stores a pointer is followed back through. */
#define MAX_CUSTODY 256

/* The C++ names are those of operator delete and operator new. */
static const char *const freeing[] = {
	"free",		 "cfree",   "__libc_free",     "__GI___libc_free", "_ZdlPv*",
	"_ZdaPv*",	 "je_free", "tc_free",	       "munmap",	   "__munmap",
	"__GI___munmap", "kfree",   "kfree_sensitive", "kvfree",	   "kvfree_sensitive",
	"vfree",
};

static const char *const freeing_second[] = { "kmem_cache_free" };
static const char *const resizing[] = { "realloc", "__libc_realloc", "__GI___libc_realloc",
					"krealloc", "krealloc_noprof" };

static const char *const allocating[] = {
	"malloc",    "__libc_malloc", "__GI___libc_malloc", "calloc",	     "__libc_calloc",
	"_Znwm*",    "_Znam*",	      "*memalign",	    "aligned_alloc", "je_malloc",
	"tc_malloc", "*kmalloc*",     "kmem_cache_alloc*",  "kvmalloc*",     "__kvmalloc*",
	"vmalloc*",  "vzalloc*",
};

static bool describe_entry(const struct site *site, struct heap_call *call)
{
	const char *name = site->function.name;

	if (!name || site->address != site->function.start || strchr(name, '@') ||
	    strstr(name, ".cold"))
		return false;
	call->argument = MATCHES(name, freeing_second) ? RSI : RDI;
	call->frees = call->argument == RSI || MATCHES(name, freeing) || MATCHES(name, resizing);
	call->allocates = MATCHES(name, allocating) || MATCHES(name, resizing);
	return call->frees || call->allocates;
}

/* Returns the position of the return that ends the function entered at @entry, or NO_POSITION. */
static u32 find_return(const struct history *history, u32 entry)
{
	int64_t depth = 0;

	for (u32 at = entry; at != NO_POSITION; at = history_next(history, at)) {
		enum step_kind kind = history_kind(history, at);
		u8 branch = kind == STEP_INSTRUCTION ? history_site(history, at)->branch :
						       BRANCH_NONE;

		if (kind == STEP_GAP ||
		    history_site(history, at)->function.role == ROLE_TASK_SWITCH)
			return at;
		depth += (branch == BRANCH_CALL || kind == STEP_SIGNAL) - (branch == BRANCH_RETURN);
		if (depth < 0)
			return at;
	}
	return NO_POSITION;
}

void heap_find_calls(struct inquiry *inquiry)
{
	const struct history *history = inquiry->history;
	struct heap_call *kinds;

	if (inquiry->has_heap_calls)
		return;
	inquiry->has_heap_calls = true;
	kinds = xzalloc(history->sites.count * sizeof(*kinds));
	for (size_t i = 0; i < history->sites.count; i++)
		describe_entry(history->sites.items[i], &kinds[i]);
	array_for_each(thread, &history->threads) {
		for (u32 at = thread->first; at != NO_POSITION; at = history_next(history, at)) {
			struct heap_call call = kinds[history->steps.items[at].site];

			if ((!call.frees && !call.allocates) ||
			    history_kind(history, at) != STEP_INSTRUCTION)
				continue;
			call.entry = at;
			call.end = at = find_return(history, at);
			*array_push(&inquiry->heap_calls) = call;
			if (at == NO_POSITION)
				break;
		}
	}
	free(kinds);
}

static u32 thread_at(const struct inquiry *inquiry, u32 position)
{
	return history_chunk(inquiry->history, position)->thread;
}

const struct heap_call *heap_call_at(struct inquiry *inquiry, u32 position)
{
	heap_find_calls(inquiry);
	array_for_each(call, &inquiry->heap_calls)
		if (call->entry <= position && position <= call->end &&
		    thread_at(inquiry, call->entry) == thread_at(inquiry, position))
			return call;
	return NULL;
}

static struct value freed_by(const struct inquiry *inquiry, const struct heap_call *call)
{
	return values_register(inquiry->values, call->entry, call->argument);
}

static struct value given_by(const struct inquiry *inquiry, const struct heap_call *call)
{
	if (call->end == NO_POSITION)
		return (struct value){ 0, CONFIDENCE_CERTAIN };
	return values_register(inquiry->values, call->end, RAX);
}

/* How long the program has had a pointer, as far as it can be followed back. */
struct custody {
	u32 since; /* a position */
	bool is_born; /* the allocator gave it then */
	bool is_offset; /* something has been added to it since */
	bool is_older; /* it is from before the history */
	u64 lowest; /* of the values that it is known to have had */
};

/* Returns the input of an address's sum that is the pointer, and not what is added to it. */
static u32 pointer_in(const struct inquiry *inquiry, const struct term *sum)
{
	const struct term *a = inquiry_term(inquiry, sum->inputs[0]);
	const struct term *b = inquiry_term(inquiry, sum->inputs[1]);

	return sum->inputs[b->known == UINT64_MAX && a->known == UINT64_MAX &&
			   (int64_t)b->value >> 32 != 0 && (int64_t)b->value >> 32 != -1 &&
			   a->value >> 32 == 0];
}

static struct custody custody_of(struct inquiry *inquiry, u32 id)
{
	struct custody custody = { NO_POSITION, .lowest = UINT64_MAX };

	for (int i = 0; i < MAX_CUSTODY; i++) {
		struct term term = *inquiry_term(inquiry, id);
		struct writer writer;

		if (term.op == TERM_CONSTANT)
			break;
		custody.since = min_u64(custody.since, term.position);
		custody.is_born = heap_call_at(inquiry, term.position) &&
				  heap_call_at(inquiry, term.position)->allocates &&
				  !(term.op == TERM_LOAD &&
				    inquiry_access(inquiry, term.inputs[1]).saves);
		custody.is_older = term.op == TERM_INPUT &&
				   history_previous(inquiry->history, term.position) == NO_POSITION;
		if (!custody.is_born && term.known == UINT64_MAX)
			custody.lowest = min_u64(custody.lowest, term.value);
		if (custody.is_born ||
		    (!term_is_copy(&term) && term.op != TERM_ADD && term.op != TERM_LOAD))
			break;
		custody.is_offset |= term.op == TERM_ADD;
		if (term.op != TERM_LOAD) {
			id = term.op == TERM_ADD ? pointer_in(inquiry, &term) : term.inputs[0];
			continue;
		}
		writer = writer_of(inquiry, term.inputs[1]);
		if (!writer.store && writer.confidence <= CONFIDENCE_LIKELY)
			return (struct custody){ 0, false, custody.is_offset, true,
						 custody.lowest };
		if (!writer.store || !inquiry_access(inquiry, writer.store).value)
			break;
		custody.since = inquiry_access(inquiry, writer.store).position;
		id = inquiry_access(inquiry, writer.store).value;
	}
	return custody;
}

bool heap_is_old_pointer(struct inquiry *inquiry, u32 id)
{
	struct access access = inquiry_access(inquiry, id);

	return access.form == FORM_POINTER && custody_of(inquiry, access.address).is_older;
}

/* May the block that @call freed have been given out and freed again, unseen, before @position? */
static bool may_be_recycled(const struct inquiry *inquiry, const struct heap_call *call,
			    u32 position)
{
	u32 given = NO_POSITION;

	array_for_each(later, &inquiry->heap_calls)
		if (later->allocates && later->entry > call->entry &&
		    !value_is_known(given_by(inquiry, later)))
			given = min_u64(given, later->entry);
	array_for_each(later, &inquiry->heap_calls)
		if (later->frees && later->entry > given && later->entry < position &&
		    !value_is_known(freed_by(inquiry, later)))
			return true;
	return false;
}

/* How sure is it that the pointer in @term, used at @position, is the one that @call freed? */
static enum confidence judge_staleness(struct inquiry *inquiry, const struct heap_call *call,
				       u32 term, u32 position)
{
	struct custody custody = custody_of(inquiry, term);
	struct custody freed = custody_of(inquiry,
					  inquiry_register(inquiry, call->entry, call->argument));
	struct value block = freed_by(inquiry, call);
	enum confidence confidence = CONFIDENCE_LIKELY;

	/* The block that was freed is a later one at the same address. */
	if (freed.is_born && custody.since < freed.since && !custody.is_born)
		return CONFIDENCE_UNKNOWN;
	if (custody.since < call->entry)
		return CONFIDENCE_LIKELY;
	if (custody.is_born || may_be_recycled(inquiry, call, position))
		return CONFIDENCE_UNKNOWN;
	array_for_each(later, &inquiry->heap_calls) {
		struct value given = given_by(inquiry, later);

		if (!later->allocates || later->end < call->entry || later->entry > position)
			continue;
		if (value_is_known(given) && given.number == block.number)
			return CONFIDENCE_UNKNOWN;
		if (!value_is_known(given))
			confidence = CONFIDENCE_GUESS;
	}
	return confidence;
}

/* A realloc() that does not move its block has freed nothing. */
static bool has_freed(const struct inquiry *inquiry, const struct heap_call *call, u64 block)
{
	struct value freed = freed_by(inquiry, call), given = given_by(inquiry, call);

	return call->frees && value_is_known(freed) && freed.number == block && block &&
	       (!call->allocates ||
		(value_is_known(given) && given.number && given.number != block));
}

/* Returns the first call that is known to have freed @block since the program got @term; or NULL. */
static const struct heap_call *find_free(struct inquiry *inquiry, u64 block, u32 term, u32 position)
{
	struct custody custody = custody_of(inquiry, term);
	const struct heap_call *first = NULL, *last = NULL;

	array_for_each(call, &inquiry->heap_calls) {
		if (call->entry >= position || !has_freed(inquiry, call, block))
			continue;
		if (!last || call->entry > last->entry)
			last = call;
		if (call->entry > custody.since && (!first || call->entry < first->entry))
			first = call;
	}
	return first ?: last;
}

static bool blame(struct inquiry *inquiry, const struct heap_call *call, enum confidence confidence,
		  const char *kind)
{
	struct value block = freed_by(inquiry, call);

	if (confidence == CONFIDENCE_UNKNOWN)
		return false;
	inquiry->confidence = confidence_weaker(inquiry->confidence, confidence);
	if (value_is_shown(block) && inquiry_confidence(inquiry) != CONFIDENCE_GUESS)
		inquiry_add(inquiry, call->entry, block, "freed the memory at 0x%" PRIx64,
			    block.number);
	else
		inquiry_add(inquiry, call->entry, block, "freed the memory");
	inquiry->is_result = true;
	inquiry_conclude(inquiry, kind);
	return true;
}

/* Returns the term of the pointer from which the access's address is made, less any offset. */
static u32 base_of(const struct inquiry *inquiry, u32 id)
{
	const struct term *term = inquiry_term(inquiry, id);

	return term->op == TERM_ADD ? pointer_in(inquiry, term) :
	       term_is_copy(term)   ? term->inputs[0] :
				      0;
}

/* Returns the first call that gave out @block again while the program held its pointer; or NULL. */
static const struct heap_call *find_reuse(struct inquiry *inquiry, u64 block, u32 since,
					  u32 position)
{
	const struct heap_call *first = NULL;

	array_for_each(call, &inquiry->heap_calls)
		if (call->allocates && !call->frees && call->entry > since &&
		    call->end < position && value_is_known(given_by(inquiry, call)) &&
		    given_by(inquiry, call).number == block &&
		    (!first || call->entry < first->entry))
			first = call;
	return first;
}

/* A block was freed between two positions, by a call whose argument is not known. */
static void blame_unknown_free(struct inquiry *inquiry, u32 from, u32 to)
{
	const struct heap_call *found = NULL;
	size_t count = 0;

	array_for_each(call, &inquiry->heap_calls) {
		if (call->frees && call->entry > from && call->entry < to &&
		    !value_is_known(freed_by(inquiry, call))) {
			found = call;
			count++;
		}
	}
	if (count == 1 && (from || inquiry->history->is_whole)) {
		blame(inquiry, found, CONFIDENCE_GUESS, "use-after-free");
		return;
	}
	inquiry->needs_more = true;
	inquiry_give_up(
		inquiry,
		"the memory had been freed and given out again, and which call freed it is not known");
}

bool heap_blame_free(struct inquiry *inquiry, u32 id)
{
	struct access access = inquiry_access(inquiry, id);
	struct value address = values_address(inquiry->values, id);
	const struct heap_call *call = NULL, *reuse = NULL;
	struct custody custody;
	struct writer writer;
	u32 store;

	if (access.form != FORM_POINTER || !value_is_known(address) ||
	    heap_call_at(inquiry, access.position))
		return false;
	custody = custody_of(inquiry, access.address);
	for (u32 term = access.address, i = 0; term && !call && !reuse && i < MAX_CUSTODY;
	     term = base_of(inquiry, term), i++) {
		struct value block = values_term(inquiry->values, term, 64, 0);

		/* A pointer that runs off its own block may come to another's start. */
		if (!value_is_known(block) ||
		    block.number > min_u64(address.number, custody.lowest))
			continue;
		call = find_free(inquiry, block.number, access.address, access.position);
		reuse = find_reuse(inquiry, block.number, custody.since, access.position);
	}
	if (reuse && (!call || call->entry > reuse->entry || call->entry < custody.since)) {
		blame_unknown_free(inquiry, custody.since, reuse->entry);
		return true;
	}
	if (call && !custody.is_born && custody.since >= call->entry &&
	    may_be_recycled(inquiry, call, access.position)) {
		inquiry->needs_more = true;
		inquiry_give_up(
			inquiry,
			"the memory had been freed, perhaps more than once, and which call was the last is not known");
		return true;
	}
	if (call &&
	    blame(inquiry, call,
		  confidence_weaker(judge_staleness(inquiry, call, access.address, access.position),
				    freed_by(inquiry, call).confidence),
		  "use-after-free"))
		return true;

	/* The allocator writes to a block as it frees it, or unmaps it. */
	writer = writer_of(inquiry, id);
	store = writer.store ?: values_last_store(inquiry->values, id, address.number, access.size);
	call = store ? heap_call_at(inquiry, inquiry_access(inquiry, store).position) : NULL;
	if (!call || call->allocates || (!writer.store && inquiry_access(inquiry, store).size) ||
	    freed_by(inquiry, call).number > custody.lowest)
		return false;
	return blame(inquiry, call,
		     confidence_weaker(judge_staleness(inquiry, call, access.address,
						       access.position),
				       writer.store ? writer.confidence : CONFIDENCE_LIKELY),
		     "use-after-free");
}

static bool blame_second_free(struct inquiry *inquiry, const struct heap_call *call)
{
	u32 term = inquiry_register(inquiry, call->entry, call->argument);
	struct value block = freed_by(inquiry, call);
	const struct heap_call *first = call->frees && value_is_known(block) ?
						find_free(inquiry, block.number, term,
							  call->entry) :
						NULL;
	size_t count = inquiry->clues.count;

	if (!first)
		return false;
	inquiry_add(inquiry, call->entry, block, "freed it again");
	if (blame(inquiry, first,
		  confidence_weaker(judge_staleness(inquiry, first, term, call->entry),
				    confidence_weaker(block.confidence,
						      freed_by(inquiry, first).confidence)),
		  "double-free"))
		return true;
	inquiry_retreat(inquiry, count);
	return false;
}

/* Had the allocator used the word that @load reads as its own, just before the store @store? */
static bool was_bookkeeping(struct inquiry *inquiry, u32 load, u32 store)
{
	const struct solver *solver = &inquiry->values->solver;
	u32 at = solver_piece(solver, inquiry_access(inquiry, load).piece)->previous;
	u64 address = values_address(inquiry->values, load).number;
	const struct site *site = inquiry_site(inquiry, inquiry_access(inquiry, store).position);

	for (; at; at = solver_piece(solver, at)->previous) {
		struct access earlier = inquiry_access(inquiry, solver_piece(solver, at)->access);
		const struct heap_call *call = heap_call_at(inquiry, earlier.position);
		struct value held = values_accessed(inquiry->values,
						    solver_piece(solver, at)->access);

		if (solver_piece(solver, at)->access > store ||
		    inquiry_site(inquiry, earlier.position) == site)
			continue;
		/* malloc() clears the second word of the block that it gives. */
		if (call && value_is_known(held) && !held.number)
			return false;
		if (call)
			return !call->allocates || !value_is_known(given_by(inquiry, call)) ||
			       given_by(inquiry, call).number + sizeof(u64) != address;
	}
	return false;
}

/* realloc() copies the program's data, and abort() reads all sorts. */
static bool is_allocator_code(const struct site *site)
{
	static const char *const names[] = { "*free*", "*alloc*", "unlink_chunk*", "munmap_chunk" };

	return !site->function.name || MATCHES(site->function.name, names);
}

/* glibc keeps a block's size in the word before it, which an overflow of the last block hits. */
static bool blame_overflow(struct inquiry *inquiry, const struct heap_call *call)
{
	const struct solver *solver = &inquiry->values->solver;
	struct value block = freed_by(inquiry, call);

	/* The word before a pointer into the middle of a block is the program's own. */
	if (call->frees &&
	    custody_of(inquiry, inquiry_register(inquiry, call->entry, call->argument)).is_offset)
		return false;
	for (u32 id = dataflow_first_access(&solver->flow, call->entry);
	     id < solver->lifted_accesses; id++) {
		struct access access = inquiry_access(inquiry, id);
		u64 address = values_address(inquiry->values, id).number;
		struct writer writer;
		u32 position;

		if (access.kind != ACCESS_LOAD || !access.is_placed ||
		    access.form != FORM_POINTER || access.size != sizeof(u64) ||
		    address % 16 != 8 || thread_at(inquiry, access.position) ||
		    (call->frees && address == block.number + sizeof(u64)) ||
		    !is_allocator_code(inquiry_site(inquiry, access.position)))
			continue;
		writer = writer_of(inquiry, id);
		position = inquiry_access(inquiry, writer.store).position;
		if (!writer.store || heap_call_at(inquiry, position) ||
		    !was_bookkeeping(inquiry, id, writer.store))
			continue;
		inquiry_add(inquiry, call->entry, block,
			    "called the allocator, which found the damage");
		inquiry->confidence = confidence_weaker(writer.confidence, CONFIDENCE_LIKELY);
		inquiry_add(inquiry, position, values_accessed(inquiry->values, id),
			    "overwrote the allocator's record of a block");
		inquiry_conclude(inquiry, "overwrite");
		return true;
	}
	return false;
}

bool heap_blame_failure(struct inquiry *inquiry, const struct heap_call *call)
{
	return blame_second_free(inquiry, call) ||
	       (!inquiry->history->is_kernel && blame_overflow(inquiry, call));
}
