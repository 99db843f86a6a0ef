/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_PERFFS_DETACH_H
#define PTSNAP_PERFFS_DETACH_H

#include <linux/ptsnap.h>

int pts_detach(struct ptsnap_detach *request);

#endif
