// SPDX-License-Identifier: GPL-2.0
/* ptsnap check: would a crash leave a trace? */
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/message.h"
#include "command.h"
#include "diagnose.h"
#include "instance.h"
#include "perffs.h"
#include "sysfile.h"
#include "trial.h"

/* Few cores fit a limit below this, even without their trace. */
#define SMALL_CORE_LIMIT (1 << 20)

#define KDUMP_TOOLS "/etc/default/kdump-tools"

static void print_line(const char *mark, const char *topic, const char *text)
{
	printf("%-4s %-12s ", mark, topic);
	put_text(text, stdout);
	putchar('\n');
}

/* Print one line: @problem, or @otherwise if that is NULL.  Returns true if all is well. */
static bool print_verdict(const char *topic, const char *problem, const char *otherwise)
{
	print_line(problem ? "FIX" : "ok", topic, problem ?: otherwise);
	return !problem;
}

static const char *diagnose_limit(const char *pattern)
{
	struct rlimit limit;

	/* A piped core ignores the limit, unless the handler is told it with %c. */
	if ((pattern[0] == '|' && !strstr(pattern, "%c")) || getrlimit(RLIMIT_CORE, &limit) ||
	    limit.rlim_cur >= SMALL_CORE_LIMIT)
		return NULL;
	return limit.rlim_cur ? "the core size limit is under 1 MiB; run: ulimit -c unlimited" :
				"cores are off; run: ulimit -c unlimited";
}

static const char *diagnose_pattern(const char *pattern)
{
	bool piped = pattern[0] == '|';
	char *path = xstrdup(pattern + piped), *slash;
	const char *problem = NULL;

	path[strcspn(path, piped ? " %" : "%")] = '\0';
	slash = strrchr(path, '/');
	if (!pattern[0]) {
		problem =
			"kernel.core_pattern is empty; as root, run: sysctl kernel.core_pattern=core";
	} else if (piped) {
		if (access(path, F_OK))
			problem =
				"kernel.core_pattern names a handler that does not exist; install it, or change the pattern";
	} else if (path[0] == '/') {
		slash[1] = '\0';
		if (access(path, W_OK))
			problem =
				"kernel.core_pattern names a directory that you cannot write; create it, or change the pattern";
	}
	free(path);
	return problem;
}

static bool kdump_is_loaded(void)
{
	return sysfile_number("/sys/kernel/kexec_crash_loaded", 10, 0);
}

static const char *diagnose_kdump(void)
{
	if (sysfile_matches("/proc/cmdline", "*memmap=*$*") && !access(KDUMP_TOOLS, F_OK) &&
	    !sysfile_matches(KDUMP_TOOLS, "KDUMP_CMDLINE=*"))
		return "kdump-tools mangles memmap=, and its capture kernel will hang; set KDUMP_CMDLINE without it in " KDUMP_TOOLS;
	if (kdump_is_loaded())
		return NULL;
	if (!sysfile_number("/sys/kernel/kexec_crash_size", 10, 0))
		return "no memory is reserved for it; boot with crashkernel=, and install kdump-tools";
	return "no capture kernel is loaded; start the kdump service";
}

/* Print a line on what would save a crashed kernel's trace.  Returns true if something would. */
static bool print_capture(bool kernel_is_recorded)
{
	const char *problem = diagnose_kdump();
	char *aside;

	/*
	 * Reserved memory counts only without kdump.  kdump runs before the panic notifier that
	 * writes there, so a kdump that hangs costs both.
	 */
	if (perffs_has_reserved_memory() && !kdump_is_loaded())
		return print_verdict("memory", NULL,
				     "some is reserved, and takes the place of kdump");
	if (!problem || kernel_is_recorded)
		return print_verdict("kdump", problem, "a capture kernel is loaded");
	aside = xasprintf("not needed for cores (for kernel crashes: %s)", problem);
	print_line("-", "kdump", aside);
	free(aside);
	return false;
}

static void print_recorded(const struct perffs_list *list)
{
	if (list->files.count)
		printf("%zu %s recorded now.\n", list->files.count,
		       list->files.items[0].is_cpu ? "CPUs are" : "tasks are");
	else if (instance_exists())
		puts("Only ftrace's events are recorded now.");
	else
		puts("Nothing is recorded yet; see 'ptsnap record'.");
}

/* The exit status is about cores only.  kdump matters once the kernel is recorded. */
int command_check(int argc, char **argv)
{
	static const struct option none[] = { {} };
	bool can_record = true, cores = true, vmcores, cpus_are_recorded, kernel_is_recorded;
	struct perffs_list list;
	unsigned int state;
	char pattern[256];

	next_option(argc, argv, ":", none);
	if (optind < argc)
		usage_error("check takes no arguments");
	sysfile_line("/proc/sys/kernel/core_pattern", pattern, sizeof(pattern));
	list = perffs_list();
	state = perffs_is_mounted() ? perffs_state(perffs_open()) : 0;
	cpus_are_recorded = list.files.count && list.files.items[0].is_cpu;
	kernel_is_recorded = list.files.count ? cpus_are_recorded : instance_exists();

	can_record &= print_verdict("processor", diagnose_processor(), "has Intel PT");
	can_record &= print_verdict("module", diagnose_module(), "loaded, and perffs is mounted");
	if (state & PTSNAP_STATE_MACHINE)
		print_verdict("permissions", NULL,
			      "the whole machine is recorded, so you need none");
	else
		cores &= print_verdict("permissions", diagnose_permissions(false),
				       diagnose_permissions(true) ?
					       "you may record your own processes" :
					       "you may record processes and CPUs");
	if (state & PTSNAP_STATE_LENT)
		can_record = print_verdict("trial",
					   "PT is lent; wait for the command of 'ptsnap lend'",
					   NULL);
	else if (can_record && (state & PTSNAP_STATE_MACHINE) && geteuid())
		print_line("-", "trial", "only root can watch the CPUs' traces");
	else if (can_record && cpus_are_recorded && !perffs_is_frozen())
		can_record = print_verdict("trial", trial_of_cpus(), "the CPUs' traces grow");
	else if (can_record && cores && !cpus_are_recorded)
		can_record = print_verdict("trial", trial_of_process(), "this process was traced");
	cores &= print_verdict("core limit", diagnose_limit(pattern), "leaves room for a core");
	cores &= print_verdict("core pattern", diagnose_pattern(pattern), pattern);
	vmcores = print_capture(kernel_is_recorded);
	if (perffs_is_frozen())
		print_verdict("traces", FROZEN_ADVICE, NULL);

	if (cpus_are_recorded && !(state & PTSNAP_STATE_MACHINE))
		puts("\nNo process can be recorded while the CPUs are.");
	else
		printf("\nA recorded process that crashes will %sleave a trace.\n",
		       can_record && cores ? "" : "NOT ");
	if (vmcores || kernel_is_recorded)
		printf("A recorded kernel that crashes will %sleave a trace.\n",
		       can_record && vmcores ? "" : "NOT ");
	print_recorded(&list);
	free(list.files.items);
	return can_record && cores ? STATUS_WHOLE : STATUS_FAILED;
}
