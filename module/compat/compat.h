/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The module is written for the newest kernel.  This header, which Kbuild puts ahead
 * of every source file, gives older ones the same interfaces.  Each HAVE_X comes from
 * the compile test TEST_X in features.c.
 */
#ifndef PTSNAP_COMPAT_H
#define PTSNAP_COMPAT_H

#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/fs.h>
#include <linux/mm.h>
#include <asm/apic.h>
#include <asm/msr.h>

#include "features.h"

#ifndef CONFIG_X86_64
#error "ptsnap needs an x86-64 kernel"
#endif
#if !defined(CONFIG_PERF_EVENTS) || !defined(CONFIG_TRACEPOINTS)
#error "ptsnap needs a kernel with CONFIG_PERF_EVENTS and CONFIG_TRACEPOINTS"
#endif
#ifndef CONFIG_ELF_CORE
#error "ptsnap needs a kernel with CONFIG_ELF_CORE"
#endif
#if !defined(CONFIG_VMCORE_INFO) && !defined(CONFIG_CRASH_CORE)
#error "ptsnap needs a kernel with CONFIG_VMCORE_INFO (CONFIG_CRASH_CORE before 6.9)"
#endif
#ifndef CONFIG_BUG
#error "ptsnap needs a kernel with CONFIG_BUG"
#endif
#if defined(CONFIG_PREEMPT_RT) && !defined(HAVE_PREEMPTIBLE_TRACEPOINTS)
#error "ptsnap allocates in tracepoints, so with CONFIG_PREEMPT_RT they must be preemptible"
#endif

#ifndef HAVE_DEFAULT_D_OP
static inline void set_default_d_op(struct super_block *sb, const struct dentry_operations *ops)
{
	sb->s_d_op = ops;
}
#endif

/* The parameters that ->d_revalidate() has in front of the dentry. */
#ifdef HAVE_REVALIDATE_PARENT
#define REVALIDATE_PARENT struct inode *dir, const struct qstr *name,
#else
#define REVALIDATE_PARENT
#endif

#ifndef HAVE_SIMPLE_TIMESTAMPS
static inline void simple_inode_init_ts(struct inode *inode)
{
	inode->i_atime = current_time(inode);
	inode->i_mtime = inode->i_atime;
	inode->i_ctime = inode->i_atime;
}
#endif

/* Before file_user_path(), a mapped file of overlayfs had the path that the user sees. */
#ifndef HAVE_FILE_USER_PATH
#define file_user_path(file) (&(file)->f_path)
#endif

#ifdef HAVE_CPUID_API
#include <asm/cpuid/api.h>
#endif

#ifndef HAVE_MSRQ
#define rdmsrq_safe rdmsrl_safe
#define wrmsrq_safe wrmsrl_safe
#define native_rdmsrq __rdmsr
#define native_wrmsrq native_wrmsrl
#endif

#ifndef HAVE_APIC_CALLS
#define __apic_send_IPI_mask(mask, vector) apic->send_IPI_mask(mask, vector)
#endif

#ifdef HAVE_HEX_H
#include <linux/hex.h>
#endif

/* Newer kernels wrap syscore_ops in a struct syscore, and pass the callbacks an argument. */
#ifdef HAVE_SYSCORE
#define SYSCORE_DATA void *data
#define DEFINE_SYSCORE(name, down, up)                                               \
	struct syscore name = { .ops = &(const struct syscore_ops){ .suspend = down, \
								    .resume = up } }
#else
#define SYSCORE_DATA void
#define DEFINE_SYSCORE(name, down, up) struct syscore_ops name = { .suspend = down, .resume = up }
#define register_syscore register_syscore_ops
#define unregister_syscore unregister_syscore_ops
#endif

/* The members of struct module that say where its code is. */
#ifdef HAVE_MODULE_MEMORY
#define MODULE_TEXT_BASE mem[MOD_TEXT].base
#define MODULE_TEXT_SIZE mem[MOD_TEXT].size
#else
#define MODULE_TEXT_BASE core_layout.base
#define MODULE_TEXT_SIZE core_layout.text_size
#endif

/* A kernel without reserve_mem= has no named memory to find. */
#ifndef HAVE_RESERVE_MEM
static inline int reserve_mem_find_by_name(const char *name, phys_addr_t *start, phys_addr_t *size)
{
	return 0;
}
#endif

/* The tasks that never run in user mode.  vhost's workers are threads of a process since 6.4. */
#ifdef PF_USER_WORKER
#define PF_NO_USER_MODE (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER)
#else
#define PF_NO_USER_MODE (PF_KTHREAD | PF_IO_WORKER)
#endif

/* The function that every panic enters.  Where vpanic() exists, panic() only calls it. */
#ifdef HAVE_VPANIC
#define PANIC_FUNCTION "vpanic"
#else
#define PANIC_FUNCTION "panic"
#endif

/* The parameter that sched_process_exit has after the task. */
#ifdef HAVE_EXIT_GROUP_DEAD
#define EXIT_GROUP_DEAD , bool group_dead
#else
#define EXIT_GROUP_DEAD
#endif

/* The parameter that sched_switch has after the tasks. */
#ifdef HAVE_SWITCH_PREV_STATE
#define SWITCH_PREV_STATE , unsigned int prev_state
#else
#define SWITCH_PREV_STATE
#endif

/* A kernel for one CPU has no such member. */
#ifdef CONFIG_SMP
#define pts_task_is_on_cpu(task) READ_ONCE((task)->on_cpu)
#else
#define pts_task_is_on_cpu(task) ((task) == current)
#endif

/*
 * The parameter that kvm_entry has after the vCPU.  That tracepoint's header is private, but
 * ->vcpu_run() gained the parameter at the same time.
 */
#ifdef HAVE_KVM_FORCE_EXIT
#define KVM_ENTRY_FORCE_EXIT , bool force_exit
#else
#define KVM_ENTRY_FORCE_EXIT
#endif

/* Before the maple tree, an mm's VMAs were a list. */
#ifndef HAVE_VMA_ITERATOR
struct vma_iterator {
	struct mm_struct *mm;
	unsigned long start;
};

#define VMA_ITERATOR(name, mm, address) struct vma_iterator name = { mm, address }
#define for_each_vma(name, vma) \
	for ((vma) = find_vma((name).mm, (name).start); (vma); (vma) = (vma)->vm_next)
#endif

/*
 * The older way to read TAI waits for the clock's writer, which a crash may have stopped.  So
 * with interrupts off, use its last known distance from UTC.
 */
#ifndef HAVE_TAI_FAST
static inline u64 ktime_get_tai_fast_ns(void)
{
	static ktime_t offset;

	if (!irqs_disabled())
		offset = ktime_mono_to_any(0, TK_OFFS_TAI) - ktime_mono_to_real(0);
	return ktime_get_real_fast_ns() + offset;
}
#endif

#endif
