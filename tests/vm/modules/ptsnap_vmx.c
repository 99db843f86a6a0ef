// SPDX-License-Identifier: GPL-2.0
/*
 * Tells the PT driver that VMX is on, as kvm_intel does.  The rig's processor, like a
 * Broadwell, does not say that it can trace then, so the driver starts no trace.
 */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/smp.h>

static void (*handle_vmx)(int on);

static void tell_driver(void *on)
{
	handle_vmx(!!on);
}

static int __init vmx_init(void)
{
	/* Newer kernels let only KVM link to this function. */
	struct kprobe probe = { .symbol_name = "intel_pt_handle_vmx",
				.flags = KPROBE_FLAG_DISABLED };
	int err = register_kprobe(&probe);

	if (err)
		return err;
	handle_vmx = (void *)probe.addr;
	unregister_kprobe(&probe);
	on_each_cpu(tell_driver, THIS_MODULE, true);
	return 0;
}

static void __exit vmx_exit(void)
{
	on_each_cpu(tell_driver, NULL, true);
}

module_init(vmx_init);
module_exit(vmx_exit);
MODULE_DESCRIPTION("Stops PT as VMX does on a Broadwell, for ptsnap's tests");
MODULE_LICENSE("GPL");
