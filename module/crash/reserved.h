/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reserved memory: a range of RAM that the kernel leaves alone and a warm reboot
 * preserves, so that a panic can leave its trace there on a machine without kdump.
 */
#ifndef PTSNAP_CRASH_RESERVED_H
#define PTSNAP_CRASH_RESERVED_H

#include <linux/types.h>

/**
 * struct pts_reserved - memory that survives a warm reboot
 * @start: its physical address
 * @size: its size in bytes
 * @base: where it is mapped, or NULL if the machine has none
 * @used: how many bytes, from the start, may hold notes
 * @claimed: we requested it in /proc/iomem, and mapped it write-combining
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
