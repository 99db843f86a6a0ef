// SPDX-License-Identifier: GPL-2.0
/* Mapping rings, reading them in order, and listing their pages. */
#include <linux/io.h>
#include <linux/mman.h>

#include "fakes.h"
#include "notes/note.h"
#include "record/span.h"

#define NR_PAGES 4
#define RING_SIZE (NR_PAGES * PAGE_SIZE)

/* Check that @span holds the last @size of the @written bytes of a fake trace. */
static void expect_newest(struct kunit *test, const struct pts_span *span, size_t written,
			  size_t size)
{
	size_t offset, chunk, i;
	const void *data;

	KUNIT_ASSERT_EQ(test, span->size, size);
	for (offset = 0; offset < size; offset += chunk) {
		chunk = pts_span_chunk(span, offset, &data);
		KUNIT_ASSERT_GT(test, chunk, 0);
		for (i = 0; i < chunk; i++)
			KUNIT_ASSERT_EQ(test, ((const u8 *)data)[i],
					fake_byte(written - size + offset + i));
	}
}

static void trace_comes_oldest_first(struct kunit *test)
{
	static const size_t sizes[] = { 0,
					100,
					PAGE_SIZE,
					RING_SIZE - 1,
					RING_SIZE,
					RING_SIZE + 1,
					3 * RING_SIZE + PAGE_SIZE + 7 };
	struct pts_span span;
	struct pts_ring ring;
	int i;

	for (i = 0; i < ARRAY_SIZE(sizes); i++) {
		fake_ring(test, &ring, NR_PAGES);
		fake_trace(&ring, sizes[i]);
		span = pts_span_of_trace(&ring);
		expect_newest(test, &span, sizes[i], min(sizes[i], RING_SIZE));
		KUNIT_EXPECT_EQ(test, span.flags, sizes[i] >= RING_SIZE ? PTSNAP_DATA_WRAPPED : 0);
	}
}

static void trimming_keeps_the_newest_trace(struct kunit *test)
{
	struct pts_span span;
	struct pts_ring ring;

	fake_ring(test, &ring, NR_PAGES);
	fake_trace(&ring, RING_SIZE + 10);
	span = pts_span_of_trace(&ring);
	pts_span_keep_newest(&span, RING_SIZE);
	KUNIT_EXPECT_FALSE(test, span.flags & PTSNAP_DATA_TRIMMED);
	pts_span_keep_newest(&span, 5000);
	KUNIT_EXPECT_TRUE(test, span.flags & PTSNAP_DATA_TRIMMED);
	expect_newest(test, &span, RING_SIZE + 10, 5000);
}

/* The owner of a detached event can write any value to the head in its user page. */
static void a_corrupt_head_stays_inside_the_ring(struct kunit *test)
{
	struct pts_span span;
	struct pts_ring ring;

	fake_ring(test, &ring, NR_PAGES);
	fake_trace(&ring, 100);
	ring.control->aux_head = U64_MAX - RING_SIZE + 101;
	span = pts_span_of_trace(&ring);
	expect_newest(test, &span, 100, 100);
}

static void sideband_records_start_at_the_head(struct kunit *test)
{
	struct pts_span span;
	struct pts_ring ring;
	const void *data;

	fake_ring(test, &ring, NR_PAGES);
	KUNIT_EXPECT_EQ(test, pts_span_of_records(&ring).size, 0);

	ring.control->data_head = -48;
	span = pts_span_of_records(&ring);
	KUNIT_EXPECT_EQ(test, span.flags, 0);
	KUNIT_EXPECT_EQ(test, pts_span_chunk(&span, 0, &data), 48);
	KUNIT_EXPECT_PTR_EQ(test, data, ring.pages[NR_PAGES - 1] + PAGE_SIZE - 48);

	ring.control->data_head = -(RING_SIZE + 48);
	span = pts_span_of_records(&ring);
	KUNIT_EXPECT_EQ(test, span.size, RING_SIZE);
	KUNIT_EXPECT_EQ(test, span.flags, PTSNAP_DATA_WRAPPED);
}

static void a_scattered_ring_is_listed_whole(struct kunit *test)
{
	size_t page = 0, nr_notes = 0, at;
	struct ptsnap_extent extent;
	struct ptsnap_ring fixed;
	struct pts_note *note;
	struct pts_ring ring;
	LIST_HEAD(notes);

	fake_ring(test, &ring, 64);
	ring.pages[1] = ring.pages[0] + PAGE_SIZE;
	KUNIT_ASSERT_EQ(test,
			pts_ring_add_notes(&ring, &notes, NT_PTSNAP_RING, 7, PTSNAP_BUFFER_PT), 0);

	list_for_each_entry(note, &notes, list) {
		memcpy(&fixed, note->bytes + PTS_NOTE_HEAD, sizeof(fixed));
		KUNIT_EXPECT_EQ(test, fixed.offset, page * PAGE_SIZE);
		for (at = PTS_NOTE_HEAD + sizeof(fixed); at < note->size; at += sizeof(extent)) {
			memcpy(&extent, note->bytes + at, sizeof(extent));
			KUNIT_EXPECT_EQ(test, extent.address, virt_to_phys(ring.pages[page]));
			KUNIT_EXPECT_EQ(test, extent.size, page ? PAGE_SIZE : 2 * PAGE_SIZE);
			page += extent.size / PAGE_SIZE;
		}
		nr_notes++;
	}
	KUNIT_EXPECT_EQ(test, page, 64);
	KUNIT_EXPECT_GT(test, nr_notes, 1);
	pts_note_list_free(&notes);
}

/* The fake_ handlers take the place of perf's: they map one page everywhere, and count closes. */
static const struct vm_operations_struct *operations;
static unsigned int closes;

static vm_fault_t fake_fault(struct vm_fault *fault)
{
	fault->page = virt_to_page(((struct perf_event *)fault->vma->vm_file->private_data)->pmu);
	get_page(fault->page);
	return 0;
}

static void fake_close(struct vm_area_struct *vma)
{
	closes++;
}

static int fake_mmap(struct file *file, struct vm_area_struct *vma)
{
	vma->vm_ops = operations;
	return 0;
}

/* Map an AUX ring whose VMAs get the operations @with, and unmap it.  Returns the map's result. */
static int map_through(struct kunit *test, const struct vm_operations_struct *with)
{
	struct perf_event *event = kunit_kzalloc(test, sizeof(*event), GFP_KERNEL);
	struct pts_ring ring = {};
	int err, areas;

	KUNIT_ASSERT_NOT_NULL(test, event);
	event->pmu = (void *)get_zeroed_page(GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, event->pmu);
	/* A KUnit thread has no mm until it maps something. */
	KUNIT_ASSERT_TRUE(test, kunit_vm_mmap(test, NULL, 0, PAGE_SIZE, PROT_READ,
					      MAP_PRIVATE | MAP_ANONYMOUS, 0));
	areas = current->mm->map_count;
	operations = with;
	closes = 0;

	err = pts_ring_map(&ring, event, fake_mmap, 0) ?:
		      pts_ring_map_aux(&ring, event, fake_mmap, NR_PAGES);
	KUNIT_EXPECT_EQ(test, current->mm->map_count, areas);
	KUNIT_EXPECT_EQ(test, closes, 0);
	if (!err)
		KUNIT_EXPECT_PTR_EQ(test, ring.pages[NR_PAGES - 1], (void *)event->pmu);
	pts_ring_unmap(&ring);
	free_page((unsigned long)event->pmu);
	return err;
}

static void a_ring_is_kept_with_no_mapping(struct kunit *test)
{
	static const struct vm_operations_struct both = { .fault = fake_fault,
							  .close = fake_close };

	KUNIT_EXPECT_EQ(test, map_through(test, &both), 0);
	KUNIT_EXPECT_EQ(test, closes, 2);
}

static void an_unknown_perf_is_refused(struct kunit *test)
{
	static const struct vm_operations_struct no_fault = { .close = fake_close };
	static const struct vm_operations_struct no_close = { .fault = fake_fault };

	KUNIT_EXPECT_EQ(test, map_through(test, &no_fault), -EPROTO);
	KUNIT_EXPECT_EQ(test, closes, 1);
	KUNIT_EXPECT_EQ(test, map_through(test, &no_close), -EPROTO);
	KUNIT_EXPECT_EQ(test, map_through(test, NULL), -EPROTO);
}

static struct kunit_case ring_cases[] = {
	KUNIT_CASE(a_ring_is_kept_with_no_mapping),
	KUNIT_CASE(an_unknown_perf_is_refused),
	KUNIT_CASE(trace_comes_oldest_first),
	KUNIT_CASE(trimming_keeps_the_newest_trace),
	KUNIT_CASE(a_corrupt_head_stays_inside_the_ring),
	KUNIT_CASE(sideband_records_start_at_the_head),
	KUNIT_CASE(a_scattered_ring_is_listed_whole),
	{},
};

static struct kunit_suite ring_suite = { .name = "ptsnap_ring_kunit", .test_cases = ring_cases };
kunit_test_suite(ring_suite);

MODULE_DESCRIPTION("ptsnap's KUnit suites");
MODULE_LICENSE("GPL");
