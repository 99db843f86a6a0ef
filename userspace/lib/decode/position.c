// SPDX-License-Identifier: GPL-2.0
/* Following the time, the task and the address space through a stream. */
#include "decode/position.h"
#include "pt/config.h"
#include "recording/clock.h"
#include "recording/task_switches.h"

static void set_task(struct position *position, int tid)
{
	position->tid = tid;
	position->space = position->stream->space ?:
				  recording_thread_space(position->recording, tid, position->time);
	image_set_space(position->image, position->space);
}

/* Move forward to @time, on perf's clock, and follow any task switches on the way. */
static void set_time(struct position *position, u64 time)
{
	const struct stream *stream = position->stream;
	size_t past;

	position->time = max_u64(position->time, min_u64(time, TIME_FINAL - 1));
	image_set_time(position->image, position->time);
	if (position->time < position->task_until)
		return;
	past = task_switches_by(stream, position->time);
	position->task_until = past < stream->switches.count ? stream->switches.items[past].time :
							       TIME_FINAL;
	set_task(position, task_running_at(stream, position->time));
}

void position_init(struct position *position, const struct recording *recording,
		   const struct stream *stream, struct image *image)
{
	*position = (struct position){ recording, stream, image };
	image_rewind(image);
	set_time(position, 0);
}

void position_advance(struct position *position, u64 tsc)
{
	tsc = clock_whole_tsc(&position->recording->clock, tsc);
	if (tsc <= position->tsc)
		return;
	position->tsc = tsc;
	position->has_tsc = true;
	if (!position->stream->timeless)
		set_time(position, clock_time(&position->recording->clock, tsc));
}

void position_assume_sample(struct position *position, const struct sample *sample)
{
	set_time(position, sample && sample->time ? sample->time : TIME_FINAL);
	if (sample)
		set_task(position, sample->tid);
	if (sample && !position->has_tsc)
		position->tsc = max_u64(position->tsc,
					clock_tsc(&position->recording->clock, sample->time));
}

/*
 * Without MTC packets the time stands still between PSBs, and may be from before an
 * exec that has happened.  If the next exec precedes the next timestamp, take it to
 * be this system call.
 */
void position_advance_to_exec(struct position *position, u64 next_tsc)
{
	const struct ptsnap_clock *clock = &position->recording->clock;
	const struct space *space = position->space;
	size_t program;
	u64 exec;

	if (!space || (position->stream->info.config & PT_CONFIG_MTC))
		return;
	program = space_program(space, position->time);
	if (program == space->execs.count)
		return;
	exec = clock_tsc(clock, space->execs.items[program]);
	if (!next_tsc || exec <= clock_whole_tsc(clock, next_tsc))
		position_advance(position, exec);
}
