// SPDX-License-Identifier: GPL-2.0
/*
 * The limits on our memory.  perf's own limit is per address space, root has
 * none, and its pages escape the memory cgroup; so a fork loop would otherwise
 * take the machine.
 */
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

struct pts_budget_account {
	struct list_head list;
	kuid_t uid;
	unsigned int references;
	size_t used;
};

/* Guards the accounts and @used.  Process context; innermost. */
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

	list_for_each_entry(account, &accounts, list)
		if (uid_eq(account->uid, uid))
			return account;
	return NULL;
}

/* May sleep.  Returns NULL if out of memory. */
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
	spin_lock(&budget_lock);
	if (!--account->references) {
		list_del(&account->list);
		kfree(account);
	}
	spin_unlock(&budget_lock);
}

/*
 * Returns -EDQUOT if the user's budget is spent, unless @exempt from that, and
 * -ENOSPC if the machine's is.
 */
int pts_budget_charge(struct pts_budget_account *account, size_t size, bool exempt)
{
	int err = 0;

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
	spin_lock(&budget_lock);
	account->used -= size;
	WRITE_ONCE(used, used - size);
	spin_unlock(&budget_lock);
}

/* Any context. */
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

/* Count a task that @err left without a buffer.  Any context. */
enum ptsnap_skip pts_budget_count_skip(int err)
{
	enum ptsnap_skip reason = skip_reason(err);

	atomic64_inc(&skipped[reason]);
	return reason;
}

void pts_budget_status(struct ptsnap_status *status, kuid_t uid, bool exempt)
{
	struct pts_budget_account *account;
	int i;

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

/* Every recorder holds an origin and every origin an account, so any leak shows here. */
void pts_budget_exit(void)
{
	WARN_ON(used || !list_empty(&accounts));
}
