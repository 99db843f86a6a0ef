// SPDX-License-Identifier: GPL-2.0
/*
 * Copying every trace of the kernel after an oops or a warning that it has survived, so that
 * recording can go on.  Everything here may sleep, and is called with freeze_lock held.
 */
#include <linux/sched/clock.h>
#include <linux/slab.h>

#include "crash/oopses.h"
#include "crash/stop.h"
#include "notes/log.h"
#include "record/registry.h"

static bool traces_kernel(const struct pts_recorder *recorder)
{
	return !recorder->target.session->attr.exclude_kernel;
}

/* Pause or resume the kernel's traces through perf.  That also restarts a unit that a hook stopped. */
void pts_oopses_set_paused(bool paused)
{
	struct pts_recorder *recorder;
	struct pts_events *events;

	pts_for_each_recorder(recorder, 0) {
		events = traces_kernel(recorder) ? pts_recorder_get_events(recorder) : NULL;
		if (events && events->frozen != paused) {
			events->frozen = paused;
			if (paused)
				pts_events_pause(events);
			else
				pts_events_resume(events);
		}
		pts_events_put(events);
		cond_resched();
	}
}

/* The log may have wrapped by the time of a dump. */
static void copy_log(struct pts_kept *kept, const struct pts_target *target)
{
	struct pts_kept_buffer *buffer = &kept->buffers[PTSNAP_BUFFER_LOG];
	char *text = kmalloc(PTS_LOG_SIZE, GFP_KERNEL | __GFP_NOWARN);
	struct ptsnap_file file;

	if (text && !pts_kept_reserve(buffer, target, PTS_LOG_SIZE, NULL)) {
		pts_log_read(&file, text, min_t(size_t, PTS_LOG_SIZE, buffer->ring.size));
		pts_kept_write(buffer, text, file.size);
	}
	kfree(text);
}

static void copy_switches(struct pts_kept *kept, const struct pts_target *target,
			  const struct pts_ring *ring)
{
	struct pts_kept_buffer *buffer = &kept->buffers[PTSNAP_BUFFER_SWITCHES];
	struct pts_span span = pts_span_of_records(ring);

	if (pts_kept_reserve(buffer, target, span.size, NULL) || span.size > buffer->ring.size)
		span.flags |= PTSNAP_DATA_WRAPPED;
	/* Records come newest first. */
	span.size = min(span.size, buffer->ring.size);
	if (span.size)
		pts_kept_replace(buffer, span);
	if (span.flags & PTSNAP_DATA_WRAPPED)
		kept->note.flags |= PTSNAP_KEPT_WRAPPED;
}

static int keep_one(struct pts_recorder *recorder, const struct pts_events *events,
		    const struct ptsnap_cause *cause, const char *comm)
{
	struct pts_span trace = pts_span_of_trace(&events->ring[PTSNAP_BUFFER_PT]);
	const struct pts_target *target = &recorder->target;
	struct pts_kept *kept;
	int err;

	kept = pts_kept_create(target, cause->reason == PTSNAP_REASON_WARN ? PTSNAP_KEPT_WARN :
									     PTSNAP_KEPT_OOPS);
	if (!kept)
		return -ENOMEM;
	kept->note.time = cause->time;
	kept->note.until = local_clock();
	kept->note.cpu = cause->cpu;
	kept->note.tid = cause->tid;
	strscpy_pad(kept->note.comm, comm, sizeof(kept->note.comm));

	err = pts_kept_reserve(&kept->buffers[PTSNAP_BUFFER_PT], target, trace.size, NULL);
	if (err)
		goto put;
	pts_kept_replace(&kept->buffers[PTSNAP_BUFFER_PT], trace);
	if (!target->task) {
		kept->stop = *pts_stop_state(target->cpu);
		copy_switches(kept, target, &events->ring[PTSNAP_BUFFER_SWITCHES]);
	}
	if (target->cpu == cause->cpu)
		copy_log(kept, target);
	err = pts_kept_publish(kept);
	if (!err)
		pts_recorder_keep(recorder, kept);
put:
	pts_kept_put(kept);
	return err;
}

/* Keep the paused traces as those of @cause, a crash in the task named @comm. */
void pts_oopses_keep(const struct ptsnap_cause *cause, const char *comm)
{
	struct pts_recorder *recorder;
	struct pts_events *events;
	unsigned int kept = 0, lost = 0;

	pts_for_each_recorder(recorder, 0) {
		events = pts_recorder_get_events(recorder);
		if (events && events->frozen) {
			if (keep_one(recorder, events, cause, comm))
				lost++;
			else
				kept++;
		}
		pts_events_put(events);
		cond_resched();
	}
	if (lost)
		pr_warn("no memory to keep %u traces of this crash; raise budget_mb\n", lost);
	if (kept)
		pr_notice(
			"the traces of this crash are kept; read them from perffs, then write N to /sys/module/ptsnap/parameters/frozen\n");
}

void pts_oopses_release(void)
{
	struct pts_recorder *recorder;

	pts_for_each_recorder(recorder, 0) {
		if (traces_kernel(recorder))
			pts_recorder_drop_kept(recorder);
		cond_resched();
	}
}
