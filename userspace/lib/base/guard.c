// SPDX-License-Identifier: GPL-2.0
/* Outliving a bad pointer, a division by zero or a runaway recursion in somebody else's code. */
#include <setjmp.h>
#include <signal.h>

#include "base/guard.h"

static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE };
static struct sigaction before[ARRAY_SIZE(faults)];
static _Thread_local sigjmp_buf *escape;

/* A fault anywhere else happens again, under the handler that it had before. */
static void take_fault(int number)
{
	if (escape)
		siglongjmp(*escape, 1);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		if (faults[i] == number)
			sigaction(number, &before[i], NULL);
	raise(number);
}

/* Once, and with no signal blocked, since a system call for each run would cost more than it. */
static void install(void)
{
	const struct sigaction action = { .sa_handler = take_fault,
					  .sa_flags = SA_ONSTACK | SA_NODEFER };
	static char stack[1 << 16];
	static bool installed;
	stack_t present;

	if (installed)
		return;
	installed = true;
	if (!sigaltstack(NULL, &present) && (present.ss_flags & SS_DISABLE))
		sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		sigaction(faults[i], &action, &before[i]);
}

bool guard_run(void (*work)(void *context), void *context)
{
	sigjmp_buf here;

	install();
	if (sigsetjmp(here, 0)) {
		escape = NULL;
		return false;
	}
	escape = &here;
	work(context);
	escape = NULL;
	return true;
}
