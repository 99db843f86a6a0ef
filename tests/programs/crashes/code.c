// SPDX-License-Identifier: GPL-2.0
/* Crashes in and after code that is hard to find. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "crashes.h"

#define PAGE 4096

typedef void (*caller)(void (*callee)(void));

/* push %rax; call *%rdi; pop %rax; ret */
static const char calls_back[] = "\x50\xff\xd7\x58\xc3";
/* xor %eax, %eax; jnz 1f; nop; 1: ret */
static const char returns[] = "\x31\xc0\x75\x01\x90\xc3";

static caller generate(void *page, int protection, const char *code, size_t size)
{
	page = page ?: mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (protection)
		mprotect(page, PAGE, protection);
	memcpy(page, code, size);
	if (protection && !(protection & PROT_EXEC))
		mprotect(page, PAGE, PROT_READ | PROT_EXEC);
	return (caller)page;
}

FUNCTION void through_generated(void)
{
	caller code = generate(NULL, PROT_WRITE, calls_back, sizeof(calls_back));

	code(do_nothing);
	code(crash_here);
	STAY();
}

static void rewrite(int first, int then)
{
	caller code = generate(NULL, first, returns, sizeof(returns));

	code(NULL);
	generate(code, then, calls_back, sizeof(calls_back));
	getppid();
	code(crash_here);
	STAY();
}

FUNCTION void rewrite_protected(void)
{
	rewrite(PROT_WRITE, PROT_WRITE);
	STAY();
}

FUNCTION void rewrite_in_place(void)
{
	rewrite(PROT_READ | PROT_WRITE | PROT_EXEC, 0);
	STAY();
}

static caller load(const char *library, const char *name, void **handle)
{
	*handle = dlopen(library, RTLD_NOW);
	return (caller)dlsym(*handle, name);
}

/* The second library takes the place of the first. */
FUNCTION void reuse_addresses(void)
{
	void *handle;

	load("libfirst.so", "first_library", &handle)(do_nothing);
	dlclose(handle);
	load("libsecond.so", "second_library", &handle)(crash_here);
	STAY();
}

FUNCTION void culprit_calls_closed(void)
{
	void *handle;
	caller code = load("libfirst.so", "first_library", &handle);

	dlclose(handle);
	code(do_nothing);
	STAY();
}

FUNCTION void read_the_clock(void)
{
	struct timespec now;

	for (int i = 0; i < 50; i++)
		clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	crash_here();
	STAY();
}

FUNCTION void run_another(void)
{
	execlp("walk", "walk", NULL);
}

const struct scene code_scenes[] = {
	{ "generated", through_generated },
	{ "rewritten", rewrite_protected },
	{ "rewritten-in-place", rewrite_in_place },
	{ "reused", reuse_addresses },
	{ "call-closed", culprit_calls_closed },
	{ "vdso", read_the_clock },
	{ "exec", run_another },
	{},
};
