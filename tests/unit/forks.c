// SPDX-License-Identifier: GPL-2.0
/* What a forked child inherits, from the sideband in the module's rings for two CPUs. */
#include <linux/perf_event.h>

#include "make_notes.h"
#include "read/notes/notes.h"
#include "recording/task_switches.h"

#define RECORDED_CPUS 2
#define CODE 0x400000
#define LIBRARY 0x700000

enum {
	PARENT = 10,
	OTHER_PARENT,
	CHILD,
	GRANDCHILD,
};

/* Written from perf_event_open(2), with none of our code. */
struct made_record {
	struct perf_event_header header;
	union {
		struct {
			u32 pid, tid;
			u64 address, size, offset;
			char path[16];
		} mmap;
		struct {
			u32 pid, tid;
			char name[16];
		} comm;
		struct {
			u32 pid, parent_pid, tid, parent_tid;
			u64 time;
		} fork;
	};
	u32 pid, tid;
	u64 time;
};

static struct {
	ARRAY(struct made_record) records; /* newest first */
	u32 flags;
	u64 start_time;
} cpus[RECORDED_CPUS];

static struct recording *recording;

/* Records must be put in order of time. */
static struct made_record *put_record(int cpu, u32 type, int pid, u64 time)
{
	struct made_record *records;

	array_push(&cpus[cpu].records);
	records = cpus[cpu].records.items;
	memmove(records + 1, records, (cpus[cpu].records.count - 1) * sizeof(*records));
	*records = (struct made_record){
		{ type, 0, sizeof(*records) }, .pid = pid, .tid = pid, .time = time
	};
	return records;
}

static void put_mmap(int cpu, u64 time, int pid, u64 address, const char *path)
{
	struct made_record *record = put_record(cpu, PERF_RECORD_MMAP, pid, time);

	record->mmap = (typeof(record->mmap)){ pid, pid, address, PAGE_BYTES };
	snprintf(record->mmap.path, sizeof(record->mmap.path), "%s", path);
}

/* The program is mapped at CODE, a nanosecond later. */
static void put_exec(int cpu, u64 time, int pid, const char *path)
{
	struct made_record *record = put_record(cpu, PERF_RECORD_COMM, pid, time);

	record->header.misc = PERF_RECORD_MISC_COMM_EXEC;
	record->comm = (typeof(record->comm)){ pid, pid };
	snprintf(record->comm.name, sizeof(record->comm.name), "%s", path + 1);
	put_mmap(cpu, time + 1, pid, CODE, path);
}

static void put_fork(int cpu, u64 time, int parent, int child)
{
	struct made_record *record = put_record(cpu, PERF_RECORD_FORK, parent, time);

	record->fork = (typeof(record->fork)){ child, parent, child, parent, time };
}

/* A mapping that the process had in the dump, as a VMA would give it. */
static void put_final_mapping(int pid, u64 address, const char *path)
{
	struct space *space = recording_space(recording, pid);

	*array_push(&space->mappings) = (struct mapping){
		address, address + PAGE_BYTES, 0, TIME_FINAL,
		binaries_get(&recording->binaries, bytes_of_text(path), &(struct build_id){})
	};
}

static void read_rings(void)
{
	struct notes notes = { .recording = recording };
	struct text segment;

	text_open(&segment);
	for (int cpu = 0; cpu < RECORDED_CPUS; cpu++) {
		struct ptsnap_stream stream = { .note.stream = cpu + 1,
						.cpu = cpu,
						.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
						.start_time = cpus[cpu].start_time };
		struct ptsnap_data data = { stream.note, PTSNAP_BUFFER_TASKS, cpus[cpu].flags };

		put_note(segment.file, NT_PTSNAP_STREAM, &stream, sizeof(stream), (struct bytes){});
		put_note(segment.file, NT_PTSNAP_DATA, &data, sizeof(data),
			 (struct bytes){ (u8 *)cpus[cpu].records.items,
					 cpus[cpu].records.count * sizeof(struct made_record) });
	}
	text_close(&segment);
	notes_read(&notes, (struct bytes){ (u8 *)segment.data, segment.size });
	notes_finish(&notes);
	recording_finish(recording);
	free(segment.data);
}

static const char *file_at(int tid, u64 address, u64 time)
{
	const struct space *space = recording_thread_space(recording, tid, time);
	const struct mapping *mapping = space_find(space, address, time).mapping;

	return mapping ? mapping->binary->path : "none";
}

static void a_child_has_the_code_and_name_from_another_cpus_ring(void **state UNUSED)
{
	put_exec(1, 100, PARENT, "/parent");
	put_fork(0, 200, PARENT, CHILD);
	read_rings();
	assert_string_equal(file_at(CHILD, CODE, 250), "/parent");
	assert_string_equal(task_find_name(recording, CHILD), "parent");
}

static void a_grandchild_has_what_both_ancestors_mapped(void **state UNUSED)
{
	put_exec(1, 100, PARENT, "/parent");
	put_mmap(1, 110, PARENT, LIBRARY, "/old.so");
	put_fork(1, 200, PARENT, CHILD);
	put_mmap(0, 300, CHILD, LIBRARY, "/new.so");
	put_fork(0, 400, CHILD, GRANDCHILD);
	read_rings();
	assert_string_equal(file_at(GRANDCHILD, CODE, 450), "/parent");
	assert_string_equal(file_at(GRANDCHILD, LIBRARY, 450), "/new.so");
	assert_string_equal(file_at(PARENT, LIBRARY, 450), "/old.so");
}

static void a_child_has_only_what_its_parent_had_at_the_fork(void **state UNUSED)
{
	put_exec(0, 50, PARENT, "/earlier");
	put_mmap(0, 60, PARENT, LIBRARY, "/earlier.so");
	put_exec(0, 100, PARENT, "/parent");
	put_fork(1, 200, PARENT, CHILD);
	put_mmap(0, 300, PARENT, LIBRARY, "/later.so");
	put_exec(0, 400, PARENT, "/later");
	read_rings();
	assert_string_equal(file_at(CHILD, CODE, 500), "/parent");
	assert_string_equal(file_at(CHILD, LIBRARY, 500), "none");
}

static void an_exec_ends_what_a_child_inherited(void **state UNUSED)
{
	put_mmap(0, 100, PARENT, LIBRARY, "/parent.so");
	put_fork(0, 200, PARENT, CHILD);
	put_exec(1, 300, CHILD, "/child");
	read_rings();
	assert_string_equal(file_at(CHILD, LIBRARY, 250), "/parent.so");
	assert_string_equal(file_at(CHILD, LIBRARY, 350), "none");
}

static void each_process_with_a_reused_pid_has_its_own_code(void **state UNUSED)
{
	put_exec(0, 100, PARENT, "/parent");
	put_mmap(0, 110, PARENT, LIBRARY, "/parent.so");
	put_exec(0, 120, OTHER_PARENT, "/other");
	put_fork(1, 200, PARENT, CHILD);
	put_fork(0, 300, OTHER_PARENT, CHILD);
	read_rings();
	assert_string_equal(file_at(CHILD, CODE, 250), "/parent");
	assert_string_equal(file_at(CHILD, CODE, 350), "/other");
	assert_string_equal(file_at(CHILD, LIBRARY, 350), "none");
}

static void an_older_process_with_the_childs_pid_inherits_nothing(void **state UNUSED)
{
	put_exec(0, 100, PARENT, "/parent");
	put_record(1, PERF_RECORD_EXIT, CHILD, 150);
	put_fork(0, 200, PARENT, CHILD);
	read_rings();
	assert_string_equal(file_at(CHILD, CODE, 140), "none");
	assert_string_equal(file_at(CHILD, CODE, 250), "/parent");
}

/* The parent may have run another exec on CPU 1, before that ring's oldest record. */
static void assert_nothing_from_before_150_is_inherited(void)
{
	put_exec(0, 100, PARENT, "/parent");
	put_mmap(1, 150, PARENT, LIBRARY, "/parent.so");
	put_fork(0, 200, PARENT, CHILD);
	read_rings();
	assert_string_equal(file_at(CHILD, CODE, 250), "none");
	assert_string_equal(file_at(CHILD, LIBRARY, 250), "/parent.so");
	assert_null(task_find_name(recording, CHILD));
}

static void nothing_from_before_a_ring_wrapped_is_inherited(void **state UNUSED)
{
	cpus[1].flags = PTSNAP_DATA_WRAPPED;
	assert_nothing_from_before_150_is_inherited();
}

static void nothing_from_before_a_cpu_came_back_is_inherited(void **state UNUSED)
{
	cpus[1].start_time = 150;
	assert_nothing_from_before_150_is_inherited();
}

static void final_mappings_are_inherited_unless_mapped_after_the_fork(void **state UNUSED)
{
	put_final_mapping(PARENT, CODE, "/parent");
	put_final_mapping(PARENT, LIBRARY, "/later.so");
	put_fork(0, 200, PARENT, CHILD);
	put_mmap(1, 300, PARENT, LIBRARY, "/later.so");
	read_rings();
	assert_string_equal(file_at(CHILD, CODE, 250), "/parent");
	assert_false(space_find(recording_space(recording, CHILD), CODE, 250).lasted);
	assert_string_equal(file_at(CHILD, LIBRARY, 350), "none");
}

static void final_mappings_of_a_later_program_or_process_are_not_inherited(void **state UNUSED)
{
	put_final_mapping(PARENT, LIBRARY, "/later.so");
	put_final_mapping(OTHER_PARENT, LIBRARY, "/later.so");
	put_fork(0, 200, PARENT, CHILD);
	put_fork(0, 210, OTHER_PARENT, GRANDCHILD);
	put_exec(1, 300, PARENT, "/later");
	put_fork(1, 400, 1, OTHER_PARENT);
	read_rings();
	assert_string_equal(file_at(CHILD, LIBRARY, 250), "none");
	assert_string_equal(file_at(GRANDCHILD, LIBRARY, 250), "none");
}

static void final_mappings_are_not_inherited_across_lost_records(void **state UNUSED)
{
	put_final_mapping(PARENT, CODE, "/parent");
	put_fork(0, 200, PARENT, CHILD);
	put_mmap(1, 300, OTHER_PARENT, LIBRARY, "/other.so");
	cpus[1].flags = PTSNAP_DATA_WRAPPED;
	read_rings();
	assert_string_equal(file_at(CHILD, CODE, 350), "none");
}

static void a_fork_bomb_is_cut_off_and_reported(void **state UNUSED)
{
	const u64 count = 2000, budget = recording->budget;
	size_t total = 0;

	for (u64 i = 0; i < count; i++) {
		put_mmap(0, i + 1, PARENT, CODE + i * PAGE_BYTES, "/parent");
		put_fork(1, 2 * count + i, PARENT, CHILD + (int)i);
	}
	read_rings();
	array_for_each(space, &recording->spaces)
		total += (*space)->mappings.count;
	assert_in_range(total, 2 * count, count + budget / sizeof(struct mapping));
	assert_lost(recording, "the mappings that its forks inherit");
}

static int start_test(void **state UNUSED)
{
	recording = recording_create("test");
	return 0;
}

static int end_test(void **state UNUSED)
{
	recording_destroy(recording);
	for (int cpu = 0; cpu < RECORDED_CPUS; cpu++)
		free(cpus[cpu].records.items);
	memset(cpus, 0, sizeof(cpus));
	return 0;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start_test, end_test)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_child_has_the_code_and_name_from_another_cpus_ring),
		TEST(a_grandchild_has_what_both_ancestors_mapped),
		TEST(a_child_has_only_what_its_parent_had_at_the_fork),
		TEST(an_exec_ends_what_a_child_inherited),
		TEST(each_process_with_a_reused_pid_has_its_own_code),
		TEST(an_older_process_with_the_childs_pid_inherits_nothing),
		TEST(nothing_from_before_a_ring_wrapped_is_inherited),
		TEST(nothing_from_before_a_cpu_came_back_is_inherited),
		TEST(final_mappings_are_inherited_unless_mapped_after_the_fork),
		TEST(final_mappings_of_a_later_program_or_process_are_not_inherited),
		TEST(final_mappings_are_not_inherited_across_lost_records),
		TEST(a_fork_bomb_is_cut_off_and_reported),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
