// SPDX-License-Identifier: GPL-2.0
/*
 * Stopping every trace before a reboot or a kexec.  perf ends only the events of CPUs,
 * and kexec does not reset the PT unit.  A recorded task that ran "kexec -e" would leave
 * the unit writing into the next kernel's memory, and that kernel would refuse to use PT.
 *
 * The buffers stay, so a panic later in the shutdown still has the traces up to here.
 */
#include <linux/reboot.h>

#include "crash/reboot.h"
#include "record/reaper.h"
#include "record/registry.h"

/* Reboot notifier, in the task that asked for the reboot.  May sleep. */
static int stop_recording(struct notifier_block *block, unsigned long action, void *unused)
{
	struct pts_recorder *recorder;
	struct pts_events *events;

	pts_events_shut_down();
	pts_for_each_recorder(recorder, 0) {
		/* Nobody resumes this pause. */
		events = pts_recorder_get_events(recorder);
		if (events)
			pts_events_pause(events);
		pts_events_put(events);
		/* perf itself would enable these events at the exec.  They have no trace yet. */
		if (READ_ONCE(recorder->before_exec))
			pts_registry_remove(recorder);
		cond_resched();
	}
	pts_reaper_wait();
	return NOTIFY_OK;
}

static struct notifier_block reboot_block = { .notifier_call = stop_recording };

int pts_reboot_init(void)
{
	return register_reboot_notifier(&reboot_block);
}

void pts_reboot_exit(void)
{
	unregister_reboot_notifier(&reboot_block);
}
