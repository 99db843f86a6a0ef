// SPDX-License-Identifier: GPL-2.0
/*
 * Crashes a guest's kernel while CPU 1 is inside ptsnap's hook at a task switch, with its trace
 * stopped.  Write "warn" or "panic" to the parameter "by", from CPU 0.
 */
#include <linux/delay.h>
#include <linux/ftrace.h>
#include <linux/module.h>

enum {
	IDLE,
	WANTED,
	INSIDE
};

static atomic_t state;
static bool panics;

static noinline __noclone __cold void die_in_cut(void)
{
	panic("inside a cut");
}

/* No probe on panic() would run inside this callback, so it panics in place of the callee. */
static void notrace stay_inside(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
				struct ftrace_regs *regs)
{
	if (raw_smp_processor_id() != 1 || atomic_cmpxchg(&state, WANTED, INSIDE) != WANTED)
		return;
	if (panics)
		ftrace_get_regs(regs)->ip = (unsigned long)die_in_cut;
	while (!panics && atomic_read(&state) == INSIDE)
		cpu_relax();
}

static struct ftrace_ops tracer = {
	.func = stay_inside,
	.flags = FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_FL_IPMODIFY,
};

/* Nothing keeps the traces while this CPU has interrupts off, so CPU 1 has time to overwrite its own. */
static int start_dying(const char *value, const struct kernel_param *parameter)
{
	panics = sysfs_streq(value, "panic");
	/* CPU 1 will hold its run queue's lock, which an interrupt here might wait for. */
	local_irq_disable();
	atomic_set(&state, WANTED);
	while (atomic_read(&state) != INSIDE || panics)
		cpu_relax();
	WARN_ON(true);
	atomic_set(&state, IDLE);
	mdelay(500);
	local_irq_enable();
	return 0;
}

static const struct kernel_param_ops by_operations = { .set = start_dying };
module_param_cb(by, &by_operations, NULL, 0200);
MODULE_PARM_DESC(by, "Write the name of a way to die");

static int __init in_cut_init(void)
{
	char function[] = "pts_slots_claim";

	return ftrace_set_filter(&tracer, function, strlen(function), true) ?:
		       register_ftrace_function(&tracer);
}

module_init(in_cut_init);
MODULE_DESCRIPTION("Crashes the kernel inside a hook of ptsnap's, for its tests");
MODULE_LICENSE("GPL");
