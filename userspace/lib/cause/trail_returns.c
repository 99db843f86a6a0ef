// SPDX-License-Identifier: GPL-2.0
/* Following a bad value out of the functions that returned it, and choosing the line to blame. */
#include <dwarf.h>

#include "cause/trail.h"
#include "recording/lines.h"

/* How many lines below a condition the statement that it guards may be. */
#define NEARBY_LINES 3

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

void trail_blame_return(struct trail *trail, struct fallback fallback)
{
	u32 position = fallback.position;

	trail_fall_back(trail, &fallback);
	if (!place_is_library(trail->inquiry, position) ||
	    inquiry_site(trail->inquiry, position)->function.role == ROLE_RETURN_THUNK)
		position = find_deciding_step(trail->inquiry, position);
	trail->inquiry->is_result = true;
	trail_blame(trail, position, "bad-result", "returned", "");
}

bool trail_pass_returns(struct trail *trail)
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
		trail->returned = trail_mark(trail, at);
		trail->store = 0;
		if (place_is_library(inquiry, at) && site->function.role != ROLE_RETURN_THUNK &&
		    (!trail->value.number || is_error(trail->value, trail->lead.bits) ||
		     trail->lead.nature != NATURE_POINTER)) {
			trail_blame_return(trail, trail->returned);
			return true;
		}
	}
	return false;
}

bool trail_was_tested(const struct trail *trail)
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

void trail_note_return(struct trail *trail)
{
	if (trail->returned.position != NO_POSITION)
		inquiry_add(trail->inquiry, trail->returned.position, trail->value, "returned it");
	trail->returned.position = NO_POSITION;
}
