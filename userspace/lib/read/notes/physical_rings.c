// SPDX-License-Identifier: GPL-2.0
/*
 * The module keeps its notes on a circular list of physical addresses, and those notes give
 * the pages of each ring.  Any page may be missing from the dump, or corrupt.
 */
#include <elf.h>
#include <linux/perf_event.h>

#include "base/set.h"
#include "pt/packets.h"
#include "pt/ring_head.h"
#include "read/container/dump.h"
#include "read/notes/buffers.h"
#include "read/notes/physical_rings.h"

/* The module's own limits, and a bound on a list that does not end. */
#define MAX_NOTE_SIZE (UINT64_C(1) << 16)
#define MAX_RING_SIZE (PTSNAP_MAX_PAGES * PAGE_BYTES)
#define MAX_NOTES (1 << 22)

struct walk {
	struct memory *physical;
	u64 root;
	struct set seen;
	ARRAY(u64) links;
};

/* Collect links until the root, or one already seen.  Returns where it ended. */
static u64 follow(struct walk *walk, u64 address, bool forward)
{
	struct ptsnap_link link;

	while (address != walk->root && walk->links.count < MAX_NOTES &&
	       memory_read(walk->physical, address, &link, sizeof(link)) &&
	       set_add(&walk->seen, address)) {
		*array_push(&walk->links) = address;
		address = forward ? link.next : link.prev;
	}
	return address;
}

static void read_linked_note(struct notes *notes, struct memory *physical, u64 link)
{
	u64 address = link + sizeof(struct ptsnap_link), size = 0;
	Elf64_Nhdr header;
	u8 *note;

	if (memory_read(physical, address, &header, sizeof(header)))
		size = sizeof(header) + align_up(header.n_namesz, 4) + align_up(header.n_descsz, 4);
	if (!recording_afford(notes->recording, min_u64(size, MAX_NOTE_SIZE), "the module's notes"))
		return;
	note = xzalloc(min_u64(size, MAX_NOTE_SIZE));
	/* A DATA note's trace would point into this copy; the module lists no such note. */
	if (size && size <= MAX_NOTE_SIZE && header.n_type != NT_PTSNAP_DATA &&
	    header.n_type != NT_PTSNAP_KEPT_DATA && memory_read(physical, address, note, size))
		notes_read(notes, (struct bytes){ note, size });
	else
		recording_miss(notes->recording,
			       "a note of the module's is unreadable: " MISSING_PAGE_CAUSE);
	free(note);
}

static void read_directory(struct notes *notes, struct memory *physical, u64 address)
{
	struct walk walk = { .physical = physical, .root = address };
	struct ptsnap_root root;
	size_t before_break;

	if (!memory_read(physical, address, &root, sizeof(root)) || root.self != address ||
	    memcmp(root.magic, PTSNAP_ROOT_MAGIC, sizeof(root.magic)) != 0) {
		recording_miss(notes->recording,
			       "the module's notes, at physical address 0x%" PRIx64
			       ", are unreadable: " MISSING_PAGE_CAUSE,
			       address);
		return;
	}

	/* If the list is broken, reach the rest from its other end. */
	if (follow(&walk, root.link.next, true) != address)
		recording_miss(notes->recording,
			       "some of the module's notes are unreadable: " MISSING_PAGE_CAUSE);
	before_break = walk.links.count;
	follow(&walk, root.link.prev, false);

	for (size_t i = 0; i < walk.links.count; i++)
		read_linked_note(notes, physical,
				 walk.links.items[i < before_break ? i :
								     walk.links.count - 1 -
									     (i - before_break)]);
	set_release(&walk.seen);
	free(walk.links.items);
}

/* A ring's bytes as they lay in memory, and which of its pages the dump has. */
struct ring_copy {
	u8 *data;
	bool *present;
	u64 size;
};

static void copy_ring(const struct ring *ring, struct memory *physical, struct ring_copy *copy)
{
	u64 size = ring->info.size, pages_left = size / PAGE_BYTES;

	*copy = (struct ring_copy){ xzalloc(size), xzalloc(size / PAGE_BYTES), size };
	array_for_each(extent, &ring->extents) {
		if (extent->offset >= size || extent->offset % PAGE_BYTES)
			continue;
		for (u64 done = 0;
		     done < min_u64(extent->size, size - extent->offset) && pages_left;
		     done += PAGE_BYTES, pages_left--)
			copy->present[(extent->offset + done) / PAGE_BYTES] =
				memory_read(physical, extent->address + done,
					    copy->data + extent->offset + done, PAGE_BYTES);
	}
}

/*
 * Copy from @position, round the ring, up to a missing page or @size bytes.
 * Returns how many that was.
 */
static u64 unroll(const struct ring_copy *copy, u64 position, u64 size, u8 *out)
{
	u64 done = 0;

	while (done < size) {
		u64 offset = (position + done) % copy->size;
		u64 piece = min_u64(size - done, PAGE_BYTES - offset % PAGE_BYTES);

		if (!copy->present[offset / PAGE_BYTES])
			break;
		memcpy(out + done, copy->data + offset, piece);
		done += piece;
	}
	return done;
}

/*
 * Zeros would pass for padding, so a missing page becomes an OVF packet and the
 * stream goes on at the next PSB.  Any decoder then sees a gap there.
 */
static u64 unroll_trace(const struct ring_copy *copy, u64 head, u8 *out, bool *damaged)
{
	u64 done = 0, length = 0;

	while (done < copy->size) {
		struct bytes run = { out + length,
				     unroll(copy, head + done, copy->size - done, out + length) };

		done += run.size;
		bytes_take(&run, packets_find_psb(run, 0));
		if (done < copy->size)
			run.size = packets_whole_length(run);
		memmove(out + length, run.data, run.size);
		length += run.size;
		if (done == copy->size)
			break;

		*damaged = true;
		done += PAGE_BYTES - (head + done) % PAGE_BYTES;
		if (run.size) {
			memcpy(out + length, OVF_PACKET, OVF_SIZE);
			length += OVF_SIZE;
		}
	}
	return length;
}

/*
 * Set @head from the newest output register, saved at the crash, that points into @ring.
 * Returns false if there is none.
 */
static bool find_stopped_head(const struct notes *notes, const struct ring *ring, bool is_cpu,
			      u64 *head)
{
	u64 newest = 0;

	array_for_each(stop, &notes->stops) {
		if (!stop->output || stop->tsc < newest ||
		    (!is_cpu && (stop->flags & PTSNAP_STOP_SWITCHED)))
			continue;
		array_for_each(extent, &ring->extents) {
			if (stop->output - extent->address < extent->size) {
				*head = extent->offset + stop->output - extent->address;
				newest = stop->tsc;
			}
		}
	}
	return newest;
}

/*
 * Returns whether the head in the control page is up to date.  The driver stores it when it
 * stops an event: at a context switch, for kdump, and when the module freezes it.
 */
static bool was_stored(const struct notes *notes, const struct stream *stream)
{
	if (notes->by_kdump)
		return true;
	if (!stream_is_cpu(stream))
		return notes->recording->cause.reason;
	array_for_each(stop, &notes->stops)
		if (stop->cpu == (u32)stream->info.cpu)
			return stop->hook;
	return false;
}

/*
 * Check a @head that came from no register against the trace's own timestamps, and repair
 * it.  Returns PTSNAP_DATA_DOUBTFUL if that cannot be done.
 */
static u32 check_head(struct notes *notes, struct stream *stream, const struct ring_copy *copy,
		      bool stored, u64 *head)
{
	struct ring_head found;
	u64 distance;
	bool fits;

	/* A thread moves among CPUs whose TSCs may differ a little, so trust kdump's head. */
	if (stored && notes->by_kdump && !stream_is_cpu(stream))
		return 0;
	if (!ring_head_estimate((struct bytes){ copy->data, copy->size }, &found))
		return stored ? 0 : PTSNAP_DATA_DOUBTFUL;
	distance = (*head - found.psb - 1) % copy->size + 1;
	fits = distance <= found.period && (!found.is_exact || distance > found.length);
	if (fits && stored)
		return 0;
	/* A thread that was running has written less than one PSB period past this head. */
	if (fits && !stream_is_cpu(stream))
		return found.is_exact ? 0 : PTSNAP_DATA_DOUBTFUL;

	*head = found.psb + found.length;
	/* Erase what follows the new head, which would otherwise pass for the oldest trace. */
	for (u64 offset = *head; offset < found.psb + found.period; offset++)
		copy->data[offset % copy->size] = 0;
	notes_report_estimated_head(notes->recording, stream, found.is_exact ? 0 : found.length);
	return 0;
}

static void read_trace(struct notes *notes, struct stream *stream, const struct ring *ring,
		       const struct ring_copy *copy, const struct perf_event_mmap_page *control)
{
	struct recording *recording = notes->recording;
	u64 length, head = control ? control->aux_head : 0;
	bool damaged = false;
	u32 flags = 0;

	if (stream->storage)
		return;
	if (!find_stopped_head(notes, ring, stream_is_cpu(stream), &head))
		flags = check_head(notes, stream, copy, control && was_stored(notes, stream),
				   &head);
	stream->storage = xzalloc(copy->size + OVF_SIZE);
	length = unroll_trace(copy, head % copy->size, stream->storage, &damaged);
	/* Most of a ring that has not wrapped is empty. */
	stream->storage = must(realloc(stream->storage, length + 1));
	if (damaged)
		recording_miss(recording,
			       "pages of the trace of %s are missing: " MISSING_PAGE_CAUSE,
			       stream->name);
	buffers_read(notes, stream, PTSNAP_BUFFER_PT, flags,
		     (struct bytes){ stream->storage, length });
}

/* The head of a ring that is written backwards counts down from zero. */
static void read_sideband(struct notes *notes, struct stream *stream, u32 buffer,
			  const struct ring_copy *copy, const struct perf_event_mmap_page *control)
{
	u64 head = control ? control->data_head : 0;
	u64 wanted = min_u64(-head, copy->size), length;
	u8 *records = xzalloc(wanted);

	length = unroll(copy, head % copy->size, wanted, records);
	if (!control || length < wanted)
		recording_miss(notes->recording, "sideband of %s is missing: " MISSING_PAGE_CAUSE,
			       stream->name);
	buffers_read(notes, stream, buffer, length < -head ? PTSNAP_DATA_WRAPPED : 0,
		     (struct bytes){ records, length });
	free(records);
}

static bool may_read(struct recording *recording, const struct ring *ring, const char *owner)
{
	u64 size = ring->info.size;

	if (size >= PAGE_BYTES && size <= MAX_RING_SIZE && !(size & (size - 1)))
		return recording_afford(recording, size, "its PT buffers");
	recording_miss(recording, "a buffer of %s has an impossible size, and is ignored", owner);
	return false;
}

/* A kept trace's data starts at the first byte of its ring. */
static void read_kept_ring(struct notes *notes, const struct ring *ring, struct memory *physical)
{
	struct kept_copy *kept = kept_find(&notes->kept, ring->info.note.stream);
	u32 buffer = ring->info.buffer;
	struct ring_copy copy;
	u64 size;

	if (!kept || buffer >= PTSNAP_KEPT_BUFFERS || kept->storage[buffer] ||
	    !may_read(notes->recording, ring, "a kept trace"))
		return;
	copy_ring(ring, physical, &copy);
	size = min_u64(kept->info.sizes[buffer], copy.size);
	kept->storage[buffer] = copy.data;
	if (memchr(copy.present, false, align_up(size, PAGE_BYTES) / PAGE_BYTES))
		recording_miss(notes->recording,
			       "pages of a kept trace are missing: " MISSING_PAGE_CAUSE);
	else
		kept->buffers[buffer] = (struct bytes){ copy.data, size };
	free(copy.present);
}

static void read_live_ring(struct notes *notes, const struct ring *ring, struct memory *physical)
{
	struct stream *stream = recording_stream(notes->recording, ring->info.note.stream);
	struct perf_event_mmap_page control;
	struct ring_copy copy;
	bool has_control;

	if (!may_read(notes->recording, ring, stream->name))
		return;
	copy_ring(ring, physical, &copy);
	has_control = memory_read(physical, ring->info.control, &control, sizeof(control));
	if (ring->info.buffer == PTSNAP_BUFFER_PT)
		read_trace(notes, stream, ring, &copy, has_control ? &control : NULL);
	else
		read_sideband(notes, stream, ring->info.buffer, &copy,
			      has_control ? &control : NULL);
	free(copy.data);
	free(copy.present);
}

void physical_rings_read(struct notes *notes, struct memory *physical, u64 root)
{
	if (root)
		read_directory(notes, physical, root);
	array_for_each(ring, &notes->rings)
		(ring->is_kept ? read_kept_ring : read_live_ring)(notes, ring, physical);
	/* Here, so that names read from the dump's own tasks come later, and so prevail. */
	sideband_finish(&notes->sideband, notes->recording);
}
