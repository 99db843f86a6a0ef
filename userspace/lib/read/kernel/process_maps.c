// SPDX-License-Identifier: GPL-2.0
/* The executable mappings of a process, read from its VMAs in a vmcore. */
#include <limits.h>

#include "base/set.h"
#include "read/kernel/readers.h"
#include "read/perf/streams.h"

#define VM_EXEC 4
#define MAX_VMAS (1 << 20)
#define MAX_VDSO_SIZE (1 << 20)

/* A pointer to a node of a maple tree has the node's type in its low bits. */
#define MAPLE_FLAGS UINT64_C(255)
#define MAPLE_TYPE(pointer) ((pointer) >> 3 & 15)
#define MAPLE_IS_NODE(root) (((root)&3) == 2)
#define MAPLE_MAX_HEIGHT 31

#define VMA "vm_area_struct"

struct vma_walk {
	struct kernel *kernel;
	u64 leaf_type;
	u64 steps; /* taken so far; limited, since a corrupt tree may have loops */
	struct addresses found;
};

static bool may_step(struct vma_walk *walk)
{
	if (++walk->steps > MAX_VMAS)
		kernel_fault(walk->kernel, "they do not end, so they are corrupt");
	return walk->steps <= MAX_VMAS && kernel_afford(walk->kernel, KERNEL_STEP_COST);
}

/* Slot i covers addresses up to pivot i.  The last slot in use goes up to the node's @max. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAPLE_MAX_HEIGHT */
static void walk_maple(struct vma_walk *walk, u64 pointer, u64 max, int depth)
{
	struct kernel *kernel = walk->kernel;
	bool is_leaf = MAPLE_TYPE(pointer) == walk->leaf_type;
	const char *type = is_leaf ? "maple_range_64" : "maple_arange_64";
	u64 node = pointer & ~MAPLE_FLAGS, pivot = 0;
	u64 pivots = node + kernel_offset(kernel, type, "pivot");
	u64 slots = node + kernel_offset(kernel, type, "slot");
	u64 count = types_member(kernel->types, type, "slot").size / sizeof(u64);

	for (u64 i = 0; i < count && pivot < max && may_step(walk) && !kernel->fault[0]; i++) {
		u64 entry = kernel_number(kernel, slots + i * sizeof(u64), sizeof(u64));

		pivot = i + 1 < count ?
				kernel_number(kernel, pivots + i * sizeof(u64), sizeof(u64)) :
				max;
		if (i && !pivot)
			pivot = max;
		if (entry && is_leaf)
			*array_push(&walk->found.all) = entry;
		else if (entry && depth < MAPLE_MAX_HEIGHT)
			walk_maple(walk, entry, pivot, depth + 1);
	}
}

/* The VMAs of @mm.  They are in a maple tree from Linux 6.1 on, and on a list before that. */
static struct addresses find_vmas(struct kernel *kernel, u64 mm)
{
	struct vma_walk walk = { kernel };
	u64 root;

	if (kernel_has(kernel, VMA, "vm_next")) {
		for (u64 vma = kernel_field(kernel, mm, "mm_struct", "mmap");
		     vma && may_step(&walk); vma = kernel_field(kernel, vma, VMA, "vm_next"))
			*array_push(&walk.found.all) = vma;
		return walk.found;
	}
	root = kernel_field(kernel, mm, "mm_struct", "mm_mt.ma_root");
	if (MAPLE_IS_NODE(root) && kernel_enumerator(kernel, "maple_leaf_64", &walk.leaf_type))
		walk_maple(&walk, root, UINT64_MAX, 0);
	return walk.found;
}

/*
 * The path of the struct file at @file, from the root of its mount namespace.  It is built
 * backwards from the end of the buffer @path, and the result points to its start.
 */
static const char *path_of(struct kernel *kernel, u64 file, char *path, size_t size)
{
	u64 mount = kernel_field(kernel, file, "file", "f_path.mnt") -
		    kernel_offset(kernel, "mount", "mnt");
	u64 entry = kernel_field(kernel, file, "file", "f_path.dentry"), parent;
	char *start = path + size - 1, *name;

	*start = '\0';
	for (size_t steps = 0; steps < size && !kernel->fault[0]; steps++) {
		if (entry == kernel_field(kernel, mount, "mount", "mnt.mnt_root")) {
			parent = kernel_field(kernel, mount, "mount", "mnt_parent");
			if (parent == mount)
				break;
			entry = kernel_field(kernel, mount, "mount", "mnt_mountpoint");
			mount = parent;
			continue;
		}
		parent = kernel_field(kernel, entry, "dentry", "d_parent");
		name = kernel_text(kernel, entry, "dentry", "d_name.name");
		if (strlen(name) < (size_t)(start - path)) {
			start -= strlen(name);
			memcpy(start, name, strlen(name));
			*--start = '/';
		}
		free(name);
		if (parent == entry)
			break;
		entry = parent;
	}
	return start;
}

static void read_vdso(struct kernel *kernel, u64 mm)
{
	struct binaries *binaries = &kernel->recording->binaries;
	u64 image = kernel_field(kernel, mm, "mm_struct", "context.vdso_image");
	u64 size = min_u64(kernel_field(kernel, image, "vdso_image", "size"), MAX_VDSO_SIZE);
	u8 *data = xzalloc(size);

	if (memory_read(kernel->memory, kernel_field(kernel, image, "vdso_image", "data"), data,
			size))
		binaries_add_vdso(binaries, (struct bytes){ data, size });
	free(data);
}

static void add_vma(struct kernel *kernel, u64 mm, u64 vma, struct space *space)
{
	static const struct build_id unknown;
	u64 file = kernel_field(kernel, vma, VMA, "vm_file");
	struct mapping mapping = {
		.start = kernel_field(kernel, vma, VMA, "vm_start"),
		.end = kernel_field(kernel, vma, VMA, "vm_end"),
		.time = TIME_FINAL,
	};
	const char *path = "";
	char buffer[PATH_MAX];

	if (file) {
		path = path_of(kernel, file, buffer, sizeof(buffer));
		mapping.offset = kernel_field(kernel, vma, VMA, "vm_pgoff") * PAGE_BYTES;
	} else if (mapping.start == kernel_field(kernel, mm, "mm_struct", "context.vdso")) {
		path = VDSO_NAME;
		read_vdso(kernel, mm);
	}
	if (kernel->fault[0])
		return;
	mapping.binary = binaries_get(&kernel->recording->binaries, bytes_of_text(path), &unknown);
	*array_push(&space->mappings) = mapping;
}

void kernel_read_mappings(struct kernel *kernel, u64 task, struct space *space)
{
	u64 mm = kernel_field(kernel, task, "task_struct", "mm");
	struct addresses vmas = mm ? find_vmas(kernel, mm) : (struct addresses){};

	kernel_lost(kernel, "all that a traced process had mapped");
	array_for_each(vma, &vmas.all) {
		if (kernel_field(kernel, *vma, VMA, "vm_flags") & VM_EXEC)
			add_vma(kernel, mm, *vma, space);
		kernel_lost(kernel, "all that a traced process had mapped");
	}
	free(vmas.all.items);
}

static void find_traced(const struct recording *recording, struct set *tids)
{
	array_for_each(stream, &recording->streams) {
		if (!stream_is_cpu(*stream))
			set_add(tids, (*stream)->info.tid);
		if (!((*stream)->info.flags & PTSNAP_STREAM_USER))
			continue;
		array_for_each(change, &(*stream)->switches) {
			set_add(tids, change->from);
			set_add(tids, change->to);
		}
	}
}

/*
 * What was mapped before recording began is in none of the buffers, and nor is what they have
 * overwritten.
 */
void kernel_read_processes(struct kernel *kernel, const struct addresses *tasks)
{
	struct recording *recording = kernel->recording;
	struct set traced = {}, done = {};

	find_traced(recording, &traced);
	array_for_each(task, &tasks->all) {
		int tid = (int)kernel_field(kernel, *task, "task_struct", "pid");
		int pid = (int)kernel_field(kernel, *task, "task_struct", "tgid");
		struct stream *stream = perf_streams_find(recording, -1, tid);
		char *name;

		if (kernel_lost(kernel, "a task") || !set_has(&traced, tid))
			continue;
		recording_place_thread(recording, tid, pid, TIME_FINAL);
		if (kernel_field(kernel, *task, "task_struct", "mm") && set_add(&done, pid))
			kernel_read_mappings(kernel, *task, recording_space(recording, pid));
		if (!stream)
			continue;
		name = kernel_text(kernel, *task, "task_struct", "comm");
		snprintf(stream->comm, sizeof(stream->comm), "%s", name);
		stream->info.pid = pid;
		stream->space = recording_space(recording, pid);
		free(name);
	}
	kernel_lost(kernel, "a task");
	set_release(&traced);
	set_release(&done);
}

void kernel_read_machine_processes(struct kernel *kernel)
{
	struct addresses tasks;
	bool is_whole = false;

	array_for_each(stream, &kernel->recording->streams)
		is_whole |= (*stream)->info.flags & PTSNAP_STREAM_MACHINE;
	if (!is_whole)
		return;
	tasks = kernel_find_tasks(kernel);
	kernel_read_processes(kernel, &tasks);
	free(tasks.all.items);
}
