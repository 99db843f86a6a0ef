// SPDX-License-Identifier: GPL-2.0
/* Making, filling and freeing kept traces.  Everything here may sleep, unless it says otherwise. */
#include <linux/cred.h>
#include <linux/instrumented.h>
#include <linux/log2.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>

#include "notes/directory.h"
#include "notes/note.h"
#include "record/events.h"
#include "record/kept.h"

static void free_pages_of(struct pts_ring *ring)
{
	size_t page;

	for (page = 0; page < ring->size / PAGE_SIZE; page++)
		free_page((unsigned long)ring->pages[page]);
	kvfree(ring->pages);
	*ring = (struct pts_ring){};
}

/* Undo pts_kept_reserve(), if it was called. */
void pts_kept_free_buffer(struct pts_kept_buffer *buffer)
{
	free_pages_of(&buffer->ring);
	pts_charge_release(&buffer->charge);
}

static void free_kept(struct pts_release *release)
{
	struct pts_kept *kept = container_of(release, struct pts_kept, release);
	int i;

	pts_directory_withdraw(&kept->vmcore_notes);
	pts_note_list_free(&kept->vmcore_notes);
	for (i = 0; i < ARRAY_SIZE(kept->buffers); i++)
		pts_kept_free_buffer(&kept->buffers[i]);
	pts_kept_free_buffer(&kept->tape);
	put_cred(kept->cred);
	kfree(kept);
}

/* Returns an empty kept trace of @target, dated now, for pts_kept_put(); or NULL. */
struct pts_kept *pts_kept_create(const struct pts_target *target, enum ptsnap_kept_reason reason)
{
	struct pts_kept *kept = kzalloc(sizeof(*kept), GFP_KERNEL | __GFP_NOWARN);

	if (!kept)
		return NULL;
	kref_init(&kept->kref);
	kept->release.free = free_kept;
	INIT_LIST_HEAD(&kept->vmcore_notes);
	kept->note.note.stream = target->id;
	kept->note.id = pts_session_new_id();
	kept->note.reason = reason;
	kept->note.time = local_clock();
	kept->note.cpu = -1;
	kept->note.tid = -1;
	return kept;
}

static void queue_release(struct kref *kref)
{
	pts_reaper_queue(&container_of(kref, struct pts_kept, kref)->release);
}

/* Drop a reference to @kept, which may be NULL.  Any context but NMI. */
void pts_kept_put(struct pts_kept *kept)
{
	if (kept)
		kref_put(&kept->kref, queue_release);
}

/* A copy is never worth killing a process for. */
static int allocate_pages_of(struct pts_ring *ring, size_t size)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN;

	ring->pages = kvcalloc(size / PAGE_SIZE, sizeof(*ring->pages), GFP_KERNEL | __GFP_NOWARN);
	if (!ring->pages)
		return -ENOMEM;
	for (; ring->size < size; ring->size += PAGE_SIZE) {
		ring->pages[ring->size / PAGE_SIZE] = (void *)__get_free_page(gfp);
		if (!ring->pages[ring->size / PAGE_SIZE]) {
			free_pages_of(ring);
			return -ENOMEM;
		}
	}
	return 0;
}

/*
 * Give an empty @buffer room for @size bytes or, if memory is short, for fewer.  It is charged
 * to @target, or taken out of @payer if that is given.  Returns 0 or a negative errno.
 */
int pts_kept_reserve(struct pts_kept_buffer *buffer, const struct pts_target *target, size_t size,
		     struct pts_charge *payer)
{
	int err;

	for (size = roundup_pow_of_two(max(size, PAGE_SIZE));; size /= 2) {
		err = payer ? 0 :
			      pts_charge_take(&buffer->charge, target->session, target->task, size);
		if (!err)
			err = allocate_pages_of(&buffer->ring, size);
		if (!err)
			break;
		pts_charge_release(&buffer->charge);
		if (size <= PTS_KEPT_MIN_SIZE)
			return err;
	}
	if (payer)
		pts_charge_move(&buffer->charge, payer, size);
	buffer->span = (struct pts_span){ &buffer->ring };
	return 0;
}

/* As memcpy(), but by words on every processor: this runs at each task switch, mostly on short runs. */
static void copy_words(void *to, const void *from, size_t size)
{
	size_t count = size / sizeof(u64);

	instrument_write(to, size);
	instrument_read(from, size);
	asm volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
	count = size % sizeof(u64);
	asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
}

/* Append @size bytes to @buffer, over its oldest if it is full.  Any context. */
void pts_kept_write(struct pts_kept_buffer *buffer, const void *data, size_t size)
{
	struct pts_span *span = &buffer->span;
	struct pts_span rest = { &buffer->ring, span->start + span->size, size };
	size_t offset, piece;
	const void *place;

	for (offset = 0; offset < size; offset += piece) {
		piece = pts_span_chunk(&rest, offset, &place);
		copy_words((void *)place, data + offset, piece);
	}
	span->size += size;
	if (span->size > buffer->ring.size) {
		pts_span_drop_oldest(span, span->size - buffer->ring.size);
		span->flags |= PTSNAP_DATA_WRAPPED;
	}
}

/* Append to @buffer as much of the end of @span as it can hold.  Any context. */
void pts_kept_append(struct pts_kept_buffer *buffer, struct pts_span span)
{
	size_t offset, size;
	const void *data;

	if (span.size > buffer->ring.size) {
		pts_span_drop_oldest(&span, span.size - buffer->ring.size);
		buffer->span.flags |= PTSNAP_DATA_WRAPPED;
	}
	for (offset = 0; offset < span.size; offset += size) {
		size = pts_span_chunk(&span, offset, &data);
		pts_kept_write(buffer, data, size);
	}
}

/* As pts_kept_append(), but to an emptied @buffer, from the start of its ring. */
void pts_kept_replace(struct pts_kept_buffer *buffer, struct pts_span span)
{
	buffer->span = (struct pts_span){ &buffer->ring, .flags = span.flags };
	pts_kept_append(buffer, span);
}

/* Have the KEPT note of a published trace say what @kept holds now.  Any context. */
void pts_kept_update_note(struct pts_kept *kept)
{
	struct pts_note *note = list_first_entry(&kept->vmcore_notes, struct pts_note, list);
	int i;

	for (i = 0; i < ARRAY_SIZE(kept->buffers); i++)
		kept->note.sizes[i] = kept->buffers[i].span.size;
	pts_note_format(note->bytes, NT_PTSNAP_KEPT, &kept->note.note, sizeof(kept->note));
}

/* Put @kept into the directory, for a vmcore.  Returns 0 or -ENOMEM. */
int pts_kept_publish(struct pts_kept *kept)
{
	struct list_head *notes = &kept->vmcore_notes;
	struct pts_note_packer packer = {};
	int i, err = 0;

	if (!pts_note_add(notes, NT_PTSNAP_KEPT, &kept->note.note, sizeof(kept->note), NULL, 0))
		return -ENOMEM;
	for (i = 0; i < ARRAY_SIZE(kept->buffers) && !err; i++)
		err = pts_ring_add_notes(&kept->buffers[i].ring, notes, NT_PTSNAP_KEPT_RING,
					 kept->note.id, i);
	if (err) {
		pts_note_list_free(notes);
		return err;
	}
	pts_note_list_pack(notes, &packer);
	pts_kept_update_note(kept);
	pts_directory_publish(notes);
	return 0;
}

void pts_kept_set_cred(struct pts_kept *kept, const struct cred *cred)
{
	if (kept->cred == cred)
		return;
	put_cred(kept->cred);
	kept->cred = get_cred(cred);
}

/* Has @task the privilege that @kept was traced with?  If not, it is for other eyes. */
bool pts_kept_is_for(const struct pts_kept *kept, struct task_struct *task)
{
	const struct cred *then = kept->cred, *now;
	bool same;

	if (!then)
		return true;
	rcu_read_lock();
	now = __task_cred(task);
	same = uid_eq(then->uid, now->uid) && uid_eq(then->euid, now->euid) &&
	       gid_eq(then->gid, now->gid) && gid_eq(then->egid, now->egid) &&
	       then->user_ns == now->user_ns &&
	       !memcmp(&then->cap_permitted, &now->cap_permitted, sizeof(now->cap_permitted));
	rcu_read_unlock();
	return same;
}
