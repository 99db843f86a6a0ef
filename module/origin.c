// SPDX-License-Identifier: GPL-2.0
/* Who asked for a recording, and of what kind.  Everything here may sleep. */
#include <linux/cred.h>
#include <linux/log2.h>
#include <linux/moduleparam.h>
#include <linux/pid_namespace.h>
#include <linux/security.h>
#include <linux/slab.h>

#include "ledger.h"
#include "origin.h"

static unsigned int task_pages = 64;
module_param(task_pages, uint, 0644);
MODULE_PARM_DESC(task_pages, "Default size of a thread's PT buffer, a power of two (default 64)");

static unsigned int cpu_pages = 256;
module_param(cpu_pages, uint, 0644);
MODULE_PARM_DESC(cpu_pages, "Default size of a CPU's PT buffer, a power of two (default 256)");

/* A "no" only changes what the caller gets, so it is not worth an audit. */
bool pts_caller_has(int capability)
{
	return ns_capable_noaudit(&init_user_ns, capability);
}

/* The rule of a sticky directory, which is what perffs is. */
bool pts_origin_is_callers(const struct pts_origin *origin)
{
	return uid_eq(origin->cred->fsuid, current_fsuid()) || pts_caller_has(CAP_FOWNER);
}

/*
 * The current task asks to record @task, or CPUs if that is NULL, with buffers
 * of @nr_pages, or of the default size if that is 0.
 */
struct pts_origin *pts_origin_create(const struct perf_event_attr *attr, struct task_struct *task,
				     pts_mmap_fn perf_mmap, unsigned int nr_pages)
{
	struct pts_origin *origin;

	if (!nr_pages)
		nr_pages = task ? READ_ONCE(task_pages) : READ_ONCE(cpu_pages);
	if (!is_power_of_2(nr_pages) || nr_pages > PTSNAP_MAX_PAGES)
		return ERR_PTR(-EINVAL);
	/* perf itself asks this only about samples of registers. */
	if (!attr->exclude_kernel && security_locked_down(LOCKDOWN_PERF))
		return ERR_PTR(-EACCES);

	origin = kzalloc(sizeof(*origin), GFP_KERNEL);
	if (!origin)
		return ERR_PTR(-ENOMEM);
	origin->account = pts_account_get(current_fsuid());
	if (!origin->account) {
		kfree(origin);
		return ERR_PTR(-ENOMEM);
	}

	kref_init(&origin->kref);
	origin->cred = get_current_cred();
	origin->ns = get_pid_ns(task_active_pid_ns(current));
	origin->root = task ? get_task_pid(task, PIDTYPE_TGID) : NULL;
	origin->perf_mmap = perf_mmap;
	origin->nr_pages = nr_pages;
	origin->exempt = pts_caller_has(CAP_IPC_LOCK);
	origin->privileged = pts_caller_has(CAP_SYS_ADMIN);
	/*
	 * Only what selects the trace is passed on: the kernel checks nothing
	 * in an event that a module makes.
	 */
	origin->attr = (struct perf_event_attr){
		.type = attr->type,
		.size = sizeof(*attr),
		.config = attr->config,
		.disabled = 1,
		.exclude_user = attr->exclude_user,
		.exclude_kernel = attr->exclude_kernel,
		.exclude_hv = attr->exclude_hv,
		.exclude_guest = attr->exclude_guest,
	};
	return origin;
}

static void release_origin(struct kref *kref)
{
	struct pts_origin *origin = container_of(kref, struct pts_origin, kref);

	put_pid(origin->root);
	put_pid_ns(origin->ns);
	put_cred(origin->cred);
	pts_account_put(origin->account);
	kfree(origin);
}

void pts_origin_put(struct pts_origin *origin)
{
	kref_put(&origin->kref, release_origin);
}
