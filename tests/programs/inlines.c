// SPDX-License-Identifier: GPL-2.0
/*
 * Crashes in a function that is inlined twice over.  cli/debuginfo builds it in many ways, each
 * time together with a second copy that has -DOTHER, so that there are two units.
 */
#ifdef OTHER
#define crash other_crash
#endif

static inline __attribute__((always_inline)) void store(volatile int *where, int value)
{
	where[value & 1] = value * 3;
	where[2] = value + 7;
}

static inline __attribute__((always_inline)) void update(volatile int *where, int value)
{
	store(where, value ^ 5);
	where[3] = value;
}

static __attribute__((noinline, used)) void crash(volatile int *where, int value)
{
	update(where, value);
	where[4] = 0;
}

#ifndef OTHER
int main(int argc, char **argv)
{
	crash((volatile int *)argv[argc], argc);
	return 0;
}
#endif
