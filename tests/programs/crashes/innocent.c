// SPDX-License-Identifier: GPL-2.0
/* Crashes with a sound stack, most of them after calls and returns that do not pair. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "crashes.h"

#define ROUNDS 100

static void (*volatile pointer)(void) = do_nothing;
static volatile int ticks;
static sigjmp_buf landing;

static inline __attribute__((always_inline)) void inner_inline(void)
{
	crash_here(); /* the inlined call */
	STAY();
}

static inline __attribute__((always_inline)) void outer_inline(void)
{
	inner_inline();
}

FUNCTION void first_step(void)
{
	STAY();
}

FUNCTION void second_step(void)
{
	do_nothing();
	STAY();
}

FUNCTION void loop(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		first_step();
		second_step();
	}
	outer_inline();
}

FUNCTION void give_up(void)
{
	abort();
}

/* NOLINTNEXTLINE(misc-no-recursion) */
FUNCTION void recurse(int depth)
{
	if (depth >= 0)
		recurse(depth + 1);
	STAY();
}

FUNCTION void overflow_stack(void)
{
	setrlimit(RLIMIT_STACK, &(struct rlimit){ 256 << 10, 256 << 10 });
	recurse(0);
	STAY();
}

/* The outermost of several frames of one function is the one that is jumped to. */
/* NOLINTNEXTLINE(misc-no-recursion) */
FUNCTION void climb(int depth)
{
	if (!depth && sigsetjmp(landing, 0)) {
		if (++ticks == ROUNDS)
			crash_here();
		STAY();
		return;
	}
	if (depth == 5)
		siglongjmp(landing, 1);
	climb(depth + 1);
	STAY();
}

FUNCTION void jump_back(void)
{
	for (;;)
		climb(0);
}

FUNCTION void count_tick(int number)
{
	(void)number;
	second_step();
	ticks++;
}

FUNCTION void leave_handler(int number)
{
	siglongjmp(landing, number);
}

FUNCTION void crash_in_handler(int number)
{
	(void)number;
	crash_here();
	STAY();
}

FUNCTION void take_signals(void)
{
	signal(SIGALRM, count_tick);
	signal(SIGUSR1, count_tick);
	signal(SIGUSR2, leave_handler);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 1000 }, { 0, 1000 } }, NULL);
	while (ticks < 5)
		second_step();
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
	raise(SIGUSR1);
	if (!sigsetjmp(landing, 1))
		raise(SIGUSR2);
	signal(SIGUSR1, crash_in_handler);
	raise(SIGUSR1);
	STAY();
}

static ucontext_t scheduler, coroutines[2];

FUNCTION void yield_from_first(void)
{
	swapcontext(&coroutines[0], &scheduler);
	STAY();
}

FUNCTION void first_coroutine(void)
{
	for (;;)
		yield_from_first();
}

FUNCTION void yield_from_second(int round)
{
	swapcontext(&coroutines[1], &scheduler);
	if (round == ROUNDS)
		crash_here();
	STAY();
}

FUNCTION void second_coroutine(void)
{
	for (int round = 0;; round++)
		yield_from_second(round);
}

FUNCTION void start_coroutine(ucontext_t *context, void (*function)(void))
{
	getcontext(context);
	context->uc_stack = (stack_t){ .ss_sp = malloc(1 << 16), .ss_size = 1 << 16 };
	context->uc_link = &scheduler;
	makecontext(context, function, 0);
}

FUNCTION void switch_contexts(void)
{
	start_coroutine(&coroutines[0], first_coroutine);
	start_coroutine(&coroutines[1], second_coroutine);
	for (int turn = 0;; turn++)
		swapcontext(&scheduler, &coroutines[turn % 2]);
}

FUNCTION void finish_context(void)
{
	start_coroutine(&coroutines[0], second_step);
	swapcontext(&scheduler, &coroutines[0]);
	crash_here();
	STAY();
}

FUNCTION RETPOLINE("thunk") void by_thunk(void)
{
	pointer();
	STAY();
}

FUNCTION RETPOLINE("thunk-inline") void by_inline_thunk(void)
{
	pointer();
	STAY();
}

FUNCTION void tail_call(void)
{
	second_step();
}

FUNCTION void bounce(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		by_thunk();
		by_inline_thunk();
		tail_call();
	}
	pointer = crash_here;
	by_thunk();
	STAY();
}

FUNCTION void crash_by_tail_call(void)
{
	crash_here();
}

FUNCTION void *sleep_for_ever(void *unused)
{
	for (__atomic_add_fetch(&ticks, 1, __ATOMIC_SEQ_CST);;)
		pause();
	return unused;
}

FUNCTION void with_threads(void)
{
	pthread_t thread;

	for (int i = 0; i < 3; i++)
		pthread_create(&thread, NULL, sleep_for_ever, NULL);
	do
		usleep(100000);
	while (ticks < 3);
	crash_here();
	STAY();
}

const struct scene innocent_scenes[] = {
	{ "loop", loop },
	{ "abort", give_up },
	{ "recursion", overflow_stack },
	{ "longjmp", jump_back },
	{ "signals", take_signals },
	{ "swapcontext", switch_contexts },
	{ "context-ends", finish_context },
	{ "retpolines", bounce },
	{ "tail-call", crash_by_tail_call },
	{ "threads", with_threads },
	{},
};
