// SPDX-License-Identifier: GPL-2.0
/* Making sure that a thread's ring holds a PSB, from which it can be decoded. */
#include <linux/sizes.h>

#include "record/psb.h"

/* The bytes of trace between two PSB packets, for an event with @config. */
#define PSB_PERIOD(config) \
	((u64)SZ_2K << (((config)&RTIT_CTL_PSB_FREQ) >> RTIT_CTL_PSB_FREQ_OFFSET))

static u64 trace_head(const struct pts_events *events)
{
	return READ_ONCE(events->ring[PTSNAP_BUFFER_PT].control->aux_head);
}

/*
 * Has the task written a whole PSB period since pts_psb_force() last ran?
 *
 * A ring can be decoded only from a PSB packet.  The processor sends one every so many
 * bytes, but it counts them for the CPU and not for the task, and the driver zeroes
 * the count at each new event's first start.  A task that starts threads in a loop can
 * thus fill its whole ring and never get one.
 */
bool pts_psb_is_due(const struct pts_events *events)
{
	size_t size = events->ring[PTSNAP_BUFFER_PT].size;

	return ((trace_head(events) - events->psb_head) & (size - 1)) >=
	       min_t(u64, PSB_PERIOD(events->session->attr.config), size / 2);
}

/*
 * Force a PSB into the current task's trace.  May sleep.
 *
 * Tracing that starts with a byte count of zero starts with a PSB (SDM volume 3,
 * "IA32_RTIT_STATUS MSR").  While the task's own event is paused, no other can be
 * using this CPU's unit.  If the task migrates meanwhile, it only misses one PSB.
 *
 * Relies on the driver leaving the count alone when it restarts the event.
 */
void pts_psb_force(struct pts_recorder *recorder)
{
	struct pts_events *events = pts_recorder_get_events(recorder);
	u64 status;

	if (!events)
		return;
	pts_events_pause(events);
	events->psb_head = trace_head(events);
	preempt_disable();
	if (!rdmsrq_safe(MSR_IA32_RTIT_STATUS, &status))
		wrmsrq_safe(MSR_IA32_RTIT_STATUS, status & ~RTIT_STATUS_BYTECNT);
	preempt_enable();
	pts_events_resume(events);
	pts_events_put(events);
}
