// SPDX-License-Identifier: GPL-2.0
/*
 * A snapshot of one process, from the recording of the whole machine.  Each thread gets an ordinary
 * stream.  No trace stays paused: the streams are filtered copies, which the current user pays for.
 *
 * Everything here may sleep.
 */
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "notes/note.h"
#include "record/budget.h"
#include "record/machine/cuts.h"
#include "record/machine/join.h"
#include "record/machine/mmaps.h"
#include "record/machine/whole.h"
#include "record/registry.h"
#include "save/snapshot.h"

/* Fill @threads with references to at most @max threads, from @first on, and return how many. */
static unsigned int get_threads(struct task_struct *first, struct task_struct **threads,
				unsigned int max)
{
	struct task_struct *thread;
	unsigned int count = 1;

	threads[0] = get_task_struct(first);
	rcu_read_lock();
	for_each_thread(first, thread)
		if (thread != first && count < max && !(thread->flags & PF_NO_USER_MODE))
			threads[count++] = get_task_struct(thread);
	rcu_read_unlock();
	return count;
}

/* A thread has a registered recorder only if it has taken a fault. */
static void add_thread(struct pts_snapshot *snapshot, struct task_struct *thread)
{
	struct pts_recorder *recorder = pts_registry_get_task(thread);

	if (!recorder)
		recorder = pts_recorder_create(snapshot->payer, thread, -1, GFP_KERNEL);
	if (recorder)
		pts_snapshot_add(snapshot, recorder);
}

/*
 * As pts_snapshot_create(), but with a stream for each thread of the process of @first, which comes
 * first.  Returns an ERR_PTR() on failure: -ENODEV if the machine is not recorded.
 */
struct pts_snapshot *pts_snapshot_create_from_machine(struct task_struct *first,
						      struct pid_namespace *ns, bool for_core)
{
	struct pts_session *session = pts_whole_get_session();
	unsigned int i, count = max(get_nr_threads(first), 1);
	struct pts_snapshot *snapshot;
	struct task_struct **threads;

	if (!session)
		return ERR_PTR(-ENODEV);
	threads = kvmalloc_array(count, sizeof(*threads), GFP_KERNEL | __GFP_NOWARN);
	snapshot = threads ? pts_snapshot_create(count + PTS_MAX_EXITED, ns, for_core) : NULL;
	if (snapshot) {
		snapshot->payer = pts_session_create_share(session);
		count = get_threads(first, threads, count);
	}
	for (i = 0; snapshot && i < count; i++) {
		if (snapshot->payer && (!i || snapshot->nr_streams))
			add_thread(snapshot, threads[i]);
		put_task_struct(threads[i]);
		cond_resched();
	}
	kvfree(threads);
	pts_session_put(session);
	if (snapshot && snapshot->nr_streams)
		return snapshot;
	if (snapshot)
		pts_snapshot_destroy(snapshot);
	return ERR_PTR(-ENOMEM);
}

/**
 * struct job - a snapshot that is being taken
 * @snapshot: the snapshot
 * @pieces: what is left of its process's flow
 * @payer: who pays for the copies
 * @guarantor: for a core, the session that pays for the first thread if @payer cannot; or NULL
 * @common: what the STREAM notes have in common
 * @is_lent: no CPU is recorded at present
 * @nr_described: how many STREAM notes there are
 */
struct job {
	struct pts_snapshot *snapshot;
	struct pts_pieces pieces;
	struct pts_target payer;
	struct pts_session *guarantor;
	struct ptsnap_stream common;
	bool is_lent;
	unsigned int nr_described;
};

/* Is it other tasks' doing that the thread's history begins where it does? */
static bool was_crowded_out(const struct job *job, const struct pts_join *join, bool began_torn)
{
	const struct pts_session *session = job->payer.session;

	return join->lost_start && join->unfiltered_size < session->nr_pages * PAGE_SIZE / 2 &&
	       (began_torn || join->thread.start_time >= session->start_time);
}

/* Give @stream its trace, in a part for each fault and one for the rest, and the note @fixed. */
static int fill_stream(struct job *job, struct pts_snapshot_stream *stream, struct pts_join *join,
		       struct ptsnap_stream *fixed)
{
	struct pts_snapshot_kept *fault;
	bool began_torn;
	int err;

	pts_join_begin(join);
	began_torn = join->next && (join->next->stretch.flags & PTS_STRETCH_TORN);
	for (fault = stream->kept; fault < stream->kept + stream->nr_kept; fault++) {
		pts_join_until(join, fault->kept->cut_tsc, &job->payer, &fault->filtered);
		fault->spans[PTSNAP_BUFFER_PT] = fault->filtered.span;
		fault->note.flags |= PTSNAP_KEPT_GOES_ON;
	}
	err = pts_join_until(join, U64_MAX, &job->payer, &stream->filtered);
	stream->spans[PTSNAP_BUFFER_PT] = stream->filtered.span;

	if (err) {
		fixed->skip = pts_budget_skip_reason(err);
		fixed->error = -err;
	} else if (!join->has_flow) {
		fixed->skip = job->is_lent ? PTSNAP_SKIP_BUSY : PTSNAP_SKIP_OVERWRITTEN;
	} else if (was_crowded_out(job, join, began_torn)) {
		fixed->flags |= PTSNAP_STREAM_OVERWRITTEN;
	}
	fixed->note.stream = stream->id;
	job->nr_described++;
	return pts_note_add(&stream->notes, NT_PTSNAP_STREAM, &fixed->note, sizeof(*fixed), NULL,
			    0) ?
		       0 :
		       -ENOMEM;
}

static bool has_left_slot(const struct job *job, const struct task_struct *task)
{
	unsigned int i;

	for (i = 0; i < min_t(unsigned int, job->pieces.nr_exited, PTS_MAX_EXITED); i++)
		if (job->pieces.exited[i].owner.tid == task->pid &&
		    job->pieces.exited[i].owner.start_time == task->start_time)
			return true;
	return false;
}

static int fill_thread(struct job *job, struct pts_snapshot_stream *stream)
{
	struct task_struct *task = stream->recorder->target.task;
	struct ptsnap_stream fixed = job->common;
	struct pts_join join = {
		.pieces = &job->pieces,
		.thread = { .start_time = task->start_time, .tid = task->pid },
		.guarantor = stream == job->snapshot->streams ? job->guarantor : NULL,
		.switches = stream->switches,
	};

	stream->id = stream->recorder->target.id;
	fixed.tid = task_pid_nr_ns(task, job->snapshot->ns);
	get_task_comm(fixed.comm, task);
	if (stream != job->snapshot->streams && (!fixed.tid || has_left_slot(job, task))) {
		while (stream->nr_kept)
			pts_kept_put(stream->kept[--stream->nr_kept].kept);
		return 0;
	}
	if ((READ_ONCE(task->flags) & (PF_EXITING | PF_SIGNALED)) == PF_EXITING) {
		fixed.flags |= PTSNAP_STREAM_EXITED;
		join.switches = 0;
	}
	return fill_stream(job, stream, &join, &fixed);
}

/* The numbers of a thread that has gone are known in two PID namespaces: the first, and its own. */
static int add_exited(struct job *job, const struct pts_exited *exited)
{
	struct pts_join join = { .pieces = &job->pieces, .thread = exited->owner };
	struct pts_snapshot *snapshot = job->snapshot;
	struct ptsnap_stream fixed = job->common;
	struct pts_snapshot_stream *stream = &snapshot->streams[snapshot->nr_streams];

	pts_snapshot_add(snapshot, NULL);
	stream->id = pts_session_new_id();
	fixed.flags |= PTSNAP_STREAM_EXITED;
	fixed.tid = snapshot->ns == &init_pid_ns ? exited->owner.tid : exited->own_tid;
	memcpy(fixed.comm, exited->comm, sizeof(fixed.comm));
	return fill_stream(job, stream, &join, &fixed);
}

/* Note how far the thread has run, and take its faults.  Its pieces are gathered after that. */
static int prepare_thread(struct job *job, struct pts_snapshot_stream *stream)
{
	struct task_struct *task = stream->recorder->target.task;

	stream->switches = pts_switches_of(task);
	if (stream->switches && !pts_task_is_on_cpu(task))
		stream->switches--;
	return pts_snapshot_take_kept(job->snapshot, stream);
}

static int gather(struct job *job, struct ptsnap_process *process)
{
	struct pts_snapshot *snapshot = job->snapshot;
	struct pts_snapshot_stream *stream;
	unsigned int i;
	int cpu, err;

	lockdep_assert_held(&pts_cuts_lock);

	if (!pts_whole_is_recorded())
		return -ENODEV;
	pts_pieces_learn();
	job->is_lent = true;
	for_each_possible_cpu(cpu)
		job->is_lent &= !pts_cuts_events(cpu);
	for (stream = snapshot->streams; stream < snapshot->streams + snapshot->nr_streams;
	     stream++)
		for (i = 0; i < stream->nr_kept; i++)
			pts_pieces_add_tape(&job->pieces, &stream->kept[i].kept->tape);
	err = pts_pieces_gather(&job->pieces);
	process->dropped_threads = job->pieces.nr_exited -
				   min_t(unsigned int, job->pieces.nr_exited, PTS_MAX_EXITED);
	if (!err && !pts_mmaps_add_notes(&snapshot->notes, job->pieces.reader.tgid, process))
		err = -ENOMEM;
	return err;
}

/* The pieces are freed under the lock, so that only one process has any. */
static int fill_streams(struct job *job, struct ptsnap_process *process)
{
	struct pts_snapshot *snapshot = job->snapshot;
	unsigned int i, nr_threads = snapshot->nr_streams;
	int err;

	if (mutex_lock_killable(&pts_cuts_lock))
		return -EINTR;
	err = gather(job, process);
	for (i = 0; i < nr_threads && !err; i++) {
		err = fill_thread(job, &snapshot->streams[i]);
		cond_resched();
	}
	for (i = 0; i < job->pieces.nr_exited - process->dropped_threads && !err; i++)
		err = add_exited(job, &job->pieces.exited[i]);
	pts_pieces_release(&job->pieces);
	mutex_unlock(&pts_cuts_lock);
	return err;
}

/*
 * As pts_snapshot_take(), for a snapshot from pts_snapshot_create_from_machine().  It gets what ran
 * in the program and with the rights that @reader has now.  The caller keeps that from exec.
 */
int pts_snapshot_take_from_machine(struct pts_snapshot *snapshot, struct task_struct *reader,
				   struct mm_struct *mm, struct ptsnap_cause *cause)
{
	struct job *job = kzalloc(sizeof(*job), GFP_KERNEL);
	struct ptsnap_process process = {};
	struct pts_owner owner;
	unsigned int i;
	int err = 0;

	if (!job)
		return -ENOMEM;
	rcu_read_lock();
	owner = pts_owner_of(reader);
	owner.tid = 0;
	owner.start_time = pid_alive(reader) ? reader->group_leader->start_time : U64_MAX;
	rcu_read_unlock();
	pts_pieces_init(&job->pieces, &owner);
	job->snapshot = snapshot;
	job->payer = snapshot->streams[0].recorder->target;
	job->payer.session = snapshot->payer;
	job->payer.task = current;
	job->guarantor = snapshot->for_core ? pts_whole_get_session() : NULL;
	pts_events_describe(&snapshot->streams[0].recorder->target, NULL, snapshot->ns,
			    &job->common);
	job->common.flags = PTSNAP_STREAM_USER | PTSNAP_STREAM_MACHINE;
	job->common.config = snapshot->payer->attr.config;
	job->common.ring_size = (u64)snapshot->payer->nr_pages * PAGE_SIZE;
	process.note.stream = job->common.process;

	for (i = 0; i < snapshot->nr_streams && !err; i++)
		err = prepare_thread(job, &snapshot->streams[i]);
	if (!err)
		err = fill_streams(job, &process);
	cause->nr_streams = job->nr_described;
	if (job->guarantor)
		pts_session_put(job->guarantor);
	kfree(job);
	return err ?: pts_snapshot_finish(snapshot, mm, cause);
}
