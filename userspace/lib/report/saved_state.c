// SPDX-License-Identifier: GPL-2.0
/*
 * Reading the registers and the stack that the dump saved.  A trace has no data, so
 * these are the only check on it, and the only source of a target that was never
 * reached.
 */
#include <signal.h>

#include "report/saved_state.h"

/* How many bytes above the stack pointer are searched. */
#define MAX_STACK (UINT64_C(1) << 20)

#define USER_CS 0x33
#define KERNEL_CS 0x10

/* Where a frame of saved registers has each one, in words from its instruction pointer. */
struct frame_layout {
	int8_t general[16];
	int8_t cs;
	u16 selector; /* the value that CS must have */
};

/* The layouts of struct sigcontext and struct pt_regs on x86-64, which are both ABI. */
static const struct frame_layout signal_frame = {
	{ -3, -2, -4, -5, -1, -6, -7, -8, -16, -15, -14, -13, -12, -11, -10, -9 }, 2, USER_CS
};

static const struct frame_layout exception_frame = {
	{ -6, -5, -4, -11, 3, -12, -3, -2, -7, -8, -9, -10, -13, -14, -15, -16 }, 1, KERNEL_CS
};

/* Where struct sigcontext has trapno. */
#define SIGNAL_FRAME_TRAP 4

bool saved_read_word(const struct final_stack *final, u64 address, u64 *word)
{
	struct memory *memory = final->recording->memory;

	*word = 0;
	return memory && memory_read(memory, address, word, final->bits / 8);
}

/*
 * Returns the address of the next copy of @word on the stack, at or above @from.
 * If there is none, returns 0, and sets @is_whole to whether the search reached the
 * top of the stack.
 */
static u64 find_word(const struct final_stack *final, u64 from, u64 word, bool *is_whole)
{
	u64 found, end = final->thread->registers[REGISTER_SP] + MAX_STACK;

	for (; from < end && saved_read_word(final, from, &found); from += final->bits / 8)
		if (found == word)
			return from;
	*is_whole = from < end && from > final->thread->registers[REGISTER_SP];
	return 0;
}

enum presence saved_on_stack(const struct final_stack *final, u64 word)
{
	bool is_whole = false;

	if (final->thread &&
	    find_word(final, final->thread->registers[REGISTER_SP], word, &is_whole))
		return PRESENCE_FOUND;
	return is_whole ? PRESENCE_MISSING : PRESENCE_UNKNOWN;
}

u64 saved_find_last_call(const struct final_stack *final, u64 return_address)
{
	u64 at = final->thread->registers[REGISTER_SP], top = at | (KERNEL_STACK_SIZE - 1), sp = 0;
	bool is_whole;

	/* The callees may have made copies of it, but no caller can have had it. */
	while ((at = find_word(final, at, return_address, &is_whole)) && at < top)
		sp = at += sizeof(at);
	return sp;
}

static u64 word_near(const struct final_stack *final, u64 address, int64_t distance)
{
	u64 word;

	saved_read_word(final, address + distance * sizeof(word), &word);
	return word;
}

/* Search the stack for a signal's or an exception's frame whose instruction pointer is @address. */
static bool find_frame(const struct final_stack *final, u64 address, struct saved_registers *saved)
{
	const struct frame_layout *layout = is_kernel_address(final->thread->ip) ?
						    &exception_frame :
						    &signal_frame;
	u64 at = final->thread->registers[REGISTER_SP];
	bool is_whole;

	for (; (at = find_word(final, at, address, &is_whole)); at += sizeof(at)) {
		if ((u16)word_near(final, at, layout->cs) != layout->selector)
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(saved->registers); i++)
			saved->registers[i] = word_near(final, at, layout->general[i]);
		/* trapno stays 0 until a trap sends the thread a signal. */
		saved->faulted = layout == &exception_frame ||
				 word_near(final, at, SIGNAL_FRAME_TRAP);
		return true;
	}
	return false;
}

static bool is_fault_signal(const struct final_stack *final)
{
	u32 signal = final->signal;

	/* A code that is not positive means that a process sent it. */
	return (signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE) &&
	       final->thread->has_siginfo && final->thread->signal_code > 0;
}

bool saved_find_registers(const struct final_stack *final, u64 address,
			  struct saved_registers *saved)
{
	const struct thread_state *thread = final->thread;

	if (!thread)
		return false;
	if (thread->ip != address)
		return final->bits == 64 && find_frame(final, address, saved);
	memcpy(saved->registers, thread->registers, sizeof(saved->registers));
	saved->faulted = thread->cpu >= 0 || is_fault_signal(final);
	return true;
}
