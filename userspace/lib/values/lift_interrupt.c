// SPDX-License-Identifier: GPL-2.0
/*
 * Lifting a kernel's interrupts and exceptions, and their returns (SDM volume 3, "Interrupt and
 * Exception Handling in 64-bit Mode").  A handler's stack pointer is a term of its own, which
 * remembers the interrupted one and the direction flag.  So IRET finds both by that term.
 */
#include "values/lift.h"

/* The words that the processor pushes, from the lowest address.  An error code lies below them. */
enum frame_word {
	FRAME_IP,
	FRAME_CS,
	FRAME_FLAGS,
	FRAME_SP,
	FRAME_SS,
	NR_FRAME_WORDS
};

#define FRAME_ALIGNMENT 16

/* Linux's entry points that stay on the interrupted stack, with no error code and with one. */
static const char *const plain_entries[] = { "asm_sysvec_*", "irq_entries_start",
					     "spurious_entries_start", "asm_exc_divide_error",
					     "asm_exc_invalid_op" };
static const char *const coded_entries[] = { "asm_exc_page_fault", "asm_exc_general_protection" };

/* Returns how many words the processor pushed for this handler, or 0 if where is not known. */
static int count_pushed(const struct lifter *lifter, const struct site *interrupted)
{
	const char *name = lifter->site->function.name;

	if (!is_kernel_address(interrupted->address))
		return 0;
	if (name_matches_any(name, plain_entries, ARRAY_SIZE(plain_entries)))
		return NR_FRAME_WORDS;
	return name_matches_any(name, coded_entries, ARRAY_SIZE(coded_entries)) ?
		       NR_FRAME_WORDS + 1 :
		       0;
}

/* Push the frame of @count words, which ends at @top, for code that had the stack pointer @old. */
static void push_frame(struct lifter *lifter, u32 top, int count, u32 old, u64 address)
{
	u32 aligned = lift_term(lifter, TERM_AND, 64, old,
				lift_constant(lifter, -(u64)FRAME_ALIGNMENT));
	u32 end = lift_plus(lifter, aligned, -8 * (int64_t)count);

	lift_fact(lifter, lift_term(lifter, TERM_EQUAL, 64, top, end), 1);
	for (int i = 0; i < count; i++) {
		int word = i - (count - NR_FRAME_WORDS);
		u32 value = word == FRAME_SP ? old :
			    word == FRAME_IP ? lift_constant(lifter, address) :
					       lift_unknown(lifter);

		lift_store(lifter, lift_saved_word(lifter, top, 8 * i), value);
	}
}

void lift_interrupt(struct lifter *lifter)
{
	struct machine *machine = lifter->machine;
	u32 old = machine->general[RSP], stop = history_previous(lifter->history, lifter->position);
	const struct site *site = stop == NO_POSITION ? NULL : history_site(lifter->history, stop);
	int count = site ? count_pushed(lifter, site) : 0;

	lift_set(lifter, RSP, lift_detailed(lifter, TERM_INPUT, 64, old, 0, machine->direction));
	if (count)
		push_frame(lifter, machine->general[RSP], count, old, site->address);
	machine->flags.source = FLAGS_UNKNOWN;
}

void lift_interrupt_return(struct lifter *lifter)
{
	struct machine *machine = lifter->machine;
	u32 top = machine->general[RSP];
	struct offset_form form = lifter->forms.items[top];
	const struct term base = lifter->flow->terms.items[form.base];
	bool is_matched = base.op == TERM_INPUT && base.inputs[0] &&
			  (form.offset == 0 || form.offset == 8);

	/* Not every frame was stored as it was pushed. */
	if (is_matched)
		lift_store(lifter, lift_saved_word(lifter, top, 8 * FRAME_SP), base.inputs[0]);
	lift_set(lifter, RSP, lift_load(lifter, lift_saved_word(lifter, top, 8 * FRAME_SP)));
	machine->flags.source = FLAGS_UNKNOWN;
	machine->direction = is_matched ? base.detail : DIRECTION_UNKNOWN;
}

static bool loads_stack_pointer(const struct history *history, u32 position)
{
	const struct operation *operation;

	if (position == NO_POSITION || history_kind(history, position) != STEP_INSTRUCTION)
		return false;
	operation = &history_site(history, position)->operation;
	return operation->mnemonic == ZYDIS_MNEMONIC_MOV &&
	       operation->operands[0].type == OPERAND_GENERAL && operation->operands[0].reg == RSP;
}

/*
 * Linux moves to a CPU's interrupt stack by storing the stack pointer at its top, and then loading
 * that address.  The variable that has the address is set only as the CPU comes up.
 */
void lift_interrupt_stack(struct lifter *lifter, const struct access *store)
{
	const struct history *history = lifter->history;
	u32 top = lifter->forms.items[store->address].base;
	const struct term *term = &lifter->flow->terms.items[top];
	const struct access *load;
	u64 variable, value;

	if (term->op != TERM_LOAD ||
	    !loads_stack_pointer(history, history_next(history, lifter->position)))
		return;
	load = &lifter->flow->accesses.items[term->inputs[1]];
	if (load->form == FORM_STATIC && lift_is_constant(lifter, load->address, &variable) &&
	    history->recording->memory &&
	    memory_read(history->recording->memory, variable + load->displacement, &value,
			sizeof(value)) &&
	    is_kernel_address(value))
		lift_fact(lifter, top, value);
}
