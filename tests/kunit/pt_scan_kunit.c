// SPDX-License-Identifier: GPL-2.0
/* Guessing a ring's head, and hiding its VMCS packets. */
#include "fakes.h"
#include "record/pt_scan.h"

/* This is odd, so that PSBs come at every alignment. */
#define PSB_PERIOD 701
#define VMCS_OFFSET 38
#define VMCS_SIZE 7

/*
 * What a processor puts between a PSB and its timestamp: MODE.TSX, MODE.Exec, FUP, PIP, VMCS,
 * CYC and padding.  The addresses hold the TSC packet's opcode, to catch a wrong length.
 */
static const u8 psb_plus[] = {
	0x99, 0x20, 0x99, 0x01, 0x00, 0x00, 0x7d, 0x19, 0x19, 0x19, 0x19, 0x19,
	0x19, 0x00, 0x02, 0x43, 0x19, 0x19, 0x19, 0x19, 0x19, 0x19, 0x02, 0xc8,
	0x19, 0x19, 0x19, 0x19, 0x19, 0x00, 0x07, 0x19, 0x02, 0x00, 0x19,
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
	if (at < 7)
		return (n / PSB_PERIOD + 1) >> 8 * at;
	/* The packet before each PSB ends in the same bytes as a PSB. */
	if (n % PSB_PERIOD < PSB_PERIOD - 2)
		return 0x06;
	return n % PSB_PERIOD == PSB_PERIOD - 1 ? 0x82 : 0x02;
}

static u8 *byte_of(const struct pts_ring *ring, size_t n)
{
	return ring->pages[n % ring->size / PAGE_SIZE] + n % PAGE_SIZE;
}

static void the_head_is_guessed_within_a_psb_period(struct kunit *test)
{
	struct pts_ring ring;
	size_t n, head;

	fake_ring(test, &ring, 2);
	KUNIT_EXPECT_FALSE(test, pts_pt_scan_head(&ring, &head));
	for (n = 0; n < 3 * ring.size; n++) {
		*byte_of(&ring, n) = timed_byte(n);
		if (n < ring.size || n % PSB_PERIOD != 300)
			continue;
		KUNIT_ASSERT_TRUE(test, pts_pt_scan_head(&ring, &head));
		KUNIT_EXPECT_LE(test, (head - n) % ring.size, PSB_PERIOD);
	}
}

/* The ring ends, and so begins, at each byte of a PSB+ in turn. */
static void only_vmcs_packets_are_hidden(struct kunit *test)
{
	struct pts_ring ring;
	struct pts_span span;
	size_t n, end;

	fake_ring(test, &ring, 1);
	for (end = ring.size + 2 * PSB_PERIOD; end < ring.size + 2 * PSB_PERIOD + 60; end++) {
		for (n = 0; n < end; n++)
			*byte_of(&ring, n) = timed_byte(n);
		span = pts_span_of_trace_to(&ring, end % ring.size);
		pts_pt_scan_hide_vmcs(&span);
		KUNIT_ASSERT_GE(test, span.size, ring.size - PSB_PERIOD);
		for (n = end - span.size; n < end; n++)
			KUNIT_ASSERT_EQ(test, *byte_of(&ring, n),
					n % PSB_PERIOD - VMCS_OFFSET < VMCS_SIZE ? 0 :
										   timed_byte(n));
	}
}

static struct kunit_case pt_scan_cases[] = {
	KUNIT_CASE(the_head_is_guessed_within_a_psb_period),
	KUNIT_CASE(only_vmcs_packets_are_hidden),
	{},
};

static struct kunit_suite pt_scan_suite = {
	.name = "ptsnap_pt_scan_kunit",
	.test_cases = pt_scan_cases,
};
kunit_test_suite(pt_scan_suite);
