/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_SAVE_SNAPSHOT_H
#define PTSNAP_SAVE_SNAPSHOT_H

#include "record/recorder.h"
#include "record/span.h"

/**
 * struct pts_snapshot_stream - one recorder's part of a snapshot
 * @recorder: holds a reference
 * @events: paused, with a reference; NULL if there is no trace to save
 * @notes: its own, but for the buffers' contents
 * @spans: those contents, which are not copied until they are written
 */
struct pts_snapshot_stream {
	struct pts_recorder *recorder;
	struct pts_events *events;
	struct list_head notes;
	struct pts_span spans[PTS_NR_BUFFERS];
};

/**
 * struct pts_snapshot - a recording, held still to be written as notes
 * @notes: those about the whole of it
 * @ns: numbers its threads
 * @for_core: a user may get it who has no right to see the kernel
 * @nr_streams: the length of @streams
 * @nr_saved: how many of them, from the first, will be written
 * @streams: most wanted first
 */
struct pts_snapshot {
	struct list_head notes;
	struct pid_namespace *ns;
	bool for_core;
	unsigned int nr_streams;
	unsigned int nr_saved;
	struct pts_snapshot_stream streams[];
};

typedef bool (*pts_emit_fn)(void *context, const void *data, size_t size);

struct pts_snapshot *pts_snapshot_create(unsigned int max_streams, struct pid_namespace *ns,
					 bool for_core);
void pts_snapshot_add(struct pts_snapshot *snapshot, struct pts_recorder *recorder);
int pts_snapshot_take(struct pts_snapshot *snapshot, struct mm_struct *mm,
		      struct ptsnap_cause *cause);
void pts_snapshot_destroy(struct pts_snapshot *snapshot);
size_t pts_snapshot_size(const struct pts_snapshot *snapshot);
size_t pts_snapshot_stream_size(const struct pts_snapshot_stream *stream, size_t *trace_offset);
bool pts_snapshot_fit(struct pts_snapshot *snapshot, size_t room);
bool pts_snapshot_write(const struct pts_snapshot *snapshot, pts_emit_fn emit, void *context);

#endif
