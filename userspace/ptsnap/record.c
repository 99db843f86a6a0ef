// SPDX-License-Identifier: GPL-2.0
/* ptsnap record: open PT events, and hand them to the module. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/message.h"
#include "base/number.h"
#include "command.h"
#include "diagnose.h"
#include "instance.h"
#include "perffs.h"
#include "pt/config.h"
#include "record.h"
#include "recording/skip_reason.h"
#include "sysfile.h"

/*
 * The processor sends an MTC packet every 2^N crystal ticks, even while a thread is in the kernel
 * and nothing else is traced.  With perf's N of 3, some 30 ms there overwrite a whole buffer, which
 * is about when the module notices and holds the trace.  9, the longest that processors offer,
 * takes 2 s and still dates events to 21 us.  A CPU's trace needs the finer times to follow task
 * switches, and has them as with the module's "cpus=".
 */
#define THREAD_MTC_PERIOD 9
#define CPU_MTC_PERIOD 3

struct job {
	int perffs;
	u32 pages;
	struct perf_event_attr attr;
	bool opened; /* the last failure came after perf_event_open() */
	ARRAY(int) tids; /* the threads that have been tried */
	ARRAY(u64) ids; /* the events that we made */
};

/* Open a PT event and hand it to the module, which keeps it.  Returns 0 or an errno. */
static int detach(struct job *job, int tid, int cpu)
{
	struct ptsnap_detach request = { .pages = job->pages };
	int error = 0;

	request.fd = (int)syscall(SYS_perf_event_open, &job->attr, tid, cpu, -1,
				  PERF_FLAG_FD_CLOEXEC);
	job->opened = request.fd >= 0;
	if (!job->opened)
		return errno;
	if (ioctl(job->perffs, PTSNAP_IOC_DETACH, &request))
		error = errno;
	else
		*array_push(&job->ids) = request.id;
	close(request.fd);
	return error;
}

static const char *explain_busy(const struct job *job, bool all_cpus)
{
	struct perffs_list list = perffs_list();
	bool any = list.files.count, cpus = any && list.files.items[0].is_cpu;

	free(list.files.items);
	if (perffs_state(job->perffs) & PTSNAP_STATE_MACHINE)
		return "ptsnap is recording the whole machine, which includes that; see 'ptsnap status'";
	if (any && cpus != all_cpus)
		return cpus ? "ptsnap is recording CPUs, and PT cannot record tasks at the same time; run 'ptsnap stop -a' first" :
			      "ptsnap is recording tasks, and PT cannot record CPUs at the same time; run 'ptsnap stop -a' first";
	if (cpus)
		return "ptsnap is recording CPUs already; see 'ptsnap status'";
	return "PT is busy; stop the perf record (of PT or LBR) that has it";
}

static const char *explain_error(const struct job *job, int error, bool all_cpus)
{
	if (error == EBUSY)
		return explain_busy(job, all_cpus);
	if (error == ESRCH)
		return "there is no such process; check the id";
	if (!job->opened && (error == EACCES || error == EPERM))
		return diagnose_permissions(all_cpus) ?:
			       "permission denied; you may record only processes that you may ptrace";
	if (!job->opened)
		return strerror(error);

	switch (error) {
	case ENOSPC:
		return skip_reason_text(PTSNAP_SKIP_BUDGET);
	case EDQUOT:
		return skip_reason_text(PTSNAP_SKIP_USER_BUDGET);
	case EXFULL:
		return skip_reason_text(PTSNAP_SKIP_CGROUP);
	case ESHUTDOWN:
		return "the machine is shutting down";
	case EPERM:
		return skip_reason_text(PTSNAP_SKIP_MEMLOCK);
	case ENOMEM:
		return skip_reason_text(PTSNAP_SKIP_NO_MEMORY);
	case EACCES:
		return "the kernel is locked down for confidentiality, which forbids tracing it";
	case EPROTO:
		return "the module does not know this kernel's perf; use a newer ptsnap";
	case EEXIST:
		return "it belongs to another user's recording; ask them to run 'ptsnap stop'";
	case EINVAL:
		return "the module's default buffer size is not a power of two; give one with -m";
	default:
		return strerror(error);
	}
}

/* Remove the events that we made before a failure, so that a command does all or nothing. */
static void undo(const struct job *job)
{
	struct perffs_list list = perffs_list();

	array_for_each(file, &list.files)
		array_for_each(ours, &job->ids)
			if (*ours == file->id)
				unlinkat(job->perffs, file->name, 0);
	free(list.files.items);
}

static bool is_recorded(int tid)
{
	struct perffs_list list = perffs_list();
	bool found = false;

	array_for_each(file, &list.files)
		found |= !file->is_cpu && file->number == tid;
	free(list.files.items);
	return found;
}

/*
 * Returns 0 or an errno.  A thread that has just inherited an event holds it a moment before it
 * has a file in perffs, so EBUSY is retried.
 */
static int attach_thread(struct job *job, int tid)
{
	int error = detach(job, tid, -1);

	for (int tries = 0; error == EBUSY && tries < 100; tries++) {
		if (is_recorded(tid))
			return 0;
		usleep(50000);
		error = detach(job, tid, -1);
	}
	return error == ESRCH ? 0 : error;
}

/* Attach the threads that we have not seen yet.  Returns 0 or an errno. */
static int attach_new_threads(struct job *job, const char *path)
{
	DIR *threads = opendir(path);
	struct dirent *entry;
	int error = 0;

	if (!threads)
		return errno == ENOENT ? ESRCH : errno;
	while (!error && (entry = readdir(threads))) {
		int tid = (int)strtol(entry->d_name, NULL, 10);
		bool seen = !tid;

		array_for_each(known, &job->tids)
			seen |= *known == tid;
		if (seen)
			continue;
		*array_push(&job->tids) = tid;
		error = attach_thread(job, tid);
	}
	closedir(threads);
	return error;
}

/*
 * A thread that we have not reached yet may start another, so the threads are listed again and
 * again.  Once a pass has had nothing to attach, every later thread inherits its event.
 */
static int record_process(struct job *job, int pid)
{
	char *path = xasprintf("/proc/%d/task", pid);
	size_t made;
	int error;

	do {
		made = job->ids.count;
		error = attach_new_threads(job, path);
	} while (!error && job->ids.count > made);
	free(path);
	if (!error && !job->ids.count && !is_recorded(pid))
		error = ESRCH;

	if (error) {
		undo(job);
		complain("cannot record process %d: %s", pid, explain_error(job, error, false));
	} else if (!job->ids.count) {
		complain("process %d is recorded already", pid);
	}
	return error ? STATUS_FAILED : STATUS_WHOLE;
}

static int record_cpus(struct job *job)
{
	long count = sysconf(_SC_NPROCESSORS_CONF);

	for (int cpu = 0; cpu < count; cpu++) {
		int error = detach(job, -1, cpu);

		if (error == ENODEV) {
			complain("CPU %d is offline, and will not be recorded", cpu);
		} else if (error) {
			undo(job);
			complain("cannot record CPU %d: %s", cpu, explain_error(job, error, true));
			return STATUS_FAILED;
		}
	}
	return STATUS_WHOLE;
}

static int record_machine(struct job *job)
{
	struct ptsnap_whole request = { perffs_open_proof(-1), job->pages };
	int error = request.fd < 0 || ioctl(job->perffs, PTSNAP_IOC_MACHINE, &request) ? errno : 0;

	job->opened = request.fd >= 0;
	if (error == EEXIST)
		complain("the whole machine is recorded already");
	else if (error == EPERM && job->opened)
		complain("cannot record the machine: that takes root, outside any container");
	else if (error)
		complain("cannot record the machine: %s", explain_error(job, error, true));
	return error && error != EEXIST ? STATUS_FAILED : STATUS_WHOLE;
}

/* Record process @pid from its next exec on. */
static int record_command(struct job *job, int pid, const char *name)
{
	int error;

	job->attr.enable_on_exec = 1;
	error = detach(job, pid, -1);
	/* A command that a recorded shell starts is recorded already, and that is no error. */
	if (error && !(error == EBUSY && is_recorded(pid))) {
		complain("cannot record %s: %s", name, explain_error(job, error, false));
		return STATUS_FAILED;
	}
	if (error && job->pages)
		complain("%s inherits a recording, so -m has no effect", name);
	return STATUS_WHOLE;
}

/* Every process is recorded already, and that is no error.  @pid is 0 for a command. */
static int leave_to_machine(const struct job *job, int pid)
{
	if (pid && kill(pid, 0) && errno == ESRCH) {
		complain("cannot record process %d: %s", pid, explain_error(job, ESRCH, false));
		return STATUS_FAILED;
	}
	if (pid || job->pages)
		complain("the whole machine is recorded already%s",
			 job->pages ? ", so -m has no effect" : "");
	return STATUS_WHOLE;
}

/*
 * For --try: fork, and return only in the child, which is to set up its parent's recording.
 * However the child ends, even by a seccomp filter's SIGSYS, the parent runs the command.
 */
static void record_from_child(char **command)
{
	pid_t child = fork();
	int status;

	if (!child)
		return;
	if (child < 0 || (waitpid(child, &status, 0) == child && status))
		complain("%s runs unrecorded; see 'ptsnap check'", command[0]);
	exit(become_command(command));
}

static u32 parse_pages(const char *text)
{
	u64 pages;

	if (!parse_number(text, 1, PTSNAP_MAX_PAGES, &pages) || (pages & (pages - 1)))
		usage_error("-m takes a power of two up to %u, not '%s'", PTSNAP_MAX_PAGES, text);
	return pages;
}

static void add_patterns(struct patterns *patterns, char *list)
{
	for (char *pattern; (pattern = strsep(&list, ","));) {
		pattern += strspn(pattern, " ");
		if (!*pattern)
			usage_error(
				"--events takes events with commas between, such as 'sched:*,irq:*'");
		*array_push(&patterns->all) = pattern;
	}
}

/*
 * Describe a disabled PT event with timestamps, for the kernel or for user mode.  The PSB period
 * stays at its shortest, 2 KiB: a ring that has wrapped cannot be decoded before its first PSB.
 */
static void describe_pt_event(struct perf_event_attr *attr, bool kernel)
{
	u64 periods = sysfile_number(PMU_PATH "/caps/mtc_periods", 16, 0);

	*attr = (struct perf_event_attr){
		.type = sysfile_number(PMU_PATH "/type", 10, -1),
		.size = sizeof(*attr),
		.config = PT_CONFIG_TSC,
		.disabled = 1,
		.exclude_user = kernel,
		.exclude_kernel = !kernel,
		.exclude_hv = !kernel,
	};
	periods &= UINT64_MAX << (kernel ? CPU_MTC_PERIOD : THREAD_MTC_PERIOD);
	if (periods && sysfile_number(PMU_PATH "/caps/mtc", 16, 0))
		attr->config |= PT_CONFIG_MTC | (u64)__builtin_ctzll(periods)
							<< PT_CONFIG_MTC_PERIOD_SHIFT;
}

/* Open perffs, and wait until exited tasks have let go of PT.  Exits if PT cannot be used. */
static void prepare_pt(struct job *job, bool cpus)
{
	const char *problem = diagnose_processor();

	if (problem) {
		complain("%s", problem);
		exit(STATUS_FAILED);
	}
	job->perffs = perffs_open();
	perffs_status(job->perffs);
	describe_pt_event(&job->attr, cpus);
}

const char *record_self_during(const char *(*trial)(void))
{
	const char *problem;
	struct job job = {};
	int error;

	prepare_pt(&job, false);
	error = is_recorded(getpid()) ? 0 : detach(&job, getpid(), -1);
	problem = error ? explain_error(&job, error, false) : trial();
	undo(&job);
	perffs_status(job.perffs);
	close(job.perffs);
	free(job.ids.items);
	return problem;
}

int command_record(int argc, char **argv)
{
	static const struct option options[] = {
		{ "mmap-pages", required_argument, NULL, 'm' },
		{ "pid", required_argument, NULL, 'p' },
		{ "all", no_argument, NULL, 'a' },
		{ "events", required_argument, NULL, 'e' },
		{ "machine", no_argument, NULL, 'M' },
		{ "try", no_argument, NULL, 't' },
		{},
	};
	int option, status = STATUS_WHOLE, pid = 0, targets = 0, self = getpid();
	bool cpus = false, machine = false, only_try = false, made_instance;
	struct patterns events = {};
	struct job job = {};

	while ((option = next_option(argc, argv, "+:m:p:ae:", options)) != -1) {
		if (option == 'm')
			job.pages = parse_pages(optarg);
		else if (option == 'e')
			add_patterns(&events, optarg);
		else if (option == 'p')
			pid = parse_pid(optarg);
		else if (option == 't')
			only_try = true;
		else if (option == 'M')
			machine = true;
		else
			cpus = true;
		targets += option == 'p' || option == 'a' || option == 'M';
	}
	targets += optind < argc;
	if (targets > 1 || (!targets && (!events.all.count || job.pages)))
		usage_error(
			"record takes one of -p PID, -a, --machine and a command, or --events alone");
	if (only_try && optind == argc)
		usage_error("--try takes a command");
	if (only_try)
		record_from_child(argv + optind);
	if (targets)
		prepare_pt(&job, cpus);

	/* Events are turned on before PT, since that patches the kernel's code. */
	made_instance = events.all.count && !instance_exists();
	if (events.all.count && !instance_start(&events))
		exit(STATUS_FAILED);
	if (machine)
		status = record_machine(&job);
	else if (cpus)
		status = record_cpus(&job);
	else if (targets && (perffs_state(job.perffs) & PTSNAP_STATE_MACHINE))
		status = leave_to_machine(&job, pid);
	else if (pid)
		status = record_process(&job, pid);
	else if (targets)
		status = record_command(&job, self, argv[optind]);
	if (!status && optind < argc && !only_try)
		status = become_command(argv + optind);
	if (status && made_instance)
		instance_remove();
	free(events.all.items);
	free(job.tids.items);
	free(job.ids.items);
	return status;
}
