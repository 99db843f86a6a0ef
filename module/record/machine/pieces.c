// SPDX-License-Identifier: GPL-2.0
/*
 * Gathering a process's stretches from the CPUs' rings and the slots, and filtering them.  One
 * process is gathered at a time, in room that was set aside, so many crashes at once take no more
 * memory than one.
 *
 * Everything here may sleep, and is called with pts_cuts_lock held.
 */
#include <linux/list_sort.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <asm/cpufeature.h>

#include "filter/filter.h"
#include "record/machine/cuts.h"
#include "record/machine/pieces.h"
#include "record/machine/slots.h"

/* The most that one CPU copies, with its interrupts off. */
#define MAX_COPY_SIZE SZ_1M
/* The pieces may take this much; and half of it before the slots, which every thread needs. */
#define MAX_PIECES_SIZE SZ_64M
/* How many slots of other processes may be read, to learn the processor's habit. */
#define MAX_LESSONS 128

/* A copy of a ring or a slot, one of its stretches in a row, and what the filter makes of that. */
static struct pts_kept_buffer copy;
static u8 *unfiltered, *filtered;

static DEFINE_PER_CPU(struct pts_crossings, crossings);

/* The cores of a hybrid processor differ in whether they defer TIPs. */
static struct pts_crossings *crossings_of(int cpu)
{
	return per_cpu_ptr(&crossings, boot_cpu_has(X86_FEATURE_HYBRID_CPU) ? cpu : 0);
}

void pts_pieces_init(struct pts_pieces *pieces, const struct pts_owner *reader)
{
	*pieces = (struct pts_pieces){ .reader = *reader };
	INIT_LIST_HEAD(&pieces->list);
	xa_init(&pieces->by_tid);
}

/* Two things bound a stretch, either of which would do: its place in the ring, and its times. */
static struct pts_filter_result filter(const struct pts_stretch *stretch, struct pts_span bytes)
{
	struct pts_filter_input input = {
		.trace = unfiltered,
		.size = bytes.size,
		.first_tsc = stretch->first_tsc,
		.last_tsc = stretch->last_tsc,
		.seen = *crossings_of(stretch->cpu),
	};

	pts_span_read(&bytes, unfiltered);
	return pts_filter(&input, filtered, PTS_FILTER_ROOM(copy.ring.size));
}

/* Count the crossings on @tape, whoever's it is, for the CPUs that have not shown their habit. */
static void learn_from(const struct pts_kept_buffer *tape)
{
	struct pts_crossings *known, seen;
	struct pts_span rest, bytes;
	struct pts_stretch stretch;

	for (rest = tape->span; pts_tape_take_newest(&rest, &stretch, &bytes); cond_resched()) {
		known = crossings_of(stretch.cpu);
		if (pts_crossings_are_prompt(known))
			continue;
		seen = filter(&stretch, bytes).seen;
		known->prompt += seen.prompt;
		known->unclear += seen.unclear;
	}
}

static void copy_and_unlock(struct pts_slot *slot)
{
	pts_kept_replace(&copy, slot->tape.span);
	pts_slot_unlock(slot);
	preempt_enable();
}

/* Only one crossing in ten shows the habit, so a process may have too few of its own. */
void pts_pieces_learn(void)
{
	const struct pts_crossings *known = crossings_of(raw_smp_processor_id());
	unsigned int count, index = 0;
	struct pts_slot *slot;

	for (count = 0; count < MAX_LESSONS && !pts_crossings_are_prompt(known); count++) {
		slot = pts_slots_next(0, &index);
		if (!slot)
			break;
		copy_and_unlock(slot);
		learn_from(&copy);
	}
}

/* A piece for which there is no memory leaves a hole, as one that was overwritten does. */
static void add_piece(struct pts_pieces *pieces, const struct pts_stretch *stretch,
		      struct pts_span bytes)
{
	struct pts_filter_result result = filter(stretch, bytes);
	struct pts_piece *piece;

	piece = kvmalloc(struct_size(piece, bytes, result.size), GFP_KERNEL | __GFP_NOWARN);
	if (!piece)
		return;
	piece->stretch = *stretch;
	if (stretch->flags & PTS_STRETCH_HIDDEN)
		piece->stretch.flags &= ~PTS_STRETCH_TORN;
	else if (!result.is_whole)
		piece->stretch.flags |= PTS_STRETCH_TORN;
	piece->size = result.size;
	memcpy(piece->bytes, filtered, result.size);
	list_add(&piece->node, &pieces->list);
	pieces->size += struct_size(piece, bytes, result.size);
}

static bool is_wanted(const struct pts_pieces *pieces, const struct pts_stretch *stretch)
{
	return pts_owner_matches(&stretch->owner, &pieces->reader) &&
	       stretch->epoch == pts_cuts_epoch();
}

/* Add the process's stretches on @tape, which must not change meanwhile. */
void pts_pieces_add_tape(struct pts_pieces *pieces, const struct pts_kept_buffer *tape)
{
	struct pts_span rest, bytes;
	struct pts_stretch stretch;

	learn_from(tape);
	for (rest = tape->span; pts_tape_take_newest(&rest, &stretch, &bytes); cond_resched())
		if (is_wanted(pieces, &stretch) && pieces->size < MAX_PIECES_SIZE)
			add_piece(pieces, &stretch, bytes);
}

/* The current CPU comes first: it has most likely run the thread that crashed. */
static void add_rings(struct pts_pieces *pieces)
{
	int cpu, first = raw_smp_processor_id();

	for_each_cpu_wrap(cpu, cpu_possible_mask, first) {
		pts_tape_erase(&copy);
		pts_cuts_copy(cpu, &pieces->reader, &copy);
		if (pieces->size < MAX_PIECES_SIZE / 2)
			pts_pieces_add_tape(pieces, &copy);
	}
}

static void note_exited(struct pts_pieces *pieces, const struct pts_slot *slot)
{
	unsigned int place = min_t(unsigned int, pieces->nr_exited++, PTS_MAX_EXITED);
	struct pts_exited *exited = pieces->exited;

	for (; place && time_before(exited[place - 1].when, slot->used); place--)
		if (place < PTS_MAX_EXITED)
			exited[place] = exited[place - 1];
	if (place == PTS_MAX_EXITED)
		return;
	exited[place] = (struct pts_exited){ slot->owner, slot->used, slot->own_tid };
	memcpy(exited[place].comm, slot->comm, sizeof(slot->comm));
}

static void add_slots(struct pts_pieces *pieces)
{
	struct pts_slot *slot;
	unsigned int index = 0;

	while ((slot = pts_slots_next(pieces->reader.tgid, &index))) {
		if (slot->use == PTS_USE_EXITED && pts_owner_matches(&slot->owner, &pieces->reader))
			note_exited(pieces, slot);
		copy_and_unlock(slot);
		pts_pieces_add_tape(pieces, &copy);
	}
}

/* Of the copies of one stretch, the longest comes first. */
static int compare(void *unused, const struct list_head *a, const struct list_head *b)
{
	const struct pts_stretch *one = &list_entry(a, struct pts_piece, node)->stretch;
	const struct pts_stretch *other = &list_entry(b, struct pts_piece, node)->stretch;

	if (one->owner.tid != other->owner.tid)
		return one->owner.tid > other->owner.tid;
	if (one->owner.start_time != other->owner.start_time)
		return one->owner.start_time > other->owner.start_time;
	if (one->switches != other->switches)
		return one->switches > other->switches;
	if (one->first_tsc != other->first_tsc)
		return one->first_tsc > other->first_tsc;
	return one->size < other->size;
}

/* Add what the rings and the slots have, and put all in order.  Returns 0 or -ENOMEM. */
int pts_pieces_gather(struct pts_pieces *pieces)
{
	const struct pts_stretch *last = NULL;
	struct pts_piece *piece, *next;

	lockdep_assert_held(&pts_cuts_lock);

	add_rings(pieces);
	add_slots(pieces);
	list_sort(NULL, &pieces->list, compare);
	list_for_each_entry_safe(piece, next, &pieces->list, node) {
		if (!last || last->owner.tid != piece->stretch.owner.tid) {
			if (xa_insert(&pieces->by_tid, piece->stretch.owner.tid, piece, GFP_KERNEL))
				return -ENOMEM;
		} else if (last->first_tsc == piece->stretch.first_tsc) {
			list_del(&piece->node);
			kvfree(piece);
			continue;
		}
		last = &piece->stretch;
	}
	return 0;
}

/* Returns the piece of @thread after @piece, or its first if that is NULL; or else NULL. */
const struct pts_piece *pts_pieces_next(struct pts_pieces *pieces, const struct pts_owner *thread,
					const struct pts_piece *piece)
{
	piece = piece ? list_next_entry(piece, node) : xa_load(&pieces->by_tid, thread->tid);
	if (!piece)
		return NULL;
	/* An earlier thread of the process may have had the same number. */
	list_for_each_entry_from(piece, &pieces->list, node) {
		if (piece->stretch.owner.tid != thread->tid)
			break;
		if (piece->stretch.owner.start_time == thread->start_time)
			return piece;
	}
	return NULL;
}

void pts_pieces_release(struct pts_pieces *pieces)
{
	struct pts_piece *piece, *next;

	list_for_each_entry_safe(piece, next, &pieces->list, node) {
		kvfree(piece);
		cond_resched();
	}
	xa_destroy(&pieces->by_tid);
}

/* Set room aside for rings of @ring_size.  Returns 0 or a negative errno. */
int pts_pieces_create_room(struct pts_session *session, size_t ring_size)
{
	size_t size = clamp_t(size_t, 2 * ring_size, PTS_LARGE_SLOT_SIZE, MAX_COPY_SIZE);
	int err;

	unfiltered = vmalloc(size);
	filtered = vmalloc(PTS_FILTER_ROOM(size));
	if (!unfiltered || !filtered)
		return -ENOMEM;
	err = pts_kept_reserve(&copy, &(struct pts_target){ .session = session }, size, NULL);
	/* No tape may be larger than this one. */
	return err ?: copy.ring.size < size ? -ENOSPC : 0;
}

/* Also undoes a pts_pieces_create_room() that failed. */
void pts_pieces_destroy_room(void)
{
	pts_kept_free_buffer(&copy);
	vfree(unfiltered);
	vfree(filtered);
	unfiltered = NULL;
	filtered = NULL;
}
