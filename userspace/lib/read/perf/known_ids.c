// SPDX-License-Identifier: GPL-2.0
/* Lists of build-ids: a perf.data file's own, and those that a user gives. */
#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <search.h>

#include "base/file.h"
#include "base/message.h"
#include "format/perf_layout.h"
#include "read/perf/known_ids.h"

#define OPTION "--known-build-ids"
#define FILE_PREFIX "file://"
#define BLANKS " \t"
#define MAX_LIST_SIZE (64 << 20)

/* "perf buildid-list" pads an id to this many columns, and then adds a space. */
#define ID_COLUMNS (2 * sizeof(((struct build_id *)NULL)->bytes))

static int compare_paths(const void *a, const void *b)
{
	return strcmp(((const struct known_id *)a)->path, ((const struct known_id *)b)->path);
}

static struct known_id *find(const struct known_ids *ids, const char *path)
{
	const struct known_id key = { .path = (char *)path };
	struct known_id **found = tfind(&key, &ids->by_path, compare_paths);

	return found ? *found : NULL;
}

void known_ids_add(struct known_ids *ids, struct bytes path, const struct build_id *id)
{
	char *text = bytes_to_text(path);
	struct known_id *known = find(ids, text);

	if (known) {
		free(text);
	} else {
		known = xzalloc(sizeof(*known));
		known->path = text;
		must(tsearch(known, &ids->by_path, compare_paths));
		*array_push(&ids->all) = known;
	}
	known->id = *id;
}

struct build_id known_ids_find(const struct known_ids *ids, struct bytes path)
{
	char *text = bytes_to_text(path);
	const struct known_id *known = find(ids, text);

	free(text);
	return known ? known->id : (struct build_id){};
}

static void destroy_known(void *data)
{
	struct known_id *known = data;

	free(known->path);
	free(known);
}

void known_ids_release(struct known_ids *ids)
{
	tdestroy(ids->by_path, destroy_known);
	free(ids->all.items);
}

/* perf lists the kernel under the name of its vmlinux, if it found one. */
static bool is_kernel(const char *path)
{
	return !strcmp(path, PERF_KERNEL_NAME) || starts_with(basename(path), "vmlinux");
}

bool known_ids_find_kernel(const struct known_ids *ids, struct ptsnap_machine *machine)
{
	array_for_each(known, &ids->all) {
		if (is_kernel((*known)->path)) {
			memcpy(machine->kernel_build_id, (*known)->id.bytes,
			       sizeof(machine->kernel_build_id));
			return true;
		}
	}
	return false;
}

void known_ids_override(const struct known_ids *ids, struct recording *recording)
{
	bool used = known_ids_find_kernel(ids, &recording->machine);

	array_for_each(binary, &recording->binaries.all) {
		const struct known_id *known = find(ids, (*binary)->path);

		if (known) {
			(*binary)->id = known->id;
			used = true;
		}
	}
	if (ids->all.count && !used)
		complain("%s: it has none of the paths in " OPTION
			 "; 'ptconvert info --build-ids' lists those that it has",
			 recording->name);
}

/* Returns NULL on success, or else what is wrong with the text. */
static const char *parse_id(const char *text, size_t length, struct build_id *id)
{
	if (strspn(text, "0123456789abcdefABCDEF") < length)
		return "its build-id has a character that is no hex digit";
	if (length % 2)
		return "its build-id has an odd number of digits";
	if (length > 2 * sizeof(id->bytes))
		return "its build-id has more than 40 digits";
	*id = build_id_of_text((struct bytes){ (const u8 *)text, length });
	return NULL;
}

static char *trim(char *text)
{
	size_t length;

	text += strspn(text, BLANKS);
	for (length = strlen(text); length && isspace((u8)text[length - 1]); length--)
		text[length - 1] = '\0';
	return text;
}

/* Parse "BUILD-ID PATH".  @place and @number say where it came from, for a complaint. */
static bool parse_pair(struct known_ids *ids, const char *pair, const char *place, size_t number)
{
	size_t length = strcspn(pair, BLANKS);
	const char *path = pair + length + strspn(pair + length, BLANKS), *problem;
	struct build_id id = {};

	if (!*pair)
		return true;
	problem = *path ? parse_id(pair, length, &id) : "it is not two things with a space between";
	if (problem) {
		complain(OPTION ": %s %zu, '%.200s': %s; write it as BUILD-ID PATH", place, number,
			 pair, problem);
		return false;
	}
	known_ids_add(ids, bytes_of_text(path), &id);
	return true;
}

/*
 * Windows PowerShell saves a command's output as UTF-16.  Returns @text converted, having
 * freed it, or @text itself if it cannot be converted.
 */
static char *from_utf16(char *text, size_t *size)
{
	size_t left = *size, room = 2 * left;
	char *converted = xzalloc(room + 1), *in = text, *out = converted;
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	bool is_open = (intptr_t)converter != -1;

	if (is_open && iconv(converter, &in, &left, &out, &room) != SIZE_MAX) {
		*size = out - converted;
		in = text;
		text = converted;
		converted = in;
	}
	if (is_open)
		iconv_close(converter);
	free(converted);
	return text;
}

/* Read up to MAX_LIST_SIZE bytes.  @file is NULL if it failed to open, and errno is then kept. */
static char *read_all(FILE *file, size_t *size)
{
	int letter, error = errno;
	struct text text;

	text_open(&text);
	for (*size = 0; file && *size < MAX_LIST_SIZE && (letter = getc(file)) != EOF; ++*size)
		putc(letter, text.file);
	error = file ? errno : error;
	text_close(&text);
	errno = error;
	return text.data;
}

/* Read a list from @path, which may be a pipe.  Complains and returns NULL on failure. */
static char *read_text(const char *path)
{
	FILE *file = fopen(path, "re");
	size_t size;
	char *text = read_all(file, &size);
	const char *problem = !file || ferror(file) ? strerror(errno) : NULL;

	file_note_input(path, file ? fileno(file) : -1);
	if (starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff"))
		text = from_utf16(text, &size);
	if (!problem && (!feof(file) || strlen(text) < size))
		problem = "not a list";
	if (!problem && !text[strspn(text, BLANKS "\r\n")])
		problem = "it is empty";
	if (file)
		fclose(file);
	if (!problem)
		return text;
	complain(OPTION ": %s: %s; name a file that holds the output of 'perf buildid-list'", path,
		 problem);
	free(text);
	return NULL;
}

/* Lines may end in LF, CRLF or CR. */
static char *take_line(char **rest)
{
	char *line = *rest, *end = line + strcspn(line, "\r\n");

	*rest = end + (starts_with(end, "\r\n") ? 2 : !!*end);
	*end = '\0';
	return skip_byte_order_mark(line);
}

/* "perf buildid-list" shows a file that has no build-id as blanks and then its path. */
static bool has_blank_id(const char *line)
{
	size_t blanks = strspn(line, " ");

	return blanks > ID_COLUMNS && (line[blanks] == '/' || line[blanks] == '[');
}

static bool parse_file(struct known_ids *ids, const char *path)
{
	char *text = read_text(path), *rest = text, *place = xasprintf("%s, line", path);
	bool good = text;

	for (size_t number = 1; good && *rest; number++) {
		char *line = take_line(&rest);

		good = has_blank_id(line) || parse_pair(ids, trim(line), place, number);
	}
	free(place);
	free(text);
	return good;
}

bool known_ids_parse(struct known_ids *ids, const char *list)
{
	char *copy = xstrdup(list), *rest = copy;
	bool good = true;

	for (size_t number = 1; good && rest; number++) {
		char *item = trim(strsep(&rest, ",\n"));

		if (starts_with(item, FILE_PREFIX))
			good = parse_file(ids, item + strlen(FILE_PREFIX));
		else
			good = parse_pair(ids, item, "pair", number);
	}
	free(copy);
	return good;
}
