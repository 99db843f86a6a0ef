// SPDX-License-Identifier: GPL-2.0
/*
 * ptsnap keeps Intel PT running in circular buffers, and puts it into every core and
 * vmcore.  Documentation/architecture.md is the map of this directory.
 *
 * Each lock says what it protects, and where it comes in the order of locks, at its
 * definition.  Each hook says what context it runs in.  "Any context" includes NMI and
 * a kernel that is crashing: such code takes no lock, allocates nothing and asserts
 * nothing, since a warning there would cost the dump.
 *
 * The words "Relies on" mark each use of something that the kernel does not promise.
 * Check those places when porting to a new kernel.
 */
#include <linux/module.h>

#include "crash/freeze.h"
#include "crash/ftrace_instance.h"
#include "crash/hooks.h"
#include "crash/reboot.h"
#include "crash/reserved_save.h"
#include "crash/suspend.h"
#include "notes/directory.h"
#include "notes/machine.h"
#include "perffs/perffs.h"
#include "record/budget.h"
#include "record/cpus.h"
#include "record/faults.h"
#include "record/guests.h"
#include "record/hold.h"
#include "record/reaper.h"
#include "record/registry.h"
#include "record/stalls.h"
#include "record/tasks.h"
#include "save/core_ntfile.h"
#include "save/coredump.h"

/*
 * Two kinds of recorder do not pin the module, and so can be left at rmmod: those that
 * its parameters started, and those with no buffer.
 */
static void remove_recorders(void)
{
	struct pts_recorder *recorder;

	pts_for_each_recorder(recorder, 0)
		pts_registry_remove(recorder);
	pts_reaper_wait();
}

/* Set up in this order, and torn down in reverse. */
static const struct {
	int (*init)(void);
	void (*exit)(void);
} subsystems[] = {
	{ pts_directory_init, pts_directory_exit },
	{ pts_budget_init, pts_budget_exit },
	{ pts_core_ntfile_init, pts_core_ntfile_exit },
	{ pts_reaper_init, pts_reaper_exit },
	{ pts_freeze_init, pts_freeze_exit },
	{ pts_ftrace_init, pts_ftrace_exit },
	{ pts_reserved_save_init, pts_reserved_save_exit },
	{ pts_hooks_init, pts_hooks_exit },
	{ pts_suspend_init, pts_suspend_exit },
	{ pts_reboot_init, pts_reboot_exit },
	{ NULL, remove_recorders },
	{ pts_tasks_init, pts_tasks_exit },
	{ pts_hold_init, pts_hold_exit },
	{ pts_faults_init, pts_faults_exit },
	{ pts_stalls_init, pts_stalls_exit },
	{ pts_guests_init, pts_guests_exit },
	{ pts_coredump_init, pts_coredump_exit },
	/* After every hook: registering one patches code, which a trace should not straddle. */
	{ pts_cpus_init, pts_cpus_exit },
	/* Last, because a failed load could not be undone while a user has perffs mounted. */
	{ pts_perffs_init, pts_perffs_exit },
};

static void tear_down(size_t count)
{
	while (count--)
		subsystems[count].exit();
}

/* Not __init: with "cpus=" this function is in the trace, and a decoder needs its code. */
static int ptsnap_init(void)
{
	size_t i;
	int err;

	pts_machine_init();
	for (i = 0; i < ARRAY_SIZE(subsystems); i++) {
		err = subsystems[i].init ? subsystems[i].init() : 0;
		if (err) {
			tear_down(i);
			return err;
		}
	}
	if (!pts_machine_has_pt())
		pr_info("this processor has no Intel PT; a vmcore will hold ftrace only\n");
	return 0;
}

static void __exit ptsnap_exit(void)
{
	tear_down(ARRAY_SIZE(subsystems));
}

module_init(ptsnap_init);
module_exit(ptsnap_exit);

MODULE_DESCRIPTION("Intel Processor Trace in every core and vmcore");
MODULE_LICENSE("GPL");
