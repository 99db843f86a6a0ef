// SPDX-License-Identifier: GPL-2.0
/* ptsnap snapshot: the notes of several perffs files, and ftrace's events, in one file. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/message.h"
#include "base/outfile.h"
#include "command.h"
#include "diagnose.h"
#include "format/dat_save.h"
#include "format/notefile.h"
#include "ftrace_snapshot.h"
#include "instance.h"
#include "perffs.h"

/* In place of a pid, for what to save */
#define ALL_CPUS 0
#define WHOLE_MACHINE (-1)

static bool is_wanted(const struct perffs_file *file, int pid)
{
	char path[64];

	if (pid == WHOLE_MACHINE)
		return !geteuid() || file->owner == geteuid();
	if (file->is_cpu || pid == ALL_CPUS)
		return file->is_cpu && pid == ALL_CPUS;
	snprintf(path, sizeof(path), "/proc/%d/task/%d", pid, file->number);
	return !access(path, F_OK);
}

static const char *explain_error(int error)
{
	if (error == EDQUOT || error == ENOSPC)
		return "the budget is spent, and you have another perffs file open; close that first";
	if (error == EACCES || error == EPERM)
		return "Permission denied; only its creator and root may read it";
	return strerror(error);
}

static bool append_from_machine(int perffs, int pid, FILE *out)
{
	int error = perffs_copy_process(perffs, pid, out);
	const char *problem = explain_error(error);

	if (error == ESRCH)
		problem = "there is no such process; check the id";
	else if (error == EACCES || error == EPERM)
		problem =
			diagnose_permissions(false) ?:
				"permission denied; you may save only processes that you may ptrace";
	if (error)
		complain("cannot save process %d: %s", pid, problem);
	return !error;
}

static bool append_streams(int perffs, int pid, const struct perffs_list *list, FILE *out)
{
	if (pid > 0 && (perffs_state(perffs) & PTSNAP_STATE_MACHINE))
		return append_from_machine(perffs, pid, out);
	array_for_each(file, &list->files) {
		int error = is_wanted(file, pid) ? perffs_copy_notes(perffs, file->name, out) : 0;

		/* A thread may have exited since it was listed. */
		if (error && error != ENOENT) {
			complain("cannot read " PERFFS_PATH "/%s: %s", file->name,
				 explain_error(error));
			return false;
		}
	}
	return true;
}

/* Returns false if anything is missing.  Sets @is_written if the events that were read are in @out. */
static bool append_events(struct ftrace_snapshot *snapshot, FILE *out, bool *is_written)
{
	FILE *draft = must(fdopen(memfd_create("trace.dat", MFD_CLOEXEC), "w+"));
	bool whole = ftrace_snapshot_save(snapshot, draft);
	off_t size = fflush(draft) || ferror(draft) ? 0 : ftello(draft);
	void *data = MAP_FAILED;

	if (size)
		data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(draft), 0);
	if (data != MAP_FAILED) {
		notefile_add_file(&(struct notefile){ out }, TRACEDAT_NAME,
				  (struct bytes){ data, size });
		munmap(data, size);
		*is_written = true;
	} else {
		complain(
			"ftrace's events do not fit in memory; make the instance's buffer_size_kb smaller");
	}
	fclose(draft);
	return whole && data != MAP_FAILED;
}

static void explain_nothing(int pid)
{
	if (pid == WHOLE_MACHINE)
		complain("nothing of yours is recorded; run 'ptsnap record' first");
	else if (pid == ALL_CPUS)
		complain("no CPU is recorded; run 'ptsnap record -a' first");
	else
		complain("process %d is not recorded; run 'ptsnap record -p %d' first", pid, pid);
}

/*
 * ftrace's events are set aside and PT is copied before the events are read, which is slow and
 * would overwrite PT's buffers.
 */
static enum status save(int perffs, int pid, bool with_events, struct output *output,
			struct outfile *out)
{
	struct ftrace_snapshot *snapshot = with_events ? ftrace_snapshot_begin() : NULL;
	struct perffs_list list = perffs_list();
	bool whole, saved = false, has_events = false;
	u64 size;

	notefile_put_headers(out->file, 0);
	whole = append_streams(perffs, pid, &list, out->file);
	free(list.files.items);
	/* The events are saved even if PT failed. */
	if (whole || snapshot) {
		if (with_events)
			whole &= snapshot && append_events(snapshot, out->file, &has_events);
		size = ftello(out->file) - sizeof(Elf64_Ehdr) - sizeof(Elf64_Phdr);
		if (!size && whole)
			explain_nothing(pid);
		notefile_put_headers(out->file, size);
		saved = size;
	}
	if (!saved)
		outfile_discard(out);
	saved = output_end(output, saved && outfile_commit(out));
	ftrace_snapshot_end(snapshot, saved && has_events);
	return !saved ? STATUS_FAILED : whole ? STATUS_WHOLE : STATUS_PARTIAL;
}

int command_snapshot(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "pid", required_argument, NULL, 'p' },
		{ "all", no_argument, NULL, 'a' },
		{},
	};
	int option, perffs = -1, pid = WHOLE_MACHINE, targets = 0;
	struct output output = { .is_only_copy = true, .drafts_in_memory = true };
	enum status status = STATUS_FAILED;
	const char *path = NULL;
	struct outfile out;
	bool with_events;

	while ((option = next_option(argc, argv, ":o:p:a", options)) != -1) {
		if (option == 'o')
			path = optarg;
		else
			pid = option == 'p' ? parse_pid(optarg) : ALL_CPUS;
		targets += option != 'o';
	}
	if (targets + argc - optind > 1)
		usage_error("snapshot takes one process id, or -a, or neither");
	if (optind < argc)
		pid = parse_pid(argv[optind]);

	with_events = pid <= 0 && instance_exists();
	if (!with_events || perffs_is_loaded())
		perffs = perffs_open();
	if (output_to_file(&output, path, "ptsnap.snapshot") &&
	    outfile_open(&out, &output, output.name))
		status = save(perffs, pid, with_events, &output, &out);
	else
		output_end(&output, false);
	output_release(&output);
	return status;
}
