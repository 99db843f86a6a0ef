// SPDX-License-Identifier: GPL-2.0
/* From the way a history ends to the value that was wrong. */
#include <signal.h>

#include "cause/inquiry.h"

#define MATCHES(name, patterns) name_matches_any(name, patterns, ARRAY_SIZE(patterns))

/* Linux maps nothing below this, so an address there is NULL plus an offset. */
#define NULL_PAGES (UINT64_C(64) << 10)

/* No buffer is this long. */
#define ABSURD_LENGTH (UINT64_C(1) << 31)

static const char *const canary_failures[] = { "__stack_chk_fail*" };
static const char *const check_failures[] = { "__assert_fail", "__GI___assert_fail" };
static const char *const list_checks[] = { "__list_*_valid*" };
static const char *const copiers[] = { "*memcpy*", "*memmove*", "*memset*" };

/* Returns the registers at the fault, with which the history ends. */
static const struct anchor *fault_anchor(const struct history *history)
{
	const struct anchor *anchor = history->anchors.items;

	while (anchor->position != history->threads.items[0].last)
		anchor++;
	return anchor;
}

static void follow(struct inquiry *inquiry, struct lead lead, const char *action)
{
	struct value value = values_term(inquiry->values, lead.term, lead.bits, 0);

	inquiry_add(inquiry, lead.position, value, "%s", action);
	trail_follow(inquiry, lead);
}

/* Returns the first access of the step at @position, or 0. */
static u32 access_at(const struct inquiry *inquiry, u32 position)
{
	const struct solver *solver = &inquiry->values->solver;
	u32 id = dataflow_first_access(&solver->flow, position);

	return id < solver->lifted_accesses && solver_access(solver, id)->position == position ?
		       id :
		       0;
}

/* Returns the term of the first operand of the step at @position, which reads it; or 0. */
static u32 first_operand(const struct inquiry *inquiry, u32 position)
{
	const struct site *site = inquiry_site(inquiry, position);
	const struct operand *operand = site->operation.operands;

	if (site->branch == BRANCH_RETURN || operand->type == OPERAND_MEMORY)
		return inquiry_access(inquiry, access_at(inquiry, position)).value;
	return operand->type == OPERAND_GENERAL && !operand->shift ?
		       inquiry_register(inquiry, position, operand->reg) :
		       0;
}

static void follow_branch(struct inquiry *inquiry, u32 position)
{
	const struct site *site = inquiry_site(inquiry, position);
	u32 target = site->branch >= BRANCH_JUMP && site->branch <= BRANCH_RETURN ?
			     first_operand(inquiry, position) :
			     0;

	if (target)
		follow(inquiry, (struct lead){ target, position, 64 },
		       site->branch == BRANCH_RETURN && !place_is_library(inquiry, position) ?
			       "returned to it" :
			       "called it");
}

static bool is_bad_address(struct inquiry *inquiry, u64 address, bool is_written)
{
	struct layout *layout = &inquiry->values->solver.layout;
	const struct region *region = recording_region(inquiry->report->recording, address);

	if (layout_is_impossible(layout, address))
		return true;
	if (inquiry->history->is_kernel)
		return layout_word(layout, address & ~7ULL).storage == STORAGE_VOLATILE;
	return !region || (is_written && !(region->flags & REGION_WRITABLE));
}

/* If a copy in the C library was given an absurd length, follow that. */
static bool follow_length(struct inquiry *inquiry, u32 position)
{
	u32 call = place_own_caller(inquiry, position);
	struct value length;

	if (call == NO_POSITION || call == position ||
	    !MATCHES(place_callee(inquiry, call), copiers))
		return false;
	length = values_register(inquiry->values, call, RDX);
	if (!value_is_known(length) || length.number < ABSURD_LENGTH)
		return false;
	follow(inquiry,
	       (struct lead){ inquiry_register(inquiry, call, RDX), call, 64, NATURE_INDEX },
	       "used it as a length");
	return true;
}

static bool follow_address(struct inquiry *inquiry, u32 position, u32 id,
			   const struct operand *operand)
{
	struct value address = values_address(inquiry->values, id);
	const struct thread_state *state = &fault_anchor(inquiry->history)->state;
	struct access access = inquiry_access(inquiry, id);
	bool is_named = state->has_siginfo && state->signal_address &&
			state->signal_address - address.number < operand->bits / 8;

	if (!value_is_known(address) ||
	    !(is_named || is_bad_address(inquiry, address.number, operand->writes)))
		return false;
	if (access.form != FORM_POINTER || follow_length(inquiry, position))
		return true;
	inquiry_add(inquiry, position, address, operand->writes ? "wrote to it" : "read it");
	if (address.number >= NULL_PAGES && heap_blame_free(inquiry, id))
		return true;
	inquiry_retreat(inquiry, 0);
	follow(inquiry, (struct lead){ access.address, position, 64 },
	       operand->writes ? "wrote through it" : "read through it");
	return true;
}

/* The instruction at @position faulted.  Its accesses are those of its memory operands, in order. */
static void follow_fault(struct inquiry *inquiry, u32 position)
{
	const struct operation *operation = &inquiry_site(inquiry, position)->operation;
	const struct solver *solver = &inquiry->values->solver;
	u32 id = access_at(inquiry, position);

	while (id && id < solver->lifted_accesses && !inquiry_access(inquiry, id).is_attempted)
		id++;
	for (int i = 0; i < operation->count && id && id < solver->lifted_accesses; i++) {
		if (operation->operands[i].type != OPERAND_MEMORY ||
		    !inquiry_access(inquiry, id).is_attempted)
			continue;
		if (follow_address(inquiry, position, id++, &operation->operands[i]))
			return;
	}
	if (operation->mnemonic == ZYDIS_MNEMONIC_DIV ||
	    operation->mnemonic == ZYDIS_MNEMONIC_IDIV) {
		struct lead lead = { first_operand(inquiry, position), position,
				     operation->operands[0].bits, NATURE_DIVISOR };
		struct value divisor = values_term(inquiry->values, lead.term, lead.bits, 0);

		if (value_is_known(divisor) && !divisor.number)
			follow(inquiry, lead, "divided by it");
	} else {
		follow_branch(inquiry, position);
	}
}

/* Returns the last conditional branch before @position in its frame, or NO_POSITION. */
static u32 deciding_branch(struct inquiry *inquiry, u32 position)
{
	u64 start = inquiry_site(inquiry, position)->function.start;

	while ((position = place_before(inquiry, position)) != NO_POSITION) {
		const struct site *site = inquiry_site(inquiry, position);

		if (site->branch == BRANCH_CONDITIONAL)
			return position;
		if (site->address == start && !strstr(site->function.name ?: "", ".cold"))
			return NO_POSITION;
	}
	inquiry->needs_more = true;
	inquiry_give_up(inquiry, "the check that failed is before the last %'zu instructions",
			inquiry->history->steps.count);
	return NO_POSITION;
}

/* Returns the two things that the branch at @position compared, or false. */
static bool find_compared(const struct inquiry *inquiry, u32 position, u32 terms[2], u8 *bits)
{
	const struct term *term =
		inquiry_term(inquiry, dataflow_branch(&inquiry->values->solver.flow, position));
	const struct term *first = inquiry_term(inquiry, term->inputs[0]);

	if (term->op < TERM_EQUAL || term->op > TERM_LESS)
		return false;
	*bits = term->bits;
	if (term->op == TERM_EQUAL && (first->op == TERM_SUBTRACT || first->op == TERM_XOR) &&
	    term->position - first->position < 4)
		term = first;
	terms[0] = term->inputs[0];
	terms[1] = term->inputs[1];
	return true;
}

static void follow_canary(struct inquiry *inquiry, u32 call)
{
	u32 branch = deciding_branch(inquiry, call), terms[2];
	u8 bits;

	for (int i = 0;
	     branch != NO_POSITION && i < 2 && find_compared(inquiry, branch, terms, &bits); i++) {
		const struct term *load = inquiry_term(inquiry, term_origin(inquiry, terms[i]));

		if (load->op == TERM_LOAD &&
		    inquiry_access(inquiry, load->inputs[1]).form != FORM_STATIC) {
			follow(inquiry, (struct lead){ terms[i], branch, 64, NATURE_CANARY },
			       "found its stack's canary changed");
			return;
		}
	}
}

/*
 * A check of one value against a constant blames that value.  A check of a list compares a
 * neighbour's link, which it loads last, with what it should be.
 */
static void follow_check(struct inquiry *inquiry, u32 failure)
{
	u32 branch = deciding_branch(inquiry, failure), terms[2], origins[2];
	bool is_list = MATCHES(inquiry_site(inquiry, failure)->function.name, list_checks);
	bool is_constant[2];
	int chosen;
	u8 bits;

	if (branch == NO_POSITION || !find_compared(inquiry, branch, terms, &bits))
		return;
	for (int i = 0; i < 2; i++) {
		origins[i] = term_origin(inquiry, terms[i]);
		is_constant[i] = inquiry_term(inquiry, origins[i])->op == TERM_CONSTANT;
	}
	if (is_constant[0] == is_constant[1] && (is_constant[0] || !is_list))
		return;
	chosen = is_constant[0] || (!is_constant[1] && origins[1] > origins[0]);
	follow(inquiry, (struct lead){ terms[chosen], branch, bits, NATURE_CHECKED },
	       is_list ? "found the list broken" : "failed a check on it");
}

static u32 signal_of(const struct report *report)
{
	return report->first_fault.signal ? report->first_fault.signal->signal :
					    report->cause.signal;
}

/* The history ends in abort(), or in a call of panic(). */
static void follow_abort(struct inquiry *inquiry, u32 last)
{
	const struct site *site = inquiry_site(inquiry, last);
	u32 call = place_own_caller(inquiry, last);
	const char *callee;

	if (MATCHES(site->function.name, canary_failures))
		call = place_own_caller(inquiry, place_entry_call(inquiry, last));
	if (call == NO_POSITION) {
		inquiry->needs_more = true;
		return;
	}
	callee = place_callee(inquiry, call);
	if (call == last && site->branch == BRANCH_CALL) {
		const struct symbol *symbol =
			symbols_find(&inquiry->report->recording->kernel_symbols,
				     site->operation.operands[0].number);

		callee = symbol ? symbol->name : callee;
	}
	if (MATCHES(callee, canary_failures))
		follow_canary(inquiry, call);
	else if (MATCHES(callee, check_failures))
		follow_check(inquiry, call);
}

static void follow_allocator(struct inquiry *inquiry, const struct heap_call *call, u32 last,
			     bool faulted)
{
	if (heap_blame_failure(inquiry, call))
		return;
	if (faulted)
		follow_fault(inquiry, last);
	if (inquiry->kind)
		return;
	inquiry->needs_more = true;
	inquiry_retreat(inquiry, 0);
	inquiry_give_up(
		inquiry,
		"the allocator failed, and no earlier free or store is known to explain it");
}

void symptom_follow(struct inquiry *inquiry)
{
	const struct history *history = inquiry->history;
	u32 last = history->threads.items[0].last, before = history_previous(history, last);
	const struct site *site = inquiry_site(inquiry, last);
	bool is_bug = site->operation.mnemonic == ZYDIS_MNEMONIC_UD2;
	u32 signal = signal_of(inquiry->report);
	const struct anchor *anchor = fault_anchor(history);
	bool was_sent = anchor->state.has_siginfo && anchor->state.signal_code <= 0;
	bool faulted = history->is_kernel ? !is_bug && !anchor->is_call :
					    !was_sent && (signal == SIGSEGV || signal == SIGBUS ||
							  signal == SIGFPE);
	const struct heap_call *call;

	if (!history->is_kernel && !faulted && signal != SIGABRT)
		return;
	/* Other threads may fill a short history, if this one was preempted just before its fault. */
	inquiry->needs_more |= before == NO_POSITION;
	if (before == NO_POSITION)
		return;
	call = heap_call_at(inquiry, last);
	if (faulted && (!site->length || !site->function.is_code) &&
	    history_kind(history, before) == STEP_INSTRUCTION)
		follow_branch(inquiry, before);
	else if (call && (faulted || is_bug || signal == SIGABRT))
		follow_allocator(inquiry, call, last, faulted);
	else if (faulted)
		follow_fault(inquiry, last);
	else if (is_bug)
		follow_check(inquiry, last);
	else if (history->is_kernel || signal == SIGABRT)
		follow_abort(inquiry, last);
}
