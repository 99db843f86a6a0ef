// SPDX-License-Identifier: GPL-2.0
/* A buggy module for the rig's guests: it overwrites its own return address when told. */
#include <linux/module.h>

static int smash_and_return(const char *value, const struct kernel_param *parameter)
{
	WRITE_ONCE(((unsigned long *)__builtin_frame_address(0))[1], 0x4141414141414141);
	return 0;
}

static const struct kernel_param_ops now_operations = { .set = smash_and_return };
module_param_cb(now, &now_operations, NULL, 0200);
MODULE_PARM_DESC(now, "Write to this to oops");

MODULE_DESCRIPTION("Smashes its stack on request, for ptsnap's tests");
MODULE_LICENSE("GPL");
