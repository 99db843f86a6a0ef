// SPDX-License-Identifier: GPL-2.0
/*
 * Turning a final stack into a backtrace as a debugger would show it: innermost
 * first, with recursions folded and the cold part of a function merged with the
 * rest.
 */
#include <gelf.h>

#include "binary/elfsymbols.h"
#include "report/backtrace.h"

/* A recursion is shown as one round, with a count, if it has so many frames and rounds. */
#define MIN_FOLDED 32
#define MIN_ROUNDS 4
#define MAX_CYCLE 32

/* A backtrace keeps so many inner and outer frames, and leaves out those between. */
#define MAX_INNER 200
#define MAX_OUTER 56

/* Kernel functions that have no caller: its entry points, and where a new task starts. */
static const char *const kernel_entry_points[] = { "entry_SYS*", "asm_*", "ret_from_fork*" };

static const char *const thread_entry_points[] = { "clone", "clone3", "__clone", "__clone3" };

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
		return is_program_entry(function) ||
		       (!depth && name_matches_any(function->name, thread_entry_points,
						   ARRAY_SIZE(thread_entry_points)));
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

/* The innermost frame of a recursion is at its call, and the others are at where that returns to. */
static bool is_same_call(const struct backtrace_frame *one, const struct backtrace_frame *other)
{
	if (!one->address)
		return one->place.function.start == other->place.function.start;
	return one->address == other->address || one->place.address == other->place.address;
}

/* If a recursion starts the @count @frames, returns how many frames its round has, and sets @rounds. */
static size_t find_cycle(const struct backtrace_frame *frames, size_t count, u64 *rounds)
{
	for (size_t length = 1; length <= MAX_CYCLE; length++) {
		size_t end = length;

		while (end < count && is_same_call(&frames[end - length], &frames[end]))
			end++;
		*rounds = end / length;
		if (*rounds >= MIN_ROUNDS && *rounds * length >= MIN_FOLDED)
			return length;
	}
	return 0;
}

static void fold(struct backtrace *backtrace)
{
	struct backtrace_frame *frames = backtrace->frames.items;
	size_t kept = 0, count = backtrace->frames.count;
	u64 rounds;

	for (size_t at = 0; at < count;) {
		size_t length = find_cycle(frames + at, count - at, &rounds);

		frames[at].cycle = length;
		if (!length)
			frames[kept++] = frames[at++];
		for (size_t i = 0; i < length; i++) {
			frames[kept] = frames[at + i];
			frames[kept++].repeats = rounds;
		}
		at += length * rounds;
	}
	backtrace->frames.count = kept;
}

void backtrace_shorten(struct backtrace *backtrace)
{
	struct backtrace_frame *frames = backtrace->frames.items;
	size_t count;

	fold(backtrace);
	count = backtrace->frames.count;
	if (count <= MAX_INNER + MAX_OUTER)
		return;
	for (size_t i = MAX_INNER; i < count - MAX_OUTER; i++)
		frames[MAX_INNER - 1].omitted += frames[i].repeats;
	memmove(frames + MAX_INNER, frames + count - MAX_OUTER, MAX_OUTER * sizeof(*frames));
	backtrace->frames.count = MAX_INNER + MAX_OUTER;
}

void backtrace_make(struct backtrace *backtrace, const struct final_stack *final, size_t depth,
		    size_t limit)
{
	for (size_t at = depth + 1;
	     at-- && !backtrace->complete && backtrace->frames.count < limit;) {
		const struct function *function = stack_function(final->stack, at);
		const struct frame *callee = final_stack_callee(final, at);
		struct backtrace_frame frame = { final_stack_place(final, at),
						 callee->resume,
						 callee->kind,
						 FROM_TRACE,
						 at,
						 callee->uncertain,
						 .repeats = 1 };

		if (!at && !function->start)
			break;
		/* With no return address to show, or only one in a thunk, show the branch. */
		if (callee->kind == FRAME_JUMP || callee->kind == FRAME_BAD_RETURN ||
		    callee->suspended.branch)
			frame.address = callee->site;
		backtrace->complete = is_root(final, at);
		if (at == depth || callee->kind != FRAME_JUMP ||
		    !is_cold_part_of(&callee->function, function))
			*array_push(&backtrace->frames) = frame;
	}
}
