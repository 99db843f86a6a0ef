// SPDX-License-Identifier: GPL-2.0
/* Taking a perf.data file apart, without asking what its records mean. */
#include <zstd.h>

#include "base/message.h"
#include "read/perf/perf_file.h"

static struct bytes section_of(const struct perf_file *file, struct file_section section)
{
	return bytes_slice(file->recording->map, section.offset, section.size);
}

struct bytes perf_take_string(struct bytes *from)
{
	struct bytes text;
	u32 size;

	bytes_read(from, &size, sizeof(size));
	text = bytes_take(from, size);
	if (text.size)
		text.size = strnlen((const char *)text.data, text.size);
	return text;
}

static void take_attr(struct perf_file *file, struct bytes body)
{
	struct bytes start = body, attr;
	u32 type_and_size[2];

	bytes_read(&start, type_and_size, sizeof(type_and_size));
	attr = bytes_take(&body, type_and_size[1]);
	perf_events_add(&file->events, attr, body);
}

static void take_id_index(struct perf_file *file, struct bytes body)
{
	struct id_index_entry entry;
	u64 count;

	bytes_read(&body, &count, sizeof(count));
	while (count-- && bytes_read(&body, &entry, sizeof(entry)))
		*array_push(&file->events.buffers) = entry;
}

static void take_info(struct perf_file *file, struct bytes body)
{
	bytes_read(&body, &file->info, sizeof(file->info));
	file->filters = bytes_take(&body, file->info.filter_size);
}

/* Returns whether all of the chunk's trace was there. */
static bool take_chunk(struct perf_file *file, struct bytes body, struct bytes *rest)
{
	struct chunk chunk;

	if (!bytes_read(&body, &chunk.at, sizeof(chunk.at)))
		return false;
	chunk.trace = bytes_take(rest, chunk.at.size);
	*array_push(&file->chunks) = chunk;
	return chunk.trace.size == chunk.at.size;
}

/*
 * AUXTRACE and TRACING_DATA have a payload beyond their size, which is taken from @rest.
 * Returns false if that is cut short.
 */
static bool take_record(struct perf_file *file, const struct record *record, struct bytes *rest)
{
	struct bytes body = record->body;
	u64 number;

	switch (record->header.type) {
	case RECORD_AUXTRACE:
		return take_chunk(file, body, rest);
	case RECORD_TRACING_DATA:
		number = align_up(bytes_take_number(&body, sizeof(u32)), sizeof(u64));
		return bytes_take(rest, number).size == number;
	case RECORD_ATTR:
		take_attr(file, body);
		break;
	case RECORD_ID_INDEX:
		take_id_index(file, body);
		break;
	case RECORD_AUXTRACE_INFO:
		take_info(file, body);
		break;
	case RECORD_FEATURE:
		number = bytes_take_number(&body, sizeof(u64));
		if (number < NR_FEATURES)
			file->features[number] = body;
		break;
	case RECORD_COMPRESSED:
		*array_push(&file->compressed) = body;
		break;
	case RECORD_COMPRESSED2:
		number = bytes_take_number(&body, sizeof(u64));
		*array_push(&file->compressed) = bytes_take(&body, number);
		break;
	default:
		/* A record with no body says nothing, and to keep it takes 8 times its size. */
		if (!body.size)
			break;
		if (record->header.type < RECORD_FIRST_OF_TOOL)
			*array_push(&file->records) = *record;
		else
			*array_push(&file->tool_records) = *record;
	}
	return true;
}

/* Returns whether the records filled @data, which is otherwise left at the first bad one. */
static bool take_records(struct perf_file *file, struct bytes *data)
{
	struct record record;

	while (record_take(data, &record))
		if (!take_record(file, &record, data))
			return false;
	return !data->size;
}

static bool grow(struct recording *recording, ZSTD_outBuffer *out)
{
	size_t more = max_u64(out->size / 2, ZSTD_DStreamOutSize());

	if (!recording_afford(recording, more, "its compressed records"))
		return false;
	out->size += more;
	out->dst = must(realloc(out->dst, out->size));
	return true;
}

/* The compressed records make up one zstd stream, and a record inside it may straddle them. */
static struct bytes expand(struct perf_file *file, bool *whole)
{
	ZSTD_DStream *stream = must(ZSTD_createDStream());
	ZSTD_outBuffer out = {};

	array_for_each(piece, &file->compressed) {
		ZSTD_inBuffer in = { piece->data, piece->size };

		while (*whole && (in.pos < in.size || out.pos == out.size)) {
			*whole = (out.pos < out.size || grow(file->recording, &out)) &&
				 !ZSTD_isError(ZSTD_decompressStream(stream, &out, &in));
		}
	}
	ZSTD_freeDStream(stream);
	file->expanded = out.dst;
	return (struct bytes){ out.dst, out.pos };
}

static void read_compressed(struct perf_file *file)
{
	bool whole = true;
	struct bytes data = expand(file, &whole);

	if (!take_records(file, &data) || !whole)
		recording_miss(
			file->recording,
			"its compressed records are damaged or cut short, so later mappings and switches are missing; get a whole copy");
}

static void read_attrs(struct perf_file *file, const struct file_header *header)
{
	struct bytes table = section_of(file, header->attrs), attr, ids;
	/* In a sound file the lists of ids do not overlap, so its size bounds them. */
	size_t id_bytes_left = file->recording->map.size;
	struct file_section section;

	while (header->attr_size > sizeof(section) && table.size >= header->attr_size) {
		attr = bytes_take(&table, header->attr_size - sizeof(section));
		bytes_read(&table, &section, sizeof(section));
		ids = bytes_slice(section_of(file, section), 0, id_bytes_left);
		id_bytes_left -= ids.size;
		perf_events_add(&file->events, attr, ids);
	}
}

/* Returns whether the features that we use are all whole. */
static bool read_features(struct perf_file *file, const struct file_header *header)
{
	struct bytes table = bytes_slice(file->recording->map,
					 header->data.offset + header->data.size, SIZE_MAX);
	struct file_section section;
	bool whole = true;

	for (int feature = 0; feature < NR_FEATURES; feature++) {
		if (!(header->features[0] >> feature & 1))
			continue;
		if (!bytes_read(&table, &section, sizeof(section)))
			return false;
		file->features[feature] = section_of(file, section);
		whole &= file->features[feature].size == section.size;
	}
	return whole;
}

/* Read the attrs and features.  Returns the section that holds the records. */
static struct bytes read_sections(struct perf_file *file, struct file_header *header)
{
	read_attrs(file, header);
	/* perf writes the size of the data, and the features, only when it finishes. */
	if (!header->data.size) {
		recording_miss(
			file->recording,
			"perf record did not finish, so it has no build-ids and may lack its end; stop perf with SIGINT, not SIGKILL");
		header->data.size = UINT64_MAX;
	} else if (!read_features(file, header) ||
		   section_of(file, header->data).size < header->data.size) {
		recording_miss(file->recording,
			       "the file is cut short, at %zu bytes; get a whole copy",
			       file->recording->map.size);
	}
	return section_of(file, header->data);
}

bool perf_file_read(struct perf_file *file)
{
	struct recording *recording = file->recording;
	struct bytes data = recording->map;
	struct file_header header;
	bool is_whole = bytes_read(&data, &header, sizeof(header));

	if (header.size == PIPE_HEADER_SIZE)
		data = bytes_slice(recording->map, PIPE_HEADER_SIZE, SIZE_MAX);
	else if (is_whole)
		data = read_sections(file, &header);
	if (!take_records(file, &data))
		recording_miss(recording,
			       "its records are damaged or cut short at byte %zu; get a whole copy",
			       (size_t)(data.data - recording->map.data));
	read_compressed(file);
	perf_events_finish(&file->events);

	if (!file->events.all.count)
		complain(
			"%s: a perf.data file that is damaged or cut short before its list of events; get a whole copy",
			recording->name);
	return file->events.all.count;
}

static int compare_records(const void *a, const void *b)
{
	const struct record *first = a, *second = b;

	return compare_u64(first->time, second->time) ?:
		       compare_u64((uintptr_t)first->body.data, (uintptr_t)second->body.data);
}

void perf_file_order_records(struct perf_file *file, bool timed)
{
	if (timed)
		array_sort(&file->records, compare_records);
	for (size_t i = 0; !timed && i < file->records.count; i++)
		file->records.items[i].time = i + 1;
}

void perf_file_release(struct perf_file *file)
{
	perf_events_release(&file->events);
	known_ids_release(&file->build_ids);
	free(file->tool_records.items);
	free(file->records.items);
	free(file->chunks.items);
	free(file->compressed.items);
	free(file->expanded);
}
