// SPDX-License-Identifier: GPL-2.0
/*
 * Starting and stopping the recording of the whole machine.  That has two sessions: one for the
 * CPUs' events, whose end stops it, and one that describes what a thread gets from them.
 */
#include "record/machine/cuts.h"
#include "record/machine/mmaps.h"
#include "record/machine/pieces.h"
#include "record/machine/probes.h"
#include "record/machine/slots.h"
#include "record/machine/whole.h"
#include "record/registry.h"
#include "record/share.h"

/* The threads' session, or NULL.  Changed under pts_cuts_lock. */
static struct pts_session __rcu *threads;

static void destroy_memory(void)
{
	pts_slots_destroy();
	pts_pieces_destroy_room();
	pts_mmaps_destroy();
}

static int start(struct pts_session *session)
{
	int err;

	lockdep_assert_held(&pts_cuts_lock);

	if (rcu_access_pointer(threads))
		return -EEXIST;
	err = pts_mmaps_create(session);
	if (!err)
		err = pts_pieces_create_room(session, (size_t)session->nr_pages * PAGE_SIZE);
	if (!err)
		err = pts_slots_create(session);
	if (!err)
		err = pts_probes_attach();
	if (err) {
		destroy_memory();
		return err;
	}
	kref_get(&session->kref);
	rcu_assign_pointer(threads, session);
	return 0;
}

/*
 * Make @cpus, which has no recorders yet, the session that records the whole machine.  Returns 0 or
 * a negative errno.  May sleep.
 */
int pts_whole_start(struct pts_session *cpus)
{
	struct pts_session *session = pts_session_create_share(cpus);
	int err;

	if (!session)
		return -ENOMEM;
	mutex_lock(&pts_cuts_lock);
	err = start(session);
	mutex_unlock(&pts_cuts_lock);
	pts_session_put(session);
	cpus->is_machine = !err;
	return err;
}

/* Call this as the CPUs' session ends, when none of them is watched any more.  May sleep. */
void pts_whole_stop(void)
{
	struct pts_recorder *recorder;
	struct pts_session *session;

	mutex_lock(&pts_cuts_lock);
	session = rcu_replace_pointer(threads, NULL, lockdep_is_held(&pts_cuts_lock));
	pts_probes_detach();
	synchronize_rcu_expedited();
	destroy_memory();
	mutex_unlock(&pts_cuts_lock);

	pts_for_each_recorder(recorder, 0)
		if (recorder->target.session == session)
			pts_registry_remove(recorder);
	pts_session_put(session);
}

/* Any context. */
bool pts_whole_is_recorded(void)
{
	return rcu_access_pointer(threads);
}

/* Returns a reference to the threads' session, or NULL if the machine is not recorded. */
struct pts_session *pts_whole_get_session(void)
{
	struct pts_session *session;

	rcu_read_lock();
	session = rcu_dereference(threads);
	if (session)
		kref_get(&session->kref);
	rcu_read_unlock();
	return session;
}

/*
 * Give the current thread a recorder, to keep its faults in, and return a reference; or NULL.  It
 * has no events, and lasts until the thread's exit or exec.  May sleep.
 */
struct pts_recorder *pts_whole_register_current(void)
{
	struct pts_session *session = pts_whole_get_session();
	struct pts_recorder *recorder;

	if (!session)
		return NULL;
	recorder = pts_recorder_create(session, current, -1, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	pts_session_put(session);
	if (!recorder || !pts_registry_add(recorder, NULL))
		return recorder;
	pts_recorder_put(recorder);
	return NULL;
}

/* Bring the tape of @kept, a fault of the current thread, up to date.  Its user pays.  May sleep. */
void pts_whole_keep_fault(struct pts_kept *kept, const struct pts_target *target)
{
	struct pts_target payer = *target;

	if (!kept->tape.ring.size) {
		payer.session = pts_session_create_share(target->session);
		if (!payer.session)
			return;
		pts_kept_reserve(&kept->tape, &payer,
				 min_t(size_t, pts_share_pages(&payer) * PAGE_SIZE,
				       PTS_LARGE_SLOT_SIZE),
				 NULL);
		pts_session_put(payer.session);
	}
	local_irq_disable();
	pts_cut(&(struct pts_cut){ .tape = kept->tape.ring.size ? &kept->tape : NULL });
	kept->cut_tsc = pts_cuts_current()->first_tsc;
	local_irq_enable();
}
