/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_NOTES_EXTRACT_TABLES_H
#define PTSNAP_READ_NOTES_EXTRACT_TABLES_H

#include "recording/recording.h"

/* The tables of an extract, on their way into a recording.  Zeroed, it is empty. */
struct extract {
	struct table binaries; /* by the number that other rows know each by */
	u64 excerpt_size; /* of them all */
};

void extract_read_table(struct extract *extract, struct recording *recording,
			const struct ptsnap_table *table, struct bytes rows);

/* Makes the binaries ready for use, and releases @extract. */
void extract_finish(struct extract *extract, struct recording *recording);

#endif
