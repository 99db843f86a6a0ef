// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "instance.h"
#include "perffs.h"
#include "persistent.h"

#define BOOT_INFO "last_boot_info"

bool persistent_is(struct tracefs_instance *instance)
{
	return tracefs_file_exists(instance, BOOT_INFO);
}

static bool file_starts_with(struct tracefs_instance *instance, const char *name, const char *start)
{
	char *text = tracefs_instance_file_read(instance, name, NULL);
	bool found = text && starts_with(text, start);

	free(text);
	return found;
}

bool persistent_is_in_use(struct tracefs_instance *instance)
{
	return !file_starts_with(instance, "events/enable", "0") ||
	       !file_starts_with(instance, "current_tracer", "nop\n");
}

/*
 * Whether whatever it holds is an earlier boot's.  Linux 6.12 says only how far the kernel has
 * moved since.  If it has not, nothing of this boot's is there as long as nothing is enabled.
 */
static bool is_inherited(struct tracefs_instance *instance)
{
	if (!persistent_is(instance) || file_starts_with(instance, BOOT_INFO, "# Current"))
		return false;
	return !file_starts_with(instance, BOOT_INFO, "text delta:\t0\n") ||
	       !persistent_is_in_use(instance);
}

static bool has_events(struct tracefs_instance *instance)
{
	bool found = false;

	for (long cpu = sysconf(_SC_NPROCESSORS_CONF); !found && cpu--;) {
		char *name = xasprintf("per_cpu/cpu%ld/stats", cpu);

		found = tracefs_file_exists(instance, name) &&
			!file_starts_with(instance, name, "entries: 0\n");
		free(name);
	}
	return found;
}

bool persistent_refuses(struct tracefs_instance *instance, const char *cannot)
{
	if (!is_inherited(instance) || !has_events(instance))
		return false;
	complain("cannot %s: the ftrace instance " INSTANCE_NAME
		 " holds the last boot's events; %scopy " PERFFS_PATH "/" PERFFS_LAST_CRASH
		 " and remove it, or drop them with 'echo >%s/instances/" INSTANCE_NAME "/trace'",
		 cannot, perffs_is_loaded() ? "" : "load the module, ", tracefs_tracing_dir());
	return true;
}

/* The kernel notes this boot's addresses when a tracer is set, but not when an event is enabled. */
bool persistent_take_over(struct tracefs_instance *instance)
{
	if (persistent_refuses(instance, "record events"))
		return false;
	if (!is_inherited(instance) ||
	    tracefs_instance_file_write(instance, "current_tracer", "nop") > 0)
		return true;
	complain("cannot reset the ftrace instance " INSTANCE_NAME ": %m; close its files first");
	return false;
}

bool persistent_stop(struct tracefs_instance *instance)
{
	bool keeps_events = is_inherited(instance);

	return tracefs_instance_file_write(instance, "events/enable", "0") > 0 &&
	       (keeps_events ||
		(tracefs_instance_file_write(instance, "current_tracer", "nop") > 0 &&
		 !tracefs_instance_file_clear(instance, "trace")));
}
