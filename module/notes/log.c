// SPDX-License-Identifier: GPL-2.0
/* The end of the kernel's log, for a recording that has no dump to read it from. */
#include <linux/kmsg_dump.h>
#include <linux/slab.h>

#include "notes/log.h"
#include "notes/note.h"

/*
 * Fill @text with the newest whole lines that fit, and @file to describe them.  Any
 * context.
 *
 * Relies on kmsg_dump_get_buffer() working outside a dumper, and taking no lock.
 */
void pts_log_read(struct ptsnap_file *file, char *text, size_t size)
{
	struct kmsg_dump_iter iterator = {};
	size_t length = 0;

	kmsg_dump_rewind(&iterator);
	kmsg_dump_get_buffer(&iterator, true, text, size, &length);
	*file = (struct ptsnap_file){ .size = length, .name = "log" };
}

/* Append the end of the log to @notes.  May sleep; returns false if out of memory. */
bool pts_log_add_note(struct list_head *notes)
{
	char *text = kmalloc(PTS_LOG_SIZE, GFP_KERNEL | __GFP_NOWARN);
	struct ptsnap_file file;
	bool added;

	if (!text)
		return false;
	pts_log_read(&file, text, PTS_LOG_SIZE);
	added = pts_note_add(notes, NT_PTSNAP_FILE, &file.note, sizeof(file), text, file.size);
	kfree(text);
	return added;
}
