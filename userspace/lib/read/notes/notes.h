/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The reader of ptsnap's ELF notes.  Zero a struct notes and set its recording, call
 * notes_read() for each note segment, and then call notes_finish().
 */
#ifndef PTSNAP_READ_NOTES_NOTES_H
#define PTSNAP_READ_NOTES_NOTES_H

#include "base/elfnote.h"
#include "format/sideband.h"
#include "read/notes/extract_tables.h"
#include "read/notes/history.h"
#include "read/notes/kept.h"
#include "read/notes/payloads.h"

/* A physically contiguous piece of a ring. */
struct extent {
	u64 offset; /* in the ring */
	u64 address;
	u64 size;
};

/* A stream's buffer, as RING notes place it in physical memory. */
struct ring {
	struct ptsnap_ring info;
	ARRAY(struct extent) extents;
	bool is_kept; /* it is a kept trace's, whose id is in place of the stream */
};

/* What is kept from one note to the next. */
struct notes {
	struct recording *recording;
	size_t count; /* of the notes seen, damaged or not */
	bool is_cut; /* the file ends inside the segment that is being read */
	bool by_kdump; /* kdump took the dump, and so had stopped PT */
	bool stand_alone; /* the segment holds only our notes, so damage can be skipped */
	struct sideband sideband;
	struct payloads payloads;
	struct extract_tables extract;
	struct histories histories;
	struct kept_copies kept;
	ARRAY(struct ring) rings;
	ARRAY(struct ptsnap_stop) stops;
	ARRAY(struct ptsnap_registers) registers;
	struct ptsnap_trailer trailer; /* where a core's other notes are, if its size is not 0 */
	u64 trace_array; /* the address of ftrace's top instance, or 0 */
};

/*
 * Read all of ptsnap's notes in @segment.  A STREAM note comes before the others about its
 * stream.  The trace is not copied, so @segment must last as long as the recording.
 */
void notes_read(struct notes *notes, struct bytes segment);

/*
 * Tell the user that nothing stopped @stream, so that its head had to be estimated.  Its
 * last @stale_tail_bytes may be older trace.
 */
void notes_report_estimated_head(struct recording *recording, struct stream *stream,
				 u64 stale_tail_bytes);

/* Finish the sideband and the tables, report streams that are missing, and release @notes. */
void notes_finish(struct notes *notes);

#endif
