// SPDX-License-Identifier: GPL-2.0
/*
 * Crashes a guest's kernel in the way whose name is written to the parameter "by".
 * The function that a report should blame is named die_by_<way>, and is marked so that
 * the compiler neither clones it nor splits off a cold part.
 */
#include <linux/delay.h>
#include <linux/io.h>
#include <linux/irq_work.h>
#include <linux/kdebug.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/panic_notifier.h>
#include <linux/smp.h>
#include <asm/apic.h>
#include <asm/irq_vectors.h>

#define PVPANIC_PORT 0x505

static bool hang;
module_param(hang, bool, 0);
MODULE_PARM_DESC(hang, "Have QEMU dump the guest just before ptsnap's notifiers; load this first");

static int *nowhere;
static void (*bad_pointer)(void) = (void *)0xffffffff00001000;
static atomic_t arrived;

/* Have QEMU pause the guest and dump its memory.  The guest then goes on. */
static __always_inline void ask_for_dump(void)
{
	outb(1, PVPANIC_PORT);
}

static noinline __noclone __cold void die_by_panic(void)
{
	panic("as asked");
}

static noinline __noclone __cold void die_by_oops(void)
{
	WRITE_ONCE(*READ_ONCE(nowhere), 1);
}

static noinline __noclone __cold void die_by_interrupt(struct irq_work *work)
{
	WRITE_ONCE(*READ_ONCE(nowhere), 2);
}

static void raise_interrupt(void)
{
	static DEFINE_IRQ_WORK(work, die_by_interrupt);

	irq_work_queue(&work);
	irq_work_sync(&work);
}

static noinline __noclone __cold void die_by_bug(void)
{
	BUG();
}

static noinline __noclone __cold void die_by_warn(void)
{
	WARN_ON(!READ_ONCE(nowhere));
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static noinline __noclone __cold void die_by_overflow(void)
{
	char frame[256];

	barrier_data(frame);
	if (!READ_ONCE(nowhere))
		die_by_overflow();
	barrier_data(frame);
}

/* Interrupts are off, so that the recursion, and not a handler, overflows the stack. */
static void overflow(void)
{
	local_irq_disable();
	die_by_overflow();
}

static noinline __noclone __cold void die_by_pointer(void)
{
	READ_ONCE(bad_pointer)();
	barrier();
}

/* Work without branches, as a real loop does, so that spinning does not flood the trace. */
static __always_inline void spin(void)
{
	asm volatile(".rept 64; nop; .endr");
}

/* Spin, with interrupts off, until an NMI panics the kernel.  Needs kernel.unknown_nmi_panic. */
static noinline __noclone __cold void die_by_nmi(void)
{
	atomic_inc(&arrived);
	while (!READ_ONCE(nowhere))
		spin();
}

static void send_nmi(void *cpu)
{
	while (!atomic_read(&arrived))
		cpu_relax();
	__apic_send_IPI_mask(cpumask_of((long)cpu), NMI_VECTOR);
}

static int other_cpu(void)
{
	return cpumask_any_but(cpu_online_mask, smp_processor_id());
}

static void nmi(void)
{
	preempt_disable();
	smp_call_function_single(other_cpu(), send_nmi, (void *)(long)smp_processor_id(), false);
	local_irq_disable();
	die_by_nmi();
}

static noinline __noclone __cold void before_lockup(void)
{
	barrier();
}

/* Spin until the watchdog panics the kernel.  Needs kernel.softlockup_panic. */
static noinline __noclone __cold void die_by_lockup(void)
{
	before_lockup();
	preempt_disable();
	while (!READ_ONCE(nowhere))
		spin();
}

/* Spin with interrupts off, and have the guest dumped halfway, with no crash hook run. */
static noinline __noclone __cold void die_by_hang(void)
{
	unsigned long turns = 0;

	local_irq_disable();
	while (++turns != 40000000) {
		if (turns == 20000000)
			ask_for_dump();
		spin();
	}
	local_irq_enable();
}

static noinline void spin_with_interrupts_off(void *unused)
{
	atomic_inc(&arrived);
	while (!READ_ONCE(nowhere))
		spin();
}

static noinline __noclone __cold void die_by_spinner(void)
{
	preempt_disable();
	smp_call_function_single(other_cpu(), spin_with_interrupts_off, NULL, false);
	while (!atomic_read(&arrived))
		cpu_relax();
	panic("while another CPU spins");
}

static noinline __noclone __cold void die_by_two(void *unused)
{
	atomic_inc(&arrived);
	while (atomic_read(&arrived) < 2)
		cpu_relax();
	panic("on two CPUs");
}

static void two(void)
{
	preempt_disable();
	smp_call_function_single(other_cpu(), die_by_two, NULL, false);
	smp_call_function_single(smp_processor_id(), die_by_two, NULL, false);
}

/* The test's script runs this on a CPU that it has just brought online. */
static noinline __noclone __cold void die_by_hotplug(void)
{
	panic("on a CPU that has just come online");
}

static DEFINE_MUTEX(table_lock);
static DEFINE_MUTEX(state_lock);
static DEFINE_MUTEX(queue_lock);
static DECLARE_COMPLETION(released);

/* Hold the table until "release", which is no fault. */
static noinline __noclone __cold void hold_table(void)
{
	mutex_lock(&table_lock);
	wait_for_completion_interruptible(&released);
	mutex_unlock(&table_lock);
}

static void release_table(void)
{
	complete(&released);
}

static noinline __noclone __cold void die_by_leak(void)
{
	mutex_lock(&table_lock);
	if (!READ_ONCE(nowhere))
		return;
	mutex_unlock(&table_lock);
}

static void unlock_table(void)
{
	mutex_unlock(&table_lock);
}

static noinline __noclone __cold void wait_for_table(void)
{
	mutex_lock(&table_lock);
	mutex_unlock(&table_lock);
	barrier();
}

/* As if this task had been given the task_struct of the one that leaked the lock. */
static void wait_as_heir(void)
{
#ifndef CONFIG_PREEMPT_RT
	atomic_long_set(&table_lock.owner, (long)current);
#endif
	wait_for_table();
}

static __always_inline void lock_both(struct mutex *first, struct mutex *second)
{
	mutex_lock(first);
	atomic_inc(&arrived);
	while (atomic_read(&arrived) < 2)
		msleep(20);
	mutex_lock(second);
	barrier();
}

static noinline __noclone __cold void die_by_order(void)
{
	lock_both(&state_lock, &queue_lock);
}

static noinline __noclone __cold void die_by_reverse(void)
{
	lock_both(&queue_lock, &state_lock);
}

static const struct {
	const char *name;
	void (*start)(void);
} ways[] = {
	{ "panic", die_by_panic },	  { "oops", die_by_oops },
	{ "interrupt", raise_interrupt }, { "bug", die_by_bug },
	{ "warn", die_by_warn },	  { "overflow", overflow },
	{ "pointer", die_by_pointer },	  { "nmi", nmi },
	{ "lockup", die_by_lockup },	  { "hang", die_by_hang },
	{ "spinner", die_by_spinner },	  { "two", two },
	{ "hotplug", die_by_hotplug },	  { "hold", hold_table },
	{ "release", release_table },	  { "leak", die_by_leak },
	{ "wait", wait_for_table },	  { "order", die_by_order },
	{ "reverse", die_by_reverse },	  { "unlock", unlock_table },
	{ "heir", wait_as_heir },
};

static int start_dying(const char *value, const struct kernel_param *parameter)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(ways); i++) {
		if (sysfs_streq(value, ways[i].name)) {
			/* A task that oopses would hold the parameters' lock for ever. */
			kernel_param_unlock(THIS_MODULE);
			ways[i].start();
			kernel_param_lock(THIS_MODULE);
			return 0;
		}
	}
	return -EINVAL;
}

static const struct kernel_param_ops by_operations = { .set = start_dying };
module_param_cb(by, &by_operations, NULL, 0200);
MODULE_PARM_DESC(by, "Write the name of a way to die");

/* Have the guest dumped as if it had deadlocked here, before ptsnap's notifiers. */
static void hang_once(void)
{
	static atomic_t done;

	if (!atomic_xchg(&done, 1))
		ask_for_dump();
}

static int notify_panic(struct notifier_block *block, unsigned long code, void *message)
{
	hang_once();
	return NOTIFY_DONE;
}

static int notify_oops(struct notifier_block *block, unsigned long code, void *args)
{
	if (code == DIE_OOPS)
		hang_once();
	return NOTIFY_DONE;
}

static struct notifier_block panic_block = { .notifier_call = notify_panic, .priority = INT_MAX };
static struct notifier_block oops_block = { .notifier_call = notify_oops, .priority = INT_MAX };

static int __init die_init(void)
{
	if (hang) {
		atomic_notifier_chain_register(&panic_notifier_list, &panic_block);
		register_die_notifier(&oops_block);
	}
	return 0;
}

module_init(die_init);
MODULE_DESCRIPTION("Crashes the kernel on request, for ptsnap's tests");
MODULE_LICENSE("GPL");
