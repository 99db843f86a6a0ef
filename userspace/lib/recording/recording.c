// SPDX-License-Identifier: GPL-2.0
/* Creating and finishing a recording, and finding its streams, processes and threads. */
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/message.h"
#include "recording/saved_stack.h"

/* A damaged dump can lose millions of things; nobody reads about each. */
#define MAX_LOSSES 40

/* Bounds the search among the processes that have had a thread with one tid. */
#define MAX_OWNERS 1024

/*
 * The most that a sound dump expands is 171 times: a kdump file may hold a page of 4,096
 * bytes as just a descriptor of 24.
 */
#define MAX_GROWTH 256
#define MIN_BUDGET (UINT64_C(64) << 20)

/* A process that had a thread with some tid. */
struct tid_owner {
	u64 time; /* at which the thread was first seen in it */
	struct space *space;
};

struct tid_owners {
	ARRAY(struct tid_owner) all;
};

struct recording *recording_create(const char *name)
{
	struct recording *recording = xzalloc(sizeof(*recording));

	recording->name = xstrdup(name);
	recording->budget = MIN_BUDGET;
	return recording;
}

static void destroy_stream(void *data)
{
	struct stream *stream = data;

	free(stream->storage);
	free(stream->filters.items);
	free(stream->switches.items);
	free(stream->cuts.items);
	free(stream->samples.items);
	free(stream->kept.items);
	free(stream);
}

static void destroy_space(void *space)
{
	space_destroy(space);
}

static void destroy_owners(void *data)
{
	struct tid_owners *owners = data;

	free(owners->all.items);
	free(owners);
}

static void destroy_one(struct recording *recording)
{
	table_release(&recording->streams_by_id, destroy_stream);
	table_release(&recording->spaces_by_pid, destroy_space);
	table_release(&recording->owners_by_tid, destroy_owners);
	array_for_each(loss, &recording->losses)
		free(loss->text);
	array_for_each(remark, &recording->remarks)
		free(*remark);
	array_for_each(text, &recording->texts)
		free(*text);
	saved_stacks_release(recording);
	table_release(&recording->waiters_by_tid, free);
	binaries_release(&recording->binaries);
	symbols_release(&recording->kernel_symbols);
	patches_release(&recording->patches);
	ftrace_release(&recording->ftrace);
	log_release(&recording->log);
	if (recording->memory)
		recording->memory->destroy(recording->memory);
	if (recording->map.size)
		munmap((void *)recording->map.data, recording->map.size);
	free(recording->streams.items);
	free(recording->spaces.items);
	free(recording->threads.items);
	free(recording->regions.items);
	free(recording->sleepers.items);
	free(recording->orc.tables.items);
	free(recording->waiters.items);
	free(recording->tasks.items);
	free(recording->texts.items);
	free(recording->losses.items);
	free(recording->remarks.items);
	free(recording->name);
	free(recording);
}

void recording_destroy(struct recording *recording)
{
	if (recording->previous_boot) {
		recording->previous_boot->memory = NULL;
		destroy_one(recording->previous_boot);
	}
	destroy_one(recording);
}

bool recording_map(struct recording *recording, int fd)
{
	struct stat info;
	void *map = MAP_FAILED;

	if (!fstat(fd, &info))
		map = mmap(NULL, info.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (map == MAP_FAILED) {
		complain("%s: cannot map it: %m; copy it to an ordinary file", recording->name);
		return false;
	}
	recording->map = (struct bytes){ map, info.st_size };
	return true;
}

void recording_set_budget(struct recording *recording, u64 input_size)
{
	recording->budget = MIN_BUDGET + min_u64(input_size, INT64_MAX / MAX_GROWTH) * MAX_GROWTH;
}

bool recording_afford(struct recording *recording, u64 size, const char *what)
{
	if (size <= recording->budget) {
		recording->budget -= size;
		return true;
	}
	recording_miss(
		recording,
		"%s would come to over %d times the file's size, so some are left out; get a sound and whole copy",
		what, MAX_GROWTH);
	return false;
}

struct stream *recording_stream(struct recording *recording, u64 id)
{
	struct stream *stream = table_get(&recording->streams_by_id, id);

	if (stream)
		return stream;
	stream = xzalloc(sizeof(*stream));
	stream->id = id;
	stream->info = (struct ptsnap_stream){ .cpu = -1, .pid = -1, .tid = -1 };
	snprintf(stream->name, sizeof(stream->name), "stream%" PRIu64, id);
	table_put(&recording->streams_by_id, id, stream);
	*array_push(&recording->streams) = stream;
	return stream;
}

struct space *recording_space(struct recording *recording, int pid)
{
	struct space *space = table_get(&recording->spaces_by_pid, (u32)pid);

	if (space)
		return space;
	space = space_create(pid);
	table_put(&recording->spaces_by_pid, (u32)pid, space);
	*array_push(&recording->spaces) = space;
	return space;
}

/* The best owner is the last to appear by @time, or else the first of all. */
static bool fits_better(const struct tid_owner *owner, const struct tid_owner *other, u64 time)
{
	if (owner->time <= time && other->time <= time)
		return owner->time > other->time;
	return owner->time < other->time;
}

struct space *recording_thread_space(const struct recording *recording, int tid, u64 time)
{
	const struct tid_owners *owners = table_get(&recording->owners_by_tid, (u32)tid);
	const struct tid_owner *best;

	if (!owners)
		return NULL;
	best = owners->all.items;
	array_for_each(owner, &owners->all)
		if (fits_better(owner, best, time))
			best = owner;
	return best->space;
}

struct space *recording_tid_owner(const struct recording *recording, int tid, size_t index,
				  u64 *time)
{
	const struct tid_owners *owners = table_get(&recording->owners_by_tid, (u32)tid);

	if (!owners || index >= owners->all.count)
		return NULL;
	*time = owners->all.items[index].time;
	return owners->all.items[index].space;
}

void recording_place_thread(struct recording *recording, int tid, int pid, u64 time)
{
	struct tid_owners *owners = table_get(&recording->owners_by_tid, (u32)tid);
	struct tid_owner *last = owners ? &owners->all.items[owners->all.count - 1] : NULL;
	struct space *space;

	if (tid <= 0 || pid <= 0)
		return;
	space = recording_space(recording, pid);
	space->first_seen = min_u64(space->first_seen, time);
	if (!owners) {
		owners = xzalloc(sizeof(*owners));
		table_put(&recording->owners_by_tid, (u32)tid, owners);
	}
	if (last && last->space == space)
		last->time = min_u64(last->time, time);
	else if (owners->all.count < MAX_OWNERS)
		*array_push(&owners->all) = (struct tid_owner){ time, space };
}

static int compare_streams(const void *a, const void *b)
{
	const struct stream *first = *(struct stream *const *)a;
	const struct stream *second = *(struct stream *const *)b;

	if (first->info.cpu != second->info.cpu)
		return compare_u64((u32)first->info.cpu, (u32)second->info.cpu);
	if (first->info.tid != second->info.tid)
		return compare_u64((u32)first->info.tid, (u32)second->info.tid);
	return compare_u64(first->id, second->id);
}

bool recording_is_cause(const struct recording *recording, const struct stream *stream)
{
	const struct ptsnap_cause *cause = &recording->cause;

	if (!cause->reason || !stream->described || stream_has_exited(stream))
		return false;
	return stream_is_cpu(stream) ? stream->info.cpu == cause->cpu :
				       stream->info.tid == cause->tid;
}

void recording_finish(struct recording *recording)
{
	struct stream **streams = recording->streams.items, *stream;
	size_t i, count = recording->streams.count;

	array_sort(&recording->streams, compare_streams);
	/* Of two streams with one tid, the newer keeps the name, and the older goes by its id. */
	for (i = 0; i + 1 < count; i++)
		if (!strcmp(streams[i]->name, streams[i + 1]->name))
			snprintf(streams[i]->name, sizeof(streams[i]->name), "stream%" PRIu64,
				 streams[i]->id);

	for (i = count; i--;) {
		stream = streams[i];
		if (!recording_is_cause(recording, stream))
			continue;
		memmove(streams + 1, streams, i * sizeof(struct stream *));
		streams[0] = stream;
		break;
	}
	array_for_each(space, &recording->spaces) {
		(*space)->complete_from = max_u64((*space)->complete_from,
						  recording->complete_from);
		space_finish(*space);
	}
	symbols_finish(&recording->kernel_symbols);
	if (recording->previous_boot)
		symbols_finish(&recording->previous_boot->kernel_symbols);
	array_for_each(waiter, &recording->waiters) {
		const struct symbol *symbol = symbols_find(&recording->kernel_symbols,
							   (*waiter)->mutex);

		if (symbol && symbol->start == (*waiter)->mutex)
			(*waiter)->name = symbol->name;
	}
	patches_finish(&recording->patches);
}

struct thread_state recording_kept_thread(const struct stream *stream, const struct kept *kept)
{
	struct thread_state thread = kept_state(kept);

	thread.tid = stream->info.tid;
	return thread;
}

const struct thread_state *recording_thread(const struct recording *recording,
					    const struct stream *stream)
{
	/* Another thread may have its tid by now. */
	if (stream_has_exited(stream))
		return NULL;
	array_for_each(thread, &recording->threads)
		if (stream_is_cpu(stream) ? thread->cpu == stream->info.cpu :
					    thread->tid == stream->info.tid)
			return thread;
	return NULL;
}

const struct sleeper *recording_sleeper(const struct recording *recording, int tid)
{
	array_for_each(sleeper, &recording->sleepers)
		if (sleeper->tid == tid)
			return sleeper;
	return NULL;
}

void recording_add_waiter(struct recording *recording, const struct waiter *waiter)
{
	struct waiter *copy;

	if (recording_waiter(recording, waiter->tid))
		return;
	copy = xmemdup(waiter, sizeof(*waiter));
	*array_push(&recording->waiters) = copy;
	table_put(&recording->waiters_by_tid, waiter->tid, copy);
}

struct thread_state kept_state(const struct kept *kept)
{
	struct thread_state state = {
		.tid = kept->info.tid,
		.cpu = -1,
		.is_32bit = kept->info.flags & PTSNAP_KEPT_32BIT,
		.ip = kept->info.ip,
		.has_siginfo = true,
		.signal_code = kept->info.code,
		.signal_address = kept->info.address,
	};

	memcpy(state.registers, kept->info.registers, sizeof(state.registers));
	return state;
}

struct thread_state stream_state_at_stop(const struct stream *stream)
{
	struct thread_state state = { stream->stop.tid, stream->info.cpu,
				      .ip = stream->at_stop.ip };

	memcpy(state.registers, stream->at_stop.registers, sizeof(state.registers));
	return state;
}

static int compare_with_region(const void *address, const void *item)
{
	const struct region *region = item;

	return *(const u64 *)address < region->start ? -1 : *(const u64 *)address >= region->end;
}

const struct region *recording_region(const struct recording *recording, u64 address)
{
	return recording->regions.count ?
		       bsearch(&address, recording->regions.items, recording->regions.count,
			       sizeof(struct region), compare_with_region) :
		       NULL;
}

bool recording_has_trace(const struct recording *recording)
{
	array_for_each(stream, &recording->streams)
		if ((*stream)->trace.size)
			return true;
	return false;
}

struct build_id recording_kernel_id(const struct recording *recording)
{
	struct bytes id = BYTES_OF(recording->machine.kernel_build_id);

	return bytes_are_zero(id) ? (struct build_id){} : build_id_of_bytes(id);
}

void recording_name_task(struct recording *recording, int tid, const char *name, size_t size)
{
	struct task_name *task = array_push(&recording->tasks);

	task->tid = tid;
	memcpy(task->name, name, strnlen(name, min_u64(size, sizeof(task->name) - 1)));
}

/* A text is mostly the same as the last one kept, and then shares its copy. */
const char *recording_keep(struct recording *recording, struct bytes text)
{
	size_t count = recording->texts.count;
	char *copy = bytes_to_text(text);

	if (count && !strcmp(recording->texts.items[count - 1], copy)) {
		free(copy);
		return recording->texts.items[count - 1];
	}
	*array_push(&recording->texts) = copy;
	return copy;
}

void recording_miss(struct recording *recording, const char *format, ...)
{
	char text[4096] = "other things are missing as well";
	va_list arguments;

	va_start(arguments, format);
	if (recording->losses.count < MAX_LOSSES)
		vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);

	array_for_each(loss, &recording->losses) {
		if (!strcmp(loss->text, text)) {
			loss->count++;
			return;
		}
	}
	*array_push(&recording->losses) = (struct loss){ xstrdup(text), 1 };
}

void recording_take_losses(struct recording *recording, struct recording *from)
{
	array_for_each(loss, &from->losses) {
		recording_miss(recording, "%s", loss->text);
		free(loss->text);
	}
	from->losses.count = 0;
}

void recording_remark(struct recording *recording, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (recording->remarks.count < MAX_LOSSES)
		*array_push(&recording->remarks) = xvasprintf(format, arguments);
	va_end(arguments);
}

void recording_print_losses(const struct recording *recording)
{
	array_for_each(remark, &recording->remarks)
		complain("%s: %s", recording->name, *remark);
	array_for_each(loss, &recording->losses) {
		if (loss->count > 1)
			complain("%s: %s (%" PRIu64 " times)", recording->name, loss->text,
				 loss->count);
		else
			complain("%s: %s", recording->name, loss->text);
	}
}
