// SPDX-License-Identifier: GPL-2.0
/* Reading a vmcore.  ftrace and PT are read independently, so either can be missing. */
#include "base/message.h"
#include "read/container/dump.h"
#include "read/kernel/perf_aux.h"
#include "read/kernel/readers.h"
#include "read/notes/buffers.h"
#include "read/notes/physical_rings.h"
#include "read/vmcore.h"

/* Returns the physical address of the root of the module's notes, or 0. */
static u64 find_root(struct dump *dump, struct kernel *kernel)
{
	u64 root, pointer, self;

	if (dump_info(dump, PTSNAP_VMCOREINFO_KEY, 16, &root))
		return root;
	/* If the module's kprobes are off, kdump rebuilds vmcoreinfo without that key. */
	pointer = kernel_symbol(kernel, "ptsnap_root");
	if (pointer && memory_read(kernel->memory, pointer, &root, sizeof(root)) &&
	    memory_read(kernel->memory, root + offsetof(struct ptsnap_root, self), &self,
			sizeof(self)))
		return self;
	return 0;
}

static void read_ftrace(struct kernel *kernel, u64 noted_top)
{
	u64 top = kernel_symbol(kernel, "global_trace") ?: noted_top;

	if (!top) {
		recording_miss(kernel->recording,
			       "cannot read ftrace: the kernel was built without it");
		return;
	}
	kernel_read_formats(kernel);
	kernel_read_instances(kernel, top);
	kernel_read_strings(kernel);
	kernel_read_saved_names(kernel);
}

static bool has_trace_or_losses(const struct recording *recording, bool has_module)
{
	const char *advice;

	if (recording->streams.count || recording->losses.count || recording->previous_boot ||
	    ftrace_has_events(&recording->ftrace))
		return true;
	if (recording_arch(recording) != &arch_x86)
		advice =
			"ftrace was idle; before the next crash, run 'ptsnap record --events sched'";
	else if (!has_module)
		advice =
			"ftrace was idle, and ptsnap was not loaded; before the next crash, run 'modprobe ptsnap cpus=all'";
	else if (recording->machine.flags & PTSNAP_MACHINE_HAS_PT)
		advice =
			"ftrace was idle, and ptsnap was recording nothing; before the next crash, run 'ptsnap record -a'";
	else
		advice =
			"the processor had no PT, and ftrace was idle; before the next crash, run 'ptsnap record --events sched'";
	complain("%s: a vmcore with no trace: %s", recording->name, advice);
	return false;
}

bool vmcore_read(struct recording *recording, const int *fds, size_t count,
		 const struct input_options *options)
{
	const struct kernel_files files = { options->vmlinux, options->kallsyms };
	struct notes notes = { .recording = recording };
	struct dump *dump = dump_open_parts(recording->name, fds, count);
	struct kernel kernel;
	u64 root, crash_time;

	if (!dump)
		return false;
	recording->memory = dump_virtual(dump);
	if (dump_lacks_parts(dump))
		recording_miss(
			recording,
			"it is a split vmcore, and some parts are missing; " MISSING_PART_ADVICE);
	if (!kernel_open(&kernel, recording, dump, &files))
		return false;
	kernel.checks_late = options->writes_ftrace_first;
	kernel_read_log(&kernel);
	kernel_read_unwinding(&kernel);
	kernel_read_registers(&kernel);
	if (kernel.types)
		kernel_read_module_symbols(&kernel);

	notes.by_kdump = dump_info(dump, "CRASHTIME", 10, &crash_time);
	root = find_root(dump, &kernel);
	if (root)
		physical_rings_read(&notes, dump_physical(dump), root);

	kernel_read_machine(&kernel);
	if (kernel.types) {
		if (!recording->clock.note.size)
			kernel_read_clock(&kernel);
		if (!recording->streams.count && kernel_is_x86(&kernel))
			perf_aux_read(&kernel);
		kernel_read_machine_processes(&kernel);
		read_ftrace(&kernel, notes.trace_array);
		kernel_read_tasks(&kernel);
	}
	kernel_read_cause(&kernel);
	notes_finish(&notes);
	buffers_find_unseen_patches(recording);
	if (recording->previous_boot)
		previous_boot_add_tables(recording->previous_boot, recording, &kernel.move,
					 recording);
	kernel_close(&kernel);
	return has_trace_or_losses(recording, root);
}
