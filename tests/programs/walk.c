// SPDX-License-Identifier: GPL-2.0
/*
 * Runs every kind of branch, always in the same order, and then crashes.  A
 * single-step of it is the ground truth for a trace of it.
 */

#define ROUNDS 400
#define SIGUSR1 10
#define SA_SIGINFO 4
#define SA_RESTORER 0x04000000

#ifdef __x86_64__
#define NR_RT_SIGACTION 13
#define NR_GETPID 39
#define NR_KILL 62
#define SIGRETURN "mov $15, %eax; syscall"
#else
#define NR_RT_SIGACTION 174
#define NR_GETPID 20
#define NR_KILL 37
#define SIGRETURN "mov $173, %eax; int $0x80"
#endif

static unsigned long seed = 1;
static unsigned char pages[8][4096];
static void *jump_buffer[5];
static int *nowhere;

static long call_kernel(long number, long a, long b, long c, long d)
{
#ifdef __x86_64__
	register long r10 asm("r10") = d;

	asm volatile("syscall"
		     : "+a"(number)
		     : "D"(a), "S"(b), "d"(c), "r"(r10)
		     : "rcx", "r11", "memory");
#else
	asm volatile("int $0x80" : "+a"(number) : "b"(a), "c"(b), "d"(c), "S"(d) : "memory");
#endif
	return number;
}

static unsigned long next_random(void)
{
	seed = (seed * 1103515245 + 12345) & 0x7fffffff;
	return seed >> 8;
}

/* NOLINTNEXTLINE(misc-no-recursion): deeper than the 64 returns that PT compresses */
static void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	seed++;
}

static void count_bits(void)
{
	for (unsigned long value = next_random(); value; value >>= 1)
		if (value & 1)
			next_random();
}

static void touch_page(void)
{
	pages[next_random() % 8][0]++;
}

static void on_signal(void)
{
	touch_page();
}

static void __attribute__((naked)) return_from_signal(void)
{
	asm(SIGRETURN);
}

static void take_signal(void)
{
	call_kernel(NR_KILL, call_kernel(NR_GETPID, 0, 0, 0, 0), SIGUSR1, 0, 0);
}

static void throw(void)
{
	__builtin_longjmp(jump_buffer, 1);
}

static void try_and_catch(void)
{
	if (!__builtin_setjmp(jump_buffer))
		throw();
	next_random();
}

static void (*const actions[])(void) = { count_bits, touch_page, take_signal, try_and_catch };

static void call_directly(void)
{
	actions[next_random() % 4]();
}

#ifndef __clang__
__attribute__((indirect_branch("thunk")))
#endif
static void
call_by_retpoline(void)
{
	actions[next_random() % 4]();
}

static void crash_here(void)
{
	asm volatile("movl $1, (%0)" : : "r"(nowhere) : "memory");
}

static void give_up(void)
{
	crash_here();
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void _start(void);

void _start(void)
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
{
	static const struct {
		void (*handler)(void);
		unsigned long flags;
		void (*restorer)(void);
		unsigned long long mask;
	} action = { on_signal, SA_SIGINFO | SA_RESTORER, return_from_signal, 0 };

	call_kernel(NR_RT_SIGACTION, SIGUSR1, (long)&action, 0, sizeof(action.mask));
	for (int round = 0; round < ROUNDS; round++) {
		call_directly();
		call_by_retpoline();
		descend((int)(next_random() % 100));
	}
	give_up();
}
