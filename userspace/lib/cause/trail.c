// SPDX-License-Identifier: GPL-2.0
/*
 * Following a bad value back: through copies, through memory and out of returns, until the
 * step that made it.  Where there is no good reason to blame a step, the trail ends with none.
 */
#include "cause/trail.h"

#define MAX_STEPS 4096

static char *word_value(struct value value, unsigned int bits, enum nature nature)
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

char *trail_word_lead(const struct trail *trail)
{
	struct value value = trail->value;

	/* That a pointer was NULL is plain from the crash itself. */
	if (value.number || trail->lead.nature != NATURE_POINTER)
		value.confidence = confidence_weaker(value.confidence,
						     inquiry_confidence(trail->inquiry));
	return word_value(value, trail->lead.bits, trail->lead.nature);
}

void trail_blame(struct trail *trail, u32 position, const char *kind, const char *verb,
		 const char *rest)
{
	static const char *const kinds[] = { [NATURE_INDEX] = "bad-index",
					     [NATURE_DIVISOR] = "bad-divisor",
					     [NATURE_CHECKED] = "failed-check",
					     [NATURE_CANARY] = NULL };
	char *value = trail_word_lead(trail);

	inquiry_add(trail->inquiry, position, trail->value, "%s %s%s", verb, value, rest);
	inquiry_conclude(trail->inquiry, kinds[trail->lead.nature] ?: kind);
	free(value);
}

char *trail_word_place(struct inquiry *inquiry, const char *preposition, u32 access, u32 other)
{
	char *name = name_access(inquiry, access) ?: other ? name_access(inquiry, other) : NULL;
	char *words = name ? xasprintf(" %s %s", preposition, name) : xstrdup("");

	free(name);
	return words;
}

struct fallback trail_mark(const struct trail *trail, u32 position)
{
	return (struct fallback){ position, trail->inquiry->clues.count, trail->inquiry->confidence,
				  trail->value };
}

void trail_fall_back(struct trail *trail, const struct fallback *fallback)
{
	inquiry_retreat(trail->inquiry, fallback->clues);
	trail->inquiry->confidence = fallback->confidence;
	trail->value = fallback->value;
}

void trail_blame_store(struct trail *trail)
{
	char *place = trail_word_place(trail->inquiry, "in", trail->store, trail->load);

	inquiry_retreat(trail->inquiry, trail->inquiry->clues.count - 1);
	/* Whoever now has a block that was freed long ago may rightly store anything there. */
	trail->inquiry->needs_more |= heap_is_old_pointer(trail->inquiry, trail->load);
	trail_blame(trail, inquiry_access(trail->inquiry, trail->store).position, "bad-store",
		    "stored", place);
	free(place);
}

/* A number that was never meant to be a pointer is not at fault.  What stored it as one is. */
static bool is_no_pointer(const struct trail *trail)
{
	return trail->lead.nature == NATURE_POINTER && trail->value.number &&
	       !is_error(trail->value, 64);
}

void trail_reach_constant(struct trail *trail, u32 position)
{
	struct inquiry *inquiry = trail->inquiry;
	u32 stored = inquiry_access(inquiry, trail->store).position;
	const struct heap_call *call = heap_call_at(inquiry, position);

	if (trail->returned.position != NO_POSITION) {
		trail_blame_return(trail, trail->returned);
	} else if (trail->store && heap_call_at(inquiry, stored)) {
		inquiry_retreat(inquiry, inquiry->clues.count - 1);
		inquiry_give_up(inquiry, "nothing stored there after the allocator had");
	} else if (trail->store && (is_no_pointer(trail) || place_is_library(inquiry, stored) ||
				    inquiry_site(inquiry, stored)->function.start ==
					    inquiry_site(inquiry, position)->function.start)) {
		trail_blame_store(trail);
	} else if (!call) {
		trail_blame(trail, position, "bad-value", "made the value", "");
	}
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
	char *value = trail_word_lead(trail);

	trail_note_return(trail);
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
		trail_reach_constant(trail, trail->lead.position);
		return false;
	}
	if (trail_pass_returns(trail))
		return false;
	is_failure = !trail->value.number || is_error(trail->value, trail->lead.bits);
	if (trail->returned.position != NO_POSITION && is_failure && trail_was_tested(trail))
		trail->tested = trail->returned;
	trail->lead.position = term.position;
	if ((term.op == TERM_EXTRACT && !term.detail) || term.op == TERM_EXTEND) {
		trail->lead.bits = min_u64(trail->lead.bits,
					   term.op == TERM_EXTEND ? term.detail : term.bits);
		trail->lead.term = term.inputs[0];
		return true;
	}
	if (term.op == TERM_LOAD)
		return trail_pass_load(trail, term.inputs[1]);
	if (term.op == TERM_SELECT)
		return pass_select(trail, &term);
	if (trail->returned.position != NO_POSITION && is_failure && term.op != TERM_INPUT)
		trail_blame_return(trail, trail->returned);
	else if (term.op < TERM_ADD || term.op > TERM_SHIFT_SIGNED)
		reach_input(trail, &term);
	else
		return trail_pass_arithmetic(trail, &term);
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
		trail_blame_return(&trail, trail.tested);
	set_release(&trail.computed);
}
