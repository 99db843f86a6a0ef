// SPDX-License-Identifier: GPL-2.0
/*
 * What an earlier boot's panic left in reserved memory, and its events in a persistent
 * ftrace instance, as a file of perffs.
 *
 * The firmware may have overwritten any part, so this finds only where the notes end.
 * The reader checks each one, and steps over what is damaged.
 */
#include <linux/module.h>
#include <linux/slab.h>

#include "crash/ftrace_instance.h"
#include "crash/reserved_file.h"
#include "notes/note.h"
#include "notes/note_file.h"

#define TYPE_FAMILY(type) ((type) >> 16)

/*
 * Protects @saved_size and @has_events, and the notes in @reserved against removal while they are
 * copied.  None of our other locks nests inside it.  A panic overwrites the notes
 * without it.
 */
static DEFINE_MUTEX(last_crash_lock);
static struct pts_reserved *reserved;
static size_t saved_size;
static bool has_events;

/*
 * Returns the size of the note that seems to start at @bytes, and sets @intact if its
 * checksum is right.  Returns 0 if no note of ours starts there.
 */
static size_t size_of_note(const u8 *bytes, size_t room, bool *intact)
{
	const struct elf64_note *header = (const void *)bytes;
	const u32 *crc = (const void *)(bytes + PTS_NOTE_HEAD);

	if (room < pts_note_size(sizeof(struct ptsnap_note)) ||
	    header->n_namesz != sizeof(PTSNAP_NOTE_OWNER) ||
	    TYPE_FAMILY(header->n_type) != TYPE_FAMILY(NT_PTSNAP_LOCATOR) ||
	    memcmp(header + 1, PTSNAP_NOTE_OWNER, sizeof(PTSNAP_NOTE_OWNER)) ||
	    header->n_descsz < sizeof(struct ptsnap_note) || pts_note_size(header->n_descsz) > room)
		return 0;
	*intact = pts_note_crc32(0, crc + 1, header->n_descsz - sizeof(*crc)) == *crc;
	return pts_note_size(header->n_descsz);
}

/* Returns the offset at which the last note in @bytes ends, or 0 if none is intact.  May sleep. */
size_t pts_reserved_file_measure(const u8 *bytes, size_t size)
{
	size_t offset = 0, end = 0, length;
	bool intact, any = false;

	while (offset < size) {
		intact = false;
		length = size_of_note(bytes + offset, size - offset, &intact);
		if (length)
			end = max(end, offset + length);
		any |= intact;
		offset += intact ? length : 4;
		if (length || PAGE_ALIGNED(offset))
			cond_resched();
	}
	return any ? end : 0;
}

bool pts_reserved_file_exists(void)
{
	return READ_ONCE(saved_size) || READ_ONCE(has_events);
}

/* Anybody who takes the instance over ends its part in the file.  The caller holds the lock. */
static bool still_has_events(void)
{
	WRITE_ONCE(has_events, has_events && pts_ftrace_has_last_boot());
	return has_events;
}

/* Erase the saved notes and events.  May sleep; returns -ENOENT if there are none. */
int pts_reserved_file_remove(void)
{
	int err = -ENOENT;

	mutex_lock(&last_crash_lock);
	if (has_events) {
		err = still_has_events() ? pts_ftrace_forget_last_boot() : 0;
		WRITE_ONCE(has_events, !!err);
	}
	if (saved_size && !has_events) {
		WRITE_ONCE(saved_size, 0);
		pts_reserved_clear(reserved);
		err = 0;
	}
	mutex_unlock(&last_crash_lock);
	return err;
}

/* Each open file gets its own copy, so that removing the file takes nothing from a reader. */
static int last_crash_open(struct inode *inode, struct file *file)
{
	struct pts_note_file *note_file;
	struct pts_bytes events = {};
	int err;

	if (file->f_mode & FMODE_WRITE)
		return -EPERM;
	mutex_lock(&last_crash_lock);
	err = still_has_events() ? pts_ftrace_add_notes(&events) : 0;
	if (!err && !saved_size && !events.size)
		err = -ENOENT;
	note_file = err ? ERR_PTR(err) : pts_note_file_create(saved_size + events.size);
	if (!IS_ERR(note_file) && saved_size)
		pts_note_file_append(note_file, reserved->base, saved_size);
	if (!IS_ERR(note_file) && events.size)
		pts_note_file_append(note_file, events.data, events.size);
	mutex_unlock(&last_crash_lock);
	kvfree(events.data);
	file->private_data = note_file;
	return PTR_ERR_OR_ZERO(note_file);
}

const struct file_operations pts_reserved_file_operations = {
	.owner = THIS_MODULE,
	.open = last_crash_open,
	.read = pts_note_file_read,
	.llseek = pts_note_file_llseek,
	.release = pts_note_file_release,
};

/* Look for an earlier boot's events in ftrace's persistent instance.  May sleep. */
void pts_reserved_file_find_events(void)
{
	has_events = pts_ftrace_has_last_boot();
	if (has_events)
		pr_notice("the last boot left ftrace's events; they are in " PTS_MOUNT_POINT
			  "/" PERFFS_LAST_CRASH "\n");
}

/* Look for an earlier boot's notes in @memory, which must outlive the file.  May sleep. */
int pts_reserved_file_init(struct pts_reserved *memory)
{
	/* The memory may be uncached and slow, so read it only once. */
	u8 *copy = kvmalloc(memory->size, GFP_KERNEL);

	if (!copy)
		return -ENOMEM;
	memcpy(copy, memory->base, memory->size);
	reserved = memory;
	reserved->used = pts_reserved_file_measure(copy, reserved->size);
	saved_size = reserved->used;
	kvfree(copy);
	if (saved_size)
		pr_notice("an earlier panic left its trace; read " PTS_MOUNT_POINT
			  "/" PERFFS_LAST_CRASH " with ptconvert, then remove it\n");
	return 0;
}
