/* SPDX-License-Identifier: GPL-2.0 */
/* The TABLE notes of an extract, which hold what its original's reader had worked out. */
#ifndef PTSNAP_READ_NOTES_EXTRACT_TABLES_H
#define PTSNAP_READ_NOTES_EXTRACT_TABLES_H

#include "recording/recording.h"

/* What is kept from one table to the next.  Zeroed, it is empty. */
struct extract_tables {
	struct table binaries; /* by the number that other rows know each by */
	struct saved_stack *stack; /* the one whose frames are being read, or NULL */
	u64 excerpt_size; /* of all the binaries together */
};

/* Add the @rows of one TABLE note to @recording.  A table of an unknown kind is skipped. */
void extract_tables_read(struct extract_tables *extract, struct recording *recording,
			 const struct ptsnap_table *table, struct bytes rows);

/* Make the binaries ready for use, and release @extract. */
void extract_tables_finish(struct extract_tables *extract, struct recording *recording);

#endif
