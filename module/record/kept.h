/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A kept trace is a copy of a ring, made at a moment that the ring would soon lose: a fault,
 * an exit, an oops or the start of a stall.
 */
#ifndef PTSNAP_RECORD_KEPT_H
#define PTSNAP_RECORD_KEPT_H

#include "record/charge.h"
#include "record/reaper.h"
#include "record/span.h"

struct pts_target;

/* A copy is halved down to this size before it is given up. */
#define PTS_KEPT_MIN_SIZE (4 * PAGE_SIZE)

/**
 * struct pts_kept_buffer - the copy of one buffer
 * @ring: plain pages, with no control page; of size 0 if there is no copy
 * @span: the part of @ring that holds data
 * @charge: for @ring
 */
struct pts_kept_buffer {
	struct pts_ring ring;
	struct pts_span span;
	struct pts_charge charge;
};

/**
 * struct pts_kept - a kept trace.  It changes only while nobody else has a reference.
 * @kref: held by its recorder, and by each snapshot in progress
 * @release: has the reaper free this
 * @note: what it is of
 * @buffers: indexed by &enum ptsnap_buffer
 * @tape: for a signal while the machine is recorded, the stretches that led to it
 * @cut_tsc: the time of the cut at which those end
 * @cred: a thread's credentials at the time; holds a reference.  NULL for the kernel's traces.
 * @vmcore_notes: the KEPT and KEPT_RING notes, if it is in the directory
 * @stop: for an oops, the state of its CPU's PT unit
 * @handler: for a signal, what tells whether its handler is still running
 * @handler.stack: the lowest address of the handler's stack, or 0 if unknown
 * @handler.first_word: the first word of the signal's frame
 * @resumed: for a signal, where and when the trace went on after the copy
 * @resumed.head: the offset in the thread's ring
 * @resumed.earliest: the TSC just before
 * @resumed.latest: the TSC just after
 */
struct pts_kept {
	struct kref kref;
	struct pts_release release;
	struct ptsnap_kept note;
	struct pts_kept_buffer buffers[PTSNAP_BUFFER_LOG + 1];
	struct pts_kept_buffer tape;
	u64 cut_tsc;
	const struct cred *cred;
	struct list_head vmcore_notes;
	struct ptsnap_stop stop;
	struct {
		unsigned long stack;
		u32 first_word;
	} handler;
	struct {
		size_t head;
		u64 earliest, latest;
	} resumed;
};

struct pts_kept *pts_kept_create(const struct pts_target *target, enum ptsnap_kept_reason reason);
void pts_kept_put(struct pts_kept *kept);
int pts_kept_reserve(struct pts_kept_buffer *buffer, const struct pts_target *target, size_t size,
		     struct pts_charge *payer);
void pts_kept_free_buffer(struct pts_kept_buffer *buffer);
void pts_kept_write(struct pts_kept_buffer *buffer, const void *data, size_t size);
void pts_kept_append(struct pts_kept_buffer *buffer, struct pts_span span);
void pts_kept_replace(struct pts_kept_buffer *buffer, struct pts_span span);
int pts_kept_publish(struct pts_kept *kept);
void pts_kept_update_note(struct pts_kept *kept);
void pts_kept_set_cred(struct pts_kept *kept, const struct cred *cred);
bool pts_kept_is_for(const struct pts_kept *kept, struct task_struct *task);

#endif
