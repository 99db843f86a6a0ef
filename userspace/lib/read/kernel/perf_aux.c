// SPDX-License-Identifier: GPL-2.0
/*
 * The PT of an ordinary "perf record", from the kernel's own structures.  ToPA and
 * single-range output both fill the buffer's AUX pages in order, and the driver stores
 * the head whenever it stops an event, so its own tables are not needed.
 */
#include "base/set.h"
#include "read/kernel/perf_aux.h"
#include "read/kernel/perf_sideband.h"
#include "read/kernel/readers.h"
#include "read/notes/physical_rings.h"
#include "read/perf/streams.h"

#define MAX_AUX_PAGES (1 << 18)

#define BUFFER "perf_buffer"
#define EVENT "perf_event"
#define TASK "task_struct"

struct search {
	struct kernel *kernel;
	u64 pmu;
	struct set buffers;
	struct addresses events; /* one event for each of those buffers */
};

static void add_if_pt(struct search *search, u64 event)
{
	struct kernel *kernel = search->kernel;
	u64 buffer = kernel_field(kernel, event, EVENT, "rb");

	if (buffer && kernel_field(kernel, event, EVENT, "pmu") == search->pmu &&
	    kernel_field(kernel, buffer, BUFFER, "aux_nr_pages") &&
	    set_add(&search->buffers, buffer))
		*array_push(&search->events.all) = event;
}

static void add_pt_events(struct search *search, u64 head, const char *link)
{
	struct addresses events = kernel_list(search->kernel, head, EVENT, link);

	array_for_each(event, &events.all)
		add_if_pt(search, *event);
	free(events.all.items);
}

/*
 * An event is on the list of the thread that opened it.  If that thread has exited, the
 * event may still be running on a CPU.
 */
static void find_events(struct search *search, const struct addresses *tasks)
{
	struct kernel *kernel = search->kernel;
	u64 units = kernel_need_symbol(kernel, "pt_ctx");

	array_for_each(task, &tasks->all)
		add_pt_events(search, *task + kernel_offset(kernel, TASK, "perf_event_list"),
			      "owner_entry");
	for (u32 cpu = 0; cpu < kernel->nr_cpus; cpu++) {
		u64 event = kernel_field(kernel, kernel_per_cpu(kernel, units, cpu), "pt",
					 "handle.event");

		if (event)
			add_if_pt(search, event);
	}
	kernel_lost(kernel, "all of perf's PT events");
}

/* Returns NULL if @event is corrupt, or its CPU or thread has a stream already. */
static struct stream *make_stream(struct kernel *kernel, struct perf_file *file, u64 event)
{
	struct perf_event_attr attr = perf_sideband_event_attr(kernel, event);
	int cpu = (int)kernel_field(kernel, event, EVENT, "cpu"), tid = -1;

	if (cpu < 0)
		tid = (int)kernel_field(kernel, kernel_field(kernel, event, EVENT, "hw.target"),
					TASK, "pid");
	if (cpu >= (int)kernel->nr_cpus || perf_streams_find(kernel->recording, cpu, tid))
		kernel_fault(kernel, "another perf had one for the same CPU, or it is corrupt");
	if (kernel_lost(kernel, "one of perf's PT buffers"))
		return NULL;
	file->timeless |= !(attr.sample_type & PERF_SAMPLE_TIME) ||
			  !(attr.config & PT_CONFIG_TSC) || attr.use_clockid ||
			  !kernel->recording->clock.mult;
	return perf_streams_add(file, &attr, cpu, tid);
}

static void report_missing_trace(struct kernel *kernel, u64 buffer, const struct stream *stream)
{
	u64 control = kernel_field(kernel, buffer, BUFFER, "user_page");
	u64 head = kernel_field(kernel, buffer, BUFFER, "aux_head");
	u64 unread = head - kernel_field(kernel, control, "perf_event_mmap_page", "aux_tail");
	/* Without -S, the driver stops rather than overwrite what perf has yet to read. */
	bool stops = !kernel_field(kernel, buffer, BUFFER, "aux_overwrite");

	if (kernel->fault[0])
		return;
	if (head && !stream->trace.size)
		recording_miss(
			kernel->recording,
			"perf's buffer for %s has no PSB to start from; give 'perf record' a larger one, or psb_period=0",
			stream->name);
	else if (stops && unread >= max_u64(stream->info.ring_size - PAGE_BYTES, PAGE_BYTES))
		recording_miss(
			kernel->recording,
			"perf's buffer for %s was full, so its trace may end before the crash; give 'perf record' -S",
			stream->name);
}

static void read_trace(struct kernel *kernel, u64 buffer, struct stream *stream)
{
	u64 count = min_u64(kernel_field(kernel, buffer, BUFFER, "aux_nr_pages"), MAX_AUX_PAGES);
	u64 table = kernel_field(kernel, buffer, BUFFER, "aux_pages"), address;
	struct notes notes = { .recording = kernel->recording };
	struct ring *ring = array_push(&notes.rings);

	stream->info.ring_size = count * PAGE_BYTES;
	ring->info = (struct ptsnap_ring){ .note.stream = stream->id, .size = count * PAGE_BYTES };
	if (dump_translate(kernel->dump, kernel_field(kernel, buffer, BUFFER, "user_page"),
			   &address))
		ring->info.control = address;
	for (u64 i = 0; i < count; i++)
		if (dump_translate(kernel->dump,
				   kernel_number(kernel, table + i * sizeof(u64), sizeof(u64)),
				   &address))
			*array_push(&ring->extents) = (struct extent){ i * PAGE_BYTES, address,
								       PAGE_BYTES };
	/* Unless the driver was writing, the stored head is as sound as after kdump. */
	notes.by_kdump = !kernel_field(kernel, buffer, BUFFER, "aux_nest");
	physical_rings_read(&notes, dump_physical(kernel->dump), 0);
	report_missing_trace(kernel, buffer, stream);
	kernel_lost(kernel, "all of one of perf's PT buffers");
	free(ring->extents.items);
	free(ring);
}

/* Returns the tid of the one task whose PT is in @event's buffer, or 0 if there may be more. */
static int find_sole_task(struct kernel *kernel, u64 event)
{
	u64 target = kernel_field(kernel, event, EVENT, "hw.target");
	u64 children = event + kernel_offset(kernel, EVENT, "child_list");
	u64 buffer = kernel_field(kernel, event, EVENT, "rb");
	struct addresses sharers = kernel_list(kernel,
					       buffer + kernel_offset(kernel, BUFFER, "event_list"),
					       EVENT, "rb_entry");
	bool alone = target && kernel_number(kernel, children, sizeof(u64)) == children &&
		     !kernel_field(kernel, event, EVENT, "child_total_time_enabled");
	int tid;

	array_for_each(other, &sharers.all)
		alone &= *other == event || kernel_field(kernel, *other, EVENT, "pmu") !=
						    kernel_field(kernel, event, EVENT, "pmu");
	free(sharers.all.items);
	tid = alone ? (int)kernel_field(kernel, target, TASK, "pid") : 0;
	return kernel_lost(kernel, "which tasks perf traced") ? 0 : tid;
}

/*
 * If only one task was traced, give it the CPU's whole stream.  Other tasks' switches may
 * long since have overwritten its own.
 */
static void give_to_sole_task(struct kernel *kernel, u64 event)
{
	int cpu = (int)kernel_field(kernel, event, EVENT, "cpu");
	struct stream *stream = cpu < 0 ? NULL : perf_streams_find(kernel->recording, cpu, -1);
	int tid = find_sole_task(kernel, event);

	if (!stream || !tid)
		return;
	stream->switches.count = 0;
	stream->switches_wrapped = false;
	*array_push(&stream->switches) = (struct task_switch){ 0, tid, tid };
}

static void read_buffers(struct kernel *kernel, const struct addresses *events,
			 const struct addresses *tasks)
{
	struct perf_sideband data = { .file.recording = kernel->recording };
	struct addresses kept = {};

	array_for_each(event, &events->all) {
		struct stream *stream = make_stream(kernel, &data.file, *event);

		if (!stream)
			continue;
		read_trace(kernel, kernel_field(kernel, *event, EVENT, "rb"), stream);
		stream->switches_wrapped = perf_sideband_add(&data, kernel, *event);
		*array_push(&kept.all) = *event;
	}
	perf_sideband_read(&data);
	array_for_each(event, &kept.all)
		give_to_sole_task(kernel, *event);
	kernel_read_processes(kernel, tasks);
	perf_sideband_finish(&data);
	free(kept.all.items);
}

void perf_aux_read(struct kernel *kernel)
{
	struct search search = { kernel, kernel_symbol(kernel, "pt_pmu") };
	struct addresses tasks = {};

	/* perf counts the events of an exclusive PMU, so a count of 0 saves the search. */
	if (search.pmu && kernel_field(kernel, search.pmu, "pt_pmu", "pmu.exclusive_cnt")) {
		search.pmu += kernel_offset(kernel, "pt_pmu", "pmu");
		tasks = kernel_find_tasks(kernel);
		find_events(&search, &tasks);
	}
	kernel_lost(kernel, "whether perf was recording PT");
	if (search.events.all.count)
		read_buffers(kernel, &search.events, &tasks);
	set_release(&search.buffers);
	free(search.events.all.items);
	free(tasks.all.items);
}
