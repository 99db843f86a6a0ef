// SPDX-License-Identifier: GPL-2.0
/* Following time through a stream. */
#include "clock.h"
#include "decode/scene.h"
#include "decode/tasks.h"
#include "ptconfig.h"

static void set_task(struct scene *scene, int tid)
{
	scene->tid = tid;
	scene->space = scene->stream->space ?:
			       recording_thread_space(scene->recording, tid, scene->time);
	image_set_space(scene->image, scene->space);
}

static void set_time(struct scene *scene, u64 time)
{
	const struct stream *stream = scene->stream;
	size_t past;

	scene->time = max_u64(scene->time, min_u64(time, TIME_FINAL - 1));
	image_set_time(scene->image, scene->time);
	if (scene->time < scene->task_until)
		return;
	past = tasks_switches_by(stream, scene->time);
	scene->task_until = past < stream->switches.count ? stream->switches.items[past].time :
							    TIME_FINAL;
	set_task(scene, tasks_running(stream, scene->time));
}

void scene_init(struct scene *scene, const struct recording *recording, const struct stream *stream,
		struct image *image)
{
	*scene = (struct scene){ recording, stream, image };
	set_time(scene, 0);
}

void scene_advance(struct scene *scene, u64 tsc)
{
	tsc = clock_whole_tsc(&scene->recording->clock, tsc);
	if (tsc <= scene->tsc)
		return;
	scene->tsc = tsc;
	scene->has_tsc = true;
	if (!scene->stream->timeless)
		set_time(scene, clock_time(&scene->recording->clock, tsc));
}

void scene_expect(struct scene *scene, const struct sample *sample)
{
	set_time(scene, sample && sample->time ? sample->time : TIME_FINAL);
	if (sample)
		set_task(scene, sample->tid);
	if (sample && !scene->has_tsc)
		scene->tsc = max_u64(scene->tsc, clock_tsc(&scene->recording->clock, sample->time));
}

/* Without MTC packets the time is stale; but an exec before the next timestamp is this one. */
void scene_catch_up(struct scene *scene, u64 next_tsc)
{
	const struct ptsnap_clock *clock = &scene->recording->clock;
	const struct space *space = scene->space;
	size_t program;
	u64 exec;

	if (!space || (scene->stream->info.config & PT_CONFIG_MTC))
		return;
	program = space_program(space, scene->time);
	if (program == space->execs.count)
		return;
	exec = clock_tsc(clock, space->execs.items[program]);
	if (!next_tsc || exec <= clock_whole_tsc(clock, next_tsc))
		scene_advance(scene, exec);
}
