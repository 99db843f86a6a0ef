/* SPDX-License-Identifier: GPL-2.0 */
/* Jobs that a recorded thread does for us, before it next enters user mode. */
#ifndef PTSNAP_RECORD_JOBS_H
#define PTSNAP_RECORD_JOBS_H

#include "record/recorder.h"

/* A thread does its pending jobs in this order. */
enum pts_job {
	PTS_JOB_RESTART, /* discard everything of its old program, and start afresh */
	PTS_JOB_START, /* get events, if it has none */
	PTS_JOB_KEEP_FAULT,
	PTS_JOB_DRAIN,
	PTS_JOB_PSB,
	PTS_NR_JOBS
};

bool pts_jobs_request(struct pts_recorder *recorder, enum pts_job job);
void pts_jobs_cancel(struct pts_recorder *recorder);

#endif
