/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_KUNIT_FAKE_RING_H
#define PTSNAP_KUNIT_FAKE_RING_H

#include <kunit/test.h>

#include "record/ring.h"

/* A ring of zeroed pages that perf knows nothing of.  KUnit frees it. */
static inline void fake_ring(struct kunit *test, struct pts_ring *ring, size_t nr_pages)
{
	size_t i;

	ring->size = nr_pages * PAGE_SIZE;
	ring->control = kunit_kzalloc(test, PAGE_SIZE, GFP_KERNEL);
	ring->pages = kunit_kcalloc(test, nr_pages, sizeof(void *), GFP_KERNEL);
	KUNIT_ASSERT_TRUE(test, ring->control && ring->pages);
	for (i = 0; i < nr_pages; i++) {
		/* Twice the size, so that no two are contiguous. */
		ring->pages[i] = kunit_kzalloc(test, 2 * PAGE_SIZE, GFP_KERNEL);
		KUNIT_ASSERT_NOT_NULL(test, ring->pages[i]);
	}
}

/* The nth byte of trace, which is never padding. */
static inline u8 fake_byte(size_t n)
{
	return n % 251 + 1;
}

/* As the hardware would write @size bytes of trace into a fresh ring. */
static inline void fake_trace(struct pts_ring *ring, size_t size)
{
	size_t n;

	for (n = 0; n < size; n++)
		((u8 *)ring->pages[n % ring->size / PAGE_SIZE])[n % PAGE_SIZE] = fake_byte(n);
	ring->control->aux_head = size % ring->size;
}

#endif
