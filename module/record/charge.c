// SPDX-License-Identifier: GPL-2.0
/* Charging the budgets and a cgroup together.  Everything here may sleep. */
#include "record/budget.h"
#include "record/charge.h"

/* Charge @size bytes to an empty @charge.  @task may be NULL.  Returns 0 or a negative errno. */
int pts_charge_take(struct pts_charge *charge, struct pts_session *session,
		    struct task_struct *task, size_t size)
{
	struct pts_cgroup_account *cgroup = pts_cgroup_charge(task, size);
	int err;

	if (IS_ERR(cgroup))
		return PTR_ERR(cgroup);
	err = pts_budget_charge(session->account, size, session->exempt);
	if (err) {
		pts_cgroup_refund(cgroup, size);
		return err;
	}
	kref_get(&session->kref);
	*charge = (struct pts_charge){ session, cgroup, size };
	return 0;
}

/* Give an empty @to some of @from, but not all.  Unlike a new charge, this cannot be refused. */
void pts_charge_move(struct pts_charge *to, struct pts_charge *from, size_t size)
{
	kref_get(&from->session->kref);
	*to = (struct pts_charge){ from->session, from->cgroup, size };
	from->size -= size;
}

void pts_charge_refund(struct pts_charge *charge, size_t size)
{
	if (!size)
		return;
	pts_budget_refund(charge->session->account, size);
	pts_cgroup_refund(charge->cgroup, size);
	charge->size -= size;
	if (charge->size)
		return;
	pts_session_put(charge->session);
	*charge = (struct pts_charge){};
}

/* Is @err that of a budget, a cgroup or perf's limit on locked memory, so that less might do? */
bool pts_charge_was_refused(int err)
{
	return err == -ENOSPC || err == -EDQUOT || err == PTS_CGROUP_FULL || err == -EPERM;
}
