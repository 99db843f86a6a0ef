// SPDX-License-Identifier: GPL-2.0
/* Writing notes to reserved memory, finding them again, and guessing a ring's head. */
#include <linux/prandom.h>

#include "crash/pt_scan.h"
#include "crash/reserved_file.h"
#include "crash/reserved_writer.h"
#include "fakes.h"
#include "notes/note.h"

#define RESERVED_SIZE SZ_16K
#define PAYLOAD_SIZE 1501
#define PSB_PERIOD 700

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

/*
 * What a processor puts between a PSB and its timestamp: MODE.TSX, MODE.Exec, FUP, PIP, CYC
 * and padding.  The addresses hold the TSC packet's opcode, to catch a wrong length.
 */
static const u8 psb_plus[] = {
	0x99, 0x20, 0x99, 0x01, 0x00, 0x00, 0x7d, 0x19, 0x19, 0x19, 0x19, 0x19, 0x19, 0x00,
	0x02, 0x43, 0x19, 0x19, 0x19, 0x19, 0x19, 0x19, 0x00, 0x07, 0x19, 0x02, 0x00, 0x19,
};

/* Byte @n of a trace that has such a PSB+ every PSB_PERIOD bytes. */
static u8 timed_byte(size_t n)
{
	size_t at = n % PSB_PERIOD;

	if (at < 16)
		return at % 2 ? 0x82 : 0x02;
	at -= 16;
	if (at < sizeof(psb_plus))
		return psb_plus[at];
	at -= sizeof(psb_plus);
	return at < 7 ? (n / PSB_PERIOD + 1) >> 8 * at : 0x06;
}

static void the_head_is_guessed_within_a_psb_period(struct kunit *test)
{
	struct pts_ring ring;
	size_t n, head;

	fake_ring(test, &ring, 2);
	KUNIT_EXPECT_FALSE(test, pts_pt_scan_head(&ring, &head));
	for (n = 0; n < 3 * ring.size; n++) {
		((u8 *)ring.pages[n % ring.size / PAGE_SIZE])[n % PAGE_SIZE] = timed_byte(n);
		if (n < ring.size || n % PSB_PERIOD != 300)
			continue;
		KUNIT_ASSERT_TRUE(test, pts_pt_scan_head(&ring, &head));
		KUNIT_EXPECT_LE(test, (head - n) % ring.size, PSB_PERIOD);
	}
}

static struct kunit_case reserved_cases[] = {
	KUNIT_CASE(full_memory_is_measured_and_cleared),
	KUNIT_CASE(one_intact_note_is_enough_to_find_a_crash),
	KUNIT_CASE(an_unreadable_payload_fails_its_checksum),
	KUNIT_CASE(the_head_is_guessed_within_a_psb_period),
	{},
};

static struct kunit_suite reserved_suite = { .name = "ptsnap_reserved_kunit",
					     .test_cases = reserved_cases };
kunit_test_suite(reserved_suite);
