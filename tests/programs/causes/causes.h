/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Crashes whose cause is far from their fault.  "causes" lists them, and "causes NAME" runs one.
 * A comment "guilty: NAME" marks each line that a report may blame.  A scene with no such
 * line has no cause that a report could know.  Where the compiler merges two return
 * statements, the condition that chose one is marked too.
 */
#ifndef PTSNAP_TESTS_CAUSES_H
#define PTSNAP_TESTS_CAUSES_H

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noipa))

struct scene {
	const char *name;
	void (*run)(void);
};

#define SCENE(name)                                                                             \
	static void scene_##name(void);                                                         \
	__attribute__((used, section("scenes"),                                                 \
		       aligned(16))) static const struct scene entry_##name = { #name,          \
										scene_##name }; \
	static APART void scene_##name(void)

#ifdef __cplusplus
extern "C" {
#endif

extern volatile long sink;

/* Ordinary work in the C library, of about 1,500 instructions a round, and on the heap. */
void chores(int rounds);

/* Run @work in a new thread.  It then waits for ever, unless it @exits. */
void in_thread(void (*work)(void), int exits);

#ifdef __cplusplus
}
#endif

#endif
