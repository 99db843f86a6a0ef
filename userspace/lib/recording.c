// SPDX-License-Identifier: GPL-2.0
/* The recording's own bookkeeping. */
#include <search.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/message.h"
#include "recording.h"

/* A damaged dump can lose millions of things; nobody reads about each. */
#define MAX_LOSSES 40

struct recording *recording_create(const char *name)
{
	struct recording *recording = xzalloc(sizeof(*recording));

	recording->name = xstrdup(name);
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
	free(stream);
}

void recording_destroy(struct recording *recording)
{
	tdestroy(recording->streams_by_id, destroy_stream);
	array_for_each(space, &recording->spaces)
		space_destroy(*space);
	array_for_each(loss, &recording->losses)
		free(loss->text);
	array_for_each(remark, &recording->remarks)
		free(*remark);
	array_for_each(name, &recording->event_names)
		free(*name);
	binaries_release(&recording->binaries);
	symbols_release(&recording->kernel_symbols);
	patches_release(&recording->patches);
	ftrace_release(&recording->ftrace);
	log_release(&recording->log);
	tdestroy(recording->spaces_by_tid, free);
	if (recording->memory)
		recording->memory->destroy(recording->memory);
	if (recording->map.size)
		munmap((void *)recording->map.data, recording->map.size);
	free(recording->streams.items);
	free(recording->spaces.items);
	free(recording->threads.items);
	free(recording->tasks.items);
	free(recording->event_names.items);
	free(recording->losses.items);
	free(recording->remarks.items);
	free(recording->name);
	free(recording);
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

struct stream *recording_stream(struct recording *recording, u64 id)
{
	struct stream **found = tfind(&id, &recording->streams_by_id, compare_u64_at);
	struct stream *stream;

	if (found)
		return *found;
	stream = xzalloc(sizeof(*stream));
	stream->id = id;
	stream->info = (struct ptsnap_stream){ .cpu = -1, .pid = -1, .tid = -1 };
	snprintf(stream->name, sizeof(stream->name), "stream%" PRIu64, id);
	must(tsearch(stream, &recording->streams_by_id, compare_u64_at));
	*array_push(&recording->streams) = stream;
	return stream;
}

struct space *recording_space(struct recording *recording, int pid)
{
	struct space *space;

	/* A process's threads mostly come together, so look backwards. */
	for (size_t i = recording->spaces.count; i--;)
		if (recording->spaces.items[i]->pid == pid)
			return recording->spaces.items[i];
	space = space_create(pid);
	*array_push(&recording->spaces) = space;
	return space;
}

struct task_space {
	u64 tid; /* first, since it is the key */
	struct space *space;
};

/* NULL if that is not known. */
struct space *recording_task_space(const struct recording *recording, int tid)
{
	u64 key = (u32)tid;
	struct task_space **found = tfind(&key, &recording->spaces_by_tid, compare_u64_at);

	return found ? (*found)->space : NULL;
}

void recording_place_task(struct recording *recording, int tid, int pid)
{
	struct task_space task = { (u32)tid };

	if (tid <= 0 || pid <= 0 || recording_task_space(recording, tid))
		return;
	task.space = recording_space(recording, pid);
	must(tsearch(xmemdup(&task, sizeof(task)), &recording->spaces_by_tid, compare_u64_at));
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

	if (!cause->reason || !stream->described)
		return false;
	return stream_is_cpu(stream) ? stream->info.cpu == cause->cpu :
				       stream->info.tid == cause->tid;
}

void recording_finish(struct recording *recording)
{
	struct stream **streams = recording->streams.items, *stream;
	size_t i, count = recording->streams.count;

	array_sort(&recording->streams, compare_streams);
	/* Of two with one tid, the newer keeps the name and the other its id. */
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
	array_for_each(space, &recording->spaces)
		space_finish(*space);
	symbols_finish(&recording->kernel_symbols);
	patches_finish(&recording->patches);
}

bool recording_has_trace(const struct recording *recording)
{
	array_for_each(stream, &recording->streams)
		if ((*stream)->trace.size)
			return true;
	return false;
}

/* @name has at most @size bytes, and need not end in a NUL. */
void recording_name_task(struct recording *recording, int tid, const char *name, size_t size)
{
	struct task_name *task = array_push(&recording->tasks);

	task->tid = tid;
	memcpy(task->name, name, strnlen(name, min_u64(size, sizeof(task->name) - 1)));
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

void recording_remark(struct recording *recording, const char *format, ...)
{
	va_list arguments;
	char text[4096];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (recording->remarks.count < MAX_LOSSES)
		*array_push(&recording->remarks) = xstrdup(text);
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
