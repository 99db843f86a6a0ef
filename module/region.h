/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_REGION_H
#define PTSNAP_REGION_H

#include <linux/types.h>

/**
 * struct pts_region - memory that survives a warm reboot
 * @start: its physical address
 * @size: in bytes
 * @base: where it is mapped, or NULL if the machine has none
 * @used: how much of it, from the start, may hold notes
 * @claimed: it is ours in /proc/iomem, and mapped write-combining
 */
struct pts_region {
	phys_addr_t start;
	phys_addr_t size;
	void *base;
	size_t used;
	bool claimed;
};

int pts_region_open(struct pts_region *region);
void pts_region_close(struct pts_region *region);
void pts_region_flush(const struct pts_region *region, size_t offset, size_t size);
void pts_region_clear(struct pts_region *region);

#endif
