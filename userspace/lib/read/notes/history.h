/* SPDX-License-Identifier: GPL-2.0 */
/* The notes about a process as a whole: its records of mappings, and what it has forgotten. */
#ifndef PTSNAP_READ_NOTES_HISTORY_H
#define PTSNAP_READ_NOTES_HISTORY_H

#include "format/sideband.h"

/* What has been read of each process.  A vmcore may have its notes before its threads'. */
struct histories {
	struct table by_id;
};

void histories_add_process(struct histories *histories, const struct ptsnap_process *info,
			   struct bytes forgotten);
void histories_add_records(struct histories *histories, u64 id, struct bytes records);

/* Note that the sideband of @stream, a thread, has overwritten its records before @time. */
void histories_note_wrap(struct histories *histories, const struct stream *stream, u64 time);

/* Give each process's history to its address space, and release @histories. */
void histories_finish(struct histories *histories, struct sideband *sideband,
		      struct recording *recording);

#endif
