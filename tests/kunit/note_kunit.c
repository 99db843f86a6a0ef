// SPDX-License-Identifier: GPL-2.0
/* Making and packing notes, and trimming a snapshot's notes to a given size. */
#include <linux/prandom.h>

#include "fakes.h"
#include "notes/note.h"

/* A LOCATOR note for a root at 0x1000.  Its checksum was computed with zlib. */
static const u8 locator[] = {
	7,   0,	  0,   0, 24, 0,    0,	  0,	1,    0, 0x54, 0x50, 'P', 'T', 'S',
	'N', 'A', 'P', 0, 0,  0x11, 0xce, 0x9e, 0x34, 1, 0,    24,   0,	  0,   0,
	0,   0,	  0,   0, 0,  0,    0,	  0x10, 0,    0, 0,    0,    0,	  0,
};

static void format_and_add_give_the_known_bytes(struct kunit *test)
{
	struct ptsnap_locator fixed = { .root = 0x1000 };
	u8 formatted[sizeof(locator)];
	struct pts_note *note;
	LIST_HEAD(notes);

	memset(formatted, 0xff, sizeof(formatted));
	pts_note_format(formatted, NT_PTSNAP_LOCATOR, &fixed.note, sizeof(fixed));
	KUNIT_EXPECT_MEMEQ(test, formatted, locator, sizeof(locator));

	note = pts_note_add(&notes, NT_PTSNAP_LOCATOR, &fixed.note, sizeof(fixed), NULL, 0);
	KUNIT_ASSERT_NOT_NULL(test, note);
	KUNIT_EXPECT_EQ(test, note->size, sizeof(locator));
	KUNIT_EXPECT_MEMEQ(test, note->bytes, locator, sizeof(locator));
	pts_note_list_free(&notes);
}

static void a_payload_is_checksummed_and_padded(struct kunit *test)
{
	struct ptsnap_note fixed = {};
	const struct elf64_note *header;
	struct pts_note *note;
	const u8 *descriptor;
	LIST_HEAD(notes);

	KUNIT_EXPECT_EQ(test, pts_note_crc32(0, "123456789", 9), 0xcbf43926);
	note = pts_note_add(&notes, NT_PTSNAP_FILE, &fixed, sizeof(fixed), "hello", 5);
	KUNIT_ASSERT_NOT_NULL(test, note);
	header = (const void *)note->bytes;
	descriptor = note->bytes + PTS_NOTE_HEAD;
	KUNIT_EXPECT_EQ(test, header->n_descsz, sizeof(fixed) + 5);
	KUNIT_EXPECT_EQ(test, pts_note_list_size(&notes), PTS_NOTE_HEAD + sizeof(fixed) + 8);
	KUNIT_EXPECT_MEMEQ(test, descriptor + sizeof(fixed), "hello\0\0", 8);
	KUNIT_EXPECT_EQ(test, *(const u32 *)descriptor,
			pts_note_crc32(0, descriptor + 4, header->n_descsz - 4));
	pts_note_list_free(&notes);
}

static void packed_notes_leave_the_slab(struct kunit *test)
{
	struct pts_note_packer packer = {};
	struct ptsnap_locator fixed;
	struct pts_note *note;
	LIST_HEAD(notes);
	u64 i;

	for (i = 0; i < 200; i++) {
		fixed = (struct ptsnap_locator){ .root = i };
		pts_note_add(&notes, NT_PTSNAP_LOCATOR, &fixed.note, sizeof(fixed), NULL, 0);
	}
	pts_note_list_pack(&notes, &packer);
	i = 0;
	list_for_each_entry(note, &notes, list) {
		pts_note_read(note, &fixed, sizeof(fixed));
		KUNIT_EXPECT_EQ(test, fixed.root, i++);
		KUNIT_EXPECT_FALSE(test, PageSlab(virt_to_page(note)));
	}
	KUNIT_EXPECT_EQ(test, i, 200);
	get_page(packer.page);
	pts_note_list_free(&notes);
	KUNIT_EXPECT_EQ(test, page_count(packer.page), 1);
	put_page(packer.page);
}

static bool count_bytes(void *total, const void *data, size_t size)
{
	*(size_t *)total += size;
	return true;
}

static void a_snapshot_is_trimmed_to_any_size(struct kunit *test)
{
	struct pts_snapshot *snapshot;
	size_t room, size, written;
	struct rnd_state random;
	int i;

	prandom_seed_state(&random, 1);
	for (i = 0; i < 60; i++) {
		size = prandom_u32_state(&random) % 9000;
		room = 44 + prandom_u32_state(&random) % (i % 2 ? 300 : 30000);
		snapshot = fake_snapshot(test, 1 + i % 5, size);
		KUNIT_ASSERT_TRUE(test, pts_snapshot_fit(snapshot, room));

		written = 0;
		KUNIT_EXPECT_TRUE(test, pts_snapshot_write(snapshot, count_bytes, &written));
		KUNIT_EXPECT_EQ(test, written, pts_snapshot_size(snapshot));
		KUNIT_EXPECT_LE(test, written, room);
		/* The crashing thread gets half of the room, if it can use that. */
		KUNIT_EXPECT_GE(test, snapshot->streams[0].spans[PTSNAP_BUFFER_PT].size + 8,
				min(size, (room - 44) / 2));
	}
	KUNIT_EXPECT_FALSE(test, pts_snapshot_fit(fake_snapshot(test, 1, 100), 43));
}

static struct kunit_case note_cases[] = {
	KUNIT_CASE(format_and_add_give_the_known_bytes),
	KUNIT_CASE(a_payload_is_checksummed_and_padded),
	KUNIT_CASE(packed_notes_leave_the_slab),
	KUNIT_CASE(a_snapshot_is_trimmed_to_any_size),
	{},
};

static struct kunit_suite note_suite = { .name = "ptsnap_note_kunit", .test_cases = note_cases };
kunit_test_suite(note_suite);
