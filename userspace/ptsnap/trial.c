// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/elfnote.h"
#include "perffs.h"
#include "record.h"
#include "trial.h"

/* Set @checksum to that of the PT in a snapshot of @file.  Returns false if it is unreadable. */
static bool read_checksum(int perffs, const struct perffs_file *file, u32 *checksum)
{
	struct ptsnap_data data;
	struct text snapshot;
	struct bytes notes;
	struct note note;
	int error;

	text_open(&snapshot);
	error = perffs_copy_notes(perffs, file->name, snapshot.file);
	text_close(&snapshot);
	notes = (struct bytes){ (u8 *)snapshot.data, snapshot.size };
	while (note_next(&notes, &note))
		if (note.type == NT_PTSNAP_DATA &&
		    bytes_read(&note.descriptor, &data, sizeof(data)) &&
		    data.buffer == PTSNAP_BUFFER_PT)
			*checksum = data.note.crc;
	free(snapshot.data);
	return !error;
}

static const char *explain_silence(void)
{
	if (!access("/sys/module/kvm_intel", F_OK))
		return "PT writes nothing, as on a Broadwell while VMX is on; stop the virtual machines, and boot with kvm.enable_virt_at_load=0 or unload kvm_intel";
	return "PT writes nothing; a hypervisor may have turned VMX on, which stops PT on a Broadwell, or a debugger may have the PT unit";
}

/*
 * Watch the traces of CPUs, or else of this thread, until one grows.  A snapshot stops and starts
 * a trace, which is enough to make it write.
 */
static const char *watch(bool cpus)
{
	const char *problem = "another user is recording; ask them to run 'ptsnap check'";
	struct perffs_list list = perffs_list();
	int perffs = perffs_open();
	u32 before = 0, after = 0;

	array_for_each(file, &list.files) {
		if (file->is_cpu != cpus || (!cpus && file->number != getpid()) ||
		    !read_checksum(perffs, file, &before) || !read_checksum(perffs, file, &after))
			continue;
		problem = before == after ? explain_silence() : NULL;
		if (!problem)
			break;
	}
	free(list.files.items);
	close(perffs);
	return problem;
}

static const char *watch_self(void)
{
	return watch(false);
}

const char *trial_of_process(void)
{
	return record_self_during(watch_self);
}

const char *trial_of_cpus(void)
{
	return watch(true);
}
