/* SPDX-License-Identifier: GPL-2.0 */
/* A slot is a tape in a fixed pool, which a thread has until another needs it more. */
#ifndef PTSNAP_RECORD_MACHINE_SLOTS_H
#define PTSNAP_RECORD_MACHINE_SLOTS_H

#include <linux/sizes.h>

#include "record/machine/tape.h"

#define PTS_SMALL_SLOT_SIZE SZ_16K
#define PTS_LARGE_SLOT_SIZE SZ_256K

/* What a slot holds.  A thread has at most one of each use. */
enum pts_use {
	PTS_USE_NONE,
	/* In a small slot, the end of the thread's trace.  Of two uses the lower gives way. */
	PTS_USE_EXITED,
	PTS_USE_ALIVE,
	/* In a large one, what ran before: */
	PTS_USE_KILLED, /* another thread's crash */
	PTS_USE_MESSAGE, /* the kernel's message about its fault */
	PTS_USE_CRASH, /* the signal that dumps its core */
};

/**
 * struct pts_slot - a tape, and whose it is
 * @busy: a try-lock on the rest, held with preemption off.  Whoever finds it taken gives up,
 *	unless that caller may sleep.
 * @use: what it holds
 * @owner: the thread, as at the last copy
 * @used: jiffies at the last copy
 * @own_tid: the number that a thread which has exited had in its own PID namespace
 * @comm: that thread's name
 * @tape: its stretches
 */
struct pts_slot {
	atomic_t busy;
	enum pts_use use;
	struct pts_owner owner;
	unsigned long used;
	pid_t own_tid;
	char comm[TASK_COMM_LEN];
	struct pts_kept_buffer tape;
};

struct pts_slot *pts_slots_find(const struct pts_owner *owner, enum pts_use use);
struct pts_slot *pts_slots_claim(const struct pts_owner *owner, enum pts_use use);
void pts_slots_free(const struct pts_owner *owner, enum pts_use use);
struct pts_slot *pts_slots_next(pid_t tgid, unsigned int *index);
int pts_slots_create(struct pts_session *session);
void pts_slots_destroy(void);

static inline void pts_slot_unlock(struct pts_slot *slot)
{
	atomic_set_release(&slot->busy, 0);
}

#endif
