// SPDX-License-Identifier: GPL-2.0
/*
 * Turning a final stack into a backtrace as a debugger would show it: innermost
 * first, with recursions folded and the cold part of a function merged with the
 * rest.
 */
#include <gelf.h>

#include "binary/elfsymbols.h"
#include "report/final_stack.h"

/* So many frames in a row from one call site are shown as one, with a count. */
#define MIN_FOLDED 32

/* A backtrace keeps so many inner and outer frames, and leaves out those between. */
#define MAX_INNER 200
#define MAX_OUTER 56

/* Kernel functions that have no caller: its entry points, and where a new task starts. */
static const char *const kernel_entry_points[] = { "entry_SYS*", "asm_*", "ret_from_fork*" };

static bool is_program_entry(const struct function *function)
{
	GElf_Ehdr header;
	u64 address;

	return function->binary && function->binary->elf &&
	       gelf_getehdr(function->binary->elf, &header) &&
	       elf_address_of(function->binary->elf, function->offset, &address) &&
	       address == header.e_entry;
}

/* Is the function at @depth the outermost that there can be, so that no frame is missing? */
static bool is_root(const struct final_stack *final, size_t depth)
{
	const struct function *function = stack_function(final->stack, depth);

	if (!is_kernel_address(function->start))
		return is_program_entry(function);
	return depth == 1 && !final->stack->base.start &&
	       name_matches_any(function->name, kernel_entry_points,
				ARRAY_SIZE(kernel_entry_points));
}

/* The compiler moves a function's rare paths to "NAME.cold", and jumps there. */
static bool is_cold_part_of(const struct function *part, const struct function *whole)
{
	return part->name && whole->name && starts_with(part->name, whole->name) &&
	       starts_with(part->name + strlen(whole->name), ".cold");
}

/* Returns how many frames, from @depth outwards, to fold into one: 1 if it is no long recursion. */
static size_t count_repeats(const struct final_stack *final, size_t depth)
{
	size_t count = 1;

	while (count < depth && final_stack_callee(final, depth - count)->site ==
					final_stack_callee(final, depth)->site)
		count++;
	return count < MIN_FOLDED ? 1 : count;
}

static void shorten(struct backtrace *backtrace)
{
	struct backtrace_frame *frames = backtrace->frames.items;
	size_t count = backtrace->frames.count;

	if (count <= MAX_INNER + MAX_OUTER)
		return;
	for (size_t i = MAX_INNER; i < count - MAX_OUTER; i++)
		frames[MAX_INNER - 1].omitted += frames[i].repeats;
	memmove(frames + MAX_INNER, frames + count - MAX_OUTER, MAX_OUTER * sizeof(*frames));
	backtrace->frames.count = MAX_INNER + MAX_OUTER;
}

void backtrace_make(struct backtrace *backtrace, const struct final_stack *final, size_t depth)
{
	for (size_t at = depth + 1; at-- && !backtrace->complete;) {
		const struct function *function = stack_function(final->stack, at);
		const struct frame *callee = final_stack_callee(final, at);
		struct backtrace_frame frame = { final_stack_place(final, at), callee->resume,
						 callee->kind };

		if (!at && !function->start)
			break;
		/* With no return address to show, or only one in a thunk, show the branch. */
		if (callee->kind == FRAME_JUMP || callee->kind == FRAME_BAD_RETURN ||
		    callee->suspended.branch)
			frame.address = callee->site;
		frame.repeats = count_repeats(final, at);
		backtrace->complete = is_root(final, at);
		if (at == depth || callee->kind != FRAME_JUMP ||
		    !is_cold_part_of(&callee->function, function))
			*array_push(&backtrace->frames) = frame;
		at -= frame.repeats - 1;
	}
	shorten(backtrace);
}

void backtrace_of_place(struct backtrace *backtrace, struct place place)
{
	*array_push(&backtrace->frames) = (struct backtrace_frame){ place, place.address,
								    .repeats = 1 };
}
