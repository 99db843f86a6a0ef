// SPDX-License-Identifier: GPL-2.0
/* Writing notes to reserved memory, and finding them again. */
#include <linux/prandom.h>

#include "crash/reserved_file.h"
#include "crash/reserved_writer.h"
#include "fakes.h"
#include "notes/note.h"

#define RESERVED_SIZE SZ_16K
#define PAYLOAD_SIZE 1501

static size_t note_size(void)
{
	return pts_note_size(sizeof(struct ptsnap_code) + PAYLOAD_SIZE);
}

/* Allocate @reserved, fill it with notes, and return how many fitted. */
static int fill(struct kunit *test, struct pts_reserved *reserved)
{
	u8 *payload = kunit_kmalloc(test, PAYLOAD_SIZE, GFP_KERNEL);
	struct pts_reserved_writer writer = { reserved };
	struct ptsnap_code code = {};
	int count = 0;

	*reserved = (struct pts_reserved){ .size = RESERVED_SIZE };
	reserved->base = kunit_kzalloc(test, RESERVED_SIZE, GFP_KERNEL);
	KUNIT_ASSERT_TRUE(test, payload && reserved->base);
	memset(payload, 0x5a, PAYLOAD_SIZE);
	while (pts_reserved_writer_note(&writer, NT_PTSNAP_CODE, &code.note, sizeof(code), payload,
					PAYLOAD_SIZE))
		count++;
	return count;
}

static void full_memory_is_measured_and_cleared(struct kunit *test)
{
	struct pts_reserved reserved;

	KUNIT_EXPECT_EQ(test, fill(test, &reserved), RESERVED_SIZE / note_size());
	KUNIT_EXPECT_EQ(test, pts_reserved_file_measure(reserved.base, RESERVED_SIZE),
			reserved.used);
	pts_reserved_clear(&reserved);
	KUNIT_EXPECT_NULL(test, memchr_inv(reserved.base, 0, RESERVED_SIZE));
	KUNIT_EXPECT_EQ(test, pts_reserved_file_measure(reserved.base, RESERVED_SIZE), 0);
}

static void one_intact_note_is_enough_to_find_a_crash(struct kunit *test)
{
	struct pts_reserved reserved;
	struct rnd_state random;

	fill(test, &reserved);
	prandom_seed_state(&random, 1);
	prandom_bytes_state(&random, reserved.base, reserved.used - note_size());
	KUNIT_EXPECT_EQ(test, pts_reserved_file_measure(reserved.base, RESERVED_SIZE),
			reserved.used);
	((u8 *)reserved.base)[reserved.used - 8] ^= 1;
	KUNIT_EXPECT_EQ(test, pts_reserved_file_measure(reserved.base, RESERVED_SIZE), 0);
}

static void an_unreadable_payload_fails_its_checksum(struct kunit *test)
{
	struct pts_reserved reserved;
	struct pts_reserved_writer writer = { &reserved };
	struct ptsnap_code code = {};

	fill(test, &reserved);
	pts_reserved_clear(&reserved);
	KUNIT_EXPECT_TRUE(test, pts_reserved_writer_note(&writer, NT_PTSNAP_CODE, &code.note,
							 sizeof(code), NULL, PAYLOAD_SIZE));
	KUNIT_EXPECT_EQ(test, pts_reserved_file_measure(reserved.base, RESERVED_SIZE), 0);
}

static struct kunit_case reserved_cases[] = {
	KUNIT_CASE(full_memory_is_measured_and_cleared),
	KUNIT_CASE(one_intact_note_is_enough_to_find_a_crash),
	KUNIT_CASE(an_unreadable_payload_fails_its_checksum),
	{},
};

static struct kunit_suite reserved_suite = { .name = "ptsnap_reserved_kunit",
					     .test_cases = reserved_cases };
kunit_test_suite(reserved_suite);
