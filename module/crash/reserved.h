/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_CRASH_RESERVED_H
#define PTSNAP_CRASH_RESERVED_H

#include <linux/types.h>

/**
 * struct pts_reserved - memory that survives a warm reboot
 * @start: its physical address
 * @size: in bytes
 * @base: where it is mapped, or NULL if the machine has none
 * @used: how much of it, from the start, may hold notes
 * @claimed: it is ours in /proc/iomem, and mapped write-combining
 */
struct pts_reserved {
	phys_addr_t start;
	phys_addr_t size;
	void *base;
	size_t used;
	bool claimed;
};

int pts_reserved_open(struct pts_reserved *reserved);
void pts_reserved_close(struct pts_reserved *reserved);
void pts_reserved_flush(const struct pts_reserved *reserved, size_t offset, size_t size);
void pts_reserved_clear(struct pts_reserved *reserved);

#endif
