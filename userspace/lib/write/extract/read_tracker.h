/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A wrapper around a dump's memory that notes what is read through it, and so decides which
 * bytes go into an extract.  An extract is meant to be sent to others: of code it holds whole
 * pages, but of data no byte that was not read.
 */
#ifndef PTSNAP_WRITE_EXTRACT_READ_TRACKER_H
#define PTSNAP_WRITE_EXTRACT_READ_TRACKER_H

#include "base/memory.h"
#include "base/set.h"
#include "base/spans.h"

struct read_tracker {
	struct memory memory; /* read through this */

	/* The results, once it is finished */
	struct spans readable; /* all that an extract must have, if only as zeros */
	struct spans kept; /* the part of that which must have its true contents */

	bool keeps_pages; /* of data too, as an extract with values does */
	struct set pages; /* that are kept whole */
	struct span run; /* the latest words that were read one after another */
	u64 word_size; /* of those */
};

void read_tracker_init(struct read_tracker *tracker, struct memory *source);

/* Make the results ready to be searched.  Nothing may be read after this. */
void read_tracker_finish(struct read_tracker *tracker);
void read_tracker_release(struct read_tracker *tracker);

#endif
