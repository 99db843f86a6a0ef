/* SPDX-License-Identifier: GPL-2.0 */
/* A small table of the addresses whose records of mappings have been dropped. */
#ifndef PTSNAP_RECORD_FORGOTTEN_H
#define PTSNAP_RECORD_FORGOTTEN_H

#include <linux/ptsnap.h>

/* The most ranges that stay in a table.  It needs room for one more. */
#define PTS_MAX_FORGOTTEN 96

unsigned int pts_forgotten_add(struct ptsnap_forgotten *table, unsigned int count,
			       struct ptsnap_forgotten range);

#endif
