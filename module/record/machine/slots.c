// SPDX-License-Identifier: GPL-2.0
/*
 * A busy CPU overwrites its ring within milliseconds.  So the end of each stretch is copied to its
 * thread's small slot, and a crash to a large one.  The hooks that copy cannot allocate or wait, so
 * the slots are made beforehand, and are found as in a set-associative cache.
 *
 * All but the last three functions run in any context but NMI, with preemption off.
 */
#include <linux/jiffies.h>
#include <linux/moduleparam.h>
#include <linux/slab.h>

#include "record/events.h"
#include "record/machine/slots.h"

#define SMALL_WAYS 8
#define MAX_LARGE_SLOTS 64U

static unsigned int machine_mb = 48;
module_param(machine_mb, uint, 0644);
MODULE_PARM_DESC(
	machine_mb,
	"Memory for threads that sleep, exit or crash while the machine is recorded (default 48)");

/* The large slots, and then the small ones.  They change only while no hook can run. */
static struct pts_slot *slots;
static unsigned int nr_large, nr_small_sets;

static unsigned int nr_slots(void)
{
	return nr_large + nr_small_sets * SMALL_WAYS;
}

/* Returns the first of the slots among which that of @owner must be, and sets @end. */
static struct pts_slot *find_set(const struct pts_owner *owner, enum pts_use use,
				 struct pts_slot **end)
{
	struct pts_slot *first = slots + nr_large;

	if (use > PTS_USE_ALIVE) {
		*end = first;
		return slots;
	}
	first += (size_t)reciprocal_scale(hash_32(owner->tid, 32), nr_small_sets) * SMALL_WAYS;
	*end = first + SMALL_WAYS;
	return first;
}

static bool holds(const struct pts_slot *slot, const struct pts_owner *owner, enum pts_use use)
{
	/* Without the slot's lock, the answer is only a hint. */
	return data_race(slot->owner.tid == owner->tid && slot->use == use &&
			 slot->owner.start_time == owner->start_time);
}

static bool try_lock(struct pts_slot *slot)
{
	return !atomic_xchg(&slot->busy, 1);
}

/* Lock the slot of @owner for @use, and return it.  Sets @is_busy if that fails for the lock. */
static struct pts_slot *find(const struct pts_owner *owner, enum pts_use use, bool *is_busy)
{
	struct pts_slot *end, *slot = find_set(owner, use, &end);

	while (slot < end && !holds(slot, owner, use))
		slot++;
	*is_busy = slot < end && !try_lock(slot);
	if (slot == end || *is_busy)
		return NULL;
	if (holds(slot, owner, use))
		return slot;
	pts_slot_unlock(slot);
	return NULL;
}

/* Returns the slot that @owner has for @use, locked; or NULL. */
struct pts_slot *pts_slots_find(const struct pts_owner *owner, enum pts_use use)
{
	bool is_busy;

	return find(owner, use, &is_busy);
}

static bool gives_way_first(const struct pts_slot *a, const struct pts_slot *b)
{
	/* A stale answer only evicts a slot a little early. */
	return data_race(a->use != b->use ? a->use < b->use : time_before(a->used, b->used));
}

/* As pts_slots_find(), but if @owner has no such slot, it gets an empty one. */
struct pts_slot *pts_slots_claim(const struct pts_owner *owner, enum pts_use use)
{
	struct pts_slot *slot, *other, *end;
	bool is_busy;

	slot = find(owner, use, &is_busy);
	if (!slot && !is_busy) {
		for (other = find_set(owner, use, &end); other < end; other++)
			if (!atomic_read(&other->busy) && (!slot || gives_way_first(other, slot)))
				slot = other;
		/* If the slot changes before we lock it, one thread's copy is lost, and no more. */
		if (!slot || data_race(slot->use) > use || !try_lock(slot))
			return NULL;
		slot->use = use;
		pts_tape_erase(&slot->tape);
	}
	if (slot) {
		slot->owner = *owner;
		slot->used = jiffies;
	}
	return slot;
}

void pts_slots_free(const struct pts_owner *owner, enum pts_use use)
{
	struct pts_slot *slot = pts_slots_find(owner, use);

	if (slot) {
		slot->use = PTS_USE_NONE;
		pts_slot_unlock(slot);
	}
}

/*
 * Returns the first slot from *@index on that a thread of process @tgid has, or of any if that
 * is 0; or NULL.  It is locked, and preemption is off.  The large ones come first.  May sleep.
 */
struct pts_slot *pts_slots_next(pid_t tgid, unsigned int *index)
{
	struct pts_slot *slot;

	while (*index < nr_slots()) {
		slot = &slots[(*index)++];
		/* This spares most locks, and is checked again under the lock. */
		if (data_race(!slot->use || (tgid && slot->owner.tgid != tgid)))
			continue;
		preempt_disable();
		/* Whoever has the lock is copying, on another CPU. */
		while (!try_lock(slot))
			cpu_relax();
		if (slot->use && (!tgid || slot->owner.tgid == tgid))
			return slot;
		pts_slot_unlock(slot);
		preempt_enable();
	}
	return NULL;
}

/* Make the slots, and charge them to @session.  Returns 0 or a negative errno.  May sleep. */
int pts_slots_create(struct pts_session *session)
{
	size_t size = min((size_t)READ_ONCE(machine_mb) * SZ_1M, totalram_pages() / 16 * PAGE_SIZE);
	struct pts_target target = { .session = session };
	unsigned int i;
	int err = 0;

	size = max_t(size_t, size, SZ_1M);
	nr_large = min_t(size_t, size / 3 / PTS_LARGE_SLOT_SIZE, MAX_LARGE_SLOTS);
	nr_small_sets = (size - (size_t)nr_large * PTS_LARGE_SLOT_SIZE) / PTS_SMALL_SLOT_SIZE /
			SMALL_WAYS;
	slots = kvcalloc(nr_slots(), sizeof(*slots), GFP_KERNEL | __GFP_NOWARN);
	if (!slots)
		return -ENOMEM;
	for (i = 0; i < nr_slots() && !err; i++) {
		err = pts_kept_reserve(&slots[i].tape, &target,
				       i < nr_large ? PTS_LARGE_SLOT_SIZE : PTS_SMALL_SLOT_SIZE,
				       NULL);
		cond_resched();
	}
	return err;
}

/* Also undoes a pts_slots_create() that failed.  May sleep. */
void pts_slots_destroy(void)
{
	unsigned int i;

	for (i = 0; slots && i < nr_slots(); i++) {
		pts_kept_free_buffer(&slots[i].tape);
		cond_resched();
	}
	kvfree(slots);
	slots = NULL;
}
