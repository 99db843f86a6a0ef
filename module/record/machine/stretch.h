/* SPDX-License-Identifier: GPL-2.0 */
/*
 * While the whole machine is recorded, each CPU's trace is cut into stretches.  A stretch begins
 * with a PSB, and holds the user flow of one thread, in one program and with one set of rights.
 *
 * Relies on each exec raising self_exec_id, which the threads of a process have in common.
 */
#ifndef PTSNAP_RECORD_MACHINE_STRETCH_H
#define PTSNAP_RECORD_MACHINE_STRETCH_H

#include <linux/cred.h>
#include <linux/hash.h>
#include <linux/sched.h>
#include <linux/security.h>

/**
 * struct pts_owner - whose a stretch is.  It holds no reference.
 * @start_time: the thread's, which tells it from another with the same number
 * @exec_id: its self_exec_id, which each exec raises
 * @rights: a digest of its credentials
 * @tid: its global number; 0 if the stretch has no user mode
 * @tgid: that of its process
 */
struct pts_owner {
	u64 start_time;
	u64 exec_id;
	u64 rights;
	pid_t tid;
	pid_t tgid;
};

#define PTS_STRETCH_SWITCHED_IN BIT(0) /* it began at a task switch */
#define PTS_STRETCH_SWITCHED_OUT BIT(1) /* it ended at one */
#define PTS_STRETCH_FIRST BIT(2) /* it began at an exec, or at a change of rights */
#define PTS_STRETCH_LAST BIT(3) /* it ended at the thread's crash or exit */
#define PTS_STRETCH_HIDDEN \
	BIT(4) /* it has no user flow of its owner's, so its bytes are left out */
#define PTS_STRETCH_TORN BIT(5) /* its start is missing */
#define PTS_STRETCH_CUT_SHORT BIT(6) /* its end is missing */

/**
 * struct pts_stretch - a part of one CPU's trace
 * @owner: as at its start
 * @first_tsc: the TSC just before it
 * @last_tsc: the TSC just after it
 * @switches: how often its thread had been switched out before it
 * @size: in bytes, of as much as is left
 * @cpu: the CPU
 * @flags: PTS_STRETCH_*
 * @epoch: counts resets of the TSC
 */
struct pts_stretch {
	struct pts_owner owner;
	u64 first_tsc;
	u64 last_tsc;
	u64 switches;
	u32 size;
	u16 cpu;
	u8 flags;
	u8 epoch;
};

static inline u64 pts_mix(u64 digest, u64 word)
{
	return rol64((digest ^ word) * GOLDEN_RATIO_64, 32);
}

/*
 * The saved ids count too, so a program that had the same digest earlier could have done then all
 * that it can do now.  Any context.
 */
static inline u64 pts_rights_of(const struct cred *cred)
{
	u64 digest, capabilities;
	u32 label;

	security_cred_getsecid(cred, &label);
	memcpy(&capabilities, &cred->cap_permitted, sizeof(capabilities));
	digest = pts_mix(pts_mix(0, (unsigned long)cred->user_ns), label);
	digest = pts_mix(digest, (u64)__kuid_val(cred->uid) << 32 | __kgid_val(cred->gid));
	digest = pts_mix(digest, (u64)__kuid_val(cred->euid) << 32 | __kgid_val(cred->egid));
	digest = pts_mix(digest, (u64)__kuid_val(cred->suid) << 32 | __kgid_val(cred->sgid));
	return pts_mix(digest, capabilities);
}

/* Call with preemption off, or in an RCU read-side section. */
static inline struct pts_owner pts_owner_of(const struct task_struct *task)
{
	return (struct pts_owner){
		.start_time = task->start_time,
		.exec_id = READ_ONCE(task->self_exec_id),
		.rights = pts_rights_of(rcu_dereference_raw(task->real_cred)),
		.tid = task->pid,
		.tgid = task->tgid,
	};
}

static inline u64 pts_switches_of(const struct task_struct *task)
{
	return READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw);
}

/*
 * May the core of @reader show a stretch of @owner?  The reader's start_time is that of its
 * process, and its tid is 0 if any thread will do.
 */
static inline bool pts_owner_matches(const struct pts_owner *owner, const struct pts_owner *reader)
{
	return owner->tgid == reader->tgid && owner->start_time >= reader->start_time &&
	       owner->exec_id == reader->exec_id && owner->rights == reader->rights &&
	       (!reader->tid || owner->tid == reader->tid);
}

/* Did the thread run nothing between these two stretches? */
static inline bool pts_stretch_follows(const struct pts_stretch *next,
				       const struct pts_stretch *last)
{
	if ((next->flags & PTS_STRETCH_TORN) || (last->flags & PTS_STRETCH_CUT_SHORT))
		return false;
	if (last->flags & PTS_STRETCH_SWITCHED_OUT)
		return (next->flags & PTS_STRETCH_SWITCHED_IN) &&
		       next->switches == last->switches + 1;
	return next->first_tsc == last->last_tsc;
}

#endif
