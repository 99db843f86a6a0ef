/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events of a perf.data file.  Each lays its records out as its attr says, so a record
 * can be parsed only once its id has led to its event.
 */
#ifndef PTSNAP_READ_PERF_PERF_EVENTS_H
#define PTSNAP_READ_PERF_PERF_EVENTS_H

#include "format/perf_layout.h"
#include "format/perf_record.h"

struct perf_event {
	struct perf_event_attr attr;
	const char *name; /* NULL if the file gives none */
};

/* perf opens an event once for each CPU or thread, and each of those has an id. */
struct event_id {
	u64 id;
	size_t event; /* an index into perf_events.all */
};

/* Zeroed, it is empty.  Add to it, finish it, and only then parse records. */
struct perf_events {
	ARRAY(struct perf_event) all;
	ARRAY(struct event_id) ids;
	ARRAY(struct id_index_entry) buffers;
};

/* What a PERF_RECORD_SAMPLE has besides the fields of its record. */
struct aux_sample {
	const struct perf_event *event;
	u64 address;
	struct bytes trace;
};

/* Add an event from the bytes of its perf_event_attr and of its array of ids. */
void perf_events_add(struct perf_events *events, struct bytes attr, struct bytes ids);
void perf_events_finish(struct perf_events *events);
void perf_events_release(struct perf_events *events);

/* Return the event that has @id, or the buffer that it wrote to; or NULL if that is unknown. */
struct perf_event *perf_events_find(const struct perf_events *events, u64 id);
const struct id_index_entry *perf_events_buffer(const struct perf_events *events, u64 id);

/* record_take_id(), with the layout of whichever event made the record. */
bool perf_events_take_id(const struct perf_events *events, struct record *record);

/*
 * Parse a PERF_RECORD_SAMPLE into @record's fields and @sample, whose trace is empty unless
 * the event has PERF_SAMPLE_AUX.  Returns false if the record is too short.
 */
bool perf_events_read_sample(const struct perf_events *events, struct record *record,
			     struct aux_sample *sample);

#endif
