// SPDX-License-Identifier: GPL-2.0
/*
 * A thread's perffs file, listed in a core's NT_FILE as if it were mapped.
 *
 * The kernel writes the entries itself, from a list of VMAs into which we insert ours.
 * It takes each path from an open file, but perffs may not be mounted, least of all in
 * the namespace of the process that crashed.  So the files are on a private mount, and
 * exist only to have a path.
 *
 * Relies on the dumper making its program headers and NT_FILE from
 * coredump_params.vma_meta alone.
 */
#include <linux/file.h>
#include <linux/lockdep.h>
#include <linux/moduleparam.h>
#include <linux/mount.h>
#include <linux/pseudo_fs.h>
#include <linux/slab.h>

#include "notes/note.h"
#include "save/core_ntfile.h"

/* How many threads' files a core lists, from the one that crashed. */
static unsigned int max_files = 1;

static int set_core_files(const char *value, const struct kernel_param *parameter)
{
	bool all = true;

	if (value && sysfs_streq(value, "crashed"))
		WRITE_ONCE(max_files, 1);
	else if (!value || !kstrtobool(value, &all))
		WRITE_ONCE(max_files, all ? UINT_MAX : 0);
	else
		return -EINVAL;
	return 0;
}

static int get_core_files(char *buffer, const struct kernel_param *parameter)
{
	unsigned int max = READ_ONCE(max_files);

	return sysfs_emit(buffer, "%s\n", max == 1 ? "crashed" : max ? "Y" : "N");
}

static const struct kernel_param_ops core_files_operations = {
	.flags = KERNEL_PARAM_OPS_FL_NOARG,
	.set = set_core_files,
	.get = get_core_files,
};
module_param_cb(core_files, &core_files_operations, NULL, 0644);
MODULE_PARM_DESC(
	core_files,
	"Whose perffs files a core's NT_FILE lists: crashed, Y for all threads, or N; gdb warns once for each (default crashed)");

/* The kernel drops all of NT_FILE when it nears 4 MiB, and reckons 64 bytes for each VMA. */
#define MAX_AREAS 32768

/* What one entry adds to a core: a program header, three words of NT_FILE and a path. */
#define ENTRY_SIZE \
	(sizeof(struct elf64_phdr) + 3 * sizeof(u64) + sizeof(PTS_MOUNT_POINT) + PTS_NAME_SIZE)

static struct vfsmount *path_mount;
static struct inode *path_inode;

static char *path_dname(struct dentry *dentry, char *buffer, int size)
{
	int length = sizeof(PTS_MOUNT_POINT "/") + dentry->d_name.len;

	if (length > size)
		return ERR_PTR(-ENAMETOOLONG);
	/* Callers expect the path to end where the buffer does. */
	buffer += size - length;
	snprintf(buffer, length, PTS_MOUNT_POINT "/%s", dentry->d_name.name);
	return buffer;
}

static const struct dentry_operations dentry_operations = {
	.d_dname = path_dname,
};

static int path_init_context(struct fs_context *context)
{
	struct pseudo_fs_context *pseudo = init_pseudo(context, PERFFS_MAGIC);

	if (!pseudo)
		return -ENOMEM;
	pseudo->dops = &dentry_operations;
	return 0;
}

/* This has no .owner, or our own mount would keep the module loaded for ever. */
static struct file_system_type path_fs_type = {
	.name = "perffs_paths",
	.init_fs_context = path_init_context,
	.kill_sb = kill_anon_super,
};

/* The most by which the entries for @snapshot can enlarge a core. */
size_t pts_core_ntfile_size(const struct pts_snapshot *snapshot)
{
	return ALIGN(snapshot->nr_saved * ENTRY_SIZE, ELF_EXEC_PAGESIZE);
}

#ifdef HAVE_VMA_META
/*
 * Returns the file that has @recorder's path, or NULL on failure.  The recorder keeps
 * the reference.  Only the thread that dumps its process's core calls this, so no lock
 * is needed.
 */
static struct file *path_file_of(struct pts_recorder *recorder)
{
	static const struct file_operations no_operations;
	char name[PTS_NAME_SIZE];
	struct file *file;

	lockdep_assert(current->flags & PF_DUMPCORE);

	if (recorder->path_file)
		return recorder->path_file;
	pts_recorder_name(recorder, name);
	ihold(path_inode);
	file = alloc_file_pseudo(path_inode, path_mount, name, O_RDONLY, &no_operations);
	if (IS_ERR(file)) {
		iput(path_inode);
		return NULL;
	}
	recorder->path_file = file;
	return file;
}

/*
 * Choose addresses for @size bytes that are far from all the process's own: the middle
 * of its widest gap.  Returns the first, or 0 on failure, and sets @index to the VMA
 * that follows.
 */
static unsigned long find_gap(const struct coredump_params *params, size_t size,
			      unsigned int *index)
{
	const struct core_vma_metadata *areas = params->vma_meta;
	unsigned long start = 0, widest = size;
	int i;

	for (i = 1; i < params->vma_count; i++) {
		if (areas[i].start <= areas[i - 1].end ||
		    areas[i].start - areas[i - 1].end <= widest)
			continue;
		widest = areas[i].start - areas[i - 1].end;
		start = areas[i - 1].end + ALIGN_DOWN((widest - size) / 2, PAGE_SIZE);
		*index = i;
	}
	/* kernel.core_sort_vma sorts the list by size, so a gap in the list may be in use. */
	for (i = 0; i < params->vma_count; i++)
		if (areas[i].start < start + size && areas[i].end > start)
			return 0;
	return start;
}

static bool fill_entries(const struct pts_snapshot *snapshot, struct core_vma_metadata *entry,
			 unsigned int count, unsigned long address)
{
	const struct pts_snapshot_stream *stream;
	unsigned int i;

	for (i = 0; count; i++) {
		stream = &snapshot->streams[i];
		if (!stream->events)
			continue;
		*entry = (struct core_vma_metadata){
			.start = address,
			.end = address + stream->spans[PTSNAP_BUFFER_PT].ring->size,
			.flags = VM_READ,
			.file = path_file_of(stream->recorder),
		};
		if (!entry->file)
			return false;
		address = entry++->end;
		count--;
	}
	return true;
}

/*
 * Add to @extras an entry for each stream that has a trace and is to be listed, or none
 * if anything fails.  May sleep.  The caller frees extras->areas with kvfree().
 */
void pts_core_ntfile_add(struct pts_core_extras *extras, const struct coredump_params *params)
{
	const struct pts_snapshot *snapshot = extras->snapshot;
	unsigned int i, first = 0, count = 0, max = READ_ONCE(max_files);
	struct core_vma_metadata *areas;
	unsigned long address;
	size_t size = 0;

	might_sleep();

	for (i = 0; i < snapshot->nr_saved && count < max; i++) {
		if (!snapshot->streams[i].events)
			continue;
		size += snapshot->streams[i].spans[PTSNAP_BUFFER_PT].ring->size;
		count++;
	}
	if (!count || params->vma_count + count > MAX_AREAS)
		return;
	address = find_gap(params, size, &first);
	if (!address)
		return;
	areas = kvmalloc_array(params->vma_count + count, sizeof(*areas),
			       GFP_KERNEL | __GFP_NOWARN);
	extras->areas = areas;
	if (!areas || !fill_entries(snapshot, areas + first, count, address))
		return;

	memcpy(areas, params->vma_meta, first * sizeof(*areas));
	memcpy(areas + first + count, params->vma_meta + first,
	       (params->vma_count - first) * sizeof(*areas));
	extras->first_entry = first;
	extras->nr_entries = count;
}
#else
/* An older dumper makes NT_FILE from the mm itself, so its cores list no perffs file. */
void pts_core_ntfile_add(struct pts_core_extras *extras, const struct coredump_params *params)
{
}
#endif

int pts_core_ntfile_init(void)
{
	path_mount = kern_mount(&path_fs_type);
	if (IS_ERR(path_mount))
		return PTR_ERR(path_mount);
	path_inode = alloc_anon_inode(path_mount->mnt_sb);
	if (IS_ERR(path_inode))
		kern_unmount(path_mount);
	return PTR_ERR_OR_ZERO(path_inode);
}

/* Call this only after the last recorder, and so the last file, has been freed. */
void pts_core_ntfile_exit(void)
{
	iput(path_inode);
	kern_unmount(path_mount);
}
