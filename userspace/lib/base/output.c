// SPDX-License-Identifier: GPL-2.0
/* Where an output goes, and giving its finished files their names. */
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/displace.h"
#include "base/file.h"
#include "base/message.h"
#include "base/outfile.h"
#include "base/staging.h"

static bool is_standard_output(const char *given)
{
	struct stat info, standard;

	/* A device is not a match, so that "-o /dev/null >/dev/null" stays quiet. */
	return !strcmp(given, "-") ||
	       (!stat(given, &info) && !S_ISCHR(info.st_mode) && !fstat(STDOUT_FILENO, &standard) &&
		info.st_dev == standard.st_dev && info.st_ino == standard.st_ino);
}

bool output_is_stream(const char *given)
{
	struct stat info;

	if (is_standard_output(given))
		return true;
	/* A regular file with no name is reached through /dev/fd. */
	return !stat(given, &info) && !S_ISDIR(info.st_mode) &&
	       (!S_ISREG(info.st_mode) || !info.st_nlink);
}

static bool open_stream(struct output *output, const char *given)
{
	bool is_standard = is_standard_output(given);
	struct stat info;
	int fd;

	output->path = xstrdup(is_standard ? "standard output" : given);
	output->name = xstrdup("");
	if (!(is_standard ? fstat(STDOUT_FILENO, &info) : stat(given, &info)) &&
	    file_is_input(&info)) {
		complain(
			"%s is the input, or a file that is read with it; choose another place with -o",
			output->path);
		return false;
	}
	fd = is_standard ? dup(STDOUT_FILENO) : open(given, O_WRONLY | O_TRUNC | O_NOCTTY);
	output->stream = fd < 0 ? NULL : fdopen(fd, "w");
	if (!output->stream)
		return cannot_write("", output->path);
	/* Whatever the command prints must not mix with the file. */
	if (is_standard)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (isatty(fd))
		complain("%s is a terminal, and the output is not text; give -o a file or a pipe",
			 output->path);
	return !isatty(fd);
}

/*
 * The path that @given leads to, which the caller frees; or NULL, with errno set.  A link is first
 * left to the kernel, which refuses one that another user planted in /tmp.
 */
static char *follow_link(const char *given)
{
	struct stat info;
	char *target;
	int fd;

	if (lstat(given, &info) || S_ISREG(info.st_mode))
		return xstrdup(given);
	if (!stat(given, &info))
		return realpath(given, NULL);
	/* realpath() takes a dangling link only while its target exists. */
	fd = open(given, O_WRONLY | O_CREAT | O_NONBLOCK | O_NOCTTY, 0600);
	if (fd < 0)
		return NULL;
	close(fd);
	target = realpath(given, NULL);
	if (target)
		unlink(target);
	return target;
}

/* Refuse an input before the work is done.  output_end() checks again, for those opened since. */
static bool spares_inputs(const struct output *output, const char *name)
{
	char *path = xasprintf("%s%s", output->prefix, name);
	bool spares = may_replace(path);

	free(path);
	return spares;
}

bool output_in_place_of(struct output *output, const char *given)
{
	if (output_is_stream(given))
		return open_stream(output, given);
	output->path = xstrdup(given);
	output->prefix = follow_link(given);
	if (!output->prefix)
		return cannot_write("", given);
	output->names_file = true;
	output->name = xstrdup(basename(output->prefix));
	*basename(output->prefix) = '\0';
	return spares_inputs(output, output->name);
}

void output_to_directory(struct output *output, const char *path, bool is_given)
{
	size_t length = strlen(path);

	while (length > 1 && path[length - 1] == '/')
		length--;
	output->path = xstrndup(path, length);
	output->prefix = xasprintf("%s%s", output->path, length ? "/" : "");
	output->names_directory = is_given;
}

static void take_name(struct output *output, const char *name)
{
	free(output->path);
	free(output->name);
	output->path = xasprintf("%s%s", output->prefix, name);
	output->name = xstrdup(name);
}

bool output_to_file(struct output *output, const char *given, const char *default_name)
{
	if (given && (!strcmp(given, "-") || (*basename(given) && !is_directory(given))))
		return output_in_place_of(output, given);
	output_to_directory(output, given ?: "", true);
	take_name(output, default_name);
	if (output->spare_name && holds_input(output->path))
		take_name(output, output->spare_name);
	return spares_inputs(output, output->name);
}

static bool send_draft(const struct output *output)
{
	u8 piece[16384];
	size_t size;

	rewind(output->draft);
	while ((size = fread(piece, 1, sizeof(piece), output->draft)))
		if (fwrite(piece, 1, size, output->stream) != size)
			break;
	return (!size && !ferror(output->draft) && !fflush(output->stream)) ||
	       cannot_write("", output->path);
}

/*
 * Move aside what another crash left, so that it is not taken for a part of this one.  A
 * directory that the stage has too is left to place_entry().
 */
static bool move_stale(const struct output *output, struct moves *moves)
{
	struct dirent **entries = NULL;
	int count = scandir(*output->prefix ? output->prefix : ".", &entries, NULL, alphasort);
	bool moved = true;

	for (int i = 0; i < count; i++) {
		char *path = xasprintf("%s%s", output->prefix, entries[i]->d_name);
		char *staged = xasprintf("%s/%s", output->stage, entries[i]->d_name);

		if (moved && !fnmatch(output->stale, entries[i]->d_name, FNM_EXTMATCH) &&
		    !is_directory(staged) && !has_same_contents(path, staged) && !holds_input(path))
			moved = move_aside(path, false, moves);
		free(staged);
		free(path);
		free(entries[i]);
	}
	free(entries);
	return moved;
}

static bool place_entry(const struct output *output, const char *name, struct moves *moves)
{
	char *path = xasprintf("%s%s", output->prefix, name);
	char *staged = xasprintf("%s/%s", output->stage, name);
	bool is_kept = output->keeps_older && !strcmp(name, output->name), placed = true;
	struct stat info;

	if (!lstat(path, &info) && !(output->names_file && S_ISREG(info.st_mode)) &&
	    (is_kept || !(is_all_ours(path) || has_same_contents(path, staged))))
		placed = move_aside(path, is_kept, moves);
	placed = placed && (rename_over(staged, path) || cannot_write("", path));
	free(staged);
	free(path);
	return placed;
}

static bool place_entries(const struct output *output)
{
	struct moves moves = {};
	bool placed;

	array_for_each(name, &output->entries)
		if (!spares_inputs(output, *name))
			return false;
	placed = !output->stale || move_stale(output, &moves);
	array_for_each(name, &output->entries)
		placed = placed && place_entry(output, *name, &moves);
	moves_tell(&moves);
	return placed;
}

bool output_end(struct output *output, bool complete)
{
	if (output->draft) {
		complete = complete && send_draft(output);
		fclose(output->draft);
	}
	if (output->stream && fclose(output->stream) && complete)
		complete = cannot_write("", output->path);
	if (output->stage) {
		complete = complete && place_entries(output);
		staging_remove(output->stage);
	}
	return complete;
}

void output_release(struct output *output)
{
	array_for_each(name, &output->entries)
		free(*name);
	free(output->entries.items);
	free(output->stage);
	free(output->prefix);
	free(output->name);
	free(output->path);
}
