// SPDX-License-Identifier: GPL-2.0
/* Copying records out of the data pages of the kernel's struct perf_buffer. */
#include "read/kernel/perf_sideband.h"
#include "read/perf/switches.h"
#include "read/perf/tasks.h"

#define MAX_DATA_PAGES (1 << 16)
#define BUFFER "perf_buffer"
#define EVENT "perf_event"

/*
 * An event that writes to a buffer.  Those that share one may have different sample_ids,
 * and each record then ends with the id of its event.
 */
struct writer {
	u64 id;
	u64 sample_type;
};

struct writers {
	ARRAY(struct writer) all;
};

struct perf_event_attr perf_sideband_event_attr(struct kernel *kernel, u64 event)
{
	struct perf_event_attr attr = {};

	/* The attr's first version has all that we need, and the kernel keeps the ABI's layout. */
	if (!memory_read(kernel->memory, event + kernel_offset(kernel, EVENT, "attr"), &attr,
			 PERF_ATTR_SIZE_VER0))
		kernel_fault(kernel, "%s", dump_failure_reason(kernel->dump));
	return attr;
}

static u64 sample_type_of(struct kernel *kernel, u64 event)
{
	struct perf_event_attr attr = perf_sideband_event_attr(kernel, event);

	return attr.sample_id_all ? attr.sample_type : 0;
}

static struct writers find_writers(struct kernel *kernel, u64 buffer)
{
	struct addresses events = kernel_list(kernel,
					      buffer + kernel_offset(kernel, BUFFER, "event_list"),
					      EVENT, "rb_entry");
	struct writers writers = {};

	array_for_each(event, &events.all)
		*array_push(&writers.all) = (struct writer){
			kernel_field(kernel, *event, EVENT, "id"), sample_type_of(kernel, *event)
		};
	free(events.all.items);
	return writers;
}

static bool take_id(struct record *record, const struct writers *writers, u64 sample_type)
{
	struct record end = *record;

	if (record_take_id(&end, sample_type & PERF_SAMPLE_IDENTIFIER))
		array_for_each(writer, &writers->all)
			if (writer->id == end.id)
				sample_type = writer->sample_type;
	return record_take_id(record, sample_type);
}

/*
 * Copy @size bytes from @position on, round the ring.  Returns those after the last missing
 * page.
 */
static struct bytes copy_ring(struct kernel *kernel, u64 buffer, u64 pages, u64 position, u64 size,
			      u8 *copy)
{
	u64 table = buffer + kernel_offset(kernel, BUFFER, "data_pages"), from = 0, piece;

	for (u64 done = 0; done < size; done += piece) {
		u64 at = position + done, slot = table + at / PAGE_BYTES % pages * sizeof(u64);

		piece = min_u64(size - done, PAGE_BYTES - at % PAGE_BYTES);
		if (memory_read(kernel->memory,
				kernel_number(kernel, slot, sizeof(u64)) + at % PAGE_BYTES,
				copy + done, piece))
			continue;
		kernel_fault(kernel, "%s", dump_failure_reason(kernel->dump));
		from = done + piece;
	}
	return (struct bytes){ copy + from, size - from };
}

/*
 * In a ring that was written forwards and has wrapped, nothing marks the oldest whole
 * record.  It is the first header from which the records' sizes lead exactly to the end.
 */
static struct bytes skip_torn_record(struct bytes ring)
{
	size_t words = ring.size / sizeof(u64), first = words;
	bool *leads = xzalloc(words + 1);
	struct perf_event_header header;

	leads[words] = true;
	for (size_t i = words; i--;) {
		memcpy(&header, ring.data + i * sizeof(u64), sizeof(header));
		leads[i] = header.type && header.type <= UINT8_MAX && header.size &&
			   !(header.size % sizeof(u64)) && header.size / sizeof(u64) <= words - i &&
			   leads[i + header.size / sizeof(u64)];
		if (leads[i])
			first = i;
	}
	free(leads);
	return bytes_slice(ring, first * sizeof(u64), SIZE_MAX);
}

/* Records from before @time are missing.  If they cannot be dated, any of them may be. */
static void note_missing_records(struct perf_sideband *data, u64 time)
{
	struct sideband *sideband = &data->file.sideband;

	if (!time || data->file.timeless)
		time = TIME_FINAL;
	sideband->complete_from = max_u64(sideband->complete_from, time);
}

bool perf_sideband_add(struct perf_sideband *data, struct kernel *kernel, u64 event)
{
	u64 buffer = kernel_field(kernel, event, EVENT, "rb");
	u64 pages = min_u64(kernel_field(kernel, buffer, BUFFER, "nr_pages"), MAX_DATA_PAGES);
	u64 head = kernel_field(kernel, buffer, BUFFER, "head");
	bool backward = perf_sideband_event_attr(kernel, event).write_backward;
	u64 written = backward ? -head : head, size = min_u64(written, pages * PAGE_BYTES);
	u64 sample_type = sample_type_of(kernel, event);
	struct writers writers = find_writers(kernel, buffer);
	u64 complete_from;
	struct record record;
	struct bytes ring;
	bool wrapped;
	u8 *copy;

	if (!recording_afford(kernel->recording, size, "perf's buffers"))
		size = 0;
	copy = xzalloc(size);
	*array_push(&data->copies) = copy;
	ring = copy_ring(kernel, buffer, pages, backward ? head : head - size, size, copy);
	wrapped = ring.size < written;
	if (wrapped && !backward)
		ring = skip_torn_record(ring);
	complete_from = wrapped ? TIME_FINAL : 0;
	while (record_take(&ring, &record)) {
		if (record.header.type == PERF_RECORD_SAMPLE ||
		    !take_id(&record, &writers, sample_type))
			continue;
		*array_push(&data->file.records) = record;
		complete_from = min_u64(complete_from, record.time);
		if (record.header.type == PERF_RECORD_LOST)
			note_missing_records(data, record.time);
	}
	if (wrapped)
		note_missing_records(data, complete_from);
	/* The ring was full at the crash, so the newest records are the missing ones. */
	if (kernel_field(kernel, buffer, BUFFER, "lost"))
		note_missing_records(data, TIME_FINAL);
	free(writers.all.items);
	kernel_lost(kernel, "all of perf's sideband");
	return wrapped;
}

void perf_sideband_read(struct perf_sideband *data)
{
	struct perf_file *file = &data->file;

	file->info.switch_source = SWITCHES_PER_TASK;
	perf_file_order_records(file, !file->timeless);
	perf_tasks_read(file);
	perf_switches_read(file);
}

void perf_sideband_finish(struct perf_sideband *data)
{
	perf_tasks_finish(&data->file);
	free(data->file.records.items);
	array_for_each(copy, &data->copies)
		free(*copy);
	free(data->copies.items);
}
