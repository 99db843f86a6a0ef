// SPDX-License-Identifier: GPL-2.0
/*
 * A core needs to know which code its process replaced, and when.  The CPUs' sideband has that,
 * but other processes soon overwrite it.  So a table keeps when each process last changed its code.
 * Trace from after that time is decoded, however long ago it was.  Processes may share an entry,
 * which only makes that time later.
 *
 * Relies on perf waking an event's waitq each time that half of its ring has been written.
 */
#include <linux/sched/clock.h>
#include <linux/slab.h>

#include "notes/note.h"
#include "record/machine/cuts.h"
#include "record/machine/mmaps.h"

#define TABLE_BITS 14
/* A record that is being written overwrites the oldest bytes before the head says so. */
#define UNSETTLED_SIZE (2 * PAGE_SIZE)

/* How each record begins.  It ends with the same two numbers and its time. */
struct record_start {
	struct perf_event_header header;
	u32 pid, other;
};

#define RECORD_END_SIZE (2 * sizeof(u32) + sizeof(u64))

/* One record in a span, as far as it matters here. */
struct record {
	struct pts_span bytes;
	struct record_start start;
	u64 time;
};

/**
 * struct mmaps - what is kept while the machine is recorded
 * @last_changes: by a hash of a process's number, when it last began a program or mapped code
 * @copy: room for one CPU's records; protected by pts_cuts_lock
 * @record: room for one of those, likewise
 */
static struct mmaps {
	atomic64_t last_changes[1 << TABLE_BITS];
	struct pts_kept_buffer copy;
	u8 record[UNSETTLED_SIZE];
} * mmaps;

/* Records of any process may be missing up to this time. */
static atomic64_t complete_from;

static atomic64_t *last_change_of(pid_t tgid)
{
	return &mmaps->last_changes[hash_32(tgid, TABLE_BITS)];
}

static void raise_to(atomic64_t *time, u64 value)
{
	s64 old = atomic64_read(time);

	while (old < (s64)value && !atomic64_try_cmpxchg(time, &old, value))
		;
}

/* Take the first record off @rest, which is sideband.  Returns false if it has no whole one. */
static bool take_record(struct pts_span *rest, struct record *record)
{
	size_t size = sizeof(record->start);

	if (rest->size < size)
		return false;
	pts_span_read(&(struct pts_span){ rest->ring, rest->start, size }, &record->start);
	size = record->start.header.size;
	if (size < sizeof(record->start) + RECORD_END_SIZE || size > rest->size)
		return false;
	record->bytes = (struct pts_span){ rest->ring, rest->start, size };
	pts_span_read(&(struct pts_span){ rest->ring, rest->start + size - sizeof(u64),
					  sizeof(u64) },
		      &record->time);
	pts_span_drop_oldest(rest, size);
	return true;
}

/* Is @record the exec or the fork with which a program begins?  A fork's parent comes second. */
static bool begins_program(const struct record *record)
{
	const struct record_start *start = &record->start;

	if (start->header.type == PERF_RECORD_FORK)
		return start->pid != start->other;
	return start->header.type == PERF_RECORD_COMM &&
	       (start->header.misc & PERF_RECORD_MISC_COMM_EXEC);
}

/* Runs in perf's irq_work, when half of a CPU's records of tasks are new. */
static int note_changes(struct wait_queue_entry *waiter, unsigned int mode, int flags, void *key)
{
	struct pts_events *events = container_of(waiter, struct pts_events, waiter);
	struct pts_span rest = pts_span_of_records(&events->ring[PTSNAP_BUFFER_TASKS]);
	u64 fresh = events->drained - rest.start;
	struct record record;

	events->drained = rest.start;
	if (fresh > rest.ring->size - UNSETTLED_SIZE) {
		raise_to(&complete_from, local_clock());
		return 0;
	}
	for (rest.size = fresh; take_record(&rest, &record);)
		if (record.start.header.type == PERF_RECORD_MMAP2 || begins_program(&record))
			raise_to(last_change_of(record.start.pid), record.time);
	return 0;
}

/* Follow the records of a CPU's @events, until pts_history_unwatch().  May sleep. */
void pts_mmaps_watch(struct pts_events *events)
{
	raise_to(&complete_from, local_clock());
	init_waitqueue_func_entry(&events->waiter, note_changes);
	add_wait_queue(&events->event[PTSNAP_BUFFER_TASKS]->waitq, &events->waiter);
}

/**
 * struct search - a search of every CPU's records for those of one process
 * @tgid: the process
 * @id: its number in notes
 * @notes: a HISTORY note for each of its mappings
 * @began: when its program did, if a record says so
 * @lost_until: some CPU has lost records up to this time
 */
struct search {
	pid_t tgid;
	u64 id;
	struct list_head notes;
	u64 began;
	u64 lost_until;
};

/* Add a note for @record, without the numbers that it has from the first PID namespace. */
static bool add_note(struct search *search, const struct record *record)
{
	struct ptsnap_note header = { .stream = search->id };
	size_t size = record->bytes.size;
	u8 *bytes = mmaps->record;

	pts_span_read(&record->bytes, bytes);
	memset(bytes + offsetof(struct record_start, pid), 0, 2 * sizeof(u32));
	memset(bytes + size - RECORD_END_SIZE, 0, 2 * sizeof(u32));
	return pts_note_add(&search->notes, NT_PTSNAP_HISTORY, &header, sizeof(header), bytes,
			    size);
}

/* Copy a ring that is being written, and return the part that its writer cannot have reached. */
static struct pts_span copy_records(const struct pts_ring *ring)
{
	struct pts_span live = pts_span_of_records(ring), settled;
	u64 overwritten;

	/* This pairs with the barrier that perf has before it moves the head. */
	smp_rmb();
	live.size = min(live.size, mmaps->copy.ring.size);
	pts_kept_replace(&mmaps->copy, live);
	/* The copy must be complete before the head is read again. */
	smp_rmb();
	overwritten = live.start - pts_span_of_records(ring).start + UNSETTLED_SIZE;
	settled = mmaps->copy.span;
	settled.size = min_t(u64, settled.size, ring->size - min_t(u64, overwritten, ring->size));
	if (settled.size < -live.start)
		settled.flags |= PTSNAP_DATA_WRAPPED;
	return settled;
}

static void search_ring(struct search *search, const struct pts_ring *ring)
{
	struct pts_span rest = copy_records(ring);
	struct record record = { .time = local_clock() };

	while (take_record(&rest, &record)) {
		if (record.start.pid != search->tgid)
			continue;
		if (begins_program(&record))
			search->began = max(search->began, record.time);
		else if (record.start.header.type == PERF_RECORD_MMAP2 &&
			 (record.bytes.size > sizeof(mmaps->record) || !add_note(search, &record)))
			raise_to(&complete_from, record.time);
	}
	if (rest.flags & PTSNAP_DATA_WRAPPED)
		search->lost_until = max(search->lost_until, record.time);
}

/*
 * Append to @notes those of the mappings of process @tgid: its HISTORY notes, and @process, whose
 * complete_from is set here.  Returns false if out of memory.  May sleep.
 */
bool pts_mmaps_add_notes(struct list_head *notes, pid_t tgid, struct ptsnap_process *process)
{
	struct search search = { tgid, process->note.stream, LIST_HEAD_INIT(search.notes) };
	const struct pts_events *events;
	struct pts_note *note, *next;
	u64 time;
	int cpu;

	lockdep_assert_held(&pts_cuts_lock);

	for_each_possible_cpu(cpu) {
		events = pts_cuts_events(cpu);
		if (events)
			search_ring(&search, &events->ring[PTSNAP_BUFFER_TASKS]);
		cond_resched();
	}
	process->complete_from =
		max_t(u64, atomic64_read(&complete_from),
		      min_t(u64, atomic64_read(last_change_of(tgid)), search.lost_until));
	/* Older records may be of an earlier program, whose paths are not for this core. */
	list_for_each_entry_safe(note, next, &search.notes, list) {
		memcpy(&time, note->bytes + note->size - sizeof(time), sizeof(time));
		if (time > max(search.began, process->complete_from))
			list_move_tail(&note->list, notes);
	}
	pts_note_list_free(&search.notes);
	return pts_note_add(notes, NT_PTSNAP_PROCESS, &process->note, sizeof(*process), NULL, 0);
}

/* Returns 0 or a negative errno.  The copy is charged to @session.  May sleep. */
int pts_mmaps_create(struct pts_session *session)
{
	mmaps = kvzalloc(sizeof(*mmaps), GFP_KERNEL);
	if (!mmaps)
		return -ENOMEM;
	return pts_kept_reserve(&mmaps->copy, &(struct pts_target){ .session = session },
				PTS_CPU_SIDEBAND_PAGES * PAGE_SIZE, NULL);
}

/* Also undoes a pts_mmaps_create() that failed.  May sleep. */
void pts_mmaps_destroy(void)
{
	if (mmaps)
		pts_kept_free_buffer(&mmaps->copy);
	kvfree(mmaps);
	mmaps = NULL;
}
