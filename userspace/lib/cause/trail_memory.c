// SPDX-License-Identifier: GPL-2.0
/* Following a bad value from a load to the store that wrote it, which may be to blame itself. */
#include <ctype.h>

#include "cause/trail.h"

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
	if (store.is_bulk)
		return is_text(trail->value.number);
	/* memcpy() writes the end of even a single pointer by an index. */
	return !place_is_library(inquiry, store.position) &&
	       (is_indexed(inquiry, store.position) || continues_array(inquiry, store_id)) &&
	       !is_indexed(inquiry, load.position) && store.field != load.field;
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
	trail_blame(trail, position, "bad-input", "got the input", "");
}

static void run_out_in_memory(struct trail *trail, u32 load, bool is_older)
{
	struct inquiry *inquiry = trail->inquiry;
	char *place = trail_word_place(inquiry, "in", load, 0), *value = trail_word_lead(trail);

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

bool trail_pass_load(struct trail *trail, u32 load)
{
	struct inquiry *inquiry = trail->inquiry;
	struct access read = inquiry_access(inquiry, load), written;
	bool is_local = read.form == FORM_STACK;
	struct writer writer;
	char *place;

	if (!is_local && trail->tested.position != NO_POSITION) {
		trail_blame_return(trail, trail->tested);
		return false;
	}
	if (!is_local) {
		trail_note_return(trail);
		place = trail_word_place(inquiry, "from", load, 0);
		inquiry_add(inquiry, read.position, trail->value, "loaded it%s", place);
		inquiry->clues.items[inquiry->clues.count - 1].is_load = true;
		free(place);
	}
	if (heap_blame_free(inquiry, load))
		return false;
	writer = (trail->lead.nature == NATURE_CANARY ? writer_of_canary : writer_of)(inquiry,
										      load);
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
	place = trail_word_place(inquiry, "in", writer.store, load);
	inquiry_add(inquiry, written.position, trail->value, "stored it%s", place);
	free(place);
	if (!written.value) {
		reach_range(trail);
		return false;
	}
	if (written.kind == ACCESS_RANGE ||
	    (written.is_bulk && place_is_library(inquiry, written.position) &&
	     inquiry_term(inquiry, written.value)->op == TERM_MULTIPLY)) {
		trail_reach_constant(trail, written.position);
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
