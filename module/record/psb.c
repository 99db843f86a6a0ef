// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping PSB packets in the trace of a task that starts many others.
 *
 * A ring can be decoded only from a PSB.  The processor sends one every so many
 * bytes, but it counts them for the CPU and not for the task, and the driver
 * zeroes the count at each new event's first start.  A task that starts threads
 * in a loop can so fill its whole ring and never get one.
 *
 * Only the recorded task itself calls these.
 */
#include <linux/sizes.h>

#include "record/psb.h"

#define PSB_PERIOD(config) \
	((u64)SZ_2K << (((config)&RTIT_CTL_PSB_FREQ) >> RTIT_CTL_PSB_FREQ_OFFSET))

static u64 head(const struct pts_events *events)
{
	return READ_ONCE(events->ring[PTSNAP_BUFFER_PT].control->aux_head);
}

/* Has it written a whole period since we last asked?  Does not sleep. */
bool pts_psb_is_due(const struct pts_events *events)
{
	size_t size = events->ring[PTSNAP_BUFFER_PT].size;

	return ((head(events) - events->psb_head) & (size - 1)) >=
	       min_t(u64, PSB_PERIOD(events->session->attr.config), size / 2);
}

/*
 * Tracing that starts with a byte count of zero starts with a PSB (SDM volume 3,
 * "IA32_RTIT_STATUS MSR").  While the task's own event is paused, no other can
 * be using this CPU's unit.  If we migrate, we only miss one PSB.  May sleep.
 */
void pts_psb_request(struct pts_events *events)
{
	u64 status;

	pts_events_pause(events);
	events->psb_head = head(events);
	preempt_disable();
	if (!rdmsrq_safe(MSR_IA32_RTIT_STATUS, &status))
		wrmsrq_safe(MSR_IA32_RTIT_STATUS, status & ~RTIT_STATUS_BYTECNT);
	preempt_enable();
	pts_events_resume(events);
}
