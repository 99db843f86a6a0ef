/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_PATHFILE_H
#define PTSNAP_PATHFILE_H

#include "recorder.h"

int pts_pathfile_init(void);
void pts_pathfile_exit(void);
struct file *pts_pathfile_of(struct pts_recorder *recorder);

#endif
