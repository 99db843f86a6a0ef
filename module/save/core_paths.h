/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_SAVE_CORE_PATHS_H
#define PTSNAP_SAVE_CORE_PATHS_H

#include "record/recorder.h"

int pts_pathfile_init(void);
void pts_pathfile_exit(void);
struct file *pts_pathfile_of(struct pts_recorder *recorder);

#endif
