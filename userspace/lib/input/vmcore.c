// SPDX-License-Identifier: GPL-2.0
/* A kernel's dump.  Its two halves, ftrace and PT, are read independently. */
#include "input/rings.h"
#include "input/vmcore.h"
#include "linux/dump.h"
#include "linux/readers.h"

/* The physical address of the module's notes, or 0. */
static u64 find_root(struct dump *dump, struct kernel *kernel)
{
	u64 root, pointer, self;

	if (dump_info(dump, PTSNAP_VMCOREINFO_KEY, 16, &root))
		return root;
	/* With our probes off, kdump rebuilds vmcoreinfo without that line. */
	pointer = kernel_symbol(kernel, "ptsnap_root");
	if (pointer && memory_read(kernel->memory, pointer, &root, sizeof(root)) &&
	    memory_read(kernel->memory, root + offsetof(struct ptsnap_root, self), &self,
			sizeof(self)))
		return self;
	return 0;
}

bool vmcore_read(struct recording *recording, int fd)
{
	struct notes notes = { .recording = recording };
	struct dump *dump = dump_open(recording->name, fd);
	struct kernel kernel;
	u64 root, crash_time;
	bool has_types;

	if (!dump)
		return false;
	recording->memory = dump_virtual(dump);
	has_types = kernel_open(&kernel, recording, dump);
	if (has_types)
		linux_read_module_symbols(&kernel);

	notes.by_kdump = dump_info(dump, "CRASHTIME", 10, &crash_time);
	root = find_root(dump, &kernel);
	if (root)
		rings_read(&notes, dump_physical(dump), root);

	if (has_types) {
		linux_read_instances(&kernel,
				     kernel_symbol(&kernel, "global_trace") ?: notes.trace_array);
		linux_read_formats(&kernel);
		linux_read_strings(&kernel);
		linux_read_saved_names(&kernel);
		if (recording_has_trace(recording))
			linux_read_task_names(&kernel);
	}
	notes_finish(&notes);
	kernel_close(&kernel);
	return true;
}
