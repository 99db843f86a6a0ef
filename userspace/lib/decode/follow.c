// SPDX-License-Identifier: GPL-2.0
/* What time it is in a trace, and so which code is there. */
#include <intel-pt.h>

#include "clock.h"
#include "decode/follow.h"
#include "decode/packets.h"

#define CONFIG_MTC (UINT64_C(1) << 9)

void follow_tsc(struct follower *follower, u64 tsc)
{
	tsc = clock_whole_tsc(&follower->recording->clock, tsc);
	if (tsc <= follower->tsc)
		return;
	follower->tsc = tsc;
	image_set_time(follower->image, clock_time(&follower->recording->clock, tsc));
}

/*
 * A system call has returned to somewhere new.  Without MTC packets the time is
 * stale here; but if an exec came before the next timestamp, this is that exec.
 */
static void catch_up_with_exec(struct follower *follower, size_t offset)
{
	const struct ptsnap_clock *clock = &follower->recording->clock;
	const struct space *space = follower->stream->space;
	size_t program;
	u64 next, exec;

	if (!space || (follower->stream->info.config & CONFIG_MTC))
		return;
	program = space_program(space, clock_time(clock, follower->tsc));
	if (program == space->execs.count)
		return;
	exec = clock_tsc(clock, space->execs.items[program]);
	next = packets_next_tsc(follower->trace, offset);
	if (!next || exec <= clock_whole_tsc(clock, next))
		follow_tsc(follower, exec);
}

void follow_event(struct follower *follower, const struct pt_event *event, size_t offset)
{
	if (event->has_tsc)
		follow_tsc(follower, event->tsc);

	if (event->type == ptev_disabled) {
		follower->in_system_call = event->ip_suppressed;
	} else if (event->type == ptev_enabled) {
		if (follower->in_system_call && !event->variant.enabled.resumed)
			catch_up_with_exec(follower, offset);
		follower->in_system_call = false;
	}
}
