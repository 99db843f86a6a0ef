// SPDX-License-Identifier: GPL-2.0
/* What the dump's registers and stack can add to a trace, which has no data. */
#include <signal.h>

#include "report/saved_state.h"

/* How far up a stack to look. */
#define MAX_STACK (UINT64_C(1) << 20)

#define USER_CS 0x33
#define KERNEL_CS 0x10

/* Where a frame has each register, in words from the instruction pointer. */
struct frame_layout {
	int8_t general[16];
	int8_t cs;
	u16 selector;
};

/* struct sigcontext and struct pt_regs, which are both ABI. */
static const struct frame_layout signal_frame = {
	{ -3, -2, -4, -5, -1, -6, -7, -8, -16, -15, -14, -13, -12, -11, -10, -9 }, 2, USER_CS
};

static const struct frame_layout exception_frame = {
	{ -6, -5, -4, -11, 3, -12, -3, -2, -7, -8, -9, -10, -13, -14, -15, -16 }, 1, KERNEL_CS
};

#define SIGNAL_FRAME_TRAP 4

bool saved_read_word(const struct final_stack *final, u64 address, u64 *word)
{
	struct memory *memory = final->recording->memory;

	*word = 0;
	return memory && memory_read(memory, address, word, final->bits / 8);
}

/* The address of the next copy of @word on the stack, from @from on; else 0. */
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

static u64 word_near(const struct final_stack *final, u64 address, int64_t distance)
{
	u64 word;

	saved_read_word(final, address + distance * sizeof(word), &word);
	return word;
}

static bool find_frame(const struct final_stack *final, u64 address, struct saved *saved)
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
		/* The number is that of the thread's last trap that sent a signal. */
		saved->faulted = layout == &exception_frame ||
				 word_near(final, at, SIGNAL_FRAME_TRAP);
		return true;
	}
	return false;
}

static bool is_fault_signal(const struct final_stack *final)
{
	u32 signal = final->recording->cause.signal;

	/* A code that is not positive means that a process sent it. */
	return (signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE) &&
	       final->thread->has_siginfo && final->thread->signal_code > 0;
}

bool saved_find(const struct final_stack *final, u64 address, struct saved *saved)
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
