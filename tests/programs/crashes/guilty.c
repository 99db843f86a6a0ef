// SPDX-License-Identifier: GPL-2.0
/* Crashes that a return or a branch causes.  In each, culprit_*() is to blame. */
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "crashes.h"

#define NON_CANONICAL UINT64_C(0x4141414141414141)
#define UNMAPPED UINT64_C(0x12345678)

static void (*volatile pointer)(void);
static char data[64];

static void aim(uint64_t address)
{
	pointer = (void (*)(void))address;
}

/* With @word 1 it overwrites its return address, and with 0 its caller's frame pointer. */
FUNCTION void culprit_overwrites(int word, uint64_t value)
{
	((volatile uint64_t *)__builtin_frame_address(0))[word] = value;
	do_nothing();
	STAY();
}

FUNCTION void return_unmapped(void)
{
	culprit_overwrites(1, UNMAPPED);
	STAY();
}

FUNCTION void secret(void)
{
	crash_here();
	STAY();
}

FUNCTION void return_to_code(void)
{
	culprit_overwrites(1, (uint64_t)secret);
	STAY();
}

FUNCTION void last_words(int number)
{
	(void)number;
	abort();
}

FUNCTION void return_handled(void)
{
	signal(SIGSEGV, last_words);
	culprit_overwrites(1, NON_CANONICAL);
	STAY();
}

FUNCTION PROTECTED void culprit_overflows(size_t size)
{
	char buffer[24];

	memset(buffer, 'A', size);
	asm volatile("" : : "r"(buffer) : "memory");
}

FUNCTION void canary_only(void)
{
	culprit_overflows(26);
	STAY();
}

FUNCTION void canary_and_return(void)
{
	culprit_overflows(64);
	STAY();
}

FUNCTION void culprit_calls(void)
{
	pointer();
	STAY();
}

FUNCTION void culprit_jumps(void)
{
	pointer();
}

FUNCTION RETPOLINE("thunk") void culprit_bounces(void)
{
	pointer();
	STAY();
}

#define WILD(name, address, culprit) \
	FUNCTION void name(void)     \
	{                            \
		aim(address);        \
		culprit();           \
		STAY();              \
	}

WILD(call_null, 0, culprit_calls)
WILD(call_data, (uint64_t)data, culprit_calls)
WILD(call_garbage, NON_CANONICAL, culprit_calls)
WILD(jump_unmapped, UNMAPPED, culprit_jumps)
WILD(jump_garbage, NON_CANONICAL, culprit_jumps)
WILD(bounce_unmapped, UNMAPPED, culprit_bounces)
WILD(bounce_garbage, NON_CANONICAL, culprit_bounces)

const struct scene guilty_scenes[] = {
	{ "return-unmapped", return_unmapped },
	{ "return-to-code", return_to_code },
	{ "return-handled", return_handled },
	{ "canary-only", canary_only },
	{ "canary-and-return", canary_and_return },
	{ "call-null", call_null },
	{ "call-data", call_data },
	{ "call-garbage", call_garbage },
	{ "jump-unmapped", jump_unmapped },
	{ "jump-garbage", jump_garbage },
	{ "bounce-unmapped", bounce_unmapped },
	{ "bounce-garbage", bounce_garbage },
	{},
};
