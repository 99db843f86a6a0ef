// SPDX-License-Identifier: GPL-2.0
/*
 * A report is a list of "Key: value" lines, and a value goes on in lines that start with a
 * space.  A binary value has the word "base64" on its first line.  Each of its other lines
 * is encoded by itself, and so may end in padding.  A line can be of any length.
 */
#include <ctype.h>
#include <resolv.h>

#include "read/packing/apport.h"

/* Four letters of base64 stand for three bytes. */
#define GROUP_LETTERS 4
#define GROUP_BYTES 3

/* Enough of a line to hold a key that matters, and its word "base64". */
#define KEY_LINE_SIZE 64

struct apport_source {
	struct source source;
	bool is_at_line_start;
	char letters[SOURCE_BUFFER_SIZE / GROUP_BYTES * GROUP_LETTERS + 1];
};

/* Whether the line at the start of @text is the key of a process's core, or of a kernel's. */
static bool is_dump_key(struct bytes text)
{
	char line[KEY_LINE_SIZE + 1] = "", key[sizeof("CoreDump")];
	int length = 0;

	bytes_read(&text, line, KEY_LINE_SIZE);
	return sscanf(line, "%8[A-Za-z]: base64%n", key, &length) == 1 && length &&
	       (!strcmp(key, "CoreDump") || !strcmp(key, "VmCore"));
}

static bool ends_line(u8 letter)
{
	return letter == '\n' || letter == '\r';
}

/* Take the rest of a line from @text.  Returns false if @text ends before the line does. */
static bool take_line(struct bytes *text)
{
	while (text->size)
		if (ends_line(*bytes_take(text, 1).data))
			return true;
	return false;
}

bool is_apport_report(struct bytes start)
{
	start = bytes_slice(start, HAS_MAGIC(start, 0, "\xef\xbb\xbf") ? 3 : 0, SOURCE_START_SIZE);
	if (!start.size || memchr(start.data, '\0', start.size))
		return false;
	do {
		if (HAS_MAGIC(start, 0, "ProblemType:") || is_dump_key(start))
			return true;
	} while (take_line(&start));
	return false;
}

/* Collect up to @room letters of the value, but stop after any padding.  Returns their number. */
static size_t collect_letters(struct apport_source *apport, size_t room)
{
	struct source *from = apport->source.from;
	size_t count = 0;

	while (count < room && (from->ready.size || source_peek(from, 1).size)) {
		u8 letter = *from->ready.data;

		if (apport->is_at_line_start && !isspace(letter))
			break;
		bytes_take(&from->ready, 1);
		apport->is_at_line_start = ends_line(letter);
		if (!isspace(letter))
			apport->letters[count++] = (char)(letter ?: '?');
		if (letter == '=' && count % GROUP_LETTERS == 0)
			break;
	}
	return count;
}

static size_t fill_from_report(struct source *source, u8 *buffer, size_t size)
{
	struct apport_source *apport = container_of(source, struct apport_source, source);
	size_t count = collect_letters(apport, size / GROUP_BYTES * GROUP_LETTERS);
	int length;

	/* If the report is cut inside a group, the decompressor says so. */
	apport->letters[count - count % GROUP_LETTERS] = '\0';
	length = b64_pton(apport->letters, buffer, size);
	if (length >= 0)
		return length;
	source_fail(source, "its core is not base64");
	return 0;
}

static void skip_line(struct source *source)
{
	while (source_peek(source, 1).size && !take_line(&source->ready))
		;
}

struct source *apport_open(struct source *from)
{
	struct apport_source *apport;

	while (source_peek(from, KEY_LINE_SIZE).size && !is_dump_key(from->ready))
		skip_line(from);
	if (!from->ready.size)
		return NULL;
	skip_line(from);
	apport = source_create(sizeof(*apport), from, fill_from_report);
	apport->is_at_line_start = true;
	return &apport->source;
}
