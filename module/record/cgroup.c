// SPDX-License-Identifier: GPL-2.0
/*
 * Bounding the buffers of a memory cgroup's tasks.  perf does not charge its pages to a
 * cgroup, and no export lets us do so.  A container could thus hold far more than its
 * limit.  Instead, the buffers of the tasks in and below each cgroup may come to a quarter
 * of its limit.  As with the kernel's own charges, a task that moves leaves its charge
 * behind.
 *
 * Relies on a cgroup's limit being the "max" of its "memory" page counter.
 */
#include <linux/hashtable.h>
#include <linux/lockdep.h>
#include <linux/memcontrol.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#include "record/cgroup.h"

#define SHARE 4

/*
 * The bytes of buffer in and below one cgroup, to which this holds a reference.  An
 * account exists only while @used is not 0, and so its @parent outlasts it.
 */
struct pts_cgroup_account {
	struct hlist_node node;
	struct mem_cgroup *memcg;
	struct pts_cgroup_account *parent;
	size_t used;
};

/* Protects @accounts and all that is in it.  None of our other locks nests inside it. */
static DEFINE_MUTEX(accounts_lock);
static DEFINE_HASHTABLE(accounts, 8);

/* Returns the account of @memcg, or a new and empty one, or NULL if out of memory. */
static struct pts_cgroup_account *get_account(struct mem_cgroup *memcg)
{
	struct pts_cgroup_account *account;

	lockdep_assert_held(&accounts_lock);

	hash_for_each_possible(accounts, account, node, (unsigned long)memcg)
		if (account->memcg == memcg)
			return account;
	account = kzalloc(sizeof(*account), GFP_KERNEL);
	if (!account)
		return NULL;
	css_get(&memcg->css);
	account->memcg = memcg;
	hash_add(accounts, &account->node, (unsigned long)memcg);
	return account;
}

static void refund(struct pts_cgroup_account *account, size_t size)
{
	struct pts_cgroup_account *parent;

	lockdep_assert_held(&accounts_lock);

	for (; account; account = parent) {
		parent = account->parent;
		account->used -= size;
		if (account->used)
			continue;
		hash_del(&account->node);
		css_put(&account->memcg->css);
		kfree(account);
	}
}

static struct pts_cgroup_account *charge(struct mem_cgroup *memcg, size_t size)
{
	struct pts_cgroup_account *first = NULL, **link = &first, *account;
	int err = 0;

	lockdep_assert_held(&accounts_lock);

	/*
	 * An account that exists has all its ancestors, so get_account() can fail only above
	 * new ones.  Their chain ends there, and refund() undoes exactly what was charged.
	 */
	for (; memcg; memcg = parent_mem_cgroup(memcg), link = &account->parent) {
		account = get_account(memcg);
		if (!account) {
			err = -ENOMEM;
			break;
		}
		*link = account;
		account->used += size;
		if (account->used / PAGE_SIZE > READ_ONCE(memcg->memory.max) / SHARE)
			err = PTS_CGROUP_FULL;
	}
	if (!err)
		return first;
	refund(first, size);
	return ERR_PTR(err);
}

/*
 * Charge @size bytes, which is not 0, to @task's memory cgroup and its ancestors.  Returns
 * the account to refund, NULL if there is nothing to charge, or an ERR_PTR().  May sleep.
 */
struct pts_cgroup_account *pts_cgroup_charge(struct task_struct *task, size_t size)
{
	struct pts_cgroup_account *account;
	struct mem_cgroup *memcg;

	if (!task || mem_cgroup_disabled())
		return NULL;
	memcg = mem_cgroup_from_css(task_get_css(task, memory_cgrp_id));
	mutex_lock(&accounts_lock);
	account = charge(memcg, size);
	mutex_unlock(&accounts_lock);
	mem_cgroup_put(memcg);
	return account;
}

/* Give back all or part of a charge.  @account may be NULL.  May sleep. */
void pts_cgroup_refund(struct pts_cgroup_account *account, size_t size)
{
	mutex_lock(&accounts_lock);
	refund(account, size);
	mutex_unlock(&accounts_lock);
}
