// SPDX-License-Identifier: GPL-2.0
/*
 * The last boot's ftrace events as FILE notes, with what this boot knows of their addresses.  The
 * events are not consumed, so they outlast any number of reads, and another reboot.
 */
#include <linux/ring_buffer.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/trace_events.h>

#include "crash/ftrace_instance.h"
#include "notes/note.h"

#ifdef HAVE_EVENT_ORIGINS

#define NR_IDS (U16_MAX + 1)
#define FILE_HEAD (PTS_NOTE_HEAD + sizeof(struct ptsnap_file))

static int add_ring(struct pts_bytes *out, struct ring_buffer_iter *ring, int cpu,
		    unsigned long *ids)
{
	struct ptsnap_ftrace_event header = { .cpu = cpu };
	struct ring_buffer_event *event;
	const struct trace_entry *entry;
	void *to;

	while ((event = ring_buffer_iter_peek(ring, &header.time))) {
		entry = ring_buffer_event_data(event);
		header.flags = ring_buffer_iter_dropped(ring) ? PTSNAP_FTRACE_EVENT_LOST : 0;
		header.size = ring_buffer_event_length(event);
		to = pts_bytes_extend(out, sizeof(header) + header.size);
		if (!to)
			return -ENOMEM;
		memcpy(to, &header, sizeof(header));
		memcpy(to + sizeof(header), entry, header.size);
		__set_bit(entry->type, ids);
		ring_buffer_iter_advance(ring);
		cond_resched();
	}
	return 0;
}

/* Relies on the same iterators as has_events() in ftrace_instance.c. */
static int add_events(struct pts_bytes *out, unsigned long *ids)
{
	struct file *file = pts_ftrace_open("trace", O_RDONLY);
	const struct trace_iterator *iterator;
	int cpu, err = 0;

	if (IS_ERR(file))
		return PTR_ERR(file);
	iterator = ((struct seq_file *)file->private_data)->private;
	for_each_possible_cpu(cpu)
		if (!err && iterator->buffer_iter[cpu])
			err = add_ring(out, iterator->buffer_iter[cpu], cpu, ids);
	filp_close(file, NULL);
	return err;
}

/* Leave room for a FILE note's headers, and set @start to where that is. */
static int begin_file(struct pts_bytes *out, size_t *start)
{
	*start = out->size;
	return pts_bytes_extend(out, FILE_HEAD) ? 0 : -ENOMEM;
}

static int end_file(struct pts_bytes *out, size_t start, const char *name)
{
	struct ptsnap_file file = { .size = out->size - start - FILE_HEAD };
	u8 *note = out->data + start;
	u32 crc;

	snprintf(file.name, sizeof(file.name), PTSNAP_FILE_NEXT_BOOT "%s", kbasename(name));
	crc = pts_note_begin(note, NT_PTSNAP_FILE, &file.note, sizeof(file), file.size);
	pts_note_seal(note, pts_note_crc32(crc, note + FILE_HEAD, file.size));
	return pts_bytes_extend(out, -file.size % 4) ? 0 : -ENOMEM;
}

/* A file that is not there, as in a chroot, costs only names. */
static int add_file(struct pts_bytes *out, const char *name, bool in_tracefs)
{
	size_t start;
	int err = begin_file(out, &start);

	if (!err)
		err = pts_ftrace_read(in_tracefs ? pts_ftrace_open(name, O_RDONLY) :
						   filp_open(name, O_RDONLY, 0),
				      out);
	return err && err != -ENOENT ? err : end_file(out, start, name);
}

/* Append the notes to @out.  The caller has an mm.  Returns 0 or a negative errno. */
int pts_ftrace_add_notes(struct pts_bytes *out)
{
	unsigned long *ids = bitmap_zalloc(NR_IDS, GFP_KERNEL);
	size_t start;
	int err;

	if (!ids)
		return -ENOMEM;
	err = begin_file(out, &start) ?: add_events(out, ids) ?: end_file(out, start, "events");
	if (!err)
		err = begin_file(out, &start) ?: pts_ftrace_add_formats(out, ids);
	bitmap_free(ids);
	if (!err)
		err = end_file(out, start, "formats");
	if (!err)
		err = add_file(out, "last_boot_info", true) ?: add_file(out, "trace_clock", true);
	if (!err)
		err = add_file(out, "/printk_formats", true) ?:
							       add_file(out, "/proc/modules", false);
	if (!err)
		err = add_file(out, "/sys/kernel/notes", false);
	return err ?: add_file(out, "/proc/kallsyms", false);
}

#endif
