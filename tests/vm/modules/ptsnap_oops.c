// SPDX-License-Identifier: GPL-2.0
/* A buggy module for the rig's guests: it warns when loaded, or oopses when told. */
#include <linux/module.h>

static bool warn;
module_param(warn, bool, 0);
MODULE_PARM_DESC(warn, "Warn while loading");

static int *nowhere;

static noinline int write_to_nowhere(const char *value, const struct kernel_param *parameter)
{
	WRITE_ONCE(*READ_ONCE(nowhere), 1);
	return 0;
}

static const struct kernel_param_ops now_operations = { .set = write_to_nowhere };
module_param_cb(now, &now_operations, NULL, 0200);
MODULE_PARM_DESC(now, "Write to this to oops");

static int __init oops_init(void)
{
	WARN_ON(warn);
	return 0;
}

module_init(oops_init);
MODULE_DESCRIPTION("Faults on request, for ptsnap's tests");
MODULE_LICENSE("GPL");
