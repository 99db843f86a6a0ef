// SPDX-License-Identifier: GPL-2.0
/*
 * Tasks, address spaces and changes to the kernel, from perf's records.
 *
 * A mapping, an exec or a patch goes into the recording at once, with its time, and is
 * sorted there.  Names and forks depend on what came before, which another CPU's buffer
 * may hold, so they are kept and replayed in order of time at the end.
 */
#include "base/table.h"
#include "format/perf_layout.h"
#include "format/sideband.h"

static void add_patch(struct recording *recording, const struct record *record)
{
	struct patch patch = { record->time };
	struct bytes rest = record->body;
	struct poke_body body;

	if (!bytes_read(&rest, &body, sizeof(body)) ||
	    rest.size < (size_t)body.old_size + body.new_size)
		return;
	patch.address = body.address;
	patch.before = bytes_take(&rest, body.old_size);
	patch.after = bytes_take(&rest, body.new_size);
	patches_add(&recording->patches, &patch);
}

/* A symbol that is being unregistered is added too, since its code may have run. */
static void add_kernel_symbol(struct recording *recording, struct bytes rest)
{
	struct symbol *symbol;
	char *name;
	struct {
		u64 address;
		u32 size;
		u32 type_and_flags;
	} body;

	if (!bytes_read(&rest, &body, sizeof(body)) || !rest.size || !body.size)
		return;
	name = bytes_to_text(rest);
	symbol = symbols_add(&recording->kernel_symbols, body.address, 't', name);
	symbol->end = body.address + body.size;
	free(name);
}

/* Note which process each task that @record mentions is in. */
static void place_threads(struct recording *recording, const struct record *record)
{
	struct bytes body = record->body;
	struct task_ids other;
	struct fork_body fork;

	recording_place_thread(recording, record->task.tid, record->task.pid, record->time);
	if (record_read_fork(record, &fork))
		recording_place_thread(recording, fork.tid, fork.pid, record->time);
	else if ((record->header.type == PERF_RECORD_COMM ||
		  record->header.type == PERF_RECORD_SWITCH_CPU_WIDE) &&
		 bytes_read(&body, &other, sizeof(other)))
		recording_place_thread(recording, other.tid, other.pid, record->time);
}

/* Returns NULL for a process that has no number in the event's pid namespace. */
static struct space *space_of(struct recording *recording, int pid)
{
	return pid > 0 ? recording_space(recording, pid) : NULL;
}

/* perf's name for the kernel ends in that of a symbol, whose address it gives as the offset. */
static bool is_kernel_image(const struct mmap_record *mmap)
{
	return mmap->path.size >= strlen(PERF_KERNEL_NAME) &&
	       !memcmp(mmap->path.data, PERF_KERNEL_NAME, strlen(PERF_KERNEL_NAME));
}

/* @space may be NULL. */
static void add_mapping(struct sideband *sideband, struct recording *recording, struct space *space,
			struct mmap_record *mmap, u64 time)
{
	if (is_kernel_image(mmap)) {
		recording->machine.kernel_base = mmap->at.offset;
		memcpy(recording->machine.kernel_build_id, mmap->id.bytes, mmap->id.size);
		return;
	}
	if (!mmap->id.size && sideband->find_build_id)
		mmap->id = sideband->find_build_id(sideband, mmap->path);
	/* A module is only listed: its file is not its code, which the kernel linked. */
	if (is_kernel_address(mmap->at.address))
		binaries_get(&recording->binaries, mmap->path, &mmap->id);
	else if (space)
		*array_push(&space->mappings) = (struct mapping){
			.start = mmap->at.address,
			.end = mmap->at.address + mmap->at.size,
			.offset = mmap->at.offset,
			.time = time,
			.binary = binaries_get(&recording->binaries, mmap->path, &mmap->id),
		};
}

/*
 * Where trace cannot be dated, an exec is left out, so that the old program's mappings
 * outlast it.  The next mostly has other addresses, and so both can be decoded.
 */
static void add_exec(const struct sideband *sideband, struct space *space, u64 time)
{
	if (space && !sideband->timeless)
		*array_push(&space->execs) = time;
}

static struct task_event *keep_event(struct sideband *sideband, struct task_ids task, u64 time)
{
	struct task_event *event = array_push(&sideband->events);

	*event = (struct task_event){ .time = time,
				      .sequence = sideband->events.count,
				      .task = task };
	return event;
}

static void copy_comm(char comm[COMM_SIZE], struct bytes name)
{
	snprintf(comm, COMM_SIZE, "%.*s", (int)name.size, (const char *)name.data);
}

static void keep_fork(struct sideband *sideband, const struct record *record,
		      const struct fork_body *fork)
{
	struct task_event *event;

	/* perf makes up a fork for each task that it finds, and lists its mappings itself. */
	if ((record->header.misc & PERF_RECORD_MISC_FORK_EXEC) || !fork->time)
		return;
	event = keep_event(sideband, (struct task_ids){ fork->pid, fork->tid }, record->time);
	event->is_fork = true;
	event->parent = (struct task_ids){ fork->parent_pid, fork->parent_tid };
}

void sideband_add(struct sideband *sideband, struct recording *recording,
		  const struct record *record)
{
	u16 mode = record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct mmap_record mmap;
	struct fork_body fork;
	struct task_ids task;
	struct bytes name;

	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return;
	place_threads(recording, record);
	if (record->header.type == PERF_RECORD_TEXT_POKE) {
		add_patch(recording, record);
	} else if (record->header.type == PERF_RECORD_KSYMBOL) {
		add_kernel_symbol(recording, record->body);
	} else if (record_read_mmap(record, &mmap)) {
		add_mapping(sideband, recording, space_of(recording, mmap.at.task.pid), &mmap,
			    record->time);
	} else if (record_read_comm(record, &task, &name)) {
		copy_comm(keep_event(sideband, task, record->time)->comm, name);
		if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
			add_exec(sideband, space_of(recording, task.pid), record->time);
	} else if (record_read_fork(record, &fork)) {
		keep_fork(sideband, record, &fork);
	}
}

void sideband_add_for_process(struct sideband *sideband, struct recording *recording,
			      struct space *space, const struct record *record)
{
	struct mmap_record mmap;

	if (record_read_mmap(record, &mmap))
		add_mapping(sideband, recording, space, &mmap, record->time);
	else if (record->header.type == PERF_RECORD_COMM &&
		 (record->header.misc & PERF_RECORD_MISC_COMM_EXEC))
		add_exec(sideband, space, record->time);
}

void sideband_add_for_thread(struct sideband *sideband, struct recording *recording,
			     struct stream *thread, const struct record *record)
{
	struct task_ids task;
	struct bytes name;

	sideband_add_for_process(sideband, recording, thread->space, record);
	if (record_read_comm(record, &task, &name)) {
		struct task_event *event = keep_event(sideband, task, record->time);

		event->thread = thread;
		copy_comm(event->comm, name);
	}
}

/* @names holds the last event that named each tid. */
static void replay_name(const struct sideband *sideband, struct recording *recording,
			struct table *names, struct task_event *event)
{
	/* In a vmcore, a stream's note has only the name that its thread was born with. */
	if (event->thread) {
		memcpy(event->thread->comm, event->comm, COMM_SIZE);
		return;
	}
	if (event->is_fork) {
		const struct task_event *parent = table_get(names, (u32)event->parent.tid);

		if (parent && parent->time >= sideband->complete_from)
			memcpy(event->comm, parent->comm, COMM_SIZE);
	}
	table_put(names, (u32)event->task.tid, event);
	if (event->comm[0] || !event->is_fork)
		recording_name_task(recording, event->task.tid, event->comm, COMM_SIZE);
}

static bool starts_process(const struct task_event *event)
{
	return event->is_fork && event->task.pid > 0 && event->task.pid != event->parent.pid;
}

/* A fork that reuses a pid ends the old process's mappings, just as an exec would. */
static void end_old_process(const struct sideband *sideband, struct recording *recording,
			    const struct task_event *fork)
{
	struct space *child = recording_space(recording, fork->task.pid);

	if (child->first_seen < fork->time)
		add_exec(sideband, child, fork->time);
}

static void inherit_mappings(const struct sideband *sideband, struct recording *recording,
			     const struct task_event *fork)
{
	const struct space *parent = table_get(&recording->spaces_by_pid, (u32)fork->parent.pid);

	/* All of the parent's mappings are searched, and so all count against the limit. */
	if (parent && recording_afford(recording, parent->mappings.count * sizeof(struct mapping),
				       "the mappings that its forks inherit"))
		space_inherit(recording_space(recording, fork->task.pid), parent, fork->time,
			      sideband->complete_from, !sideband->timeless);
}

static int compare_events(const void *a, const void *b)
{
	const struct task_event *first = a, *second = b;

	if (first->time != second->time)
		return compare_u64(first->time, second->time);
	return compare_u64(first->sequence, second->sequence);
}

void sideband_finish(struct sideband *sideband, struct recording *recording)
{
	struct table names = {};

	if (!sideband->events.count)
		return;
	array_sort(&sideband->events, compare_events);
	array_for_each(event, &sideband->events) {
		replay_name(sideband, recording, &names, event);
		if (starts_process(event))
			end_old_process(sideband, recording, event);
	}
	array_for_each(space, &recording->spaces)
		space_finish(*space);
	/* In order of time, so that a grandchild gets what its parent inherited. */
	array_for_each(event, &sideband->events)
		if (starts_process(event))
			inherit_mappings(sideband, recording, event);

	table_release(&names, NULL);
	free(sideband->events.items);
	memset(&sideband->events, 0, sizeof(sideband->events));
}
