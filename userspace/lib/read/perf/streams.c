// SPDX-License-Identifier: GPL-2.0
/* The trace in a perf.data file: a full trace, snapshots, or AUX samples. */
#include "read/perf/join.h"
#include "read/perf/streams.h"

#define LOST "perf lost trace, because its buffer was full"
#define BETWEEN_SNAPSHOTS "no snapshot holds this part"
#define BETWEEN_SAMPLES "no sample holds this part"

/* What came from one of perf's buffers, waiting to be joined into a stream. */
struct queue {
	struct join join;
	ARRAY(struct chunk) chunks;
	ARRAY(u64) stops; /* the offsets at which the buffer was full */
	size_t stops_passed;
};

struct queues {
	struct perf_file *file;
	const struct perf_event_attr *pt;
	struct table by_id;
	ARRAY(struct queue *) all;
};

static u64 stream_id(int cpu, int tid)
{
	return cpu >= 0 ? (u64)cpu + 1 : (UINT64_C(1) << 32) + (u32)tid;
}

struct stream *perf_streams_find(const struct recording *recording, int cpu, int tid)
{
	return table_get(&recording->streams_by_id, stream_id(cpu, tid));
}

struct stream *perf_streams_add(const struct perf_file *file, const struct perf_event_attr *pt,
				int cpu, int tid)
{
	struct stream *stream = recording_stream(file->recording, stream_id(cpu, tid));

	stream->described = true;
	stream->timeless = file->timeless;
	stream->info.flags = (pt->exclude_user ? 0 : PTSNAP_STREAM_USER) |
			     (pt->exclude_kernel ? 0 : PTSNAP_STREAM_KERNEL);
	stream->info.config = pt->config;
	if (cpu >= 0)
		stream->info.cpu = cpu;
	else
		stream->info.tid = tid;
	snprintf(stream->name, sizeof(stream->name), cpu >= 0 ? "cpu%d" : "tid%d",
		 cpu >= 0 ? cpu : tid);
	return stream;
}

/* Find or create a buffer's queue.  Returns NULL if there can be no such CPU or thread. */
static struct queue *get_queue(struct queues *queues, int cpu, int tid)
{
	struct queue *queue = table_get(&queues->by_id, stream_id(cpu, tid));

	if (queue)
		return queue;
	if (cpu >= MAX_CPUS || (cpu < 0 && tid < 0)) {
		recording_miss(
			queues->file->recording,
			"a piece of its trace belongs to no CPU or thread; the file is damaged");
		return NULL;
	}
	queue = xzalloc(sizeof(*queue));
	queue->join.stream = perf_streams_add(queues->file, queues->pt, cpu, tid);
	table_put(&queues->by_id, stream_id(cpu, tid), queue);
	*array_push(&queues->all) = queue;
	return queue;
}

static void destroy_queue(void *data)
{
	struct queue *queue = data;

	free(queue->chunks.items);
	free(queue->stops.items);
	free(queue);
}

/* A record need not say which CPU it is from, but its event's id does. */
static struct queue *queue_of(struct queues *queues, const struct record *record)
{
	const struct id_index_entry *entry = perf_events_buffer(&queues->file->events, record->id);

	if (entry)
		return get_queue(queues, (int)entry->cpu, (int)entry->tid);
	return get_queue(queues, queues->file->info.is_per_cpu ? record->cpu : -1,
			 record->task.tid);
}

static void take_aux(struct queues *queues, const struct record *record)
{
	struct bytes body = record->body;
	struct queue *queue;
	struct {
		u64 offset;
		u64 size;
		u64 flags;
	} aux;

	if (!bytes_read(&body, &aux, sizeof(aux)))
		return;
	if (aux.flags & PERF_AUX_FLAG_PARTIAL)
		recording_miss(
			queues->file->recording,
			"this processor cannot trace while virtual machines exist, and did not for some time; stop them");
	if (!(aux.flags & PERF_AUX_FLAG_TRUNCATED))
		return;
	queue = queue_of(queues, record);
	if (queue)
		*array_push(&queue->stops) = aux.offset + aux.size;
}

static void take_sample(struct queues *queues, const struct record *record)
{
	struct record copy = *record;
	struct aux_sample sample;
	struct stream *stream;
	struct queue *queue;

	if (!perf_events_read_sample(&queues->file->events, &copy, &sample) ||
	    !(sample.event->attr.sample_type & PERF_SAMPLE_AUX))
		return;
	queue = queue_of(queues, record);
	if (!queue)
		return;
	stream = queue->join.stream;
	if (!join_overlapping(&queue->join, sample.trace, BETWEEN_SAMPLES))
		recording_miss(queues->file->recording,
			       "a sample of %s has no PSB to start from; use a larger --aux-sample",
			       stream->name);
	*array_push(&stream->samples) = (struct sample){
		.offset = stream->trace.size,
		.time = record->time,
		.address = sample.address,
		.tid = record->task.tid,
		.event = sample.event->name ?: "sample",
	};
}

static void cut_at_loss(struct recording *recording, struct queue *queue)
{
	join_cut(&queue->join, LOST, true);
	recording_miss(
		recording,
		"perf lost trace of %s, because its buffer was full; give 'perf record' a larger -m ,PAGES",
		queue->join.stream->name);
}

/* Append @chunk, with a cut wherever the buffer was full. */
static void append_chunk(struct recording *recording, struct queue *queue, struct chunk chunk)
{
	u64 offset = chunk.at.offset, last = UINT64_MAX;

	for (; queue->stops_passed < queue->stops.count; queue->stops_passed++) {
		u64 stop = queue->stops.items[queue->stops_passed];

		if (stop > offset + chunk.trace.size)
			break;
		if (stop < offset || stop == last)
			continue;
		join_append(&queue->join, bytes_take(&chunk.trace, stop - offset));
		cut_at_loss(recording, queue);
		offset = stop;
		last = stop;
	}
	join_append(&queue->join, chunk.trace);
}

/*
 * Returns whether @next goes on where @chunk ends.  Until a snapshot's ring wraps, perf
 * copies only what is new.  After that it copies the whole ring, whose size is a power of
 * two.
 */
static bool follows(const struct perf_file *file, const struct chunk *chunk,
		    const struct chunk *next)
{
	u64 size = next->at.size;

	if (file->info.is_snapshot && size >= PAGE_BYTES && !(size & (size - 1)))
		return false;
	return chunk->at.offset + chunk->trace.size - next->at.offset <=
	       min_u64(MAX_PADDING, chunk->trace.size);
}

static void join_chunks(struct perf_file *file, struct queue *queue)
{
	struct recording *recording = file->recording;
	bool goes_on = true;

	array_sort(&queue->stops, compare_u64_at);
	array_for_each(chunk, &queue->chunks) {
		const struct chunk *end = queue->chunks.items + queue->chunks.count;
		bool next_goes_on = chunk + 1 < end && follows(file, chunk, chunk + 1);

		/* Drop perf's padding, which may lie inside a packet, and shifts offsets. */
		if (next_goes_on)
			chunk->trace.size = chunk[1].at.offset - chunk->at.offset;
		if (!goes_on && !file->info.is_snapshot)
			cut_at_loss(recording, queue);
		if (goes_on || !file->info.is_snapshot)
			append_chunk(recording, queue, *chunk);
		else if (!join_overlapping(&queue->join, chunk->trace, BETWEEN_SNAPSHOTS))
			recording_miss(recording,
				       "a snapshot of %s has no PSB to start from; use a larger -S",
				       queue->join.stream->name);
		goes_on = next_goes_on;
	}
	if (queue->chunks.count && !queue->join.stream->trace.size)
		recording_miss(recording,
			       "the trace of %s has no PSB to start from; use a larger buffer",
			       queue->join.stream->name);
}

void perf_streams_read(struct perf_file *file, const struct perf_event_attr *pt)
{
	struct queues queues = { .file = file, .pt = pt };

	array_for_each(chunk, &file->chunks) {
		struct queue *queue = get_queue(&queues, chunk->at.cpu, chunk->at.tid);

		if (queue)
			*array_push(&queue->chunks) = *chunk;
	}
	array_for_each(record, &file->records) {
		if (record->header.type == PERF_RECORD_AUX)
			take_aux(&queues, record);
		else if (record->header.type == PERF_RECORD_SAMPLE && !file->chunks.count)
			take_sample(&queues, record);
	}
	array_for_each(queue, &queues.all)
		join_chunks(file, *queue);
	table_release(&queues.by_id, destroy_queue);
	free(queues.all.items);
}
