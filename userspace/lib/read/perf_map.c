// SPDX-License-Identifier: GPL-2.0
/*
 * A line is "START SIZE NAME", with both numbers in hexadecimal.  A compiler only ever appends,
 * and reuses the addresses of code that it has freed.  The dump has the last code at each
 * address, so a line is dropped if a later one overlaps it.
 */
#include <ctype.h>
#include <search.h>

#include "base/file.h"
#include "base/message.h"
#include "read/perf_map.h"

#define BLANKS " \t"
#define MAX_NAME 1024

static bool take_number(char **text, u64 *number)
{
	*text += strspn(*text, BLANKS);
	if (!isxdigit((u8) * *text))
		return false;
	*number = strtoull(*text, text, 16);
	return **text && strchr(BLANKS, **text);
}

static bool parse_line(struct symbols *symbols, char *line)
{
	u64 start, size;
	size_t length;

	if (!take_number(&line, &start) || !take_number(&line, &size) || start + size < start)
		return false;
	line += strspn(line, BLANKS);
	length = strnlen(line, MAX_NAME);
	while (length && isspace((u8)line[length - 1]))
		length--;
	line[length] = '\0';
	if (strchr(line, '\r'))
		return false;
	if (length && size)
		symbols_add(symbols, start, 't', line)->end = start + size;
	return length;
}

/* Two symbols that overlap are equal. */
static int compare_ranges(const void *a, const void *b)
{
	const struct symbol *first = a, *second = b;

	return (first->start >= second->end) - (first->end <= second->start);
}

static void free_nothing(void *symbol UNUSED)
{
}

static void keep_latest(struct symbols *kept, const struct symbols *all)
{
	void *taken = NULL;

	for (size_t i = all->table.count; i--;) {
		const struct symbol *symbol = &all->table.items[i];

		if (*(struct symbol **)must(tsearch(symbol, &taken, compare_ranges)) == symbol)
			symbols_add(kept, symbol->start, 't', symbol->name)->end = symbol->end;
	}
	tdestroy(taken, free_nothing);
	symbols_finish(kept);
}

/* Read and close @file.  Returns false if it has lines, and none that a map could have. */
static bool read_map(struct recording *recording, struct space *space, const char *path, FILE *file)
{
	size_t size = 0, number = 0, good = 0, bad = 0, first_bad = 0;
	struct symbols all = {};
	char *line = NULL;

	while (getline(&line, &size, file) > 0) {
		char *text = skip_byte_order_mark(line);

		number++;
		if (parse_line(&all, text))
			good++;
		else if (text[strspn(text, BLANKS "\r\n")] && !bad++)
			first_bad = number;
	}
	if (good) {
		symbols_release(&space->jit_symbols);
		keep_latest(&space->jit_symbols, &all);
	}
	if (good && bad)
		recording_remark(
			recording,
			"%s: %zu of its lines are ignored, from line %zu on, since they are not 'START SIZE NAME'",
			path, bad, first_bad);
	if (!good && !bad)
		recording_remark(recording, "%s is empty, so it names no generated code", path);
	bad += ferror(file);
	symbols_release(&all);
	free(line);
	fclose(file);
	return good || !bad;
}

#define NOT_A_MAP \
	"%s: no line of it is 'START SIZE NAME'; give the perf-PID.map that the program wrote in /tmp"

static void load_from_beside(struct recording *recording, struct space *space)
{
	char *path = xasprintf("%s/perf-%d.map", recording->binaries.dump_directory, space->pid);
	int fd = file_open_regular(path);

	if (fd >= 0 && !read_map(recording, space, path, must(fdopen(fd, "r"))))
		recording_remark(recording, NOT_A_MAP, path);
	free(path);
}

/* Returns the process that the map at @path is of, or NULL if the recording has none. */
static struct space *find_process(struct recording *recording, const char *path)
{
	const char *name = basename(path);
	long pid = starts_with(name, "perf-") ? strtol(name + strlen("perf-"), NULL, 10) : 0;
	struct space *space = pid > 0 ? table_get(&recording->spaces_by_pid, pid) : NULL;

	if (space || !recording->streams.count)
		return space;
	space = recording->streams.items[0]->space;
	if (space && pid > 0)
		recording_remark(
			recording,
			"%s is named for process %ld, but is used for %d; its names are wrong unless those are one",
			path, pid, space->pid);
	return space;
}

bool perf_map_load(struct recording *recording, const char *path)
{
	struct space *chosen = path ? find_process(recording, path) : NULL;
	FILE *file;

	array_for_each(space, &recording->spaces)
		if (*space != chosen && recording->binaries.dump_directory)
			load_from_beside(recording, *space);
	if (!path)
		return true;
	if (!chosen) {
		complain(
			"%s: %s has no such process; name the file perf-PID.map, with a pid that it has",
			path, recording->name);
		return false;
	}
	file = fopen(path, "re");
	if (!file) {
		complain("%s: %m; check its name and permissions", path);
		return false;
	}
	file_note_input(path, fileno(file));
	if (read_map(recording, chosen, path, file))
		return true;
	complain(NOT_A_MAP, path);
	return false;
}
