/* SPDX-License-Identifier: GPL-2.0 */
/* A charge is memory that counts against a session's budgets and a task's cgroup. */
#ifndef PTSNAP_RECORD_CHARGE_H
#define PTSNAP_RECORD_CHARGE_H

#include "record/cgroup.h"
#include "record/session.h"

/**
 * struct pts_charge - some bytes that have been charged; all zero if there are none
 * @session: whose budgets they count against; holds a reference
 * @cgroup: the account of the task's memory cgroup, or NULL
 * @size: how many
 */
struct pts_charge {
	struct pts_session *session;
	struct pts_cgroup_account *cgroup;
	size_t size;
};

int pts_charge_take(struct pts_charge *charge, struct pts_session *session,
		    struct task_struct *task, size_t size);
void pts_charge_move(struct pts_charge *to, struct pts_charge *from, size_t size);
void pts_charge_refund(struct pts_charge *charge, size_t size);
bool pts_charge_was_refused(int err);

static inline void pts_charge_release(struct pts_charge *charge)
{
	pts_charge_refund(charge, charge->size);
}

#endif
