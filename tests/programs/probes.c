// SPDX-License-Identifier: GPL-2.0
/*
 * probes retpoline|longjmp|deferred: run one short sequence many times, each between two
 * system calls, and then crash.  Its packets show what the SDM leaves to the processor.
 */
#include <string.h>
#include <sys/syscall.h>

#define ROUNDS 1000

/* The sequence may call, so it steps over the red zone. */
#define PROBE(sequence)                                                        \
	asm volatile("sub $128, %%rsp; mov %0, %%eax; syscall\n" sequence "\n" \
		     "9: mov %0, %%eax; syscall; add $128, %%rsp"              \
		     :                                                         \
		     : "i"(SYS_getppid)                                        \
		     : "rax", "rcx", "r11", "memory", "cc")

static int *nowhere;

/* A return to elsewhere, and then a true one: a TNT bit only if the first popped the stack. */
static void retpoline(void)
{
	PROBE("call 1f; jmp 9f\n"
	      "1: call 2f; ud2\n"
	      "2: lea 3f(%%rip), %%rax; mov %%rax, (%%rsp); ret\n"
	      "3: ret");
}

/* A jump out of a call, and then two true returns: TIPs, unless the stack is searched. */
static void long_jump(void)
{
	PROBE("call 1f; jmp 9f\n"
	      "1: call 2f; ret\n"
	      "2: call 3f; ud2\n"
	      "3: add $8, %%rsp; lea 4f(%%rip), %%rax; jmp *%%rax\n"
	      "4: ret");
}

/* An indirect jump between two conditional ones: one TNT has both if the TIP is deferred. */
static void deferred(void)
{
	PROBE("xor %%eax, %%eax; jnz 9f; lea 1f(%%rip), %%rax; jmp *%%rax\n"
	      "1: jnz 9f");
}

int main(int argc, char **argv)
{
	void (*probe)(void) = deferred;

	if (argc > 1 && !strcmp(argv[1], "retpoline"))
		probe = retpoline;
	if (argc > 1 && !strcmp(argv[1], "longjmp"))
		probe = long_jump;
	for (int round = 0; round < ROUNDS; round++)
		probe();
	asm volatile("movl $1, (%0)" : : "r"(nowhere) : "memory");
	return 0;
}
