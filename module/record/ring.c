// SPDX-License-Identifier: GPL-2.0
/*
 * Buffers for a perf event, with no mapping in any process.
 *
 * perf allocates them only in its mmap handler, and that wants a real VMA in a
 * real mm.  So we mmap a file of our own in the current mm, pass the VMA to
 * perf's handler, keep a copy of it, and then fail the mmap.  The kernel
 * discards the VMA without linking it and without calling ->close(), so perf
 * keeps the buffer until we call ->close() on the copy.  The mmap lock is held
 * throughout, so no other thread sees any of this.
 *
 * Relies on these things, which the kernel does not promise:
 *  - perf's ->mmap() takes the event from our file's private_data, as from its own;
 *  - a VMA whose ->mmap() failed is not closed;
 *  - perf's ->close() reads only vm_file->private_data, vm_pgoff and
 *    vm_mm->pinned_vm from the VMA, unless the PMU has ->event_mapped(),
 *    which we refuse;
 *  - the pages stay until then.
 *
 * Everything here may sleep.
 */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/io.h>
#include <linux/lockdep.h>
#include <linux/mman.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "notes/note.h"
#include "record/ring.h"

/* This limit keeps each RING note a small allocation, whatever the size of its ring. */
#define EXTENTS_PER_NOTE 16

enum {
	AREA_DATA,
	AREA_AUX
};

/* What map_area() passes to abort_mmap() through the file, and the result that comes back. */
struct request {
	struct pts_ring *ring;
	struct perf_event *event;
	pts_mmap_fn perf_mmap;
	int area;
	struct vm_area_struct *copy;
	int err;
};

static int unknown_perf(void)
{
	pr_err_once("this kernel's perf maps buffers in an unknown way, so nothing is recorded\n");
	return -EPROTO;
}

static int find_pages(struct request *request, struct vm_area_struct *vma)
{
	struct pts_ring *ring = request->ring;
	unsigned long i, first = 0;

	if (request->area == AREA_DATA) {
		ring->control = pts_perf_find_page(vma, first++);
		if (!ring->control)
			return unknown_perf();
	}
	for (i = first; i < vma_pages(vma); i++) {
		ring->pages[i - first] = pts_perf_find_page(vma, i);
		if (!ring->pages[i - first])
			return unknown_perf();
	}
	return 0;
}

/*
 * Our file's ->mmap(), called under the mmap lock.  It always fails, with -ECANCELED;
 * the real result goes into the request.
 */
static int abort_mmap(struct file *file, struct vm_area_struct *vma)
{
	const struct vm_operations_struct *ops = vma->vm_ops;
	struct request *request = file->private_data;

	mmap_assert_write_locked(vma->vm_mm);

	file->private_data = request->event;
	request->err = request->perf_mmap(file, vma);
	if (!request->err && !(vma->vm_ops && vma->vm_ops->close)) {
		request->err = unknown_perf();
	} else if (!request->err) {
		memcpy(request->copy, vma, sizeof(*vma));
		mmgrab(vma->vm_mm);
		request->ring->areas[request->area] = request->copy;
		request->copy = NULL;
		request->err = find_pages(request, vma);
	}
	vma->vm_ops = ops;
	return -ECANCELED;
}

/* No .owner is needed: every ring, and so every such file, is freed before the module is. */
static const struct file_operations ring_fops = { .mmap = abort_mmap };

static int map_area(struct request *request, int area, size_t offset, size_t size)
{
	struct file *file = request->ring->file;
	long result;

	request->area = area;
	request->copy = kmalloc(sizeof(*request->copy), GFP_KERNEL);
	if (!request->copy)
		return -ENOMEM;

	/* Without write permission, perf overwrites the oldest data. */
	file->private_data = request;
	result = vm_mmap(file, 0, size, PROT_NONE, MAP_SHARED, offset);
	file->private_data = request->event;

	kfree(request->copy);
	if (result != -ECANCELED)
		return result;
	return request->err;
}

static int set_size(struct pts_ring *ring, unsigned int nr_pages)
{
	kvfree(ring->pages);
	ring->size = nr_pages * PAGE_SIZE;
	ring->pages = kvcalloc(nr_pages, sizeof(*ring->pages), GFP_KERNEL);
	return ring->pages ? 0 : -ENOMEM;
}

/*
 * Give @event its user page and a data buffer of @nr_pages.  A PT event gets no data
 * pages, since they would hold only PERF_RECORD_AUX.  The caller has an mm, against which
 * perf counts the pages, and calls pts_ring_unmap() whether or not this fails.
 */
int pts_ring_map(struct pts_ring *ring, struct perf_event *event, pts_mmap_fn perf_mmap,
		 unsigned int nr_pages)
{
	struct request request = { .ring = ring, .event = event, .perf_mmap = perf_mmap };
	struct file *file;

	lockdep_assert(current->mm);

	if (!perf_mmap || event->pmu->event_mapped || event->pmu->event_unmapped)
		return unknown_perf();
	if (set_size(ring, nr_pages))
		return -ENOMEM;
	file = anon_inode_getfile("[ptsnap]", &ring_fops, NULL, O_RDWR);
	if (IS_ERR(file))
		return PTR_ERR(file);
	ring->file = file;
	return map_area(&request, AREA_DATA, 0, PAGE_SIZE + ring->size);
}

static int map_aux_quickly(struct request *request)
{
	unsigned int flags = memalloc_noio_save();
	int err = map_area(request, AREA_AUX, PAGE_SIZE, request->ring->size);

	memalloc_noio_restore(flags);
	return err;
}

/* Have the allocator reclaim or compact until a block of @size is free, if it readily can. */
static bool make_free_block(size_t size)
{
	unsigned int order = get_order(size);
	struct page *block = alloc_pages(GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN, order);

	if (block)
		__free_pages(block, order);
	return block;
}

/*
 * Give @event, whose ring has no data pages, an AUX buffer of @nr_pages.  After -ENOMEM
 * this may be tried again.
 *
 * perf allocates the buffer under the mmap lock, which the process's other threads may be
 * waiting for.  So there it may neither compact memory nor wait for I/O, and takes smaller
 * blocks instead.  If those will not do, a large block is made ready outside the lock.
 */
int pts_ring_map_aux(struct pts_ring *ring, struct perf_event *event, pts_mmap_fn perf_mmap,
		     unsigned int nr_pages)
{
	struct request request = { .ring = ring, .event = event, .perf_mmap = perf_mmap };
	int err;

	if (set_size(ring, nr_pages))
		return -ENOMEM;
	ring->control->aux_offset = PAGE_SIZE;
	ring->control->aux_size = ring->size;
	err = map_aux_quickly(&request);
	if (err == -ENOMEM && make_free_block(ring->size))
		err = map_aux_quickly(&request);
	return err;
}

/* Free the ring.  Call this from a kernel thread, and before the event is released. */
void pts_ring_unmap(struct pts_ring *ring)
{
	struct vm_area_struct *vma;
	int area;

	might_sleep();
	lockdep_assert(current->flags & PF_KTHREAD);

	for (area = AREA_AUX; area >= AREA_DATA; area--) {
		vma = ring->areas[area];
		if (!vma)
			continue;
		vma->vm_ops->close(vma);
		mmdrop(vma->vm_mm);
		kfree(vma);
	}
	if (ring->file)
		__fput_sync(ring->file);
	kvfree(ring->pages);
	memset(ring, 0, sizeof(*ring));
}

/*
 * Append notes of @type that tell a reader of a vmcore where the ring's pages are in
 * physical memory.  Returns 0 or -ENOMEM.
 */
int pts_ring_add_notes(const struct pts_ring *ring, struct list_head *notes, u32 type, u64 stream,
		       enum ptsnap_buffer buffer)
{
	struct ptsnap_extent extents[EXTENTS_PER_NOTE];
	struct ptsnap_ring fixed = {
		.note.stream = stream,
		.buffer = buffer,
		.control = ring->control ? virt_to_phys(ring->control) : 0,
		.size = ring->size,
	};
	size_t page = 0, nr_pages = ring->size / PAGE_SIZE, first, n;
	struct pts_note *note;

	while (page < nr_pages) {
		fixed.offset = page * PAGE_SIZE;
		for (n = 0; n < EXTENTS_PER_NOTE && page < nr_pages; n++) {
			first = page++;
			while (page < nr_pages &&
			       ring->pages[page] == ring->pages[page - 1] + PAGE_SIZE)
				page++;
			extents[n].address = virt_to_phys(ring->pages[first]);
			extents[n].size = (page - first) * PAGE_SIZE;
		}
		note = pts_note_add(notes, type, &fixed.note, sizeof(fixed), extents,
				    n * sizeof(*extents));
		if (!note)
			return -ENOMEM;
		if (!fixed.offset)
			note->ring = ring;
	}
	return 0;
}

/*
 * If the physical @address is in @ring, set @offset to its place and return true.  The search
 * begins at @offset.  Any context.
 */
bool pts_ring_find_address(const struct pts_ring *ring, u64 address, size_t *offset)
{
	const void *wanted = phys_to_virt(address & PAGE_MASK);
	size_t i, page, nr_pages = ring->size / PAGE_SIZE;

	for (i = 0; i < nr_pages; i++) {
		page = (*offset / PAGE_SIZE + i) & (nr_pages - 1);
		if (ring->pages[page] == wanted) {
			*offset = page * PAGE_SIZE + offset_in_page(address);
			return true;
		}
	}
	return false;
}
