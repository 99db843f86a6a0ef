// SPDX-License-Identifier: GPL-2.0
/* The core shim, between a small dumper of our own and a file in memory. */
#include <linux/elf.h>
#include <linux/file.h>
#include <linux/shmem_fs.h>

#include "fakes.h"
#include "notes/note.h"
#include "save/core_shim.h"

#define TRACE_SIZE 5001
#define NOTES_SIZE 8

/* The headers of a core whose only segment is a page of data and then a page of hole. */
static const struct core {
	struct elf64_hdr file;
	struct elf64_phdr note, load;
} headers = {
	.file = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64 },
		  .e_phoff = sizeof(struct elf64_hdr),
		  .e_phnum = 2 },
	.note = { .p_type = PT_NOTE, .p_offset = sizeof(struct core), .p_filesz = NOTES_SIZE },
	.load = { .p_type = PT_LOAD, .p_offset = PAGE_SIZE, .p_filesz = 2 * PAGE_SIZE },
};

static int dump_body(struct coredump_params *params)
{
	static const u8 page[PAGE_SIZE] = "memory";

	/* Like the kernel's dumper, this leaves a note's padding to the next write. */
	if (!dump_emit(params, "notes", 5))
		return 1;
	dump_skip_to(params, PAGE_SIZE);
	if (dump_emit(params, page, sizeof(page)))
		dump_skip(params, PAGE_SIZE);
	return 1;
}

static int dump_as_expected(struct coredump_params *params)
{
	return !dump_emit(params, &headers.file, sizeof(headers.file)) ||
	       !dump_emit(params, &headers.note, sizeof(headers.note)) ||
	       !dump_emit(params, &headers.load, sizeof(headers.load)) || dump_body(params);
}

static int dump_headers_at_once(struct coredump_params *params)
{
	return !dump_emit(params, &headers, sizeof(headers)) || dump_body(params);
}

static int dump_notes_last(struct coredump_params *params)
{
	return !dump_emit(params, &headers.file, sizeof(headers.file)) ||
	       !dump_emit(params, &headers.load, sizeof(headers.load)) ||
	       !dump_emit(params, &headers.note, sizeof(headers.note)) || dump_body(params);
}

static void a_dry_run_measures_the_core(struct kunit *test)
{
	struct coredump_params params = { .limit = 2 * PAGE_SIZE };
	struct pts_core_layout layout;

	KUNIT_ASSERT_EQ(test, pts_core_shim_measure(&params, dump_as_expected, true, &layout), 0);
	KUNIT_EXPECT_EQ(test, layout.notes_end, sizeof(headers) + NOTES_SIZE);
	KUNIT_EXPECT_EQ(test, layout.size, 3 * PAGE_SIZE);
	KUNIT_EXPECT_EQ(test, layout.written, sizeof(headers) + 5 + PAGE_SIZE + 1);

	params.limit = PAGE_SIZE;
	KUNIT_ASSERT_EQ(test, pts_core_shim_measure(&params, dump_as_expected, true, &layout), 0);
	KUNIT_EXPECT_EQ(test, layout.written, params.limit);
}

static void an_unexpected_dumper_is_refused(struct kunit *test)
{
	struct coredump_params params = { .limit = RLIM_INFINITY };
	struct pts_core_layout layout;

	KUNIT_EXPECT_EQ(test, pts_core_shim_measure(&params, dump_headers_at_once, false, &layout),
			-EPROTO);
	KUNIT_EXPECT_EQ(test, pts_core_shim_measure(&params, dump_notes_last, false, &layout),
			-EPROTO);
}

static void expect_at(struct kunit *test, struct file *file, loff_t offset, const void *bytes,
		      size_t size)
{
	u8 found[8] = {};

	kernel_read(file, found, size, &offset);
	KUNIT_EXPECT_MEMEQ(test, found, bytes, size);
}

/* Write a core with @extras into a new file at params->file, and read its headers back. */
static void write_core(struct kunit *test, struct coredump_params *params,
		       const struct pts_core_extras *extras, struct core *written)
{
	loff_t start = 0;

	params->file = shmem_file_setup("core", 0, VM_NORESERVE);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, params->file);
	KUNIT_EXPECT_EQ(test, pts_core_shim_write(params, dump_as_expected, extras), 1);
	KUNIT_EXPECT_EQ(test, kernel_read(params->file, written, sizeof(*written), &start),
			sizeof(*written));
}

static void a_trailer_leaves_the_memory_in_place(struct kunit *test)
{
	struct pts_core_extras extras = { .snapshot = fake_snapshot(test, 1, TRACE_SIZE),
					  .in_trailer = true,
					  .memory_size = 2 * PAGE_SIZE };
	const u64 offset = 3 * PAGE_SIZE, size = pts_snapshot_size(extras.snapshot);
	const size_t note = sizeof(headers) + NOTES_SIZE + PTS_NOTE_HEAD;
	struct coredump_params params = { .limit = RLIM_INFINITY };
	struct core written;

	write_core(test, &params, &extras, &written);
	KUNIT_EXPECT_EQ(test, written.load.p_offset, PAGE_SIZE);
	expect_at(test, params.file, PAGE_SIZE, "memory", 6);
	expect_at(test, params.file, note + offsetof(struct ptsnap_trailer, offset), &offset, 8);
	expect_at(test, params.file, note + offsetof(struct ptsnap_trailer, size), &size, 8);
	expect_at(test, params.file, offset + 12, PTSNAP_NOTE_OWNER, 7);
	KUNIT_EXPECT_EQ(test, i_size_read(file_inode(params.file)), offset + size);
	__fput_sync(params.file);
}

static void notes_are_inserted_and_segments_move_up(struct kunit *test)
{
	struct pts_core_extras extras = { .snapshot = fake_snapshot(test, 1, TRACE_SIZE) };
	const size_t ours = pts_snapshot_size(extras.snapshot);
	const size_t trace = sizeof(headers) + NOTES_SIZE + PTS_NOTE_HEAD +
			     sizeof(struct ptsnap_data);
	const u8 last = fake_byte(TRACE_SIZE - 1);
	struct coredump_params params = { .limit = RLIM_INFINITY };
	struct core written;

	write_core(test, &params, &extras, &written);
	KUNIT_EXPECT_EQ(test, written.note.p_filesz, NOTES_SIZE + ours);
	KUNIT_EXPECT_EQ(test, written.load.p_offset, 2 * PAGE_SIZE);
	expect_at(test, params.file, sizeof(headers), "notes\0\0", NOTES_SIZE);
	expect_at(test, params.file, sizeof(headers) + NOTES_SIZE + 12, PTSNAP_NOTE_OWNER, 7);
	expect_at(test, params.file, trace + TRACE_SIZE - 1, &last, 1);
	expect_at(test, params.file, written.load.p_offset, "memory", 6);
	/* The hole at the end is left pending, for the kernel to close. */
	KUNIT_EXPECT_EQ(test, params.pos + params.to_skip, 4 * PAGE_SIZE);
	__fput_sync(params.file);
}

static void the_size_limit_still_cuts_the_core(struct kunit *test)
{
	struct pts_core_extras extras = { .snapshot = fake_snapshot(test, 1, TRACE_SIZE) };
	struct coredump_params params = { .limit = 1000 };
	struct core written;

	write_core(test, &params, &extras, &written);
	KUNIT_EXPECT_LE(test, i_size_read(file_inode(params.file)) + params.to_skip, 1000);
	__fput_sync(params.file);
}

static struct kunit_case core_shim_cases[] = {
	KUNIT_CASE(a_dry_run_measures_the_core),
	KUNIT_CASE(an_unexpected_dumper_is_refused),
	KUNIT_CASE(a_trailer_leaves_the_memory_in_place),
	KUNIT_CASE(notes_are_inserted_and_segments_move_up),
	KUNIT_CASE(the_size_limit_still_cuts_the_core),
	{},
};

static struct kunit_suite core_shim_suite = {
	.name = "ptsnap_core_shim_kunit",
	.test_cases = core_shim_cases,
};
kunit_test_suite(core_shim_suite);
