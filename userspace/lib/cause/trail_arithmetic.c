// SPDX-License-Identifier: GPL-2.0
/* Following a bad value through arithmetic, to the input that was bad already. */
#include "cause/trail.h"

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

/* What a check works out for itself, such as by masking a field, is no cause of its failure. */
static bool is_part_of_check(const struct trail *trail, const struct term *term)
{
	struct inquiry *inquiry = trail->inquiry;
	struct source_line check, line;

	if (trail->lead.nature != NATURE_CHECKED || trail->store)
		return false;
	check = place_line(inquiry, inquiry->clues.items[0].position);
	line = place_line(inquiry, term->position);
	return line.file && line.file == check.file && line.line == check.line;
}

bool trail_pass_arithmetic(struct trail *trail, const struct term *term)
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
	if (chosen < 0 || (chosen == MADE_HERE && is_part_of_check(trail, term))) {
		inquiry->needs_more |= !value_is_known(inputs[0]) || !value_is_known(inputs[1]);
		inquiry_give_up(
			inquiry,
			"the bad value was computed from others, none of which is plainly wrong");
	} else if (chosen == MADE_HERE && trail->store &&
		   inquiry_site(inquiry, term->position)->function.start ==
			   inquiry_site(inquiry, inquiry_access(inquiry, trail->store).position)
				   ->function.start) {
		trail_blame_store(trail);
	} else if (chosen == MADE_HERE) {
		trail_blame(trail, term->position, "bad-value", "computed", "");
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
