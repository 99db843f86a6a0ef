/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CRASHES_H
#define CRASHES_H

/* Optimised as real programs are, but each of these keeps its name and its frame. */
#ifdef __clang__
#define FUNCTION static __attribute__((noinline))
#define RETPOLINE(kind) __attribute__((annotate(kind)))
#define PROTECTED
#else
#define FUNCTION static __attribute__((noipa))
#define RETPOLINE(kind) __attribute__((indirect_branch(kind)))
#define PROTECTED __attribute__((stack_protect))
#endif

/* After a call, so that it is no tail call. */
#define STAY() asm volatile("" : : : "memory")

struct scene {
	const char *name;
	void (*play)(void);
};

/* Each list ends with an empty one. */
extern const struct scene guilty_scenes[], innocent_scenes[], code_scenes[], story_scenes[],
	lock_scenes[];

/* Writes through a null pointer. */
void crash_here(void);
void do_nothing(void);

#endif
