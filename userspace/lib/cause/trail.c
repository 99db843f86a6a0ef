// SPDX-License-Identifier: GPL-2.0
/*
 * Following a bad value back: through copies, through memory and out of returns, until the
 * step that made it.  Where there is no good reason to blame a step, the trail ends with none.
 */
#include <ctype.h>
#include <dwarf.h>

#include "cause/inquiry.h"
#include "recording/lines.h"

#define MAX_ERRNO 4095
#define MAX_STEPS 4096

/* A number below this in size is taken to be a sound offset or index. */
#define SMALL 4096

/* How many lines below a condition the statement that it guards may be. */
#define NEARBY_LINES 3

/* A place on the trail that is to blame if nothing behind it is. */
struct fallback {
	u32 position; /* or NO_POSITION */
	size_t clues;
	enum confidence confidence;
	struct value value;
};

struct trail {
	struct inquiry *inquiry;
	struct lead lead;
	struct value value; /* of the lead; or if that is unknown, of the last that was known */
	u32 store; /* the last store that was passed, if only copies have been since; or 0 */
	u32 load; /* what read that */
	struct fallback
		returned; /* the last return passed, if no memory but the stack has been since */
	struct fallback tested; /* a return of a value that its function had tested */
	struct set computed; /* the sites of the arithmetic that was passed */
};

static bool is_error(struct value value, unsigned int bits)
{
	int64_t number = sign_extend(value.number, bits);

	return bits >= 32 && number < 0 && number >= -MAX_ERRNO;
}

char *trail_word_value(struct value value, unsigned int bits, enum nature nature)
{
	if (!value_is_shown(value))
		return xstrdup("the bad value");
	if (!value.number && nature == NATURE_POINTER)
		return xstrdup("NULL");
	if (is_error(value, bits) || value.number < SMALL)
		return xasprintf("%" PRId64, bits >= 32 ? sign_extend(value.number, bits) :
							  (int64_t)value.number);
	return xasprintf("0x%" PRIx64, value.number);
}

static char *word_value(const struct trail *trail)
{
	struct value value = trail->value;

	/* That a pointer was NULL is plain from the crash itself. */
	if (value.number || trail->lead.nature != NATURE_POINTER)
		value.confidence = confidence_weaker(value.confidence,
						     inquiry_confidence(trail->inquiry));
	return trail_word_value(value, trail->lead.bits, trail->lead.nature);
}

/* Conclude that the step at @position did "@verb VALUE@rest". */
static void blame(struct trail *trail, u32 position, const char *kind, const char *verb,
		  const char *rest)
{
	static const char *const kinds[] = { [NATURE_INDEX] = "bad-index",
					     [NATURE_DIVISOR] = "bad-divisor",
					     [NATURE_CHECKED] = "failed-check",
					     [NATURE_CANARY] = NULL };
	char *value = word_value(trail);

	inquiry_add(trail->inquiry, position, trail->value, "%s %s%s", verb, value, rest);
	inquiry_conclude(trail->inquiry, kinds[trail->lead.nature] ?: kind);
	free(value);
}

/* Returns " in NAME" for the memory that the first of the two accesses to have a name touches. */
static char *word_place(struct inquiry *inquiry, const char *preposition, u32 access, u32 other)
{
	char *name = name_access(inquiry, access) ?: other ? name_access(inquiry, other) : NULL;
	char *words = name ? xasprintf(" %s %s", preposition, name) : xstrdup("");

	free(name);
	return words;
}

static struct fallback mark(const struct trail *trail, u32 position)
{
	return (struct fallback){ position, trail->inquiry->clues.count, trail->inquiry->confidence,
				  trail->value };
}

static void fall_back(struct trail *trail, const struct fallback *fallback)
{
	inquiry_retreat(trail->inquiry, fallback->clues);
	trail->inquiry->confidence = fallback->confidence;
	trail->value = fallback->value;
}

static bool has_label(struct inquiry *inquiry, u32 position, int line)
{
	const struct site *site = inquiry_site(inquiry, position);
	struct recording *recording = inquiry->report->recording;
	u64 address = site->address;
	struct binary *binary = lines_binary(recording, &site->function, &address);
	struct scopes scopes = {};
	bool found = false;
	Dwarf_Die child;
	int declared;

	if (binary)
		binary_scopes(&recording->binaries, binary, address, &scopes);
	array_for_each(scope, &scopes.dies)
		for (int result = dwarf_child(scope, &child); !result;
		     result = dwarf_siblingof(&child, &child))
			found |= dwarf_tag(&child) == DW_TAG_label &&
				 !dwarf_decl_line(&child, &declared) && declared <= line &&
				 line - declared <= 2 * NEARBY_LINES;
	free(scopes.dies.items);
	return found;
}

/* Does the line of the step at @position plainly belong to the condition on the line @decided? */
static bool follows_condition(struct inquiry *inquiry, u32 position, struct source_line decided,
			      struct source_line closing)
{
	struct source_line stated = place_line(inquiry, position);

	if (!place_is_own(inquiry, position) ||
	    (stated.line == closing.line && stated.line != decided.line))
		return false;
	return (stated.file == decided.file && stated.line >= decided.line &&
		stated.line - decided.line <= NEARBY_LINES) ||
	       has_label(inquiry, position, stated.line);
}

/*
 * Returns the step whose line says why the return at @position gave what it did.  Compilers
 * merge return statements, and keep the line of any one.  So a step that set the result
 * counts only if it plainly follows the last condition, and otherwise that condition does.
 */
static u32 find_deciding_step(struct inquiry *inquiry, u32 position)
{
	u32 own = place_own_caller(inquiry, position), at = own,
	    id = inquiry_register(inquiry, position, RAX);
	const struct term *result = inquiry_term(inquiry, id);
	struct source_line decided, closing;
	u32 set = result->position, made = set;
	u64 start;

	if (own == NO_POSITION || place_is_library(inquiry, set))
		return set;
	start = inquiry_site(inquiry, own)->function.start;
	while (at != NO_POSITION && inquiry_site(inquiry, at)->branch != BRANCH_CONDITIONAL)
		at = inquiry_site(inquiry, at)->address == start ? NO_POSITION :
								   place_before(inquiry, at);
	if (at == NO_POSITION || result->op == TERM_SELECT || !place_line(inquiry, at).file)
		return set;
	for (; result->op == TERM_EXTRACT; result = inquiry_term(inquiry, result->inputs[0]))
		made = result->position;
	decided = place_line(inquiry, at);
	closing = place_line(inquiry, own);
	if (inquiry_site(inquiry, made)->function.start == start &&
	    follows_condition(inquiry, made, decided, closing))
		return made;
	return set > at && (result->op == TERM_LOAD ?
				    place_line(inquiry, set).line != closing.line :
				    follows_condition(inquiry, set, decided, closing)) ?
		       set :
		       at;
}

static void blame_return(struct trail *trail, struct fallback fallback)
{
	u32 position = fallback.position;

	fall_back(trail, &fallback);
	if (!place_is_library(trail->inquiry, position) ||
	    inquiry_site(trail->inquiry, position)->function.role == ROLE_RETURN_THUNK)
		position = find_deciding_step(trail->inquiry, position);
	trail->inquiry->is_result = true;
	blame(trail, position, "bad-result", "returned", "");
}

static void blame_store(struct trail *trail)
{
	char *place = word_place(trail->inquiry, "in", trail->store, trail->load);

	inquiry_retreat(trail->inquiry, trail->inquiry->clues.count - 1);
	/* Whoever now has a block that was freed long ago may rightly store anything there. */
	trail->inquiry->needs_more |= heap_is_old_pointer(trail->inquiry, trail->load);
	blame(trail, inquiry_access(trail->inquiry, trail->store).position, "bad-store", "stored",
	      place);
	free(place);
}

/* Follow the lead's term out of each function that returned it, between its making and its use. */
static bool pass_returns(struct trail *trail)
{
	struct inquiry *inquiry = trail->inquiry;
	const struct history *history = inquiry->history;
	u32 made = inquiry_term(inquiry, trail->lead.term)->position, at = trail->lead.position;

	if (inquiry_register(inquiry, at, RAX) != trail->lead.term)
		return false;
	while ((at = history_previous(history, at)) != NO_POSITION && at > made) {
		const struct site *site = inquiry_site(inquiry, at);
		u32 call;

		if (history_kind(history, at) != STEP_INSTRUCTION ||
		    site->branch != BRANCH_RETURN || site->function.role == ROLE_JUMP_THUNK)
			continue;
		call = place_before(inquiry, history_next(history, at));
		if (call != NO_POSITION && call > made) {
			at = call;
			continue;
		}
		if (trail->returned.position != NO_POSITION)
			inquiry_add(inquiry, trail->returned.position, trail->value, "returned it");
		trail->returned = mark(trail, at);
		trail->store = 0;
		if (place_is_library(inquiry, at) && site->function.role != ROLE_RETURN_THUNK &&
		    (!trail->value.number || is_error(trail->value, trail->lead.bits) ||
		     trail->lead.nature != NATURE_POINTER)) {
			blame_return(trail, trail->returned);
			return true;
		}
	}
	return false;
}

/* Did the function that returned the lead's term branch on it? */
static bool was_tested(const struct trail *trail)
{
	const struct inquiry *inquiry = trail->inquiry;
	u32 use = inquiry_term(inquiry, trail->lead.term)->uses;
	u32 end = trail->returned.position;

	while (use) {
		u32 id = use >> USE_SHIFT, kind = use & mask_of_bits(USE_SHIFT);
		const struct term *user = kind == USE_ADDRESS ? NULL : inquiry_term(inquiry, id);

		if (user && user->op >= TERM_EQUAL && user->op <= TERM_LESS && user->position < end)
			return true;
		use = user ? user->next_use[kind] : inquiry_access(inquiry, id).next_use;
	}
	return false;
}

static void note_return(struct trail *trail)
{
	if (trail->returned.position != NO_POSITION)
		inquiry_add(trail->inquiry, trail->returned.position, trail->value, "returned it");
	trail->returned.position = NO_POSITION;
}

/* A number that was never meant to be a pointer is not at fault.  What stored it as one is. */
static bool is_no_pointer(const struct trail *trail)
{
	return trail->lead.nature == NATURE_POINTER && trail->value.number &&
	       !is_error(trail->value, 64);
}

/* The step at @position put a constant in a register, or the last store did in memory. */
static void reach_constant(struct trail *trail, u32 position)
{
	struct inquiry *inquiry = trail->inquiry;
	u32 stored = inquiry_access(inquiry, trail->store).position;
	const struct heap_call *call = heap_call_at(inquiry, position);

	if (trail->returned.position != NO_POSITION) {
		blame_return(trail, trail->returned);
	} else if (trail->store && heap_call_at(inquiry, stored)) {
		inquiry_retreat(inquiry, inquiry->clues.count - 1);
		inquiry_give_up(inquiry, "nothing stored there after the allocator had");
	} else if (trail->store && (is_no_pointer(trail) || place_is_library(inquiry, stored) ||
				    inquiry_site(inquiry, stored)->function.start ==
					    inquiry_site(inquiry, position)->function.start)) {
		blame_store(trail);
	} else if (!call) {
		blame(trail, position, "bad-value", "made the value", "");
	}
}

static bool is_text(u64 value)
{
	int count = 0;

	for (; isprint((int)(value & 0xff)) && (value & 0xff) < 0x80; value >>= 8)
		count++;
	return count >= 7;
}

static bool is_indexed(const struct inquiry *inquiry, u32 position)
{
	const struct operand *operand = inquiry_site(inquiry, position)->operation.operands;

	return operand->type == OPERAND_MEMORY && operand->index != NO_REGISTER;
}

/* Did the same instruction write the element just below, as a loop over an array does? */
static bool continues_array(struct inquiry *inquiry, u32 id)
{
	struct access store = inquiry_access(inquiry, id);
	u32 below = values_last_store(inquiry->values, id,
				      values_address(inquiry->values, id).number - 1, 1);

	return store.is_placed && below &&
	       inquiry_site(inquiry, inquiry_access(inquiry, below).position) ==
		       inquiry_site(inquiry, store.position);
}

/* Did the store write over what the load expected, as opposed to giving it a bad value? */
static bool is_overwrite(struct trail *trail, u32 store_id, u32 load_id)
{
	struct inquiry *inquiry = trail->inquiry;
	struct access store = inquiry_access(inquiry, store_id),
		      load = inquiry_access(inquiry, load_id);
	bool is_direct = store.form == FORM_STACK && !store.is_bulk && store.size == load.size;

	if (trail->lead.nature == NATURE_CANARY)
		return true;
	if (load.saves)
		return !is_direct;
	if (trail->lead.nature != NATURE_POINTER || load.is_bulk ||
	    heap_call_at(inquiry, store.position))
		return false;
	if (store.size && store.size < load.size)
		return true;
	if (!trail->value.number || is_error(trail->value, 64))
		return false;
	return (store.is_bulk && is_text(trail->value.number)) ||
	       ((is_indexed(inquiry, store.position) || continues_array(inquiry, store_id)) &&
		!is_indexed(inquiry, load.position) && store.field != load.field && !store.is_bulk);
}

static void blame_overwrite(struct trail *trail, u32 store, u32 load)
{
	struct inquiry *inquiry = trail->inquiry;
	struct access read = inquiry_access(inquiry, load);
	bool is_return = inquiry_site(inquiry, read.position)->branch == BRANCH_RETURN;
	char *name = read.saves || trail->lead.nature == NATURE_CANARY ? NULL :
									 name_access(inquiry, load);
	const char *what = trail->lead.nature == NATURE_CANARY ? "the stack's canary" :
			   is_return			       ? "a return address" :
			   read.saves			       ? "a saved register" :
			   name				       ?:
								 "a pointer";

	inquiry->needs_more |= heap_is_old_pointer(inquiry, load);
	inquiry_add(inquiry, inquiry_access(inquiry, store).position, trail->value, "overwrote %s",
		    what);
	inquiry_conclude(inquiry, "overwrite");
	free(name);
}

/* A range has no value to follow: the kernel or a string instruction wrote it. */
static void reach_range(struct trail *trail)
{
	struct inquiry *inquiry = trail->inquiry;
	u32 position = inquiry_access(inquiry, trail->store).position;

	if (history_kind(inquiry->history, position) != STEP_RESUME ||
	    heap_call_at(inquiry, position)) {
		inquiry_give_up(inquiry, "it was part of a block that was copied or mapped");
		return;
	}
	inquiry_retreat(inquiry, inquiry->clues.count - 1);
	blame(trail, position, "bad-input", "got the input", "");
}

static void run_out_in_memory(struct trail *trail, u32 load, bool is_older)
{
	struct inquiry *inquiry = trail->inquiry;
	char *place = word_place(inquiry, "in", load, 0), *value = word_value(trail);

	inquiry->needs_more = true;
	if (is_older)
		inquiry_give_up(inquiry, "%s was%s from before the last %'zu instructions", value,
				*place ? place : " in memory", inquiry->history->steps.count);
	else
		inquiry_give_up(inquiry, "the store that put %s%s is not known", value,
				*place ? place : " in memory");
	free(place);
	free(value);
}

/* A pushed register may have been overwritten by a store of no known place, with its very value. */
static u32 find_smasher(struct trail *trail, u32 store, u32 load)
{
	const struct values *values = trail->inquiry->values;
	const struct bitset *unplaced = &values->solver.blockers.sets[BLOCKERS_STORES];

	for (u32 at = store; (at = bitset_next(unplaced, at + 1, load)) < load;) {
		struct access other = inquiry_access(trail->inquiry, at);
		const struct term *address = inquiry_term(trail->inquiry, other.address);
		struct value stored = values_accessed(values, at);
		u64 distance = inquiry_term(trail->inquiry, address->inputs[0])->value -
			       values_address(values, load).number;

		if (value_is_known(stored) && stored.number == trail->value.number &&
		    stored.number >= SMALL && address->op == TERM_ADD &&
		    distance + SMALL < 2 * SMALL)
			return at;
	}
	return 0;
}

/* Returns whether the trail goes on. */
static bool pass_load(struct trail *trail, u32 load)
{
	struct inquiry *inquiry = trail->inquiry;
	struct access read = inquiry_access(inquiry, load), written;
	bool is_local = read.form == FORM_STACK;
	struct writer writer;
	char *place;

	if (!is_local && trail->tested.position != NO_POSITION) {
		blame_return(trail, trail->tested);
		return false;
	}
	if (!is_local) {
		note_return(trail);
		place = word_place(inquiry, "from", load, 0);
		inquiry_add(inquiry, read.position, trail->value, "loaded it%s", place);
		inquiry->clues.items[inquiry->clues.count - 1].is_load = true;
		free(place);
	}
	if (heap_blame_free(inquiry, load))
		return false;
	writer = writer_of(inquiry, load);
	if (read.saves && writer.store && find_smasher(trail, writer.store, load))
		writer = (struct writer){ find_smasher(trail, writer.store, load),
					  CONFIDENCE_GUESS };
	if (!writer.store) {
		run_out_in_memory(trail, load, writer.confidence <= CONFIDENCE_LIKELY);
		return false;
	}
	inquiry->confidence = confidence_weaker(inquiry->confidence, writer.confidence);
	if (is_overwrite(trail, writer.store, load)) {
		blame_overwrite(trail, writer.store, load);
		return false;
	}
	written = inquiry_access(inquiry, writer.store);
	trail->lead.term = written.value;
	trail->lead.position = written.position;
	/* A register that was only saved or spilt is no part of the story. */
	if (is_local && written.form == FORM_STACK && written.value &&
	    (written.saves || inquiry_term(inquiry, written.value)->op != TERM_CONSTANT))
		return true;
	trail->store = writer.store;
	trail->load = load;
	place = word_place(inquiry, "in", writer.store, load);
	inquiry_add(inquiry, written.position, trail->value, "stored it%s", place);
	free(place);
	if (!written.value) {
		reach_range(trail);
		return false;
	}
	if (written.kind == ACCESS_RANGE ||
	    (written.is_bulk && place_is_library(inquiry, written.position) &&
	     inquiry_term(inquiry, written.value)->op == TERM_MULTIPLY)) {
		reach_constant(trail, written.position);
		return false;
	}
	if (written.size != read.size || values_address(inquiry->values, writer.store).number !=
						 values_address(inquiry->values, load).number)
		if (written.is_placed && read.is_placed &&
		    inquiry_term(inquiry, written.value)->op != TERM_CONSTANT &&
		    trail->value.number !=
			    values_term(inquiry->values, written.value, trail->lead.bits, 0)
				    .number) {
			inquiry_give_up(inquiry, "it was put together from parts");
			return false;
		}
	return true;
}

static u64 size_of(struct value value, unsigned int bits)
{
	int64_t number = sign_extend(value.number, bits);

	return number < 0 ? -(u64)number : (u64)number;
}

static bool points_to_memory(struct trail *trail, struct value value)
{
	struct layout *layout = &trail->inquiry->values->solver.layout;
	enum storage storage;

	if (!value_is_known(value) || layout_is_impossible(layout, value.number))
		return false;
	storage = layout_word(layout, value.number & ~7ULL).storage;
	return storage != STORAGE_UNMAPPED &&
	       !(storage == STORAGE_VOLATILE && trail->inquiry->history->is_kernel);
}

static bool is_scaled(const struct term *term)
{
	return term->op == TERM_SHIFT_LEFT || term->op == TERM_MULTIPLY ||
	       term->op == TERM_EXTEND || term->op == TERM_CONSTANT || term->bits < 64;
}

/* Returns which input of an address's sum made it bad, and may change the nature; or -1. */
static int choose_for_pointer(struct trail *trail, const struct term *term,
			      const struct value *inputs)
{
	if (term->op != TERM_ADD)
		return inquiry_term(trail->inquiry, term->inputs[1])->op == TERM_CONSTANT &&
				       (term->op == TERM_SUBTRACT || term->op == TERM_AND) ?
			       0 :
			       -1;
	if (inquiry_term(trail->inquiry, term->inputs[1])->op == TERM_CONSTANT &&
	    size_of(inputs[1], 64) < 16 * SMALL)
		return 0;
	for (int i = 0; i < 2; i++) {
		if (!points_to_memory(trail, inputs[i]))
			continue;
		trail->lead.nature = NATURE_INDEX;
		return value_is_known(inputs[!i]) && size_of(inputs[!i], 64) >= SMALL ? !i : -1;
	}
	for (int i = 0; i < 2; i++)
		if (is_scaled(inquiry_term(trail->inquiry,
					   term_origin(trail->inquiry, term->inputs[!i]))) ||
		    (value_is_known(inputs[!i]) && inputs[!i].number &&
		     size_of(inputs[!i], 64) < 16 * SMALL))
			return i;
	return -1;
}

#define MADE_HERE 2

/* Returns which input of a bad number was bad already; MADE_HERE if neither was; or -1. */
static int choose_for_number(const struct trail *trail, const struct term *term,
			     const struct value *inputs)
{
	u64 sizes[2] = { size_of(inputs[0], term->bits), size_of(inputs[1], term->bits) };
	bool scales = term->op != TERM_ADD && term->op != TERM_SUBTRACT &&
		      inquiry_term(trail->inquiry, term->inputs[1])->op == TERM_CONSTANT;
	int larger = sizes[1] > sizes[0];

	if (!value_is_known(inputs[0]) || !value_is_known(inputs[1]))
		return scales && trail->lead.nature == NATURE_INDEX ? 0 : -1;
	if (trail->lead.nature != NATURE_INDEX) {
		for (int i = 0; i < 2 && term->op == TERM_MULTIPLY; i++)
			if (!inputs[i].number)
				return i;
		return MADE_HERE;
	}
	if (scales)
		return size_of(trail->value, trail->lead.bits) / SMALL > sizes[0] ? MADE_HERE : 0;
	if (inquiry_term(trail->inquiry, term->inputs[larger])->op == TERM_CONSTANT ||
	    sizes[larger] < SMALL || sizes[larger] / 16 < sizes[!larger])
		return MADE_HERE;
	return larger;
}

static bool pass_arithmetic(struct trail *trail, const struct term *term)
{
	struct inquiry *inquiry = trail->inquiry;
	struct value inputs[2] = { values_term(inquiry->values, term->inputs[0], term->bits, 0),
				   values_term(inquiry->values, term->inputs[1], term->bits, 0) };
	bool is_pointer = trail->lead.nature == NATURE_POINTER;
	bool is_address = term->position == inquiry->history->threads.items[0].last;
	int chosen = is_pointer ? choose_for_pointer(trail, term, inputs) :
				  choose_for_number(trail, term, inputs);

	if (!is_address && !set_add(&trail->computed,
				    inquiry_site(inquiry, term->position)->address << 8 | term->op))
		chosen = -1;
	if (chosen < 0) {
		inquiry_give_up(
			inquiry,
			"the bad value was computed from others, none of which is plainly wrong");
	} else if (chosen == MADE_HERE && trail->store &&
		   inquiry_site(inquiry, term->position)->function.start ==
			   inquiry_site(inquiry, inquiry_access(inquiry, trail->store).position)
				   ->function.start) {
		blame_store(trail);
	} else if (chosen == MADE_HERE) {
		blame(trail, term->position, "bad-value", "computed", "");
	} else {
		if (is_pointer && trail->lead.nature == NATURE_INDEX) {
			free(inquiry->clues.items[0].action);
			inquiry->clues.items[0].action = xstrdup("used it as an index");
		}
		trail->lead.term = term->inputs[chosen];
		trail->lead.bits = term->bits;
		return true;
	}
	return false;
}

static bool pass_select(struct trail *trail, const struct term *term)
{
	const struct term *condition = inquiry_term(trail->inquiry, term->inputs[0]);

	if (!(condition->known & 1)) {
		inquiry_give_up(trail->inquiry,
				"the bad value is one of two, and which is not known");
		return false;
	}
	trail->lead.term =
		inquiry_term(trail->inquiry, term->inputs[1])->inputs[!(condition->value & 1)];
	return true;
}

static void reach_input(struct trail *trail, const struct term *term)
{
	struct inquiry *inquiry = trail->inquiry;
	const struct gap_reason *gap = history_gap(inquiry->history, term->position);
	char *value = word_value(trail);

	note_return(trail);
	if (history_previous(inquiry->history, term->position) == NO_POSITION) {
		inquiry->needs_more = true;
		inquiry_give_up(inquiry,
				"%s was in a register from before the last %'zu instructions",
				value, inquiry->history->steps.count);
	} else if (gap) {
		inquiry_give_up(inquiry, "%s comes from a gap, where %s", value, gap->problem);
	} else {
		inquiry_give_up(inquiry,
				"%s comes from an instruction whose result is not followed", value);
	}
	free(value);
}

/* Take one step back.  Returns whether the trail goes on. */
static bool step_back(struct trail *trail)
{
	struct inquiry *inquiry = trail->inquiry;
	struct term term = *inquiry_term(inquiry, trail->lead.term);
	struct value value = values_term(inquiry->values, trail->lead.term, trail->lead.bits, 0);
	bool is_failure;

	if (value_is_known(value))
		trail->value = value;
	if (term.op == TERM_CONSTANT) {
		reach_constant(trail, trail->lead.position);
		return false;
	}
	if (pass_returns(trail))
		return false;
	is_failure = !trail->value.number || is_error(trail->value, trail->lead.bits);
	if (trail->returned.position != NO_POSITION && is_failure && was_tested(trail))
		trail->tested = trail->returned;
	trail->lead.position = term.position;
	if ((term.op == TERM_EXTRACT && !term.detail) || term.op == TERM_EXTEND) {
		trail->lead.bits = min_u64(trail->lead.bits,
					   term.op == TERM_EXTEND ? term.detail : term.bits);
		trail->lead.term = term.inputs[0];
		return true;
	}
	if (term.op == TERM_LOAD)
		return pass_load(trail, term.inputs[1]);
	if (term.op == TERM_SELECT)
		return pass_select(trail, &term);
	if (trail->returned.position != NO_POSITION && is_failure && term.op != TERM_INPUT)
		blame_return(trail, trail->returned);
	else if (term.op >= TERM_ADD && term.op <= TERM_SHIFT_SIGNED)
		return pass_arithmetic(trail, &term);
	else
		reach_input(trail, &term);
	return false;
}

void trail_follow(struct inquiry *inquiry, struct lead lead)
{
	struct trail trail = { inquiry,
			       lead,
			       { 0, CONFIDENCE_UNKNOWN },
			       .returned.position = NO_POSITION,
			       .tested.position = NO_POSITION };
	int steps = 0;

	while (step_back(&trail))
		if (++steps == MAX_STEPS) {
			inquiry_give_up(inquiry, "the bad value was passed on more than %d times",
					MAX_STEPS);
			break;
		}
	if (!inquiry->kind && trail.tested.position != NO_POSITION)
		blame_return(&trail, trail.tested);
	set_release(&trail.computed);
}
