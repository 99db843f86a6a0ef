// SPDX-License-Identifier: GPL-2.0
/* perf.data files that perf makes seldom, or only in versions that the rig lacks. */
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "make_notes.h"
#include "read/perf/perf_read.h"
#include "recording/task_switches.h"

#define PMU 9
#define TID 77
#define TRACE_SIZE 20000
#define RING_SIZE 4096
#define TSC_BIT (1 << 10)
#define ID_FIELDS (PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

enum form {
	PIPE,
	PLAIN_FILE,
	NR_FORMS
};

/* The files are written from perf's own description of the format, with none of our code. */
static struct text records;
static struct perf_event_attr attr;
static u8 *trace;

static void put_words(FILE *file, const u64 *words, size_t count)
{
	fwrite(words, sizeof(u64), count, file);
}

#define WORDS(...) \
	((const u64[]){ __VA_ARGS__ }), sizeof((const u64[]){ __VA_ARGS__ }) / sizeof(u64)
#define PAIR(low, high) ((u32)(low) | (u64)(high) << 32)

static void put_header(FILE *file, u32 type, u16 misc, size_t size)
{
	put_words(file, WORDS(type | (u64)misc << 32 | (u64)(size + sizeof(u64)) << 48));
}

static void put_record(u32 type, const u64 *words, size_t count)
{
	put_header(records.file, type, 0, count * sizeof(u64));
	put_words(records.file, words, count);
}

static void put_sideband(u32 type, u16 misc, u64 time, const u64 *words, size_t count,
			 const char *text)
{
	char padded[32] = {};

	put_header(records.file, type, misc, (count + 2) * sizeof(u64) + (text ? 32 : 0));
	put_words(records.file, words, count);
	if (text) {
		snprintf(padded, sizeof(padded), "%s", text);
		fwrite(padded, sizeof(padded), 1, records.file);
	}
	put_words(records.file, WORDS(PAIR(TID, TID), time));
}

static void put_mmap(int pid, u64 time, const char *path)
{
	put_sideband(PERF_RECORD_MMAP, 0, time, WORDS(PAIR(pid, pid), 0x1000, 0x1000, 0), path);
}

static void put_chunk(const u8 *data, size_t size, u64 offset)
{
	put_record(71, WORDS(align_up(size, 8), offset, 1, PAIR(0, TID), PAIR(-1, 0)));
	fwrite(data, 1, size, records.file);
	fwrite("\0\0\0\0\0\0\0", 1, -size % 8, records.file);
}

static void begin(bool is_snapshot)
{
	attr = (struct perf_event_attr){ PMU, sizeof(attr), TSC_BIT, .sample_type = ID_FIELDS,
					 .sample_id_all = 1 };
	text_open(&records);
	put_record(70, WORDS(1, PMU, 0, 1, 0, 1, TSC_BIT, 0, 0, is_snapshot, 0));
}

static struct text finish(enum form form)
{
	const u64 entry = sizeof(attr) + 16, start = 104 + entry;
	struct text file;

	text_close(&records);
	fputs("PERFILE2", text_open(&file));
	if (form == PIPE) {
		put_words(file.file, WORDS(16));
		put_header(file.file, 64, 0, sizeof(attr));
	} else {
		put_words(file.file,
			  WORDS(104, entry, 104, entry, start, records.size, 0, 0, 0, 0, 0, 0));
	}
	fwrite(&attr, sizeof(attr), 1, file.file);
	if (form != PIPE)
		put_words(file.file, WORDS(0, 0));
	fwrite(records.data, 1, records.size, file.file);
	free(records.data);
	text_close(&file);
	return file;
}

static struct recording *read_bytes(const char *data, size_t size, bool *is_read)
{
	struct recording *recording = recording_create("test");
	int fd = memfd_create("perf.data", 0);

	assert_int_equal(write(fd, data, size), size);
	*is_read = perf_read(recording, fd);
	close(fd);
	recording_finish(recording);
	return recording;
}

/* Finish the file and read it.  It must give exactly one @stream. */
static struct recording *read_back(enum form form, const struct stream **stream)
{
	struct text file = finish(form);
	bool is_read;
	struct recording *recording = read_bytes(file.data, file.size, &is_read);

	free(file.data);
	assert_true(is_read);
	assert_int_equal(recording->streams.count, 1);
	*stream = recording->streams.items[0];
	return recording;
}

/* @found may have perf's padding after the @expected bytes. */
static void assert_trace(struct bytes found, const u8 *expected, size_t size)
{
	assert_in_range(found.size, size, size + 7);
	assert_memory_equal(found.data, expected, size);
}

static void trace_that_looks_like_a_record_is_trace(void **state UNUSED)
{
	for (enum form form = 0; form < NR_FORMS; form++) {
		const struct stream *stream;
		struct recording *recording;
		struct text payload;

		text_open(&records);
		put_sideband(PERF_RECORD_COMM, 0, 9, WORDS(PAIR(TID, TID)), "false");
		put_chunk(trace, 64, 0);
		text_close(&records);
		payload = records;

		begin(false);
		put_sideband(PERF_RECORD_COMM, 0, 1, WORDS(PAIR(TID, TID)), "true");
		put_chunk(trace, 80, 0);
		put_chunk((u8 *)payload.data, payload.size, 80);
		recording = read_back(form, &stream);
		assert_string_equal(stream->comm, "true");
		assert_trace(bytes_slice(stream->trace, 80, SIZE_MAX), (u8 *)payload.data,
			     payload.size);
		assert_int_equal(recording->losses.count, 0);
		recording_destroy(recording);
		free(payload.data);
	}
}

static void chunks_join_at_any_byte(void **state UNUSED)
{
	const struct stream *stream;
	struct recording *recording;
	size_t size;
	u64 seed = 1;

	begin(false);
	for (size_t offset = 0; offset < TRACE_SIZE; offset += size) {
		size = min_u64(TRACE_SIZE - offset, (offset ? 1 : 32) + next_random(&seed) % 300);
		put_chunk(trace + offset, size, offset);
	}
	recording = read_back(PIPE, &stream);
	assert_trace(stream->trace, trace, TRACE_SIZE);
	assert_int_equal(stream->cuts.count + recording->losses.count, 0);
	recording_destroy(recording);
}

static size_t next_psb(size_t from)
{
	static const u8 psb[] = { 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82,
				  2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82 };

	return (u8 *)memmem(trace + from, TRACE_SIZE - from, psb, sizeof(psb)) - trace;
}

/* A PSB+ has 18 bytes here, and every other packet 9. */
static void a_full_buffer_is_a_cut_between_packets(void **state UNUSED)
{
	const size_t stop = 18 + 10 * 9 + 4, resumed = next_psb(5000);
	const struct stream *stream;
	struct recording *recording;

	begin(false);
	put_sideband(PERF_RECORD_AUX, 0, 5, WORDS(0, stop, PERF_AUX_FLAG_TRUNCATED), NULL);
	put_chunk(trace, stop, 0);
	put_chunk(trace + 5000, 3000, stop);
	recording = read_back(PLAIN_FILE, &stream);
	assert_lost(recording, "buffer was full");
	assert_int_equal(stream->cuts.count, 1);
	assert_true(stream->cuts.items[0].is_loss);
	assert_int_equal(stream->cuts.items[0].offset, stop - 4);
	assert_memory_equal(stream->trace.data + stop - 4, "\x02\xf3", 2);
	assert_trace(bytes_slice(stream->trace, stop - 2, SIZE_MAX), trace + resumed,
		     8000 - resumed);
	recording_destroy(recording);
}

static void snapshots_join_if_they_share_a_psb(void **state UNUSED)
{
	const size_t first_end = next_psb(RING_SIZE) + 18 + 9 * 9;
	const size_t first_start = next_psb(first_end - RING_SIZE);

	for (size_t end = first_end; end < first_end + RING_SIZE + 1000; end += 37) {
		size_t start = next_psb(end - RING_SIZE), kept = first_end - first_start;
		const struct stream *stream;
		struct recording *recording;

		begin(true);
		put_chunk(trace + first_end - RING_SIZE, RING_SIZE, first_end % RING_SIZE);
		put_chunk(trace + end - RING_SIZE, RING_SIZE, end % RING_SIZE);
		recording = read_back(PIPE, &stream);
		assert_int_equal(recording->losses.count, 0);
		assert_int_equal(stream->cuts.count, start > first_end);
		if (start < first_end) {
			assert_trace(stream->trace, trace + first_start, end - first_start);
		} else {
			assert_false(stream->cuts.items[0].is_loss);
			assert_memory_equal(stream->trace.data, trace + first_start, kept);
			assert_trace(bytes_slice(stream->trace, kept + 2, SIZE_MAX), trace + start,
				     end - start);
		}
		recording_destroy(recording);
	}
}

/* RECORD_COMPRESSED and RECORD_COMPRESSED2, each split where no inner record ends. */
static void both_kinds_of_compressed_record_are_read(void **state UNUSED)
{
	for (u32 type = 81; type <= 83; type += 2) {
		const struct stream *stream;
		struct recording *recording;
		u8 packed[4096] = {};
		size_t size;

		text_open(&records);
		for (int i = 0; i < 50; i++)
			put_mmap(TID, i + 1, "/bin/true");
		text_close(&records);
		size = ZSTD_compress(packed, sizeof(packed), records.data, records.size, 1);
		free(records.data);

		begin(false);
		for (size_t done = 0; done < size; done += 13) {
			size_t piece = min_u64(13, size - done);

			put_header(records.file, type, 0, type == 83 ? 24 : piece);
			if (type == 83)
				put_words(records.file, WORDS(piece));
			fwrite(packed + done, 1, type == 83 ? 16 : piece, records.file);
		}
		put_chunk(trace, 80, 0);
		recording = read_back(PLAIN_FILE, &stream);
		assert_int_equal(stream->space->mappings.count, 50);
		assert_int_equal(recording->losses.count, 0);
		recording_destroy(recording);
	}
}

static void put_full_sample(u64 time, size_t end)
{
	struct text body;
	FILE *file = text_open(&body);

	/* The fields up to the period; then a group of two counts with ids, after one time. */
	put_words(file, WORDS(1, 0x401000, PAIR(TID, TID), time, 0xadd, 1, 1, 0, 1));
	put_words(file, WORDS(2, 9, 9, 1, 9, 1));
	/* A call chain, raw data, and a branch after the hardware's index. */
	put_words(file, WORDS(2, 0x10, 0x20, PAIR(12, 0), 0, 1, 7, 0x10, 0x20, 0));
	/* The user's registers and stack. */
	put_words(file, WORDS(2, 0xa, 0xb, 16, 0, 0, 8));
	/* Weight, data source, transaction, no registers, and the four fields before AUX. */
	put_words(file, WORDS(3, 4, 5, 0, 6, 7, 8, 9));
	put_words(file, WORDS(2048));
	fwrite(trace + end - 2048, 1, 2048, file);
	text_close(&body);
	put_record(PERF_RECORD_SAMPLE, (const u64 *)body.data, body.size / sizeof(u64));
	free(body.data);
}

static void a_sample_has_its_trace_after_every_other_field(void **state UNUSED)
{
	const size_t start = next_psb(3000 - 2048);
	const struct stream *stream;
	struct recording *recording;

	begin(false);
	attr.sample_type = PERF_SAMPLE_WEIGHT_STRUCT - 1;
	attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED;
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX;
	attr.sample_regs_user = 0x81;
	attr.sample_regs_intr = 0xff;
	put_full_sample(100, 3000);
	put_full_sample(200, 3900);
	recording = read_back(PIPE, &stream);
	assert_trace(stream->trace, trace + start, 3900 - start);
	assert_int_equal(stream->samples.count, 2);
	assert_int_equal(stream->samples.items[0].offset, 3000 - start);
	assert_int_equal(stream->samples.items[1].time, 200);
	assert_int_equal(stream->samples.items[1].address, 0x401000);
	assert_int_equal(stream->samples.items[1].tid, TID);
	recording_destroy(recording);
}

static void put_fork(int pid, int parent, u64 time)
{
	put_sideband(PERF_RECORD_FORK, 0, time, WORDS(PAIR(pid, parent), PAIR(pid, parent), time),
		     NULL);
}

/* Two processes each fork a child with the same pid, one after the other. */
static void put_two_forks(void)
{
	begin(false);
	/* Each CPU's records are in order, but not the file's. */
	put_mmap(1, 300, "/later");
	put_fork(TID, 2, 500);
	put_mmap(1, 100, "/first");
	put_mmap(2, 100, "/other");
	put_fork(TID, 1, 200);
	put_chunk(trace, 80, 0);
}

static void a_child_has_its_parents_code_though_its_pid_is_reused(void **state UNUSED)
{
	const struct stream *stream;
	struct recording *recording;

	put_two_forks();
	recording = read_back(PLAIN_FILE, &stream);
	assert_string_equal(space_find(stream->space, 0x1000, 400).mapping->binary->path, "/first");
	assert_string_equal(space_find(stream->space, 0x1000, 600).mapping->binary->path, "/other");
	recording_destroy(recording);
}

static void a_reused_address_in_a_timeless_trace_is_reported(void **state UNUSED)
{
	const struct stream *stream;
	struct recording *recording;

	put_two_forks();
	attr.config = 0;
	recording = read_back(PIPE, &stream);
	assert_true(stream->timeless);
	assert_lost(recording, "different code at one address");
	recording_destroy(recording);
}

static void trace_from_before_the_first_switch_has_no_task(void **state UNUSED)
{
	const u64 switched = 5000000;
	const struct stream *stream;
	struct recording *recording;

	/* A file of one CPU, with a record each time that a traced task comes or goes. */
	attr = (struct perf_event_attr){ PMU, sizeof(attr), TSC_BIT,
					 .sample_type = ID_FIELDS | PERF_SAMPLE_CPU,
					 .sample_id_all = 1 };
	text_open(&records);
	put_record(70, WORDS(1, PMU, 0, 1, 0, 1, TSC_BIT, 0, 2, 0, 1));
	put_record(PERF_RECORD_SWITCH, WORDS(PAIR(TID, TID), switched, 0));
	put_record(71, WORDS(RING_SIZE, 0, 1, PAIR(0, -1), 0));
	fwrite(trace, 1, RING_SIZE, records.file);
	recording = read_back(PLAIN_FILE, &stream);

	assert_int_equal(task_running_at(stream, switched / 2), -1);
	/* A task's trace starts a little before its record. */
	assert_int_equal(task_running_at(stream, switched - 1000), TID);
	recording_destroy(recording);
}

static void a_file_cut_anywhere_is_reported_and_keeps_its_trace(void **state UNUSED)
{
	struct text file;

	put_two_forks();
	file = finish(PLAIN_FILE);
	for (size_t size = file.size - records.size; size < file.size; size++) {
		bool is_read;
		struct recording *recording = read_bytes(file.data, size, &is_read);

		assert_lost(recording, "cut short");
		if (size >= file.size - 80 + 18)
			assert_int_equal(recording->streams.items[0]->trace.size,
					 size - (file.size - 80));
		recording_destroy(recording);
	}
	free(file.data);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(trace_that_looks_like_a_record_is_trace),
		cmocka_unit_test(chunks_join_at_any_byte),
		cmocka_unit_test(a_full_buffer_is_a_cut_between_packets),
		cmocka_unit_test(snapshots_join_if_they_share_a_psb),
		cmocka_unit_test(both_kinds_of_compressed_record_are_read),
		cmocka_unit_test(a_sample_has_its_trace_after_every_other_field),
		cmocka_unit_test(a_child_has_its_parents_code_though_its_pid_is_reused),
		cmocka_unit_test(a_reused_address_in_a_timeless_trace_is_reported),
		cmocka_unit_test(trace_from_before_the_first_switch_has_no_task),
		cmocka_unit_test(a_file_cut_anywhere_is_reported_and_keeps_its_trace),
	};

	trace = make_trace(TRACE_SIZE, false);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
