// SPDX-License-Identifier: GPL-2.0
/* Creating and freeing sessions, and deciding who may stop one. */
#include <linux/cred.h>
#include <linux/lockdep.h>
#include <linux/log2.h>
#include <linux/moduleparam.h>
#include <linux/pid_namespace.h>
#include <linux/security.h>
#include <linux/slab.h>

#include "compat/sysfile.h"
#include "record/budget.h"
#include "record/machine/whole.h"
#include "record/session.h"

static unsigned int task_pages = 64;
module_param(task_pages, uint, 0644);
MODULE_PARM_DESC(task_pages, "Default size of a thread's PT buffer, a power of two (default 64)");

static unsigned int cpu_pages = 256;
module_param(cpu_pages, uint, 0644);
MODULE_PARM_DESC(cpu_pages, "Default size of a CPU's PT buffer, a power of two (default 256)");

/* May the current task stop @session?  The rule is that of a sticky directory, as perffs is. */
bool pts_session_owner_or_capable(const struct pts_session *session)
{
	return uid_eq(session->cred->fsuid, current_fsuid()) || pts_capable(CAP_FOWNER);
}

/* Returns a new number for a stream, a process or a kept trace.  Any context. */
u64 pts_session_new_id(void)
{
	static atomic64_t last_id;

	return atomic64_inc_return(&last_id);
}

/* With a negative perf_event_paranoid, perf lets anybody lock any amount of memory. */
static bool perf_limits_memory(void)
{
	char level[4];

	return pts_sysfile_read("/proc/sys/kernel/perf_event_paranoid", level, sizeof(level)) ||
	       level[0] != '-';
}

/* Returns a session of the current task's that records nothing yet, or NULL.  May sleep. */
static struct pts_session *create_empty(void)
{
	struct pts_session *session = kzalloc(sizeof(*session), GFP_KERNEL);

	if (!session)
		return NULL;
	session->account = pts_budget_account_get(pts_budget_payer(current_cred()));
	if (!session->account) {
		kfree(session);
		return NULL;
	}
	kref_init(&session->kref);
	session->cred = get_current_cred();
	session->ns = get_pid_ns(task_active_pid_ns(current));
	session->exempt = pts_capable(CAP_IPC_LOCK);
	return session;
}

/*
 * Make a session in which the current task records @task, or CPUs if that is NULL.
 * Each PT buffer has @nr_pages, or the default size if that is 0.
 *
 * May sleep.  Returns a reference to drop with pts_session_put(), or an ERR_PTR().
 */
struct pts_session *pts_session_create(const struct perf_event_attr *attr, struct task_struct *task,
				       pts_mmap_fn perf_mmap, unsigned int nr_pages)
{
	bool may_shrink = !nr_pages;
	struct pts_session *session;

	if (!nr_pages)
		nr_pages = task ? READ_ONCE(task_pages) : READ_ONCE(cpu_pages);
	if (!is_power_of_2(nr_pages) || nr_pages > PTSNAP_MAX_PAGES)
		return ERR_PTR(-EINVAL);
	/* perf checks for lockdown only when an event samples registers, which PT does not. */
	if (!attr->exclude_kernel && security_locked_down(LOCKDOWN_PERF))
		return ERR_PTR(-EACCES);

	session = create_empty();
	if (!session)
		return ERR_PTR(-ENOMEM);
	session->start_time = ktime_get_ns();
	session->root = task ? get_task_pid(task, PIDTYPE_TGID) : NULL;
	session->perf_mmap = perf_mmap;
	session->nr_pages = nr_pages;
	session->may_shrink = may_shrink;
	session->memlock_limited = !session->exempt && perf_limits_memory();
	session->privileged = pts_capable(CAP_SYS_ADMIN);
	/*
	 * Copy only the fields that select what is traced, because the kernel checks
	 * no permission for an event that a module creates.
	 */
	session->attr = (struct perf_event_attr){
		.type = attr->type,
		.size = sizeof(*attr),
		.config = attr->config,
		.disabled = 1,
		.exclude_user = attr->exclude_user,
		.exclude_kernel = attr->exclude_kernel,
		.exclude_hv = attr->exclude_hv,
		.exclude_guest = attr->exclude_guest,
	};
	return session;
}

/*
 * Make a session in which the current user pays for threads' shares of the recording of the whole
 * @machine.  Returns NULL if out of memory.  May sleep.
 */
struct pts_session *pts_session_create_share(const struct pts_session *machine)
{
	struct pts_session *session = create_empty();

	if (!session)
		return NULL;
	session->attr = machine->attr;
	session->attr.exclude_kernel = 1;
	session->nr_pages = machine->nr_pages;
	session->start_time = machine->start_time;
	session->may_shrink = true;
	session->is_share = true;
	return session;
}

static void release_session(struct kref *kref)
{
	struct pts_session *session = container_of(kref, struct pts_session, kref);

	if (session->is_machine)
		pts_whole_stop();
	put_pid(session->root);
	put_pid_ns(session->ns);
	put_cred(session->cred);
	pts_budget_account_put(session->account);
	kfree(session);
}

/* Drop a reference to @session.  Process context only, and may sleep if it is of CPUs. */
void pts_session_put(struct pts_session *session)
{
	lockdep_assert(in_task());

	kref_put(&session->kref, release_session);
}
