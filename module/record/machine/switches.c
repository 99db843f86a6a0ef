// SPDX-License-Identifier: GPL-2.0
/*
 * perf's two records of a switch cost more than all the rest of our hook, and a reader needs only
 * one.  So the event for them asks perf for nothing, and the hook writes that record to its ring.
 *
 * Relies on perf leaving data_head alone in the ring of an event that writes no record.
 */
#include <linux/sched/clock.h>

#include "record/machine/switches.h"

/* A PERF_RECORD_SWITCH_CPU_WIDE with PTS_SAMPLE_TYPE.  A page holds a whole number of these. */
struct switch_record {
	struct perf_event_header header;
	u32 next_pid, next_tid;
	u32 pid, tid;
	u64 time;
};

static_assert(PAGE_SIZE % sizeof(struct switch_record) == 0);

/* Record that the current task gives way to @next, unless @events are paused.  Interrupts are off. */
void pts_switches_add(struct pts_events *events, const struct task_struct *next)
{
	const struct pts_ring *ring = &events->ring[PTSNAP_BUFFER_SWITCHES];
	u64 head = ring->control->data_head - sizeof(struct switch_record);
	struct switch_record *record;

	if (events->event[PTSNAP_BUFFER_SWITCHES]->state != PERF_EVENT_STATE_ACTIVE)
		return;
	record = ring->pages[(head & (ring->size - 1)) / PAGE_SIZE] + offset_in_page(head);
	*record = (struct switch_record){
		.header = { PERF_RECORD_SWITCH_CPU_WIDE, PERF_RECORD_MISC_SWITCH_OUT,
			    sizeof(*record) },
		.next_pid = next->tgid,
		.next_tid = next->pid,
		.pid = current->tgid,
		.tid = current->pid,
		.time = local_clock(),
	};
	/* A dump may be taken at any instant, and must find the record before the head. */
	smp_store_release(&ring->control->data_head, head);
}
