// SPDX-License-Identifier: GPL-2.0
/*
 * The limits on the memory that buffers take, and the copies of them that open perffs
 * files hold.  perf's own limit is per address space, and root has none.  Without ours, a
 * recorded fork loop could use up the machine's memory.
 */
#include <linux/cpumask.h>
#include <linux/lockdep.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/user_namespace.h>

#include "record/budget.h"
#include "record/cgroup.h"

/* pts_budget_init() replaces this with the default for the machine. */
#define UNSET UINT_MAX

static unsigned int budget_mb = UNSET;
module_param(budget_mb, uint, 0644);
MODULE_PARM_DESC(
	budget_mb,
	"Memory for all buffers, in MiB; at most a quarter of RAM is used (default 256, and 3 for each CPU beyond 32)");

static unsigned int user_budget_mb = 64;
module_param(user_budget_mb, uint, 0644);
MODULE_PARM_DESC(user_budget_mb,
		 "Memory for each user who lacks CAP_IPC_LOCK, in MiB (default 64)");

/* The bytes that are charged to one user.  Each session and each copy holds a reference. */
struct pts_budget_account {
	struct list_head list;
	kuid_t uid;
	unsigned int references;
	unsigned int copies;
	size_t used;
};

/*
 * Protects @accounts, every account on it, @copied, and changes to @used.  Process
 * context only; none of our other locks nests inside it.
 */
static DEFINE_SPINLOCK(budget_lock);
static LIST_HEAD(accounts);
static size_t used; /* by buffers */
static size_t copied; /* by open perffs files */
static atomic64_t skipped[PTSNAP_NR_SKIPS];

/* In MiB.  A CPU's default buffers take 1.2 MiB, so "cpus=all" fits on any machine. */
unsigned int pts_budget_default(unsigned int nr_cpus)
{
	return max(256U, 160 + 3 * nr_cpus);
}

/*
 * The user whose budget @cred spends.  Whoever makes a user namespace may be given
 * thousands of uids in it, so all of them count as that user, unless root made it.
 */
kuid_t pts_budget_payer(const struct cred *cred)
{
	const struct user_namespace *ns;
	kuid_t uid = cred->fsuid;

	for (ns = cred->user_ns; ns->parent; ns = ns->parent)
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			uid = ns->owner;
	return uid;
}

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

static int check_room(const struct pts_budget_account *account, size_t size, bool exempt)
{
	lockdep_assert_held(&budget_lock);

	if (!exempt && account->used + size > user_budget())
		return -EDQUOT;
	return used + copied + size > machine_budget() ? -ENOSPC : 0;
}

/*
 * Charge @size bytes of buffer to @account and to the machine.  Returns -EDQUOT if that
 * would exceed the user's budget, unless the user is @exempt, and -ENOSPC if it would
 * exceed the machine's.
 */
int pts_budget_charge(struct pts_budget_account *account, size_t size, bool exempt)
{
	int err;

	lockdep_assert(in_task());

	spin_lock(&budget_lock);
	err = check_room(account, size, exempt);
	if (!err) {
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

/*
 * Charge the user @uid for an open perffs file of @size bytes.  A user's first is never
 * refused, or a full budget would keep a trace from being saved; nor is that of a user who
 * is @exempt, and so could lock any amount of memory.  Returns as pts_budget_charge()
 * does, or -ENOMEM.  May sleep.
 */
int pts_budget_charge_copy(kuid_t uid, size_t size, bool exempt)
{
	struct pts_budget_account *account = pts_budget_account_get(uid);
	int err;

	if (!account)
		return -ENOMEM;
	spin_lock(&budget_lock);
	err = exempt || !account->copies ? 0 : check_room(account, size, false);
	if (!err) {
		account->copies++;
		account->used += size;
		copied += size;
	}
	spin_unlock(&budget_lock);
	if (err)
		pts_budget_account_put(account);
	return err;
}

void pts_budget_refund_copy(kuid_t uid, size_t size)
{
	struct pts_budget_account *account;

	lockdep_assert(in_task());

	spin_lock(&budget_lock);
	account = find_account(uid);
	account->copies--;
	account->used -= size;
	copied -= size;
	spin_unlock(&budget_lock);
	pts_budget_account_put(account);
}

/* How much of the tighter budget is spent: the machine's or, unless @exempt, @account's. */
unsigned int pts_budget_percent(const struct pts_budget_account *account, bool exempt)
{
	size_t percent;

	spin_lock(&budget_lock);
	percent = (used + copied) * 100 / (machine_budget() ?: 1);
	if (!exempt)
		percent = max(percent, account->used * 100 / (user_budget() ?: 1));
	spin_unlock(&budget_lock);
	return min_t(size_t, percent, 100);
}

/* The bytes of all users' buffers; 0 means that we have no buffer.  Any context. */
size_t pts_budget_used(void)
{
	return READ_ONCE(used);
}

/* Why the error @err leaves a task without a buffer. */
enum ptsnap_skip pts_budget_skip_reason(int err)
{
	switch (err) {
	case -ENOSPC:
		return PTSNAP_SKIP_BUDGET;
	case -EDQUOT:
		return PTSNAP_SKIP_USER_BUDGET;
	case PTS_CGROUP_FULL:
		return PTSNAP_SKIP_CGROUP;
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
	enum ptsnap_skip reason = pts_budget_skip_reason(err);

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
	status->used = used + copied;
	spin_unlock(&budget_lock);
}

int pts_budget_init(void)
{
	if (budget_mb == UNSET)
		budget_mb = pts_budget_default(num_present_cpus());
	return 0;
}

/* Every recorder holds a session, and every session an account, so any leak shows here. */
void pts_budget_exit(void)
{
	WARN_ON(used || copied || !list_empty(&accounts));
}
