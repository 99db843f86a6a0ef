// SPDX-License-Identifier: GPL-2.0
/* Reading the notes of <linux/ptsnap.h>, from whatever holds them. */
#include <elf.h>
#include <libdeflate.h>

#include "pt/ring_head.h"
#include "read/notes/buffers.h"
#include "read/notes/filtered.h"
#include "read/notes/notes.h"
#include "recording/skip_reason.h"

/* The structure that starts a note's descriptor, before its payload. */
union fixed {
	struct ptsnap_note note;
	struct ptsnap_machine machine;
	struct ptsnap_clock clock;
	struct ptsnap_cause cause;
	struct ptsnap_stream stream;
	struct ptsnap_data data;
	struct ptsnap_ring ring;
	struct ptsnap_mapping mapping;
	struct ptsnap_filter filter;
	struct ptsnap_stop stop;
	struct ptsnap_registers registers;
	struct ptsnap_ftrace ftrace;
	struct ptsnap_file file;
	struct ptsnap_code code;
	struct ptsnap_contents contents;
	struct ptsnap_symbols symbols;
	struct ptsnap_table table;
	struct ptsnap_trailer trailer;
	struct ptsnap_kept kept;
	struct ptsnap_process process;
};

static void read_stream(struct recording *recording, const struct ptsnap_stream *info)
{
	struct stream *stream = recording_stream(recording, info->note.stream);

	if (stream->described || info->cpu >= MAX_CPUS)
		return;
	stream->described = true;
	stream->info = *info;
	memcpy(stream->comm, info->comm, sizeof(info->comm));
	if (stream_is_cpu(stream)) {
		snprintf(stream->name, sizeof(stream->name), "cpu%d", info->cpu);
	} else {
		snprintf(stream->name, sizeof(stream->name), "tid%d", info->tid);
		stream->space = recording_space(recording, info->pid);
	}
}

static void read_mapping(struct recording *recording, const struct ptsnap_mapping *info,
			 struct bytes path)
{
	struct stream *stream = recording_stream(recording, info->note.stream);
	struct build_id id =
		build_id_of_bytes(bytes_slice(BYTES_OF(info->build_id), 0, info->build_id_size));

	if (!stream->space)
		return;
	stream->space->has_first_mappings |= !(info->flags & PTSNAP_MAPPING_FINAL);
	*array_push(&stream->space->mappings) = (struct mapping){
		.start = info->start,
		.end = info->end,
		.offset = info->offset,
		.time = info->flags & PTSNAP_MAPPING_FINAL ? TIME_FINAL : stream->info.start_time,
		.binary = binaries_get(&recording->binaries, path, &id),
	};
}

/* A ring with many extents takes several notes, which follow each other. */
static void read_ring(struct notes *notes, const struct ptsnap_ring *info, struct bytes payload,
		      bool is_kept)
{
	struct ring *ring = notes->rings.count ? &notes->rings.items[notes->rings.count - 1] : NULL;
	struct ptsnap_extent extent;
	u64 offset = info->offset;

	if (!ring || ring->info.note.stream != info->note.stream ||
	    ring->info.buffer != info->buffer) {
		ring = array_push(&notes->rings);
		ring->info = *info;
		ring->is_kept = is_kept;
	}
	for (; bytes_read(&payload, &extent, sizeof(extent)); offset += extent.size)
		*array_push(&ring->extents) = (struct extent){ offset, extent.address,
							       extent.size };
}

void notes_report_estimated_head(struct recording *recording, struct stream *stream,
				 u64 stale_tail_bytes)
{
	stream->stale_tail_bytes = stale_tail_bytes;
	if (stale_tail_bytes)
		recording_miss(
			recording,
			"nothing stopped the trace of %s, so its end was found by its timestamps; its last %" PRIu64
			" bytes may include older trace",
			stream->name, stale_tail_bytes);
	else
		recording_remark(
			recording,
			"nothing stopped the trace of %s, so the processor still held its last few branches",
			stream->name);
}

/*
 * If the module could not stop a trace, it saved it up to the PSB after the newest one.
 * The true head lies somewhere before that end, and timestamps tell where.
 */
static void read_data(struct notes *notes, const struct ptsnap_data *info, struct bytes payload)
{
	struct recording *recording = notes->recording;
	struct stream *stream = recording_stream(recording, info->note.stream);
	u32 flags = info->flags;
	struct ring_head found;

	if (info->buffer == PTSNAP_BUFFER_PT && (flags & PTSNAP_DATA_DOUBTFUL) && payload.size &&
	    ring_head_estimate(payload, &found) && found.psb + found.length <= payload.size) {
		payload.size = found.psb + found.length;
		flags &= ~PTSNAP_DATA_DOUBTFUL;
		notes_report_estimated_head(recording, stream, found.is_exact ? 0 : found.length);
	}
	buffers_read(notes, stream, info->buffer, flags, payload);
}

static void read_kept_data(struct notes *notes, const struct ptsnap_data *info,
			   struct bytes payload)
{
	struct kept_copy *copy = kept_find(&notes->kept, info->note.stream);

	if (copy && info->buffer < PTSNAP_KEPT_BUFFERS)
		copy->buffers[info->buffer] = payload;
	if (copy && info->buffer == PTSNAP_BUFFER_PT)
		copy->trace_wrapped = info->flags & (PTSNAP_DATA_WRAPPED | PTSNAP_DATA_TRIMMED);
}

/* A snapshot joins several perffs files, so of the machine's notes only the first counts. */
static void dispatch(struct notes *notes, u32 type, const union fixed *fixed, struct bytes payload)
{
	struct recording *recording = notes->recording;

	if (type == NT_PTSNAP_MACHINE && !recording->machine.note.size)
		recording->machine = fixed->machine;
	else if (type == NT_PTSNAP_CLOCK && !recording->clock.note.size)
		recording->clock = fixed->clock;
	else if (type == NT_PTSNAP_CAUSE && !recording->cause.note.size)
		recording->cause = fixed->cause;
	else if (type == NT_PTSNAP_STREAM)
		read_stream(recording, &fixed->stream);
	else if (type == NT_PTSNAP_DATA)
		read_data(notes, &fixed->data, payload);
	else if (type == NT_PTSNAP_RING || type == NT_PTSNAP_KEPT_RING)
		read_ring(notes, &fixed->ring, payload, type == NT_PTSNAP_KEPT_RING);
	else if (type == NT_PTSNAP_KEPT)
		kept_add(&notes->kept, &fixed->kept);
	else if (type == NT_PTSNAP_KEPT_DATA)
		read_kept_data(notes, &fixed->data, payload);
	else if (type == NT_PTSNAP_PROCESS)
		histories_add_process(&notes->histories, &fixed->process, payload);
	else if (type == NT_PTSNAP_HISTORY)
		histories_add_records(&notes->histories, fixed->note.stream, payload);
	else if (type == NT_PTSNAP_MAPPING && (fixed->mapping.flags & PTSNAP_MAPPING_KERNEL))
		payloads_add_module(&notes->payloads, &fixed->mapping, payload);
	else if (type == NT_PTSNAP_MAPPING)
		read_mapping(recording, &fixed->mapping, payload);
	else if (type == NT_PTSNAP_FILTER)
		*array_push(&recording_stream(recording, fixed->note.stream)->filters) =
			fixed->filter;
	else if (type == NT_PTSNAP_STOP)
		*array_push(&notes->stops) = fixed->stop;
	else if (type == NT_PTSNAP_REGISTERS && fixed->registers.ip)
		*array_push(&notes->registers) = fixed->registers;
	else if (type == NT_PTSNAP_FTRACE)
		notes->trace_array = fixed->ftrace.trace_array;
	else if (type == NT_PTSNAP_FILE)
		payloads_add_file(&notes->payloads, recording, &fixed->file, payload);
	else if (type == NT_PTSNAP_CODE)
		payloads_add_code(&notes->payloads, recording, &fixed->code, payload);
	else if (type == NT_PTSNAP_SYMBOLS)
		payloads_add_symbols(recording, &fixed->symbols, payload);
	else if (type == NT_PTSNAP_TABLE)
		extract_tables_read(&notes->extract, recording, &fixed->table, payload);
	else if (type == NT_PTSNAP_TRAILER)
		notes->trailer = fixed->trailer;
	else if (type == NT_PTSNAP_CONTENTS && !notes->payloads.contents.source)
		notes->payloads.contents = fixed->contents;
}

static bool is_intact(const struct note *note, const struct ptsnap_note *header)
{
	struct bytes summed = bytes_slice(note->descriptor, sizeof(header->crc), SIZE_MAX);

	return !note->cut && header->size >= sizeof(*header) &&
	       header->size <= note->descriptor.size &&
	       libdeflate_crc32(0, summed.data, summed.size) == header->crc;
}

/*
 * Report a damaged note.  Returns true if it holds PT, which is still of use, since a
 * decoder recovers at the next PSB.
 */
static bool salvage(struct recording *recording, const struct note *note, const union fixed *fixed)
{
	bool is_trace = note->type == NT_PTSNAP_DATA && fixed->note.size >= sizeof(fixed->data) &&
			fixed->data.buffer == PTSNAP_BUFFER_PT;
	const char *name = is_trace ? recording_stream(recording, fixed->note.stream)->name : NULL;

	if (is_trace && note->cut)
		recording_miss(recording, "the end of the trace of %s is cut off", name);
	else if (is_trace)
		recording_miss(recording,
			       "the trace of %s fails its checksum; it is kept, but may be wrong",
			       name);
	else if (!note->cut)
		recording_miss(recording, "a note fails its checksum, and is ignored");
	return is_trace;
}

static void read_note(struct notes *notes, const struct note *note)
{
	struct bytes structure = note->descriptor, payload = note->descriptor;
	union fixed fixed;

	/* A newer writer's structure may be longer, and what an older one's lacks is zero. */
	bytes_read(&structure, &fixed.note, sizeof(fixed.note));
	structure = bytes_take(&payload, max_u64(fixed.note.size, sizeof(fixed.note)));
	bytes_read(&structure, &fixed, sizeof(fixed));

	notes->count++;
	if (!is_intact(note, &fixed.note) && !salvage(notes->recording, note, &fixed))
		return;
	if (fixed.note.version > PTSNAP_NEWEST_VERSION)
		recording_miss(
			notes->recording,
			"a note has format version %u, and this ptconvert reads up to %u; use a newer one",
			fixed.note.version, PTSNAP_NEWEST_VERSION);
	else
		dispatch(notes, note->type, &fixed, payload);
}

static bool starts_with_ours(struct bytes segment, struct note *note)
{
	return note_next(&segment, note) && note_is_from(note, PTSNAP_NOTE_OWNER);
}

/*
 * Returns the offset of the first of our notes that is intact, or the segment's size.  Each
 * byte that is checksummed comes out of @effort, which keeps the search linear.
 */
static size_t find_intact(struct bytes segment, u64 *effort)
{
	struct ptsnap_note header;
	struct bytes descriptor;
	struct note note;

	for (size_t offset = 0; offset < segment.size; offset += 4) {
		if (!starts_with_ours(bytes_slice(segment, offset, SIZE_MAX), &note) || note.cut ||
		    note.descriptor.size > *effort)
			continue;
		*effort -= note.descriptor.size;
		descriptor = note.descriptor;
		bytes_read(&descriptor, &header, sizeof(header));
		if (is_intact(&note, &header))
			return offset;
	}
	return segment.size;
}

/* A damaged note's size is not to be trusted, so it ends where an intact one starts. */
static void read_past_damage(struct notes *notes, struct bytes segment)
{
	u64 effort = 8 * segment.size, garbage = 0;
	struct bytes damaged;
	struct note note;

	while (segment.size) {
		damaged = bytes_take(&segment, find_intact(segment, &effort));
		while (starts_with_ours(damaged, &note)) {
			note_next(&damaged, &note);
			note.cut &= !segment.size;
			read_note(notes, &note);
		}
		garbage += damaged.size;
		if (note_next(&segment, &note))
			read_note(notes, &note);
	}
	/* Fewer bytes may be just the start of a header, in a file that is cut short. */
	if (notes->stand_alone && garbage >= sizeof(Elf64_Nhdr) + sizeof(PTSNAP_NOTE_OWNER))
		recording_miss(
			notes->recording,
			"%" PRIu64
			" bytes of it are not notes, and are ignored; firmware may overwrite reserved memory, so try another address",
			garbage);
}

void notes_read(struct notes *notes, struct bytes segment)
{
	struct bytes rest;
	struct note note;

	notes->payloads.size += segment.size;
	if (notes->stand_alone) {
		read_past_damage(notes, segment);
		return;
	}
	for (rest = segment; note_next(&segment, &note); rest = segment) {
		/* The file is whole, so the note's size is wrong, and more of ours may follow. */
		if (note.cut && !notes->is_cut) {
			recording_miss(
				notes->recording,
				"a note's size runs past the end of them all, so some may be lost; get a sound copy");
			read_past_damage(notes, rest);
		} else if (note_is_from(&note, PTSNAP_NOTE_OWNER)) {
			read_note(notes, &note);
		}
	}
}

void notes_finish(struct notes *notes)
{
	struct recording *recording = notes->recording;
	/* An extract has its original's losses already, as rows of a table. */
	bool is_original = notes->payloads.contents.source != PTSNAP_SOURCE_EXTRACT;
	size_t found = recording->streams.count;

	array_for_each(entry, &recording->streams) {
		struct stream *stream = *entry;

		if (is_original && stream->info.skip)
			recording_miss(recording, "%s %s: %s",
				       stream == recording->streams.items[0] ? stream->name :
									       "another thread",
				       stream->info.skip == PTSNAP_SKIP_OVERWRITTEN ?
					       "has no trace" :
					       "was not recorded",
				       skip_reason_text(stream->info.skip));
		array_for_each(stop, &notes->stops)
			if (stream_is_cpu(stream) && stop->cpu == (u32)stream->info.cpu)
				stream->stop = *stop;
		array_for_each(saved, &notes->registers)
			if (stream->stop.hook && saved->cpu == stream->stop.cpu &&
			    saved->tsc == stream->stop.tsc)
				stream->at_stop = *saved;
		if (notes->by_kdump && stream_is_cpu(stream) && !stream->stop.hook)
			stream->stop.hook = PTSNAP_HOOK_KDUMP;
	}
	if (is_original && recording->cause.nr_streams > found)
		recording_miss(
			recording,
			"%zu of its %u recorded threads are not in the file; raise the core size limit",
			recording->cause.nr_streams - found, recording->cause.nr_streams);

	histories_finish(&notes->histories, &notes->sideband, recording);
	sideband_finish(&notes->sideband, recording);
	extract_tables_finish(&notes->extract, recording);
	payloads_finish(&notes->payloads, recording);
	kept_finish(&notes->kept, recording);
	if (is_original)
		filtered_finish(recording);
	array_for_each(ring, &notes->rings)
		free(ring->extents.items);
	free(notes->rings.items);
	free(notes->stops.items);
	free(notes->registers.items);
}
