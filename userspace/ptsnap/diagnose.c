// SPDX-License-Identifier: GPL-2.0
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "diagnose.h"
#include "perffs.h"
#include "sysfile.h"

const char *diagnose_processor(void)
{
	if (!access(PMU_PATH, F_OK))
		return NULL;
	if (sysfile_matches("/proc/cpuinfo", "flags* intel_pt*"))
		return "the processor has Intel PT, but the kernel has no intel_pt driver for it; see the kernel's log";
	if (sysfile_matches("/proc/cpuinfo", "flags* hypervisor*"))
		return "this virtual machine has no Intel PT; record on the host, or have the hypervisor pass it through";
	return "this processor has no Intel PT; it takes an Intel Broadwell or later";
}

static bool needs_signed_modules(void)
{
	char lockdown[64], enforced[8];

	sysfile_line("/sys/module/module/parameters/sig_enforce", enforced, sizeof(enforced));
	return enforced[0] == 'Y' ||
	       (sysfile_line("/sys/kernel/security/lockdown", lockdown, sizeof(lockdown)) &&
		!starts_with(lockdown, "[none]"));
}

const char *diagnose_module(void)
{
	if (perffs_is_mounted())
		return NULL;
	if (perffs_is_loaded())
		return "perffs is not mounted; as root, run: mount -t perffs none " PERFFS_PATH;
	if (needs_signed_modules())
		return "the ptsnap module is not loaded, and this kernel takes only signed ones; enrol DKMS's key with 'mokutil --import /var/lib/dkms/mok.pub' and reboot, or sign it with a key that is enrolled";
	return "the ptsnap module is not loaded; as root, run 'modprobe ptsnap' or 'insmod ptsnap.ko'";
}

static bool capable(int capability)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	return !syscall(SYS_capget, &header, sets) &&
	       (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability));
}

/* Only some distributions' kernels have a level above 2.  Upstream takes any such for 2. */
static bool may_use_perf(void)
{
	int event = perffs_open_proof(0);

	return event >= 0 && !close(event);
}

const char *diagnose_permissions(bool all_cpus)
{
	long paranoid = sysfile_number("/proc/sys/kernel/perf_event_paranoid", 10, 2);

	if (capable(CAP_SYS_ADMIN))
		return NULL;
	if (paranoid > 2 && !all_cpus && !may_use_perf())
		return "kernel.perf_event_paranoid is above 2, which keeps perf for root; run as root, or have root run: sysctl kernel.perf_event_paranoid=2";
	if (all_cpus && paranoid > 0 && !(capable(CAP_PERFMON) && may_use_perf()))
		return "kernel.perf_event_paranoid is above 0, so you may not record CPUs; run as root";
	return NULL;
}
