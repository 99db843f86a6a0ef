// SPDX-License-Identifier: GPL-2.0
/*
 * Even a disabled event keeps perf off the PT unit, so the CPUs' events have to go.  The loan is a
 * file, and so ends however the borrower does.
 */
#include <linux/anon_inodes.h>
#include <linux/module.h>

#include "record/cpus.h"
#include "record/lend.h"

static int end_loan(struct inode *inode, struct file *file)
{
	pts_cpus_take_back();
	return 0;
}

static const struct file_operations loan_operations = {
	.owner = THIS_MODULE,
	.release = end_loan,
};

/* Returns the descriptor of a new loan, or a negative errno.  May sleep. */
int pts_lend(void)
{
	int fd;

	pts_cpus_give_up();
	fd = anon_inode_getfd("[ptsnap-loan]", &loan_operations, NULL, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		pts_cpus_take_back();
	return fd;
}
