// SPDX-License-Identifier: GPL-2.0
/* Building the ftrace half of a recording, and checking the events in its pages. */
#include <traceevent/kbuffer.h>

#include "recording/ftrace.h"

/* Every event starts with its format's id, its flags and a pid. */
#define MIN_EVENT_SIZE 8

const struct ftrace_buffer *ftrace_find_buffer(const struct ftrace *ftrace, const char *name)
{
	array_for_each(buffer, &ftrace->buffers)
		if (!strcmp(buffer->name, name))
			return buffer;
	return NULL;
}

bool ftrace_has_events(const struct ftrace *ftrace)
{
	array_for_each(buffer, &ftrace->buffers)
		if (buffer->cpus.count)
			return true;
	return false;
}

void ftrace_release(struct ftrace *ftrace)
{
	array_for_each(buffer, &ftrace->buffers) {
		array_for_each(cpu, &buffer->cpus)
			free(cpu->pages.items);
		free(buffer->cpus.items);
		free(buffer->name);
		free(buffer->snapshot_of);
		free(buffer->clock);
		free(buffer->storage);
		free(buffer->checker);
	}
	array_for_each(format, &ftrace->formats) {
		free(format->system);
		free(format->name);
		free(format->text);
	}
	array_for_each(string, &ftrace->strings)
		free(string->text);
	free(ftrace->buffers.items);
	free(ftrace->formats.items);
	free(ftrace->strings.items);
	free(ftrace->names.items);
}

const char *ftrace_main_clock(const struct ftrace *ftrace)
{
	array_for_each(buffer, &ftrace->buffers)
		if (buffer->cpus.count)
			return buffer->clock;
	return "local";
}

bool ftrace_clock_is_processors(const char *clock)
{
	return !strcmp(clock, "x86-tsc") || !strcmp(clock, "ppc-tb");
}

bool ftrace_clock_counts_ticks(const char *clock)
{
	return ftrace_clock_is_processors(clock) || !strcmp(clock, "counter") ||
	       !strcmp(clock, "uptime");
}

/* The number is a prefix, since a snapshot buffer is known by the "snapshot" that ends its name. */
char *ftrace_unused_name(const struct ftrace *ftrace, const char *name)
{
	char *unused = xstrdup(name);

	for (u32 i = 2; ftrace_find_buffer(ftrace, unused); i++) {
		free(unused);
		unused = xasprintf("%u_%s", i, name);
	}
	return unused;
}

struct ftrace_buffer *ftrace_add_buffer(struct ftrace *ftrace, const char *name, const char *clock,
					u32 page_size)
{
	struct ftrace_buffer buffer = {
		.name = ftrace_unused_name(ftrace, name),
		.clock = xstrdup(clock),
		.page_size = page_size,
	};

	return memcpy(array_push(&ftrace->buffers), &buffer, sizeof(buffer));
}

size_t ftrace_next_event(struct bytes events, u32 *id)
{
	struct bytes rest = events;
	u32 word, type, length;
	u64 size;
	u16 found;

	*id = FTRACE_NO_EVENT;
	if (!bytes_read(&rest, &word, sizeof(word)))
		return 0;
	type = word % (1 << FTRACE_TYPE_BITS);
	/* Padding with no time fills the rest of its page. */
	if (word == KBUFFER_TYPE_PADDING)
		return events.size;
	if (type && type <= FTRACE_TYPE_MAX_SHORT)
		length = type * sizeof(u32);
	else
		bytes_read(&rest, &length, sizeof(length));
	size = sizeof(word) + (type > KBUFFER_TYPE_PADDING ? sizeof(u32) : (u64)length);
	if (size > events.size || size % sizeof(u32))
		return 0;
	if (type >= KBUFFER_TYPE_PADDING)
		return size;
	if (size < events.size - rest.size + MIN_EVENT_SIZE)
		return 0;
	bytes_read(&rest, &found, sizeof(found));
	*id = found;
	return size;
}

/*
 * A fast ftrace_next_event() for an event whose header holds its length.  Returns 0 for any
 * other kind.  @events is not empty.
 */
static size_t short_length(struct bytes events)
{
	size_t words = events.data[0] % (1 << FTRACE_TYPE_BITS), size = (1 + words) * sizeof(u32);

	if (words * sizeof(u32) < MIN_EVENT_SIZE || words > FTRACE_TYPE_MAX_SHORT)
		return 0;
	return size <= events.size ? size : 0;
}

bool ftrace_events_are_whole(struct bytes events)
{
	size_t length;
	u32 id;

	while (events.size && (length = short_length(events) ?: ftrace_next_event(events, &id)))
		bytes_take(&events, length);
	return !events.size;
}

bool ftrace_add_pages(struct ftrace_buffer *buffer, u32 cpu, u64 start, u64 end)
{
	struct ftrace_cpu found = { .cpu = cpu };
	struct ftrace_page_header header;
	bool whole = true;

	for (; end - start >= buffer->page_size; start += buffer->page_size) {
		struct bytes rest = { buffer->storage + start, buffer->page_size }, events;
		struct ftrace_page page = { start + sizeof(header) };

		bytes_read(&rest, &header, sizeof(header));
		page.time = header.time;
		page.size = header.commit & FTRACE_COMMIT_SIZE;
		events = bytes_take(&rest, page.size);
		if (header.commit & FTRACE_COMMIT_LOST)
			page.lost = FTRACE_LOST_UNCOUNTED;
		if (page.lost && (header.commit & FTRACE_COMMIT_LOST_COUNT))
			bytes_read(&rest, &page.lost, sizeof(page.lost));
		if (events.size < page.size || !ftrace_events_are_whole(events))
			whole = false;
		else if (page.size)
			*array_push(&found.pages) = page;
	}
	if (found.pages.count)
		*array_push(&buffer->cpus) = found;
	return whole && start == end;
}

void ftrace_add_format(struct ftrace *ftrace, const char *system, const char *text)
{
	const char *name = text + strlen("name: "), *id = strstr(text, "\nID: ");

	if (!starts_with(text, "name: ") || !id)
		return;
	*array_push(&ftrace->formats) = (struct ftrace_format){
		.id = strtoul(id + strlen("\nID: "), NULL, 10),
		.system = xstrdup(system),
		.name = xstrndup(name, strcspn(name, "\n")),
		.text = xstrdup(text),
	};
}

/* printk_formats escapes newlines, tabs and quotes, but not the backslash itself. */
static char *unescape(const char *text, const char *end)
{
	char *plain = xzalloc(end - text + 1), *out = plain;

	for (; text < end; text++) {
		if (text[0] != '\\' || text + 1 == end || !strchr("nt\"", text[1]))
			*out++ = *text;
		else if (*++text == '"')
			*out++ = '"';
		else
			*out++ = *text == 'n' ? '\n' : '\t';
	}
	return plain;
}

void ftrace_add_strings(struct ftrace *ftrace, char *text)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		const char *first = strchr(line, '"'), *last = strrchr(line, '"');

		if (first != last)
			*array_push(&ftrace->strings) = (struct ftrace_string){
				strtoull(line, NULL, 16), unescape(first + 1, last)
			};
	}
}

void ftrace_add_names(struct ftrace *ftrace, char *text)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		struct task_name task = { (int)strtol(line, &line, 10) };

		if (*line != ' ')
			continue;
		snprintf(task.name, sizeof(task.name), "%s", line + 1);
		*array_push(&ftrace->names) = task;
	}
}
