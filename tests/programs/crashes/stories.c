// SPDX-License-Identifier: GPL-2.0
/* Crashes whose story is partly outside the trace, or is hidden by the C library's frames. */
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "crashes.h"

#define STACK_SIZE (256 << 10)

static void (*volatile pointer)(void) = do_nothing;
static char *volatile nothing;
static volatile int count;

/* Each round takes about three bytes of trace. */
static inline __attribute__((always_inline)) void work(int rounds)
{
	while (rounds--)
		pointer();
}

FUNCTION void event_loop(void)
{
	work(100000);
	crash_here();
	STAY();
}

FUNCTION void start_loop(void)
{
	event_loop();
}

FUNCTION void serve(void)
{
	start_loop();
	STAY();
}

FUNCTION void land_and_work(void)
{
	work(40000);
	crash_here();
	STAY();
}

FUNCTION void culprit_hijacks(void)
{
	((volatile uintptr_t *)__builtin_frame_address(0))[1] = (uintptr_t)land_and_work;
	do_nothing();
	STAY();
}

FUNCTION void hijack_late(void)
{
	work(400000);
	culprit_hijacks();
	STAY();
}

FUNCTION void fault_within(void)
{
	crash_here();
	STAY();
}

/* The signal is blocked in its handler, and so arrives as that returns. */
FUNCTION void raise_again(int number)
{
	signal(number, SIG_DFL);
	raise(number);
	STAY();
}

/* This is a tail call, and the first call of signal(), which the loader must then bind. */
FUNCTION void restore_default(int number)
{
	signal(number, SIG_DFL);
}

FUNCTION void reraise(void)
{
	signal(SIGSEGV, raise_again);
	fault_within();
	STAY();
}

FUNCTION void lazy_handler(void)
{
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = restore_default }, NULL);
	fault_within();
	STAY();
}

FUNCTION size_t measure(const char *text)
{
	return strlen(text);
}

FUNCTION void lazy_tail(void)
{
	count = (int)measure(nothing);
}

FUNCTION void check_count(int least, int most)
{
	assert(count >= least);
	assert(count <= most);
}

FUNCTION void assert_either(void)
{
	check_count(getenv("LEAST") ? 1 : -2, -1);
	STAY();
}

FUNCTION void release(void *memory)
{
	free(memory);
	STAY();
}

FUNCTION void free_twice(void)
{
	nothing = malloc(1);
	release(nothing);
	release(nothing); /* NOLINT(clang-analyzer-unix.Malloc) */
	STAY();
}

static void visit_child(int depth);

/* NOLINTNEXTLINE(misc-no-recursion) */
FUNCTION void visit_node(int depth)
{
	if (!depth)
		crash_here();
	visit_child(depth - 1);
	STAY();
}

/* NOLINTNEXTLINE(misc-no-recursion) */
FUNCTION void visit_child(int depth)
{
	visit_node(depth);
	STAY();
}

FUNCTION void walk_for_ever(void)
{
	setrlimit(RLIMIT_STACK, &(struct rlimit){ STACK_SIZE, STACK_SIZE });
	visit_node(-1); /* where the recursion began */
	STAY();
}

FUNCTION void walk_deep(void)
{
	visit_node(2000);
	STAY();
}

FUNCTION void use_large_frame(void)
{
	volatile uint8_t buffer[4 * STACK_SIZE];

	buffer[0] = 1;
	count = buffer[0];
}

FUNCTION void large_frame(void)
{
	setrlimit(RLIMIT_STACK, &(struct rlimit){ STACK_SIZE, STACK_SIZE });
	use_large_frame();
	STAY();
}

/* It faults just past the top of the stack, which has not overflowed. */
FUNCTION void read_past_stack(void)
{
	for (volatile uint8_t *at = __builtin_frame_address(0);; at++)
		count = *at;
}

FUNCTION void *first_worker(void *unused)
{
	crash_here();
	return unused;
}

FUNCTION void *second_worker(void *unused)
{
	count = !*nothing;
	return unused;
}

FUNCTION void give_up_on(int number)
{
	(void)number;
	abort();
}

FUNCTION void in_thread(void)
{
	pthread_t thread;

	if (getenv("HANDLED"))
		signal(SIGSEGV, give_up_on);
	pthread_create(&thread, NULL, getenv("SECOND") ? second_worker : first_worker, NULL);
	pthread_join(thread, NULL);
}

const struct scene story_scenes[] = {
	{ "wrapped", serve },
	{ "hijack", hijack_late },
	{ "reraise", reraise },
	{ "lazy-handler", lazy_handler },
	{ "lazy-tail", lazy_tail },
	{ "assert", assert_either },
	{ "double-free", free_twice },
	{ "mutual", walk_for_ever },
	{ "deep", walk_deep },
	{ "large-frame", large_frame },
	{ "past-stack", read_past_stack },
	{ "in-thread", in_thread },
	{},
};
