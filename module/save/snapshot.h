/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A snapshot is a set of recorders, paused so that they can be written as notes.
 *
 * Create it, add the recorders, and take it, which pauses them.  It can then be
 * measured, trimmed to fit and written.  Destroying it lets the recorders go on.
 */
#ifndef PTSNAP_SAVE_SNAPSHOT_H
#define PTSNAP_SAVE_SNAPSHOT_H

#include "record/recorder.h"
#include "record/span.h"

/**
 * struct pts_snapshot_kept - an earlier trace of a stream
 * @kept: the copy; holds a reference
 * @note: its description
 * @spans: what is to be saved of each of its buffers
 * @filtered: its trace, if that is from the recording of the whole machine
 */
struct pts_snapshot_kept {
	struct pts_kept *kept;
	struct ptsnap_kept note;
	struct pts_span spans[PTSNAP_BUFFER_LOG + 1];
	struct pts_kept_buffer filtered;
};

/**
 * struct pts_snapshot_stream - one recorder's part of a snapshot
 * @recorder: the recorder, with a reference; NULL for a thread that never had one, and has gone
 * @id: its number in notes, once it is taken
 * @events: its events, paused and with a reference; or NULL
 * @filtered: its trace, if that is from the recording of the whole machine
 * @switches: for such a trace, see &struct pts_join
 * @notes: the stream's notes, except for those that hold its buffers' contents
 * @spans: those contents, which stay in the rings until they are written
 * @kept: its earlier traces, or NULL
 * @nr_kept: how many there are
 */
struct pts_snapshot_stream {
	struct pts_recorder *recorder;
	u64 id;
	struct pts_events *events;
	struct pts_kept_buffer filtered;
	u64 switches;
	struct list_head notes;
	struct pts_span spans[PTS_NR_BUFFERS];
	struct pts_snapshot_kept *kept;
	unsigned int nr_kept;
};

/**
 * struct pts_snapshot - a recording, held still to be written as notes
 * @notes: the notes about the whole recording
 * @mappings: the notes of its process's final mappings, most wanted first
 * @ns: the PID namespace that numbers its threads
 * @payer: if it is from the recording of the whole machine, who pays; holds a reference
 * @for_core: it goes into a core, whose reader may have no right to see the kernel
 * @nr_streams: how many of @streams have been added
 * @nr_saved: how many of them, from the first, will be written
 * @streams: the streams, most wanted first
 */
struct pts_snapshot {
	struct list_head notes;
	struct list_head mappings;
	struct pid_namespace *ns;
	struct pts_session *payer;
	bool for_core;
	unsigned int nr_streams;
	unsigned int nr_saved;
	struct pts_snapshot_stream streams[];
};

/* Receives the next @size bytes of a snapshot.  Returns false to end the writing. */
typedef bool (*pts_emit_fn)(void *context, const void *data, size_t size);

struct pts_snapshot *pts_snapshot_create(unsigned int max_streams, struct pid_namespace *ns,
					 bool for_core);
void pts_snapshot_add(struct pts_snapshot *snapshot, struct pts_recorder *recorder);
void pts_snapshot_add_exited(struct pts_snapshot *snapshot);
int pts_snapshot_take(struct pts_snapshot *snapshot, struct mm_struct *mm,
		      struct ptsnap_cause *cause);
int pts_snapshot_finish(struct pts_snapshot *snapshot, struct mm_struct *mm,
			struct ptsnap_cause *cause);
void pts_snapshot_destroy(struct pts_snapshot *snapshot);

/* snapshot_machine.c */
struct pts_snapshot *pts_snapshot_create_from_machine(struct task_struct *first,
						      struct pid_namespace *ns, bool for_core);
int pts_snapshot_take_from_machine(struct pts_snapshot *snapshot, struct task_struct *reader,
				   struct mm_struct *mm, struct ptsnap_cause *cause);

/* snapshot_kept.c */
int pts_snapshot_take_kept(const struct pts_snapshot *snapshot, struct pts_snapshot_stream *stream);
bool pts_snapshot_end_at_oops(struct pts_snapshot_stream *stream, struct ptsnap_cause *cause);

/* snapshot_write.c */
size_t pts_snapshot_head_size(const struct pts_snapshot *snapshot);
size_t pts_snapshot_size(const struct pts_snapshot *snapshot);
size_t pts_snapshot_stream_size(const struct pts_snapshot_stream *stream, size_t *trace_offset);
bool pts_snapshot_write(const struct pts_snapshot *snapshot, pts_emit_fn emit, void *context);

/* snapshot_fit.c */
bool pts_snapshot_fit(struct pts_snapshot *snapshot, size_t room);

#endif
