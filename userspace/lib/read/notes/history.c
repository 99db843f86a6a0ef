// SPDX-License-Identifier: GPL-2.0
#include "pt/config.h"
#include "read/notes/history.h"

/* A longer period, on the slowest crystal, lets a trace lag by more than MAX_LAG_NS. */
#define MAX_MTC_PERIOD 9

/* The module has fewer than this for a process, but a snapshot has them once for each thread. */
#define MAX_FORGOTTEN 256

struct history {
	struct ptsnap_process info; /* all zero if there is no PROCESS note */
	ARRAY(struct ptsnap_forgotten) forgotten;
	struct text records;
	u64 wrapped_until;
	bool is_applied;
};

static struct history *history_of(struct histories *histories, u64 id)
{
	struct history *history = table_get(&histories->by_id, id);

	if (!history) {
		history = xzalloc(sizeof(*history));
		table_put(&histories->by_id, id, history);
	}
	return history;
}

/* Of the notes in a snapshot, each has all that the one before had. */
void histories_add_process(struct histories *histories, const struct ptsnap_process *info,
			   struct bytes forgotten)
{
	struct history *history = history_of(histories, info->note.stream);
	struct ptsnap_forgotten range;

	history->info = *info;
	history->forgotten.count = 0;
	while (history->forgotten.count < MAX_FORGOTTEN &&
	       bytes_read(&forgotten, &range, sizeof(range)))
		*array_push(&history->forgotten) = range;
}

void histories_add_records(struct histories *histories, u64 id, struct bytes records)
{
	struct history *history = history_of(histories, id);

	if (records.size)
		fwrite(records.data, 1, records.size,
		       history->records.file ?: text_open(&history->records));
}

void histories_note_wrap(struct histories *histories, const struct stream *stream, u64 time)
{
	struct history *history = history_of(histories, stream->info.process);

	history->wrapped_until = max_u64(history->wrapped_until, time);
}

static void apply(struct history *history, struct sideband *sideband, struct recording *recording,
		  const struct stream *stream)
{
	struct space *space = stream->space;
	struct bytes records = {};
	struct record record;

	if (history->records.file && !fflush(history->records.file))
		records = (struct bytes){ (u8 *)history->records.data, history->records.size };
	while (record_take(&records, &record) && record_take_id(&record, stream->info.sample_type))
		sideband_add_for_process(sideband, recording, space, &record);
	array_for_each(range, &history->forgotten)
		*array_push(&space->forgotten) = *range;
	if (history->info.complete_from)
		*array_push(&space->forgotten) =
			(struct ptsnap_forgotten){ 0, UINT64_MAX, 0, history->info.complete_from };
	/* Without its history, an exec may be among the records that a ring overwrote. */
	if (!history->info.note.size)
		space->complete_from = max_u64(space->complete_from, history->wrapped_until);
	space->dropped_threads = history->info.dropped_threads;
	if (space->dropped_threads)
		recording_remark(
			recording,
			"%" PRIu64
			" more threads of process %d had exited, and their traces were dropped",
			(u64)history->info.dropped_threads, space->pid);
	space->is_well_timed = true;
}

static bool is_well_timed(const struct stream *stream)
{
	u64 config = stream->info.config;

	return (config & PT_CONFIG_TSC) && (config & PT_CONFIG_MTC) &&
	       (config & PT_CONFIG_MTC_PERIOD_BITS) >> PT_CONFIG_MTC_PERIOD_SHIFT <= MAX_MTC_PERIOD;
}

static void destroy_history(void *data)
{
	struct history *history = data;

	if (history->records.file)
		free(text_close(&history->records));
	free(history->forgotten.items);
	free(history);
}

void histories_finish(struct histories *histories, struct sideband *sideband,
		      struct recording *recording)
{
	array_for_each(entry, &recording->streams) {
		const struct stream *stream = *entry;
		struct history *history;

		if (!stream->space || !stream->info.process)
			continue;
		history = history_of(histories, stream->info.process);
		if (!history->is_applied)
			apply(history, sideband, recording, stream);
		history->is_applied = true;
		stream->space->is_well_timed &= is_well_timed(stream);
	}
	table_release(&histories->by_id, destroy_history);
}
