// SPDX-License-Identifier: GPL-2.0
/*
 * Saving the recording into reserved memory at a panic, most needed first: the notes,
 * the end of the log, ftrace's tables, the newest part of each trace, and code.
 *
 * All but init and exit run in the panic notifier, when the other CPUs have stopped.
 * They take no lock and allocate nothing, and the memory's size bounds their work.
 */
#include <linux/slab.h>

#include "crash/freeze.h"
#include "crash/ftrace_instance.h"
#include "crash/reserved_code.h"
#include "crash/reserved_file.h"
#include "crash/reserved_save.h"
#include "crash/stop.h"
#include "notes/directory.h"
#include "notes/log.h"
#include "notes/note.h"
#include "record/events.h"
#include "record/kept.h"
#include "record/pt_scan.h"

/* This bound ends the walk of a directory that the crash has turned into a loop. */
#define MAX_NOTES SZ_4M
/* How much of the end of a trace is scanned for PTS_CODE_RECENT and PTS_CODE_AT_FAULT. */
#define RECENT_SIZE SZ_64K
#define FAULT_SIZE SZ_8K
/* The most room for ftrace's formats, and again for its task names. */
#define TABLE_SIZE SZ_512K

static struct pts_reserved reserved;
static char *log_text;
static char *table_text;

struct save_state {
	struct pts_reserved_writer writer;
	struct ptsnap_contents contents;
	u64 crashed_stream; /* the id of the stream that crashed, or 0 if none did */
	unsigned int nr_notes; /* the other streams are saved only from this many notes */
	unsigned int nr_others; /* how many of the other streams' traces are yet to be saved */
};

#define for_each_note(note, index, limit)                                         \
	for (index = 0, note = pts_directory_next(NULL); note && index < (limit); \
	     index++, note = pts_directory_next(note))

static u64 stream_of(const struct pts_note *note)
{
	struct ptsnap_note header;

	pts_note_read(note, &header, sizeof(header));
	return header.stream;
}

static u64 find_crashed_stream(void)
{
	const struct ptsnap_cause *cause = pts_freeze_cause();
	const struct pts_note *note;
	struct ptsnap_stream stream;
	unsigned int i;

	for_each_note(note, i, MAX_NOTES) {
		if (pts_note_type(note) != NT_PTSNAP_STREAM)
			continue;
		pts_note_read(note, &stream, sizeof(stream));
		if (stream.cpu >= 0 ? stream.cpu == cause->cpu : stream.tid == cause->tid)
			return stream.note.stream;
	}
	return 0;
}

/*
 * A RING note is left out because the ring's contents are saved instead.  So is the
 * STOP note of a CPU that no hook ran on, since most possible CPUs do not exist.
 * A kept trace's notes go with its contents, and a process's history takes too much room.
 * Registers may hold secrets, and are of little use without the memory.
 */
static bool is_worth_copying(const struct pts_note *note)
{
	struct ptsnap_stop stop;

	switch (pts_note_type(note)) {
	case NT_PTSNAP_STOP:
		pts_note_read(note, &stop, sizeof(stop));
		return stop.hook;
	case NT_PTSNAP_RING:
	case NT_PTSNAP_KEPT:
	case NT_PTSNAP_KEPT_RING:
	case NT_PTSNAP_PROCESS:
	case NT_PTSNAP_HISTORY:
	case NT_PTSNAP_REGISTERS:
		return false;
	default:
		return true;
	}
}

/* Is @note about the whole recording, or about the stream that crashed? */
static bool is_essential(const struct save_state *save, const struct pts_note *note)
{
	return !stream_of(note) || stream_of(note) == save->crashed_stream;
}

/*
 * Copy the essential notes, and then those of other streams until a quarter of the
 * memory is used: the notes of thousands of tasks must leave room for their traces.
 */
static void save_notes(struct save_state *save)
{
	const struct pts_note *note;
	unsigned int i;

	for_each_note(note, i, MAX_NOTES)
		if (is_essential(save, note) && is_worth_copying(note))
			pts_reserved_writer_copy(&save->writer, note);
	pts_reserved_code_list_modules(&save->writer);

	for_each_note(note, i, MAX_NOTES) {
		if (is_essential(save, note) || !is_worth_copying(note))
			continue;
		if (pts_note_type(note) == NT_PTSNAP_STREAM) {
			if (reserved.used > reserved.size / 4) {
				save->contents.flags |= PTSNAP_CONTENTS_FEWER_STREAMS;
				break;
			}
			save->nr_others++;
		}
		pts_reserved_writer_copy(&save->writer, note);
	}
	save->nr_notes = i;
}

static size_t table_size(void)
{
	return min_t(size_t, TABLE_SIZE, reserved.size / 8);
}

static void save_log(struct save_state *save)
{
	struct ptsnap_file file;

	pts_log_read(&file, log_text, min_t(size_t, PTS_LOG_SIZE, reserved.size / 8));
	pts_reserved_writer_note(&save->writer, NT_PTSNAP_FILE, &file.note, sizeof(file), log_text,
				 file.size);
}

/*
 * If a hook stopped a CPU while it was writing to @ring, set @head to the offset at
 * which the latest such stop left the output, and return true.
 */
static bool find_stopped_head(const struct pts_ring *ring, bool is_cpu, size_t *head)
{
	const struct ptsnap_stop *stop;
	u64 newest = 0;
	int cpu;

	for_each_possible_cpu(cpu) {
		stop = pts_stop_state(cpu);
		if (!stop->output || stop->tsc < newest ||
		    (!is_cpu && (stop->flags & PTSNAP_STOP_SWITCHED)))
			continue;
		if (pts_ring_find_address(ring, stop->output, head))
			newest = stop->tsc;
	}
	return newest;
}

/* The PT in @ring, up to the best head known: a hook's, the driver's, or else a guess. */
static struct pts_span find_trace(const struct pts_ring *ring)
{
	const struct pts_events *events = container_of(ring, struct pts_events, ring[0]);
	const struct perf_event *event = events->event[PTSNAP_BUFFER_PT];
	struct pts_span span;
	size_t head = 0;

	if (find_stopped_head(ring, event->cpu >= 0, &head))
		return pts_span_of_trace_to(ring, head);
	/* The driver stores the head when it stops an event. */
	if (READ_ONCE(event->state) != PERF_EVENT_STATE_ACTIVE)
		return pts_span_of_trace(ring);
	span = pts_pt_scan_head(ring, &head) ? pts_span_of_trace_to(ring, head) :
					       pts_span_of_trace(ring);
	span.flags |= PTSNAP_DATA_DOUBTFUL;
	return span;
}

static void save_span(struct save_state *save, u32 type, const struct pts_span *span, u64 stream,
		      u32 buffer)
{
	struct ptsnap_data data = { .note.stream = stream, .buffer = buffer, .flags = span->flags };
	size_t offset, size;
	const void *chunk;

	if (!pts_reserved_writer_begin(&save->writer, type, &data.note, sizeof(data), span->size))
		return;
	for (offset = 0; offset < span->size; offset += size) {
		size = pts_span_chunk(span, offset, &chunk);
		pts_reserved_writer_put(&save->writer, chunk, size);
	}
	pts_reserved_writer_end(&save->writer);
}

/*
 * Save a stream's buffers in about @share bytes, and mark the modules that its trace
 * entered.  @ring is its PT ring, which is the first in its array of rings.
 */
static void save_buffers(struct save_state *save, const struct pts_ring *ring, u64 stream,
			 size_t share)
{
	size_t spent, start = reserved.used;
	struct pts_span span;
	int buffer;

	for (buffer = PTS_NR_BUFFERS - 1; buffer != PTSNAP_BUFFER_PT; buffer--) {
		if (!ring[buffer].size)
			continue;
		span = pts_span_of_records(&ring[buffer]);
		if (span.size > share / 8) {
			span.size = share / 8;
			span.flags |= PTSNAP_DATA_WRAPPED;
		}
		save_span(save, NT_PTSNAP_DATA, &span, stream, buffer);
	}

	span = find_trace(ring);
	spent = reserved.used - start + pts_note_size(sizeof(struct ptsnap_data));
	pts_span_keep_newest(&span, share - min(share, spent));
	save_span(save, NT_PTSNAP_DATA, &span, stream, PTSNAP_BUFFER_PT);
	pts_span_keep_newest(&span, RECENT_SIZE);
	pts_reserved_code_mark_entered(&span, PTS_CODE_RECENT);
	pts_span_keep_newest(&span, stream == save->crashed_stream ? FAULT_SIZE : 0);
	pts_reserved_code_mark_entered(&span, PTS_CODE_AT_FAULT);
}

/* Is @note the first of @type for a PT buffer?  Each stream or kept trace has one such. */
static bool starts_trace(const struct pts_note *note, u32 type)
{
	struct ptsnap_ring ring;

	if (pts_note_type(note) != type || !note->ring)
		return false;
	pts_note_read(note, &ring, sizeof(ring));
	return ring.buffer == PTSNAP_BUFFER_PT;
}

/* Returns the kept trace that @note starts, if it is of the CPU that oopsed or stalled. */
static const struct pts_kept *kept_of(const struct pts_note *note)
{
	const struct pts_kept *kept;

	if (!starts_trace(note, NT_PTSNAP_KEPT_RING))
		return NULL;
	kept = container_of(note->ring, struct pts_kept, buffers[PTSNAP_BUFFER_PT].ring);
	if (kept->note.reason == PTSNAP_KEPT_STALL ||
	    (kept->note.reason && kept->stop.cpu == kept->note.cpu))
		return kept;
	return NULL;
}

static void save_one_kept(struct save_state *save, const struct pts_kept *kept, size_t share)
{
	struct pts_span switches = kept->buffers[PTSNAP_BUFFER_SWITCHES].span;
	struct pts_span trace = kept->buffers[PTSNAP_BUFFER_PT].span;
	struct pts_span log = kept->buffers[PTSNAP_BUFFER_LOG].span;
	struct ptsnap_kept note = kept->note;

	if (switches.size > share / 8) {
		switches.size = share / 8;
		note.flags |= PTSNAP_KEPT_WRAPPED;
	}
	pts_span_keep_newest(&log, share / 8);
	pts_span_keep_newest(&trace, share - switches.size - log.size);
	if (!pts_reserved_writer_note(&save->writer, NT_PTSNAP_KEPT, &note.note, sizeof(note), NULL,
				      0))
		return;
	save_span(save, NT_PTSNAP_KEPT_DATA, &switches, note.id, PTSNAP_BUFFER_SWITCHES);
	save_span(save, NT_PTSNAP_KEPT_DATA, &log, note.id, PTSNAP_BUFFER_LOG);
	save_span(save, NT_PTSNAP_KEPT_DATA, &trace, note.id, PTSNAP_BUFFER_PT);
	pts_span_keep_newest(&trace, RECENT_SIZE);
	pts_reserved_code_mark_entered(&trace, PTS_CODE_RECENT);
}

/* Save the traces of earlier oopses and of stalls, in about @room bytes. */
static void save_kept(struct save_state *save, size_t room)
{
	const struct pts_note *note;
	unsigned int i, count = 0;

	for_each_note(note, i, MAX_NOTES)
		count += !!kept_of(note);
	for_each_note(note, i, count ? MAX_NOTES : 0)
		if (kept_of(note))
			save_one_kept(save, kept_of(note), room / count);
}

/*
 * A trace is of no use without its modules' code, so a quarter of the room is kept
 * back for that.  Kept traces may have a third of the rest, and the stream that crashed
 * half of what then remains.
 */
static void save_traces(struct save_state *save)
{
	size_t end = reserved.size - (reserved.size - reserved.used) / 4;
	const struct pts_note *note;
	unsigned int i;

	save_kept(save, (end - reserved.used) / 3);
	for_each_note(note, i, MAX_NOTES)
		if (starts_trace(note, NT_PTSNAP_RING) && stream_of(note) == save->crashed_stream)
			save_buffers(save, note->ring, save->crashed_stream,
				     (end - min(end, reserved.used)) / (save->nr_others ? 2 : 1));
	for_each_note(note, i, save->nr_notes)
		if (starts_trace(note, NT_PTSNAP_RING) && stream_of(note) != save->crashed_stream &&
		    save->nr_others)
			save_buffers(save, note->ring, stream_of(note),
				     (end - min(end, reserved.used)) / save->nr_others--);
}

/* Write the recording to reserved memory, if there is any.  Only for the panic notifier. */
void pts_reserved_save(void)
{
	struct save_state save = {
		.writer.reserved = &reserved,
		.contents = { .source = PTSNAP_SOURCE_RESERVED,
			      .flags = PTSNAP_CONTENTS_UNFINISHED },
	};
	struct ptsnap_contents *contents = &save.contents;
	static atomic_t started;

	/* A fault in here panics again, and a second run would erase what the first has saved. */
	if (!reserved.base || atomic_xchg(&started, 1))
		return;
	/* An older crash's notes must not be read as this one's. */
	pts_reserved_clear(&reserved);
	pts_reserved_writer_note(&save.writer, NT_PTSNAP_CONTENTS, &contents->note,
				 sizeof(*contents), NULL, 0);

	save.crashed_stream = find_crashed_stream();
	save_notes(&save);
	save_log(&save);
	if (table_text)
		pts_ftrace_save_tables(&save.writer, table_text, table_size());
	save_traces(&save);
	if (!pts_reserved_code_save(&save.writer))
		contents->flags |= PTSNAP_CONTENTS_LESS_CODE;

	contents->flags &= ~PTSNAP_CONTENTS_UNFINISHED;
	contents->size = reserved.used;
	pts_note_format(reserved.base, NT_PTSNAP_CONTENTS, &contents->note, sizeof(*contents));
	pts_reserved_flush(&reserved, 0, pts_note_size(sizeof(*contents)));
}

void pts_reserved_save_exit(void)
{
	pts_reserved_code_exit();
	kfree(log_text);
	kvfree(table_text);
	pts_reserved_close(&reserved);
}

int pts_reserved_save_init(void)
{
	int err = pts_reserved_open(&reserved);

	pts_reserved_file_find_events();
	if (err || !reserved.base)
		return err;
	log_text = kmalloc(PTS_LOG_SIZE, GFP_KERNEL);
	err = log_text ? pts_reserved_code_init() : -ENOMEM;
	if (!err && pts_ftrace_event_file()) {
		table_text = kvmalloc(table_size(), GFP_KERNEL);
		err = table_text ? 0 : -ENOMEM;
	}
	if (!err)
		err = pts_reserved_file_init(&reserved);
	if (err)
		pts_reserved_save_exit();
	return err;
}
