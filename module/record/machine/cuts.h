/* SPDX-License-Identifier: GPL-2.0 */
/* Cutting each CPU's trace into stretches, and copying those out of its ring. */
#ifndef PTSNAP_RECORD_MACHINE_CUTS_H
#define PTSNAP_RECORD_MACHINE_CUTS_H

#include "record/events.h"
#include "record/machine/tape.h"

/**
 * struct pts_cut - how to cut
 * @next: the task whose stretch begins, or NULL for the current one
 * @cred: the credentials that it is about to take, or NULL
 * @ends: flags for the stretch that ends
 * @begins: flags for the one that begins
 * @tape: if given, it gets the stretches of @reader that the CPU has and it lacks
 * @reader: see pts_owner_matches(); NULL for the current thread, whose slot is then copied too
 */
struct pts_cut {
	const struct task_struct *next;
	const struct cred *cred;
	u8 ends, begins;
	struct pts_kept_buffer *tape;
	const struct pts_owner *reader;
};

size_t pts_cut(const struct pts_cut *cut);
void pts_cuts_switch(const struct task_struct *next);
void pts_cuts_set_hidden(bool hidden);
const struct pts_stretch *pts_cuts_current(void);
void pts_cuts_disown(void);
bool pts_cuts_in_progress(void);
void pts_cuts_call_after(void (*function)(void));

void pts_cuts_copy(int cpu, const struct pts_owner *reader, struct pts_kept_buffer *tape);
struct pts_events *pts_cuts_events(int cpu);
u8 pts_cuts_epoch(void);
void pts_cuts_new_epoch(void);
size_t pts_cuts_log_size(void);
int pts_cuts_watch(int cpu, struct pts_events *events);
void pts_cuts_begin(int cpu);
void pts_cuts_unwatch(const struct pts_events *events);

/* Keeps the CPUs watched or not, and the slots in place.  Nothing waits for the reaper under it. */
extern struct mutex pts_cuts_lock;

#endif
