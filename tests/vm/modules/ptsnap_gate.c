// SPDX-License-Identifier: GPL-2.0
/*
 * Holds up the next module to be loaded, after its signature is checked and before its
 * parameters are parsed.  A test can lock the kernel down at that point, and so see
 * what a signed module would do under lockdown.
 */
#include <linux/completion.h>
#include <linux/module.h>

static DECLARE_COMPLETION(opened);

static int open_gate(const char *value, const struct kernel_param *parameter)
{
	complete_all(&opened);
	return 0;
}

static const struct kernel_param_ops open_operations = { .set = open_gate };
module_param_cb(open, &open_operations, NULL, 0200);
MODULE_PARM_DESC(open, "Write to this to let the module go on");

static int hold(struct notifier_block *block, unsigned long state, void *module)
{
	if (state == MODULE_STATE_COMING)
		wait_for_completion(&opened);
	return NOTIFY_DONE;
}

static struct notifier_block hold_block = { .notifier_call = hold };

static int __init gate_init(void)
{
	return register_module_notifier(&hold_block);
}

module_init(gate_init);
MODULE_DESCRIPTION("Delays the loading of modules, for ptsnap's tests");
MODULE_LICENSE("GPL");
