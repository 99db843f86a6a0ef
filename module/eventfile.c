// SPDX-License-Identifier: GPL-2.0
/*
 * The contents of a perffs file: an ELF file with one note segment.  It is
 * made at open, so all reads see one instant, and a slow reader holds up no
 * trace.  The inode's i_private is the recorder's id.
 */
#include <linux/elf.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "eventfile.h"
#include "registry.h"
#include "snapshot.h"

struct contents {
	size_t size;
	u8 bytes[];
};

struct headers {
	struct elf64_hdr file;
	struct elf64_phdr notes;
};

static bool append(void *context, const void *data, size_t size)
{
	struct contents *contents = context;

	memcpy(contents->bytes + contents->size, data, size);
	contents->size += size;
	return true;
}

static struct contents *render(const struct pts_snapshot *snapshot)
{
	const struct headers headers = {
		.file = {
			.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
				     ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
			.e_type = ET_CORE,
			.e_machine = EM_X86_64,
			.e_version = EV_CURRENT,
			.e_phoff = offsetof(struct headers, notes),
			.e_ehsize = sizeof(headers.file),
			.e_phentsize = sizeof(headers.notes),
			.e_phnum = 1,
		},
		.notes = {
			.p_type = PT_NOTE,
			.p_offset = sizeof(headers),
			.p_filesz = pts_snapshot_size(snapshot),
			.p_align = 4,
		},
	};
	struct contents *contents;

	contents = kvmalloc(struct_size(contents, bytes, sizeof(headers) + headers.notes.p_filesz),
			    GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!contents)
		return ERR_PTR(-ENOMEM);
	contents->size = 0;
	append(contents, &headers, sizeof(headers));
	pts_snapshot_write(snapshot, append, contents);
	return contents;
}

/* The task's mm, if any; but never that of a setuid program it has just run. */
static struct mm_struct *get_traced_mm(struct pts_recorder *recorder)
{
	struct task_struct *task = recorder->target.task;
	struct mm_struct *mm = ERR_PTR(-ENOENT);
	struct pts_events *events;

	if (!task)
		return NULL;
	if (down_read_killable(&task->signal->exec_update_lock))
		return ERR_PTR(-EINTR);
	events = pts_recorder_get_events(recorder);
	if (events && !pts_events_ended(events))
		mm = get_task_mm(task);
	up_read(&task->signal->exec_update_lock);
	pts_events_put(events);
	return mm;
}

/* Takes the caller's reference. */
static struct contents *save(struct pts_recorder *recorder)
{
	struct ptsnap_cause cause = {
		.reason = PTSNAP_REASON_SNAPSHOT,
		.cpu = -1,
		.tid = -1,
	};
	struct pts_snapshot *snapshot;
	struct contents *contents;
	struct mm_struct *mm;
	int err;

	snapshot = pts_snapshot_create(1, recorder->target.origin->ns, false);
	if (!snapshot) {
		pts_recorder_put(recorder);
		return ERR_PTR(-ENOMEM);
	}
	pts_snapshot_add(snapshot, recorder);
	mm = get_traced_mm(recorder);
	err = PTR_ERR_OR_ZERO(mm) ?: pts_snapshot_take(snapshot, mm, &cause);
	contents = err ? ERR_PTR(err) : render(snapshot);
	pts_snapshot_destroy(snapshot);
	if (!IS_ERR_OR_NULL(mm))
		mmput(mm);
	return contents;
}

static int event_open(struct inode *inode, struct file *file)
{
	u64 id = (unsigned long)inode->i_private;
	struct pts_recorder *recorder;

	if (file->f_mode & FMODE_WRITE)
		return -EPERM;
	recorder = pts_registry_get_from(id);
	if (!recorder || recorder->target.id != id) {
		pts_recorder_put(recorder);
		return -ENOENT;
	}
	file->private_data = save(recorder);
	return PTR_ERR_OR_ZERO(file->private_data);
}

static ssize_t event_read(struct file *file, char __user *buffer, size_t size, loff_t *position)
{
	const struct contents *contents = file->private_data;

	return simple_read_from_buffer(buffer, size, position, contents->bytes, contents->size);
}

static loff_t event_llseek(struct file *file, loff_t offset, int whence)
{
	const struct contents *contents = file->private_data;

	return fixed_size_llseek(file, offset, whence, contents->size);
}

static int event_release(struct inode *inode, struct file *file)
{
	kvfree(file->private_data);
	return 0;
}

const struct file_operations pts_event_file_operations = {
	.owner = THIS_MODULE,
	.open = event_open,
	.read = event_read,
	.llseek = event_llseek,
	.release = event_release,
};
