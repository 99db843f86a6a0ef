// SPDX-License-Identifier: GPL-2.0
/*
 * Compile tests, run by probe.sh and never linked.  Each TEST_X block that compiles
 * defines HAVE_X in features.h.  Stable and distribution kernels backport freely, so a
 * version number cannot tell which interfaces a kernel has.
 */
#include <linux/kernel.h>

#ifdef TEST_PFNMAP_ARGS
#include <linux/mm.h>
static typeof(follow_pfnmap_start) *test __used;
#endif

#ifdef TEST_DEFAULT_D_OP
#include <linux/fs.h>
static typeof(set_default_d_op) *test __used;
#endif

#ifdef TEST_REVALIDATE_PARENT
#include <linux/dcache.h>
static int (*test)(struct inode *dir, const struct qstr *name, struct dentry *dentry,
		   unsigned int flags) __used;
static_assert(__same_type(test, ((const struct dentry_operations *)0)->d_revalidate));
#endif

#ifdef TEST_SIMPLE_TIMESTAMPS
#include <linux/fs.h>
static typeof(simple_inode_init_ts) *test __used;
#endif

#ifdef TEST_FILE_USER_PATH
#include <linux/fs.h>
static typeof(file_user_path) *test __used;
#endif

#ifdef TEST_EVENT_ORIGINS
#include <linux/trace_events.h>
static_assert(IS_ENABLED(CONFIG_EVENT_TRACING) && TRACE_EVENT_FL_DYNAMIC &&
	      sizeof_field(struct trace_event_call, module));
#endif

#ifdef TEST_MSRQ
#include <asm/msr.h>
static typeof(rdmsrq_safe) *test __used;
#endif

#ifdef TEST_APIC_CALLS
#include <asm/apic.h>
static typeof(__apic_send_IPI_mask) *test __used;
#endif

#ifdef TEST_EXIT_GROUP_DEAD
#include <linux/mm.h>
#include <trace/events/sched.h>
static void __used test(struct task_struct *task)
{
	trace_sched_process_exit(task, true);
}
#endif

#ifdef TEST_CPUID_API
#include <asm/cpuid/api.h>
#endif

#ifdef TEST_SYSCORE
#include <linux/syscore_ops.h>
static typeof(register_syscore) *test __used;
#endif

#ifdef TEST_MODULE_MEMORY
#include <linux/module.h>
static struct module_memory test __used;
#endif

#ifdef TEST_RESERVE_MEM
#include <linux/mm.h>
static typeof(reserve_mem_find_by_name) *test __used;
#endif

#ifdef TEST_VPANIC
#include <linux/panic.h>
static typeof(vpanic) *test __used;
#endif

#ifdef TEST_HEX_H
#include <linux/hex.h>
#endif

#ifdef TEST_EXEC_STATE
#include <linux/sched/exec_state.h>
#endif

#ifdef TEST_KVM_FORCE_EXIT
#include <linux/kvm_host.h>
static void __used test(struct kvm_x86_ops *ops)
{
	ops->vcpu_run(NULL, true);
}
#endif

#ifdef TEST_PREEMPTIBLE_TRACEPOINTS
#include <linux/tracepoint.h>
static void __used test(void)
{
	guard(srcu_fast_notrace)(&tracepoint_srcu);
}
#endif

#ifdef TEST_VMA_ITERATOR
#include <linux/mm.h>
static typeof(vma_next) *test __used;
#endif

#ifdef TEST_TAI_FAST
#include <linux/ktime.h>
static typeof(ktime_get_tai_fast_ns) *test __used;
#endif

#ifdef TEST_VMA_META
#include <linux/binfmts.h>
#include <linux/coredump.h>
static typeof(((struct coredump_params *)0)->vma_meta->file) test __used;
#endif

#ifdef TEST_SWITCH_PREV_STATE
#include <linux/mm.h>
#include <trace/events/sched.h>
static void __used test(struct task_struct *task)
{
	trace_sched_switch(true, task, task, 0);
}
#endif
