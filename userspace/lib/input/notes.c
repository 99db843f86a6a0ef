// SPDX-License-Identifier: GPL-2.0
/* Reading the notes of <linux/ptsnap.h>, from whatever holds them. */
#include <elf.h>
#include <libdeflate.h>

#include "base/skip.h"
#include "input/buffers.h"
#include "input/notes.h"
#include "input/tracedat.h"

/* Far above Linux's own limit, and a bound on what a dump can ask of us. */
#define MAX_CPUS 65536

bool note_next(struct bytes *segment, struct note *note)
{
	Elf64_Nhdr header;

	/* A segment may end in padding, which reads as an empty note. */
	if (!bytes_read(segment, &header, sizeof(header)) || (!header.n_namesz && !header.n_descsz))
		return false;
	note->type = header.n_type;
	note->owner = bytes_slice(bytes_take(segment, align_up(header.n_namesz, 4)), 0,
				  header.n_namesz);
	note->descriptor = bytes_slice(bytes_take(segment, align_up(header.n_descsz, 4)), 0,
				       header.n_descsz);
	note->cut = note->descriptor.size < header.n_descsz;
	return true;
}

bool note_is_from(const struct note *note, const char *owner)
{
	return note->owner.size == strlen(owner) + 1 &&
	       !memcmp(note->owner.data, owner, note->owner.size);
}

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
	struct ptsnap_ftrace ftrace;
	struct ptsnap_file file;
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
	struct build_id id = { .size = min_u64(info->build_id_size, sizeof(id.bytes)) };

	if (!stream->space || (info->flags & PTSNAP_MAPPING_KERNEL))
		return;
	memcpy(id.bytes, info->build_id, id.size);
	*array_push(&stream->space->mappings) = (struct mapping){
		.start = info->start,
		.end = info->end,
		.offset = info->offset,
		.time = info->flags & PTSNAP_MAPPING_FINAL ? TIME_FINAL : stream->info.start_time,
		.binary = binaries_get(&recording->binaries, path, &id),
	};
}

/* The notes of one long list of extents follow each other. */
static void read_ring(struct notes *notes, const struct ptsnap_ring *info, struct bytes payload)
{
	struct ring *ring = notes->rings.count ? &notes->rings.items[notes->rings.count - 1] : NULL;
	struct ptsnap_extent extent;
	u64 offset = info->offset;

	if (!ring || ring->info.note.stream != info->note.stream ||
	    ring->info.buffer != info->buffer) {
		ring = array_push(&notes->rings);
		ring->info = *info;
	}
	for (; bytes_read(&payload, &extent, sizeof(extent)); offset += extent.size)
		*array_push(&ring->extents) = (struct extent){ offset, extent.address,
							       extent.size };
}

static void read_file(struct recording *recording, const struct ptsnap_file *file,
		      struct bytes payload)
{
	if (!strncmp(file->name, VDSO_NAME, sizeof(file->name)) && payload.size &&
	    payload.size == file->size)
		binaries_add_vdso(&recording->binaries, payload);
	if (!strncmp(file->name, TRACEDAT_NAME, sizeof(file->name)) && payload.size == file->size)
		tracedat_read(recording, payload);
}

/* Where several files were joined, the first of each kind of note counts. */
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
		buffer_read(recording, recording_stream(recording, fixed->note.stream),
			    fixed->data.buffer, fixed->data.flags, payload);
	else if (type == NT_PTSNAP_RING)
		read_ring(notes, &fixed->ring, payload);
	else if (type == NT_PTSNAP_MAPPING)
		read_mapping(recording, &fixed->mapping, payload);
	else if (type == NT_PTSNAP_FILTER)
		*array_push(&recording_stream(recording, fixed->note.stream)->filters) =
			fixed->filter;
	else if (type == NT_PTSNAP_STOP)
		*array_push(&notes->stops) = fixed->stop;
	else if (type == NT_PTSNAP_FTRACE)
		notes->trace_array = fixed->ftrace.trace_array;
	else if (type == NT_PTSNAP_FILE)
		read_file(recording, &fixed->file, payload);
}

static bool is_intact(const struct note *note, const struct ptsnap_note *header)
{
	struct bytes summed = bytes_slice(note->descriptor, sizeof(header->crc), SIZE_MAX);

	return !note->cut && header->size >= sizeof(*header) &&
	       header->size <= note->descriptor.size &&
	       libdeflate_crc32(0, summed.data, summed.size) == header->crc;
}

/* Of a damaged note only PT is of use: a decoder recovers at the next PSB. */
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

	/* A newer writer's structure is longer; an older one's reads as zero. */
	bytes_read(&structure, &fixed.note, sizeof(fixed.note));
	structure = bytes_take(&payload, max_u64(fixed.note.size, sizeof(fixed.note)));
	bytes_read(&structure, &fixed, sizeof(fixed));

	notes->count++;
	if (!is_intact(note, &fixed.note) && !salvage(notes->recording, note, &fixed))
		return;
	if (fixed.note.version > PTSNAP_NOTE_VERSION)
		recording_miss(
			notes->recording,
			"a note has format version %u, and this ptconvert reads up to %u; use a newer one",
			fixed.note.version, PTSNAP_NOTE_VERSION);
	else
		dispatch(notes, note->type, &fixed, payload);
}

void notes_read(struct notes *notes, struct bytes segment)
{
	struct note note;

	while (note_next(&segment, &note))
		if (note_is_from(&note, PTSNAP_NOTE_OWNER))
			read_note(notes, &note);
}

void notes_finish(struct notes *notes)
{
	struct recording *recording = notes->recording;
	size_t found = recording->streams.count;

	array_for_each(entry, &recording->streams) {
		struct stream *stream = *entry;

		if (stream->info.skip)
			recording_miss(recording, "%s was not recorded: %s",
				       stream == recording->streams.items[0] ? stream->name :
									       "another thread",
				       skip_explanation(stream->info.skip));
		array_for_each(stop, &notes->stops)
			if (stream_is_cpu(stream) && stop->cpu == (u32)stream->info.cpu)
				stream->stop = *stop;
	}
	if (recording->cause.nr_streams > found)
		recording_miss(
			recording,
			"%zu of its %u recorded threads are not in the file; raise the core size limit",
			recording->cause.nr_streams - found, recording->cause.nr_streams);

	array_for_each(ring, &notes->rings)
		free(ring->extents.items);
	free(notes->rings.items);
	free(notes->stops.items);
}
