// SPDX-License-Identifier: GPL-2.0
/*
 * handlers WAY: crash with a signal handler, as servers and runtimes do.  The fault that
 * matters is in fatal_fault(), after lead_up(); each handler's log fills the ring.
 */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <ucontext.h>
#include <unistd.h>

#define KEEP_FRAME() asm volatile("" : : : "memory")
#define FAULT_SIZE 3

static sigjmp_buf recovery;
static const char *way;

static int is(const char *name)
{
	return !strcmp(way, name);
}

static void write_line(void)
{
	KEEP_FRAME();
}

/* Each call is some three bytes of trace. */
static void write_log(long lines)
{
	void (*volatile line)(void) = write_line;

	while (lines--)
		line();
}

static inline __attribute__((always_inline)) void store_to(long address)
{
	asm volatile("movb $1, (%%rax)" : : "a"(address) : "memory");
}

static void lead_up(void)
{
	KEEP_FRAME();
}

static void fatal_fault(void)
{
	if (is("abort"))
		abort();
	store_to(0x10);
}

static void serve(void)
{
	lead_up();
	fatal_fault();
	KEEP_FRAME();
}

static void expected_fault(void)
{
	store_to(0x20);
}

static void second_fault(void)
{
	store_to(0x30);
}

static void crash_handler(int signal_number, siginfo_t *info, void *context)
{
	if (info->si_addr == (void *)0x20 && is("longjmp"))
		siglongjmp(recovery, 1);
	if (info->si_addr == (void *)0x20) {
		((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] += FAULT_SIZE;
		return;
	}
	write_log(is("brief") ? 10 : 200000);
	if (is("nested") && info->si_addr == (void *)0x10)
		second_fault();
	if (is("setuid") && (setuid(1000) || prctl(PR_SET_DUMPABLE, 1)))
		_exit(1);
	if (is("exec"))
		execlp("victim", "victim", "crash", "0", NULL);
	signal(signal_number, SIG_DFL);
	if (is("return") || is("abort"))
		return;
	if (is("raise"))
		raise(signal_number);
	if (is("kill") && !kill(getpid(), signal_number))
		pause();
	if (is("hang"))
		pause();
	abort();
}

static void *serve_in_thread(void *unused)
{
	serve();
	return unused;
}

static void abort_now(void)
{
	abort();
}

/* The unused buffer covers the frame of the last signal, which so stays intact. */
static void with_large_frame(void (*function)(void))
{
	char unused[1 << 15];

	asm volatile("" : : "r"(unused));
	function();
	KEEP_FRAME();
}

/* Between the faults come a little trace, a lot, and more than the ring holds. */
static void fault_on_purpose(void)
{
	static const long lines[] = { 0, 3, 10000, 0, 100000, 1, 87382, 0, 50 };

	for (volatile int i = 0; i < 2000; i++) {
		if (!sigsetjmp(recovery, 1))
			expected_fault();
		write_log(i < 1991 ? i % 7 : lines[i - 1991]);
	}
}

int main(int argc, char **argv)
{
	struct sigaction action = { .sa_sigaction = crash_handler,
				    .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK };
	static char other_stack[1 << 16];
	pthread_t thread;

	way = argc > 1 ? argv[1] : "";
	sigaction(is("abort") ? SIGABRT : SIGSEGV, &action, NULL);
	if (is("return") || is("nested"))
		sigaltstack(&(stack_t){ other_stack, 0, sizeof(other_stack) }, NULL);
	if (is("longjmp") || is("expected"))
		fault_on_purpose();
	if (is("stale") || is("stale-then-fatal")) {
		expected_fault();
		with_large_frame(is("stale") ? abort_now : serve);
	}
	if (is("kill") && !pthread_create(&thread, NULL, serve_in_thread, NULL))
		pthread_join(thread, NULL);
	serve();
	return 1;
}
