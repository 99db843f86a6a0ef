// SPDX-License-Identifier: GPL-2.0
/*
 * All live recorders, by id for perffs and by task for the tracepoints.
 * Nothing here sleeps or allocates.
 */
#include <linux/hashtable.h>
#include <linux/lockdep.h>

#include "record/jobs.h"
#include "record/registry.h"
#include "record/share.h"

/*
 * Protects the tree @by_id, and changes to the hash table @by_task, which is read
 * under RCU.  Process context only; no other lock nests inside it.
 */
static DEFINE_SPINLOCK(registry_lock);
static struct rb_root by_id;
static DEFINE_HASHTABLE(by_task, 10);

#define recorder_of(node) rb_entry(node, struct pts_recorder, by_id)

static bool id_less(struct rb_node *a, const struct rb_node *b)
{
	return recorder_of(a)->target.id < recorder_of(b)->target.id;
}

/*
 * Returns @task's recorder, or NULL, for a caller in an RCU read-side section.  This
 * lookup is all that the module costs a task that is not recorded.
 */
struct pts_recorder *pts_registry_find_task(const struct task_struct *task)
{
	struct pts_recorder *recorder;

	RCU_LOCKDEP_WARN(!rcu_read_lock_held(), "recorder looked up outside RCU");

	hash_for_each_possible_rcu(by_task, recorder, by_task, (unsigned long)task)
		if (recorder->target.task == task)
			return recorder;
	return NULL;
}

/* Returns a new reference to @task's recorder, or NULL. */
struct pts_recorder *pts_registry_get_task(const struct task_struct *task)
{
	struct pts_recorder *recorder;

	rcu_read_lock();
	recorder = pts_registry_find_task(task);
	if (recorder && !kref_get_unless_zero(&recorder->kref))
		recorder = NULL;
	rcu_read_unlock();
	return recorder;
}

/*
 * Register @recorder; the registry takes a reference of its own.  Returns -EEXIST if
 * the task has a recorder already.  Returns -ESRCH if @parent is given and has been
 * removed, so that a child that is forked during a stop does not escape it.
 */
int pts_registry_add(struct pts_recorder *recorder, const struct pts_recorder *parent)
{
	struct task_struct *task = recorder->target.task;
	int err = 0;

	lockdep_assert(in_task());

	if (task)
		pts_process_join(recorder);
	rcu_read_lock();
	spin_lock(&registry_lock);
	if (parent && !pts_registry_has(parent)) {
		err = -ESRCH;
	} else if (task && pts_registry_find_task(task)) {
		err = -EEXIST;
	} else {
		kref_get(&recorder->kref);
		rb_add(&recorder->by_id, &by_id, id_less);
		if (task)
			hash_add_rcu(by_task, &recorder->by_task, (unsigned long)task);
	}
	spin_unlock(&registry_lock);
	rcu_read_unlock();
	if (task && err)
		pts_process_leave(recorder);
	return err;
}

/*
 * Unregister @recorder, to which the caller holds a reference.  Returns false if it
 * was not registered.
 */
bool pts_registry_remove(struct pts_recorder *recorder)
{
	bool registered;

	lockdep_assert(in_task());

	spin_lock(&registry_lock);
	registered = pts_registry_has(recorder);
	if (registered) {
		rb_erase(&recorder->by_id, &by_id);
		RB_CLEAR_NODE(&recorder->by_id);
		hash_del_rcu(&recorder->by_task);
	}
	spin_unlock(&registry_lock);
	if (!registered)
		return false;
	if (recorder->target.task) {
		pts_share_forget(recorder);
		pts_process_leave(recorder);
		pts_jobs_cancel(recorder);
		pts_hold_cancel(recorder);
	}
	pts_recorder_put(recorder);
	return true;
}

/* Returns a new reference to the first recorder whose id is at least @id, or NULL. */
struct pts_recorder *pts_registry_get_from(u64 id)
{
	struct pts_recorder *found = NULL;
	struct rb_node *node;

	lockdep_assert(in_task());

	spin_lock(&registry_lock);
	node = by_id.rb_node;
	while (node) {
		if (recorder_of(node)->target.id >= id) {
			found = recorder_of(node);
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	if (found)
		kref_get(&found->kref);
	spin_unlock(&registry_lock);
	return found;
}

/* Put @recorder, and return a new reference to the one with the next higher id, or NULL. */
struct pts_recorder *pts_registry_next(struct pts_recorder *recorder)
{
	u64 id = recorder->target.id;

	pts_recorder_put(recorder);
	return pts_registry_get_from(id + 1);
}
