// SPDX-License-Identifier: GPL-2.0
/* Reading notes that are newer, older, damaged or cut. */
#include "make_notes.h"
#include "read/notes/notes.h"

#define TRACE_SIZE 3001

static struct text segment;
static u8 *trace;

/* Make a segment with a thread's STREAM and DATA notes, after whatever @first writes. */
static void make_segment(void (*first)(FILE *file))
{
	struct ptsnap_stream stream = { .note.stream = 5, .cpu = -1, .pid = 40, .tid = 41 };
	struct ptsnap_data data = { .note.stream = 5 };

	free(segment.data);
	text_open(&segment);
	if (first)
		first(segment.file);
	put_note(segment.file, NT_PTSNAP_STREAM, &stream, sizeof(stream), (struct bytes){});
	put_note(segment.file, NT_PTSNAP_DATA, &data, sizeof(data),
		 (struct bytes){ trace, TRACE_SIZE });
	text_close(&segment);
}

static struct recording *read_segment(size_t size)
{
	struct notes notes = { .recording = recording_create("test") };

	notes_read(&notes, (struct bytes){ (u8 *)segment.data, size });
	notes_finish(&notes);
	recording_finish(notes.recording);
	return notes.recording;
}

/* Make and read a segment, and check that its one stream is whole and that there are @losses. */
static struct recording *read_whole(void (*first)(FILE *file), size_t losses)
{
	struct recording *recording;

	make_segment(first);
	recording = read_segment(segment.size);
	assert_int_equal(recording->losses.count, losses);
	assert_int_equal(recording->streams.count, 1);
	assert_string_equal(recording->streams.items[0]->name, "tid41");
	assert_int_equal(recording->streams.items[0]->trace.size, TRACE_SIZE);
	assert_memory_equal(recording->streams.items[0]->trace.data, trace, TRACE_SIZE);
	return recording;
}

static void put_future_notes(FILE *file)
{
	struct {
		struct ptsnap_machine machine;
		u64 added[30];
	} longer = { .machine.model = 94, .added = { 1 } };
	struct ptsnap_note unknown = {};

	put_note(file, 0x50540777, &unknown, sizeof(unknown), (struct bytes){ trace, 3 });
	put_note(file, NT_PTSNAP_MACHINE, &longer, sizeof(longer), (struct bytes){});
}

static void unknown_types_and_fields_are_skipped(void **state UNUSED)
{
	struct recording *recording = read_whole(put_future_notes, 0);

	assert_int_equal(recording->machine.model, 94);
	recording_destroy(recording);
}

static void put_short_note(FILE *file)
{
	struct ptsnap_cause cause = { .reason = PTSNAP_REASON_SIGNAL, .signal = 11 };

	put_note(file, NT_PTSNAP_CAUSE, &cause, offsetof(struct ptsnap_cause, cpu),
		 (struct bytes){ trace, 40 });
}

static void missing_fields_read_as_zero(void **state UNUSED)
{
	struct recording *recording = read_whole(put_short_note, 0);

	assert_int_equal(recording->cause.signal, 11);
	assert_int_equal(recording->cause.time, 0);
	recording_destroy(recording);
}

static void put_newer_version(FILE *file)
{
	struct ptsnap_machine machine = { .note.version = PTSNAP_NEWEST_VERSION + 1, .model = 94 };

	put_note(file, NT_PTSNAP_MACHINE, &machine, sizeof(machine), (struct bytes){});
}

static void a_note_of_a_newer_version_is_reported_and_ignored(void **state UNUSED)
{
	struct recording *recording = read_whole(put_newer_version, 1);

	assert_int_equal(recording->machine.model, 0);
	assert_lost(recording, "use a newer one");
	recording_destroy(recording);
}

static void damaged_trace_is_kept_and_flagged(void **state UNUSED)
{
	struct recording *recording;

	make_segment(NULL);
	segment.data[segment.size - 100] ^= 1;
	recording = read_segment(segment.size);
	assert_int_equal(recording->streams.items[0]->trace.size, TRACE_SIZE);
	assert_lost(recording, "tid41 fails its checksum");
	recording_destroy(recording);
}

static void trace_is_kept_when_its_stream_note_is_damaged(void **state UNUSED)
{
	struct recording *recording;

	make_segment(NULL);
	segment.data[50] ^= 1;
	recording = read_segment(segment.size);
	assert_string_equal(recording->streams.items[0]->name, "stream5");
	assert_int_equal(recording->streams.items[0]->trace.size, TRACE_SIZE);
	assert_lost(recording, "a note fails its checksum");
	recording_destroy(recording);
}

static void any_cut_keeps_the_trace_before_it(void **state UNUSED)
{
	size_t start;

	make_segment(NULL);
	start = segment.size - align_up(TRACE_SIZE, 4);
	for (size_t size = 0; size < start + TRACE_SIZE; size++) {
		struct recording *recording = read_segment(size);

		/* Less than a whole PSB is nothing to decode. */
		assert_int_equal(recording_has_trace(recording), size >= start + 16);
		if (size >= start + 16) {
			assert_int_equal(recording->streams.items[0]->trace.size, size - start);
			assert_lost(recording, "cut off");
		}
		recording_destroy(recording);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(unknown_types_and_fields_are_skipped),
		cmocka_unit_test(missing_fields_read_as_zero),
		cmocka_unit_test(a_note_of_a_newer_version_is_reported_and_ignored),
		cmocka_unit_test(damaged_trace_is_kept_and_flagged),
		cmocka_unit_test(trace_is_kept_when_its_stream_note_is_damaged),
		cmocka_unit_test(any_cut_keeps_the_trace_before_it),
	};

	trace = make_trace(TRACE_SIZE, false);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
