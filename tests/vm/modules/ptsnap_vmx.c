// SPDX-License-Identifier: GPL-2.0
/*
 * Tells the PT driver that VMX is on, as kvm_intel does.  The rig's processor, like a
 * Broadwell, does not say that it can trace then, so the driver starts no trace.
 */
#include <linux/module.h>
#include <linux/smp.h>

/* Newer kernels let only KVM link to this function. */
#define HANDLER "intel_pt_handle_vmx"
static void (*handle_vmx)(int on);

static void tell_driver(void *on)
{
	handle_vmx(!!on);
}

static int __init vmx_init(void)
{
	handle_vmx = __symbol_get(HANDLER);
	if (!handle_vmx)
		return -ENOENT;
	on_each_cpu(tell_driver, THIS_MODULE, true);
	return 0;
}

static void __exit vmx_exit(void)
{
	on_each_cpu(tell_driver, NULL, true);
	__symbol_put(HANDLER);
}

module_init(vmx_init);
module_exit(vmx_exit);
MODULE_DESCRIPTION("Stops PT as VMX does on a Broadwell, for ptsnap's tests");
MODULE_LICENSE("GPL");
