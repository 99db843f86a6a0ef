// SPDX-License-Identifier: GPL-2.0
/* Writing notes to reserved memory, finding them again, and guessing a ring's head. */
#include <linux/prandom.h>

#include "crash/pt_scan.h"
#include "crash/reserved_file.h"
#include "crash/reserved_write.h"
#include "fake_ring.h"
#include "notes/note.h"

#define REGION_SIZE SZ_16K
#define PAYLOAD_SIZE 1501
#define PERIOD 700

static size_t note_size(void)
{
	return pts_note_size(sizeof(struct ptsnap_code) + PAYLOAD_SIZE);
}

/* Returns how many notes fitted. */
static int fill(struct kunit *test, struct pts_reserved *region)
{
	u8 *payload = kunit_kmalloc(test, PAYLOAD_SIZE, GFP_KERNEL);
	struct pts_reserved_writer writer = { region };
	struct ptsnap_code code = {};
	int count = 0;

	*region = (struct pts_reserved){ .size = REGION_SIZE };
	region->base = kunit_kzalloc(test, REGION_SIZE, GFP_KERNEL);
	KUNIT_ASSERT_TRUE(test, payload && region->base);
	memset(payload, 0x5a, PAYLOAD_SIZE);
	while (pts_reserved_writer_note(&writer, NT_PTSNAP_CODE, &code.note, sizeof(code), payload,
					PAYLOAD_SIZE))
		count++;
	return count;
}

static void a_full_region_is_found_and_cleared(struct kunit *test)
{
	struct pts_reserved region;

	KUNIT_EXPECT_EQ(test, fill(test, &region), REGION_SIZE / note_size());
	KUNIT_EXPECT_EQ(test, pts_last_crash_measure(region.base, REGION_SIZE), region.used);
	pts_reserved_clear(&region);
	KUNIT_EXPECT_NULL(test, memchr_inv(region.base, 0, REGION_SIZE));
	KUNIT_EXPECT_EQ(test, pts_last_crash_measure(region.base, REGION_SIZE), 0);
}

static void one_intact_note_is_enough(struct kunit *test)
{
	struct pts_reserved region;
	struct rnd_state random;

	fill(test, &region);
	prandom_seed_state(&random, 1);
	prandom_bytes_state(&random, region.base, region.used - note_size());
	KUNIT_EXPECT_EQ(test, pts_last_crash_measure(region.base, REGION_SIZE), region.used);
	((u8 *)region.base)[region.used - 8] ^= 1;
	KUNIT_EXPECT_EQ(test, pts_last_crash_measure(region.base, REGION_SIZE), 0);
}

static void unreadable_memory_spoils_its_note(struct kunit *test)
{
	struct pts_reserved region;
	struct pts_reserved_writer writer = { &region };
	struct ptsnap_code code = {};

	fill(test, &region);
	pts_reserved_clear(&region);
	KUNIT_EXPECT_TRUE(test, pts_reserved_writer_note(&writer, NT_PTSNAP_CODE, &code.note,
							 sizeof(code), NULL, PAYLOAD_SIZE));
	KUNIT_EXPECT_EQ(test, pts_last_crash_measure(region.base, REGION_SIZE), 0);
}

/* The nth byte of a trace that has a PSB, a PAD and a TSC every PERIOD bytes. */
static u8 timed_byte(size_t n)
{
	size_t at = n % PERIOD;

	if (at < 16)
		return at % 2 ? 0x82 : 0x02;
	if (at < 18)
		return at == 16 ? 0x00 : 0x19;
	return at < 25 ? (n / PERIOD + 1) >> 8 * (at - 18) : 0x06;
}

static void the_head_is_guessed_within_a_period(struct kunit *test)
{
	struct pts_ring ring;
	size_t n, head;

	fake_ring(test, &ring, 2);
	KUNIT_EXPECT_FALSE(test, pts_scan_head(&ring, &head));
	for (n = 0; n < 3 * ring.size; n++) {
		((u8 *)ring.pages[n % ring.size / PAGE_SIZE])[n % PAGE_SIZE] = timed_byte(n);
		if (n < ring.size || n % PERIOD != 300)
			continue;
		KUNIT_ASSERT_TRUE(test, pts_scan_head(&ring, &head));
		KUNIT_EXPECT_LE(test, (head - n) % ring.size, PERIOD);
	}
}

static void packed_notes_leave_the_slab(struct kunit *test)
{
	struct pts_packer packer = {};
	struct ptsnap_locator fixed;
	struct pts_note *note;
	LIST_HEAD(notes);
	u64 i;

	for (i = 0; i < 200; i++) {
		fixed = (struct ptsnap_locator){ .root = i };
		pts_note_add(&notes, NT_PTSNAP_LOCATOR, &fixed.note, sizeof(fixed), NULL, 0);
	}
	pts_notes_pack(&notes, &packer);
	i = 0;
	list_for_each_entry(note, &notes, list) {
		pts_note_read(note, &fixed, sizeof(fixed));
		KUNIT_EXPECT_EQ(test, fixed.root, i++);
		KUNIT_EXPECT_FALSE(test, PageSlab(virt_to_page(note)));
	}
	KUNIT_EXPECT_EQ(test, i, 200);
	get_page(packer.page);
	pts_notes_free(&notes);
	KUNIT_EXPECT_EQ(test, page_count(packer.page), 1);
	put_page(packer.page);
}

static struct kunit_case reserved_cases[] = {
	KUNIT_CASE(a_full_region_is_found_and_cleared),
	KUNIT_CASE(one_intact_note_is_enough),
	KUNIT_CASE(unreadable_memory_spoils_its_note),
	KUNIT_CASE(the_head_is_guessed_within_a_period),
	KUNIT_CASE(packed_notes_leave_the_slab),
	{},
};

static struct kunit_suite reserved_suite = { .name = "ptsnap_reserved_kunit",
					     .test_cases = reserved_cases };
kunit_test_suite(reserved_suite);
