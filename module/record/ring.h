/* SPDX-License-Identifier: GPL-2.0 */
/* A ring is a perf event's circular buffer, which the module keeps with no process mapping it. */
#ifndef PTSNAP_RECORD_RING_H
#define PTSNAP_RECORD_RING_H

#include <linux/perf_event.h>
#include <linux/ptsnap.h>

#include "compat/perf.h"

/**
 * struct pts_ring - a perf event's buffer, in overwrite mode
 * @control: perf's user page, which holds the heads.  The owner of a detached
 *	event can write this page, so mask whatever is read from it.
 * @pages: kernel addresses of the ring's pages
 * @size: the size of the ring in bytes, a power of two; 0 if there is no ring
 * @file: our file, which takes the place of the event's in @areas
 * @areas: copies of the VMAs that perf believes are mapped: one for the user page
 *	and the data buffer, and one for the AUX buffer
 */
struct pts_ring {
	struct perf_event_mmap_page *control;
	void **pages;
	size_t size;
	struct file *file;
	struct vm_area_struct *areas[2];
};

int pts_ring_map(struct pts_ring *ring, struct perf_event *event, pts_mmap_fn perf_mmap,
		 unsigned int nr_pages);
int pts_ring_map_aux(struct pts_ring *ring, struct perf_event *event, pts_mmap_fn perf_mmap,
		     unsigned int nr_pages);
void pts_ring_unmap(struct pts_ring *ring);
int pts_ring_add_notes(const struct pts_ring *ring, struct list_head *notes, u32 type, u64 stream,
		       enum ptsnap_buffer buffer);
bool pts_ring_find_address(const struct pts_ring *ring, u64 address, size_t *offset);

#endif
