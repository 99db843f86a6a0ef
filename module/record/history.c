// SPDX-License-Identifier: GPL-2.0
/*
 * Saving a thread's records of mappings before its sideband overwrites them, or goes with the
 * thread.  Without them, a library that was replaced would be decoded as its successor.  Where
 * records must be dropped after all, their addresses and times are kept, to be shown as gaps.
 *
 * Relies on perf waking an event's waitq each time that half of its ring has been written,
 * as it does for poll().
 *
 * Everything here may sleep, unless it says otherwise.
 */
#include <linux/sched/clock.h>
#include <linux/slab.h>

#include "notes/directory.h"
#include "notes/note.h"
#include "record/forgotten.h"
#include "record/history.h"
#include "record/jobs.h"
#include "record/registry.h"

/* Room for about 1,000 records. */
#define MAX_PAGES 32

#define NOTE_HEAD (PTS_NOTE_HEAD + sizeof(struct ptsnap_note))
#define RECORDS_PER_PAGE_SIZE (PAGE_SIZE - sizeof(struct pts_note) - NOTE_HEAD - 8)

/* One HISTORY note.  It is larger than a page only if it has a single record. */
struct history_page {
	struct list_head list;
	struct list_head notes;
	struct pts_charge charge;
};

/* The start of a PERF_RECORD_MMAP2. */
struct mmap_record {
	struct perf_event_header header;
	u32 pid, tid;
	u64 address, size;
} __packed;

void pts_history_init(struct pts_history *history, u64 id)
{
	history->id = id;
	mutex_init(&history->lock);
	INIT_LIST_HEAD(&history->pages);
	INIT_LIST_HEAD(&history->vmcore_notes);
}

/* Note what the @size bytes of @records said, since they are about to be dropped. */
static void forget(struct pts_history *history, const u8 *records, size_t size)
{
	const struct mmap_record *record;
	size_t offset;
	u64 time;

	for (offset = 0; offset < size; offset += record->header.size) {
		record = (const void *)records + offset;
		memcpy(&time, records + offset + record->header.size - sizeof(time), sizeof(time));
		if (record->header.type != PERF_RECORD_MMAP2 || !history->forgotten) {
			history->complete_from = max(history->complete_from, time);
			continue;
		}
		history->nr_forgotten =
			pts_forgotten_add(history->forgotten, history->nr_forgotten,
					  (struct ptsnap_forgotten){ record->address,
								     record->address + record->size,
								     time, time });
	}
}

static void withdraw(struct list_head *notes)
{
	pts_directory_withdraw(notes);
	pts_note_list_free(notes);
}

static void publish(struct list_head *notes)
{
	struct pts_note_packer packer = {};

	pts_note_list_pack(notes, &packer);
	pts_directory_publish(notes);
}

static void drop_page(struct pts_history *history, struct history_page *page)
{
	const struct pts_note *note = list_first_entry(&page->notes, struct pts_note, list);

	forget(history, note->bytes + NOTE_HEAD, note->size - NOTE_HEAD);
	withdraw(&page->notes);
	pts_charge_release(&page->charge);
	list_del(&page->list);
	history->nr_pages--;
	kfree(page);
}

static void add_page(const struct pts_target *target, const u8 *records, size_t size)
{
	struct pts_history *history = &target->process->history;
	struct ptsnap_note header = { .stream = history->id };
	struct history_page *page = kzalloc(sizeof(*page), GFP_KERNEL);

	if (history->nr_pages == MAX_PAGES)
		drop_page(history, list_first_entry(&history->pages, struct history_page, list));
	if (!page ||
	    pts_charge_take(&page->charge, target->session, target->task, PAGE_ALIGN(size)))
		goto free_page;
	INIT_LIST_HEAD(&page->notes);
	if (!pts_note_add(&page->notes, NT_PTSNAP_HISTORY, &header, sizeof(header), records, size))
		goto refund;
	publish(&page->notes);
	list_add_tail(&page->list, &history->pages);
	history->nr_pages++;
	return;
refund:
	pts_charge_release(&page->charge);
free_page:
	kfree(page);
	forget(history, records, size);
}

static bool add_process_note(const struct pts_history *history, struct list_head *notes,
			     u64 dropped_threads)
{
	struct ptsnap_process fixed = {
		.note.stream = history->id,
		.complete_from = history->complete_from,
		.dropped_threads = dropped_threads,
	};

	return pts_note_add(notes, NT_PTSNAP_PROCESS, &fixed.note, sizeof(fixed),
			    history->forgotten,
			    history->nr_forgotten * sizeof(*history->forgotten));
}

/* Make the table of forgotten ranges, if there is memory for it and its note. */
static void prepare_table(const struct pts_target *target)
{
	struct pts_history *history = &target->process->history;

	if (history->forgotten ||
	    pts_charge_take(&history->charge, target->session, target->task, 2 * PAGE_SIZE))
		return;
	history->forgotten = kmalloc_array(PTS_MAX_FORGOTTEN + 1, sizeof(*history->forgotten),
					   GFP_KERNEL);
	if (!history->forgotten)
		pts_charge_release(&history->charge);
}

static bool changes_code(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_MMAP2 ||
	       (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC));
}

/* Add those of the @size bytes of @records that change the code.  They are moved together. */
static void add_records(const struct pts_target *target, u8 *records, size_t size)
{
	struct perf_event_header header;
	size_t offset, gathered = 0;

	for (offset = 0; offset + sizeof(header) <= size; offset += header.size) {
		memcpy(&header, records + offset, sizeof(header));
		if (header.size < sizeof(header) || header.size > size - offset)
			break;
		if (!changes_code(&header) || header.size < sizeof(struct mmap_record))
			continue;
		prepare_table(target);
		if (gathered && gathered + header.size > RECORDS_PER_PAGE_SIZE) {
			add_page(target, records, gathered);
			gathered = 0;
		}
		memmove(records + gathered, records + offset, header.size);
		gathered += header.size;
	}
	if (gathered)
		add_page(target, records, gathered);
}

/*
 * Add what is new in a thread's sideband to the history of its process.  The caller is that
 * thread, or has paused @events.
 */
void pts_history_drain(const struct pts_target *target, struct pts_events *events)
{
	const struct pts_ring *ring = &events->ring[PTSNAP_BUFFER_TASKS];
	struct pts_history *history = &target->process->history;
	struct pts_span span;
	u8 *records;

	mutex_lock(&history->lock);
	span = pts_span_of_records(ring);
	if (span.start == events->drained)
		goto unlock;
	span.size = min_t(u64, events->drained - span.start, ring->size);
	records = kmalloc(span.size, GFP_KERNEL | __GFP_NOWARN);
	if (!records || events->drained - span.start > ring->size)
		history->complete_from = local_clock();
	events->drained = span.start;
	if (records) {
		pts_span_read(&span, records);
		add_records(target, records, span.size);
		kfree(records);
	}
	/* Without this note, the reader of a vmcore takes whatever a ring overwrote as lost. */
	withdraw(&history->vmcore_notes);
	if (history->forgotten && add_process_note(history, &history->vmcore_notes, 0))
		publish(&history->vmcore_notes);
unlock:
	mutex_unlock(&history->lock);
}

/* Runs in perf's irq_work, when half of a thread's sideband is new. */
static int request_drain(struct wait_queue_entry *waiter, unsigned int mode, int flags, void *key)
{
	struct pts_recorder *recorder = pts_registry_get_task(waiter->private);

	if (recorder)
		pts_jobs_request(recorder, PTS_JOB_DRAIN);
	pts_recorder_put(recorder);
	return 0;
}

/* Have the thread of @events drain its sideband in time, until pts_history_unwatch(). */
void pts_history_watch(struct pts_events *events)
{
	struct perf_event *event = events->event[PTSNAP_BUFFER_TASKS];

	init_waitqueue_func_entry(&events->waiter, request_drain);
	events->waiter.private = event->hw.target;
	add_wait_queue(&event->waitq, &events->waiter);
}

void pts_history_unwatch(struct pts_events *events)
{
	if (events->waiter.func)
		remove_wait_queue(&events->event[PTSNAP_BUFFER_TASKS]->waitq, &events->waiter);
}

/* Append the PROCESS and HISTORY notes to @notes.  Returns false if out of memory. */
bool pts_history_add_notes(struct pts_history *history, struct list_head *notes,
			   u64 dropped_threads)
{
	struct history_page *page;
	bool added;

	mutex_lock(&history->lock);
	added = add_process_note(history, notes, dropped_threads);
	list_for_each_entry(page, &history->pages, list)
		added = added && pts_note_list_copy(notes, &page->notes);
	mutex_unlock(&history->lock);
	return added;
}

/* Free all that @history holds, and leave it as new. */
void pts_history_clear(struct pts_history *history)
{
	struct history_page *page, *next;

	mutex_lock(&history->lock);
	withdraw(&history->vmcore_notes);
	kfree(history->forgotten);
	history->forgotten = NULL;
	history->nr_forgotten = 0;
	list_for_each_entry_safe(page, next, &history->pages, list)
		drop_page(history, page);
	history->complete_from = 0;
	pts_charge_release(&history->charge);
	mutex_unlock(&history->lock);
}
