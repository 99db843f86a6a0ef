// SPDX-License-Identifier: GPL-2.0
/* Following tasks and their mappings through a perf.data file's sideband. */
#include <search.h>

#include "read/perf/sideband.h"

struct task {
	u64 tid; /* first, since it is the key */
	int pid;
	char comm[17];
};

struct tasks {
	struct perf_file *file;
	struct recording *recording;
	void *by_tid;
};

static struct task *find_task(const struct tasks *tasks, int tid)
{
	u64 key = (u32)tid;
	struct task **found = tfind(&key, &tasks->by_tid, compare_u64_at);

	return found ? *found : NULL;
}

static struct task *note_task(struct tasks *tasks, struct task_ids ids)
{
	struct task *task = find_task(tasks, ids.tid);

	if (!task) {
		task = xzalloc(sizeof(*task));
		*task = (struct task){ .tid = (u32)ids.tid, .pid = -1 };
		must(tsearch(task, &tasks->by_tid, compare_u64_at));
	}
	task->pid = ids.pid;
	return task;
}

static void name_task(struct tasks *tasks, struct task *task, const char *name, size_t size)
{
	char comm[sizeof(task->comm)];

	snprintf(comm, sizeof(comm), "%.*s", (int)size, name);
	memcpy(task->comm, comm, sizeof(comm));
	recording_name_task(tasks->recording, (int)task->tid, comm, sizeof(comm));
}

/*
 * Where trace cannot be dated, one program's mappings may as well outlast it:
 * the next mostly has other addresses, and so both can be decoded.
 */
static void start_program(struct tasks *tasks, struct space *space, u64 time)
{
	if (!tasks->file->timeless)
		*array_push(&space->execs) = time;
}

static void take_comm(struct tasks *tasks, const struct record *record, struct task_ids ids,
		      struct bytes name)
{
	name_task(tasks, note_task(tasks, ids), (const char *)name.data, name.size);
	if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		start_program(tasks, recording_space(tasks->recording, ids.pid), record->time);
}

/* Their order decides between those that overlap, so each keeps a time of its own. */
static void copy_mappings(struct tasks *tasks, struct space *child, const struct space *parent,
			  u64 time)
{
	u64 from = parent->execs.count ? parent->execs.items[parent->execs.count - 1] : 0;
	size_t first = parent->mappings.count, count;

	while (first && parent->mappings.items[first - 1].time >= from)
		first--;
	count = parent->mappings.count - first;
	if (!recording_afford(tasks->recording, count * sizeof(struct mapping),
			      "the mappings that its forks inherit"))
		return;
	/* Its number was another process's. */
	from = 0;
	if (child->mappings.count) {
		from = time - min_u64(time, count);
		start_program(tasks, child, from);
	}
	for (size_t i = 0; i < count; i++) {
		struct mapping *mapping = array_push(&child->mappings);

		*mapping = parent->mappings.items[first + i];
		if (from)
			mapping->time = from + i;
	}
}

static void take_fork(struct tasks *tasks, const struct record *record, struct fork_body fork)
{
	struct task *parent = find_task(tasks, fork.parent_tid);
	struct task *child = note_task(tasks, (struct task_ids){ fork.pid, fork.tid });

	/* perf makes one up for each task that it finds, and lists its mappings too. */
	if ((record->header.misc & PERF_RECORD_MISC_FORK_EXEC) || !fork.time)
		return;
	if (parent && parent->comm[0])
		name_task(tasks, child, parent->comm, sizeof(parent->comm));
	if (fork.pid != fork.parent_pid)
		copy_mappings(tasks, recording_space(tasks->recording, fork.pid),
			      recording_space(tasks->recording, fork.parent_pid), record->time);
}

/* The kernel's name ends in that of a symbol, whose address is given as the offset. */
static bool is_kernel(const struct mmap_record *mmap)
{
	return mmap->path.size >= strlen(PERF_KERNEL_NAME) &&
	       !memcmp(mmap->path.data, PERF_KERNEL_NAME, strlen(PERF_KERNEL_NAME));
}

static void take_mmap(struct tasks *tasks, const struct record *record, struct mmap_record *mmap)
{
	struct recording *recording = tasks->recording;

	if (is_kernel(mmap)) {
		recording->machine.kernel_base = mmap->at.offset;
		memcpy(recording->machine.kernel_build_id, mmap->id.bytes, mmap->id.size);
		return;
	}
	if (!mmap->id.size)
		mmap->id = known_ids_find(&tasks->file->build_ids, mmap->path);
	/* A module's file is not its code, which the kernel linked and patched. */
	if (is_kernel_address(mmap->at.address))
		binaries_get(&recording->binaries, mmap->path, &mmap->id);
	else if (mmap->at.task.pid > 0)
		record_add_mapping(recording, recording_space(recording, mmap->at.task.pid), mmap,
				   record->time);
}

static void take_record(struct tasks *tasks, const struct record *record)
{
	u16 mode = record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct mmap_record mmap;
	struct fork_body fork;
	struct task_ids ids;
	struct bytes name;

	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return;
	if (record->task.pid > 0 && record->task.tid > 0)
		note_task(tasks, record->task);
	record_place_tasks(tasks->recording, record);
	record_follow_kernel(tasks->recording, record);

	if (record_read_mmap(record, &mmap))
		take_mmap(tasks, record, &mmap);
	else if (record_read_comm(record, &ids, &name))
		take_comm(tasks, record, ids, name);
	else if (record_read_fork(record, &fork))
		take_fork(tasks, record, fork);
	else if (record->header.type == PERF_RECORD_LOST)
		recording_miss(
			tasks->recording,
			"perf lost sideband, so some trace may have no code or the wrong task; give 'perf record' a larger -m PAGES");
}

static bool is_reused(const struct mapping *first, const struct mapping *second)
{
	return second->start < first->end && (first->binary || second->binary) &&
	       (first->binary != second->binary ||
		first->start - first->offset != second->start - second->offset);
}

/* The last mapping of an address is taken for all time, which is wrong if there were two. */
static void check_for_reuse(struct recording *recording, struct space *space)
{
	array_sort(&space->mappings, compare_u64_at);
	for (size_t i = 1; i < space->mappings.count; i++)
		if (is_reused(&space->mappings.items[i - 1], &space->mappings.items[i]))
			recording_miss(
				recording,
				"process %d had different code at one address, and nothing tells when, so its earlier trace may be wrong; give 'perf record' -T, and leave tsc on",
				space->pid);
}

void perf_tasks_read(struct perf_file *file)
{
	struct recording *recording = file->recording;
	struct tasks tasks = { .file = file, .recording = recording };

	array_for_each(record, &file->records)
		take_record(&tasks, record);

	array_for_each(entry, &recording->streams) {
		struct stream *stream = *entry;
		const struct task *task = find_task(&tasks, stream->info.tid);

		if (stream_is_cpu(stream))
			continue;
		stream->info.pid = task ? task->pid : stream->info.tid;
		stream->space = recording_space(recording, stream->info.pid);
		if (task)
			memcpy(stream->comm, task->comm, sizeof(stream->comm));
	}
	if (file->timeless && file->chunks.count)
		array_for_each(space, &recording->spaces)
			check_for_reuse(recording, *space);
	tdestroy(tasks.by_tid, free);
}
