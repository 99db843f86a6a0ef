/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_NOTES_NOTES_H
#define PTSNAP_READ_NOTES_NOTES_H

#include "base/elfnote.h"
#include "format/sideband.h"
#include "read/notes/extract_tables.h"
#include "read/notes/payloads.h"

struct extent {
	u64 offset; /* in the ring */
	u64 address;
	u64 size;
};

/* A stream's buffer that a note places in physical memory. */
struct ring {
	struct ptsnap_ring info;
	ARRAY(struct extent) extents;
};

/* Our notes, on their way into a recording. */
struct notes {
	struct recording *recording;
	size_t count;
	bool is_cut; /* the file ends inside the segment that is being read */
	bool by_kdump; /* which stops PT before it starts the capture kernel */
	bool stand_alone; /* the segment holds no others, so damage can be stepped over */
	struct sideband sideband;
	struct payloads payloads;
	struct extract extract;
	ARRAY(struct ring) rings;
	ARRAY(struct ptsnap_stop) stops;
	u64 trace_array; /* ftrace's top instance, or 0 */
};

/*
 * Read all of ours in a note segment.  A stream's own note comes before the
 * others about it.  The trace is not copied, so @segment must outlast it.
 */
void notes_read(struct notes *notes, struct bytes segment);

/* Say that @stream's head was repaired, and how many of its last bytes are in @stale_tail_bytes. */
void notes_tell_repair(struct recording *recording, struct stream *stream, u64 stale_tail_bytes);

/* Say which streams have no trace, and release @notes. */
void notes_finish(struct notes *notes);

#endif
