// SPDX-License-Identifier: GPL-2.0
/*
 * The limits on the memory that buffers take.  perf's own limit is per address space,
 * root has none, and its pages are not charged to a memory cgroup.  Without ours, a
 * recorded fork loop could use up the machine's memory.
 */
#include <linux/lockdep.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#include "record/budget.h"

static unsigned int budget_mb = 256;
module_param(budget_mb, uint, 0644);
MODULE_PARM_DESC(budget_mb,
		 "Memory for all buffers, in MiB; at most a quarter of RAM is used (default 256)");

static unsigned int user_budget_mb = 64;
module_param(user_budget_mb, uint, 0644);
MODULE_PARM_DESC(user_budget_mb,
		 "Memory for each user who lacks CAP_IPC_LOCK, in MiB (default 64)");

/* The bytes that are charged to one user.  Each of that user's sessions holds a reference. */
struct pts_budget_account {
	struct list_head list;
	kuid_t uid;
	unsigned int references;
	size_t used;
};

/*
 * Protects @accounts, every account on it, and changes to @used.  Process context
 * only; none of our other locks nests inside it.
 */
static DEFINE_SPINLOCK(budget_lock);
static LIST_HEAD(accounts);
static size_t used;
static atomic64_t skipped[PTSNAP_NR_SKIPS];

static size_t machine_budget(void)
{
	return min_t(size_t, (size_t)READ_ONCE(budget_mb) * SZ_1M,
		     totalram_pages() / 4 * PAGE_SIZE);
}

static size_t user_budget(void)
{
	return (size_t)READ_ONCE(user_budget_mb) * SZ_1M;
}

static struct pts_budget_account *find_account(kuid_t uid)
{
	struct pts_budget_account *account;

	lockdep_assert_held(&budget_lock);

	list_for_each_entry(account, &accounts, list)
		if (uid_eq(account->uid, uid))
			return account;
	return NULL;
}

/*
 * Returns a reference to the account of @uid, which is created if need be, or NULL if
 * out of memory.  May sleep.
 */
struct pts_budget_account *pts_budget_account_get(kuid_t uid)
{
	struct pts_budget_account *account, *fresh;

	fresh = kzalloc(sizeof(*fresh), GFP_KERNEL);
	if (!fresh)
		return NULL;

	spin_lock(&budget_lock);
	account = find_account(uid);
	if (!account) {
		account = fresh;
		account->uid = uid;
		list_add(&account->list, &accounts);
		fresh = NULL;
	}
	account->references++;
	spin_unlock(&budget_lock);
	kfree(fresh);
	return account;
}

void pts_budget_account_put(struct pts_budget_account *account)
{
	lockdep_assert(in_task());

	spin_lock(&budget_lock);
	if (!--account->references) {
		list_del(&account->list);
		kfree(account);
	}
	spin_unlock(&budget_lock);
}

/*
 * Charge @size bytes to @account and to the machine.  Returns -EDQUOT if that would
 * exceed the user's budget, unless the user is @exempt, and -ENOSPC if it would exceed
 * the machine's.
 */
int pts_budget_charge(struct pts_budget_account *account, size_t size, bool exempt)
{
	int err = 0;

	lockdep_assert(in_task());

	spin_lock(&budget_lock);
	if (!exempt && account->used + size > user_budget()) {
		err = -EDQUOT;
	} else if (used + size > machine_budget()) {
		err = -ENOSPC;
	} else {
		account->used += size;
		WRITE_ONCE(used, used + size);
	}
	spin_unlock(&budget_lock);
	return err;
}

void pts_budget_refund(struct pts_budget_account *account, size_t size)
{
	lockdep_assert(in_task());

	spin_lock(&budget_lock);
	account->used -= size;
	WRITE_ONCE(used, used - size);
	spin_unlock(&budget_lock);
}

/* The bytes charged to all users; 0 means that we have no buffer.  Any context. */
size_t pts_budget_used(void)
{
	return READ_ONCE(used);
}

static enum ptsnap_skip skip_reason(int err)
{
	switch (err) {
	case -ENOSPC:
		return PTSNAP_SKIP_BUDGET;
	case -EDQUOT:
		return PTSNAP_SKIP_USER_BUDGET;
	case -EPERM:
		return PTSNAP_SKIP_MEMLOCK;
	case -ENOMEM:
		return PTSNAP_SKIP_NO_MEMORY;
	case -EBUSY:
		return PTSNAP_SKIP_BUSY;
	default:
		return PTSNAP_SKIP_ERROR;
	}
}

/* Count a task that the error @err left without a buffer, and return the reason.  Any context. */
enum ptsnap_skip pts_budget_count_skip(int err)
{
	enum ptsnap_skip reason = skip_reason(err);

	atomic64_inc(&skipped[reason]);
	return reason;
}

/* Fill in all of @status but its count of waiting tasks, as the user @uid should see it. */
void pts_budget_status(struct ptsnap_status *status, kuid_t uid, bool exempt)
{
	struct pts_budget_account *account;
	int i;

	lockdep_assert(in_task());

	status->budget = machine_budget();
	status->user_budget = exempt ? 0 : user_budget();
	for (i = 0; i < PTSNAP_NR_SKIPS; i++)
		status->skipped[i] = atomic64_read(&skipped[i]);

	spin_lock(&budget_lock);
	account = find_account(uid);
	status->user_used = account ? account->used : 0;
	status->used = used;
	spin_unlock(&budget_lock);
}

/* Every recorder holds a session, and every session an account, so any leak shows here. */
void pts_budget_exit(void)
{
	WARN_ON(used || !list_empty(&accounts));
}
