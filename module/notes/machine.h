/* SPDX-License-Identifier: GPL-2.0 */
/* Facts about the processor, the kernel and the clocks, and the notes that hold them. */
#ifndef PTSNAP_NOTES_MACHINE_H
#define PTSNAP_NOTES_MACHINE_H

#include <linux/perf_event.h>
#include <linux/ptsnap.h>

bool pts_machine_has_pt(void);
int pts_machine_default_attr(struct perf_event_attr *attr);
void pts_machine_read_clock(struct ptsnap_clock *clock);
unsigned long pts_machine_kernel_base(void);
bool pts_machine_add_notes(struct list_head *notes, bool for_kernel);
void pts_machine_init(void);

#endif
