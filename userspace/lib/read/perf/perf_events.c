// SPDX-License-Identifier: GPL-2.0
/* Finding a record's event, and parsing the record by that event's layout. */
#include "read/perf/perf_events.h"

/* PERF_SAMPLE_BRANCH_COUNTERS, which older kernel headers lack */
#define SAMPLE_BRANCH_COUNTERS (UINT64_C(1) << 19)

void perf_events_add(struct perf_events *events, struct bytes attr, struct bytes ids)
{
	struct event_id id = { .event = events->all.count };

	bytes_read(&attr, &array_push(&events->all)->attr, sizeof(struct perf_event_attr));
	while (bytes_read(&ids, &id.id, sizeof(id.id)))
		*array_push(&events->ids) = id;
}

static int compare_event_ids(const void *a, const void *b)
{
	return compare_u64(((const struct event_id *)a)->id, ((const struct event_id *)b)->id);
}

static int compare_buffer_ids(const void *a, const void *b)
{
	return compare_u64(((const struct id_index_entry *)a)->id,
			   ((const struct id_index_entry *)b)->id);
}

void perf_events_finish(struct perf_events *events)
{
	array_sort(&events->ids, compare_event_ids);
	array_sort(&events->buffers, compare_buffer_ids);
}

void perf_events_release(struct perf_events *events)
{
	free(events->all.items);
	free(events->ids.items);
	free(events->buffers.items);
}

struct perf_event *perf_events_find(const struct perf_events *events, u64 id)
{
	const struct event_id key = { .id = id }, *found = NULL;

	if (events->ids.count)
		found = bsearch(&key, events->ids.items, events->ids.count, sizeof(key),
				compare_event_ids);
	return found ? &events->all.items[found->event] : NULL;
}

const struct id_index_entry *perf_events_buffer(const struct perf_events *events, u64 id)
{
	const struct id_index_entry key = { .id = id };

	if (!events->buffers.count)
		return NULL;
	return bsearch(&key, events->buffers.items, events->buffers.count, sizeof(key),
		       compare_buffer_ids);
}

/*
 * Returns the event of a record, given a @trial parse of it with the first event's layout.
 * That finds the id, since perf makes all events put it in the same place.  The records
 * that perf itself makes up have the first event's layout too.
 */
static const struct perf_event *event_of(const struct perf_events *events,
					 const struct record *trial)
{
	return perf_events_find(events, trial->id) ?: events->all.items;
}

bool perf_events_take_id(const struct perf_events *events, struct record *record)
{
	const struct perf_event_attr *first = &events->all.items->attr;
	struct record trial = *record;

	if (!first->sample_id_all)
		return true;
	record_take_id(&trial, first->sample_type);
	return record_take_id(record, event_of(events, &trial)->attr.sample_type);
}

/* A sample's body, and whether all that was taken from it was there. */
struct cursor {
	struct bytes rest;
	bool whole;
};

static struct bytes take_items(struct cursor *cursor, u64 count, u64 size)
{
	if (count > cursor->rest.size / size)
		cursor->whole = false;
	return bytes_take(&cursor->rest, cursor->whole ? count * size : 0);
}

/* Take a field if it is @present, and else return 0. */
static u64 take_number(struct cursor *cursor, bool present, size_t size)
{
	struct bytes taken = take_items(cursor, present, size);

	return bytes_take_number(&taken, size);
}

static u64 take_word(struct cursor *cursor, bool present)
{
	return take_number(cursor, present, sizeof(u64));
}

/* Skip a word for each bit of @set. */
static void skip_words(struct cursor *cursor, u64 set)
{
	take_items(cursor, __builtin_popcountll(set), sizeof(u64));
}

/* Take the fields up to the CPU, which a sample_id has too.  Returns the sampled address. */
static u64 take_first_fields(struct cursor *cursor, u64 type, struct record *record)
{
	u64 address, word;

	record->id = take_word(cursor, type & PERF_SAMPLE_IDENTIFIER);
	address = take_word(cursor, type & PERF_SAMPLE_IP);
	word = take_word(cursor, type & PERF_SAMPLE_TID);
	if (type & PERF_SAMPLE_TID)
		memcpy(&record->task, &word, sizeof(word));
	record->time = take_word(cursor, type & PERF_SAMPLE_TIME);
	skip_words(cursor, type & PERF_SAMPLE_ADDR);
	record->id = take_word(cursor, type & PERF_SAMPLE_ID) ?: record->id;
	skip_words(cursor, type & PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU)
		record->cpu = (int)take_word(cursor, true);
	return address;
}

static void skip_counts(struct cursor *cursor, u64 format)
{
	u64 count = format & PERF_FORMAT_GROUP ? take_word(cursor, true) : 1;
	u64 words = 1 + __builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));

	skip_words(cursor,
		   format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	take_items(cursor, count, words * sizeof(u64));
}

static void skip_branches(struct cursor *cursor, u64 type)
{
	u64 count = take_word(cursor, true);

	skip_words(cursor, type & PERF_SAMPLE_BRANCH_HW_INDEX);
	take_items(cursor, count, sizeof(struct perf_branch_entry));
	if (type & SAMPLE_BRANCH_COUNTERS)
		take_items(cursor, count, sizeof(u64));
}

/* Fields come in the order of the kernel's perf_output_sample(), not that of their bits. */
static void skip_to_trace(struct cursor *cursor, const struct perf_event_attr *attr)
{
	u64 type = attr->sample_type, stack_size;

	skip_words(cursor, type & PERF_SAMPLE_PERIOD);
	if (type & PERF_SAMPLE_READ)
		skip_counts(cursor, attr->read_format);
	take_items(cursor, take_word(cursor, type & PERF_SAMPLE_CALLCHAIN), sizeof(u64));
	take_items(cursor, take_number(cursor, type & PERF_SAMPLE_RAW, sizeof(u32)), 1);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(cursor, attr->branch_sample_type);
	if (take_word(cursor, type & PERF_SAMPLE_REGS_USER))
		skip_words(cursor, attr->sample_regs_user);
	stack_size = take_word(cursor, type & PERF_SAMPLE_STACK_USER);
	take_items(cursor, stack_size, 1);
	take_word(cursor, stack_size);
	take_word(cursor, type & PERF_SAMPLE_WEIGHT_TYPE);
	skip_words(cursor, type & (PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION));
	if (take_word(cursor, type & PERF_SAMPLE_REGS_INTR))
		skip_words(cursor, attr->sample_regs_intr);
	skip_words(cursor, type & (PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |
				   PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE));
}

bool perf_events_read_sample(const struct perf_events *events, struct record *record,
			     struct aux_sample *sample)
{
	struct cursor cursor = { record->body, true };
	struct record trial = *record;
	const struct perf_event_attr *attr;

	take_first_fields(&cursor, events->all.items->attr.sample_type, &trial);
	*sample = (struct aux_sample){ .event = event_of(events, &trial) };
	attr = &sample->event->attr;

	cursor = (struct cursor){ record->body, true };
	sample->address = take_first_fields(&cursor, attr->sample_type, record);
	if (attr->sample_type & PERF_SAMPLE_AUX) {
		skip_to_trace(&cursor, attr);
		sample->trace = take_items(&cursor, take_word(&cursor, true), 1);
	}
	return cursor.whole;
}
