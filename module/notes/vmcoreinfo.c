// SPDX-License-Identifier: GPL-2.0
/*
 * The locator: the address of our directory, in a vmcore's own notes.
 *
 * The only note memory that a module can reach, and that kdump and hypervisors both
 * save, is the buffer of the vmcoreinfo note.  We add a line to its text, which is all
 * that QEMU keeps, and a note of our own after it.
 *
 * Relies on that buffer being writable, having room to spare and being saved whole.
 * Without the locator, a reader falls back on the symbol ptsnap_root.
 */
#include <linux/io.h>
#include <linux/kexec.h>
#include <linux/string.h>

#include "notes/note.h"
#include "notes/vmcoreinfo.h"

#define LINE_START "\n" PTSNAP_VMCOREINFO_KEY "="
#define TEXT_OFFSET (sizeof(struct elf64_note) + ALIGN(sizeof(VMCOREINFO_NOTE_NAME), 4))

/* Returns the vmcoreinfo note, or NULL if its header is not what we expect. */
static struct elf64_note *find_vmcoreinfo(void)
{
	struct elf64_note *info = phys_to_virt(paddr_vmcoreinfo_note());

	if (!virt_addr_valid(info) || info->n_namesz != sizeof(VMCOREINFO_NOTE_NAME) ||
	    memcmp(info + 1, VMCOREINFO_NOTE_NAME, info->n_namesz) ||
	    info->n_descsz > VMCOREINFO_BYTES)
		return NULL;
	return info;
}

/*
 * Copy the value on the line for @key into @value.  Returns false if there is no such
 * line, or if the value does not fit in @size bytes.
 */
bool pts_vmcoreinfo_value(const char *key, char *value, size_t size)
{
	struct elf64_note *info = find_vmcoreinfo();
	const char *text, *start, *end;
	char pattern[32];
	int length;

	if (!info)
		return false;
	text = (char *)info + TEXT_OFFSET;
	length = scnprintf(pattern, sizeof(pattern), "\n%s=", key);
	start = strnstr(text, pattern, info->n_descsz);
	if (!start)
		return false;
	start += length;
	end = memchr(start, '\n', text + info->n_descsz - start);
	if (!end || end - start >= size)
		return false;
	strscpy(value, start, end - start + 1);
	return true;
}

/* Erase our line, which is always the last, and our note after it.  Any context. */
void pts_vmcoreinfo_remove_locator(void)
{
	struct elf64_note *info = find_vmcoreinfo();
	char *text, *line;

	if (!info)
		return;
	text = (char *)info + TEXT_OFFSET;
	line = strnstr(text, LINE_START, info->n_descsz);
	if (!line)
		return;
	info->n_descsz = line + 1 - text;
	memset(line + 1, 0, VMCOREINFO_NOTE_SIZE - TEXT_OFFSET - info->n_descsz);
}

/*
 * Add the line and the note that point to @root, in place of any earlier ones.  Any
 * context; returns 0 or a negative errno.
 */
int pts_vmcoreinfo_add_locator(phys_addr_t root)
{
	struct ptsnap_locator locator = { .root = root };
	struct elf64_note *info = find_vmcoreinfo();
	size_t length, end;
	char line[32], *text;

	if (!info)
		return -ENOENT;
	pts_vmcoreinfo_remove_locator();

	length = scnprintf(line, sizeof(line), PTSNAP_VMCOREINFO_KEY "=%llx\n", locator.root);
	end = ALIGN(info->n_descsz + length, 4);
	/* An empty header must still fit after ours, to end the segment. */
	if (TEXT_OFFSET + end + pts_note_size(sizeof(locator)) + sizeof(*info) >
	    VMCOREINFO_NOTE_SIZE)
		return -ENOSPC;

	text = (char *)info + TEXT_OFFSET;
	memset(text + info->n_descsz, 0, VMCOREINFO_NOTE_SIZE - TEXT_OFFSET - info->n_descsz);
	memcpy(text + info->n_descsz, line, length);
	pts_note_format(text + end, NT_PTSNAP_LOCATOR, &locator.note, sizeof(locator));
	info->n_descsz += length;
	return 0;
}
