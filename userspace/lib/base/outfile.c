// SPDX-License-Identifier: GPL-2.0
/*
 * An output's files are written in a new, private directory, the stage, from which output_end()
 * renames them.  So Ctrl-C or a full disk leaves the older files as they were, and no link is
 * followed.  What goes to a pipe or a device is drafted in a file, since the writers need to seek.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/displace.h"
#include "base/file.h"
#include "base/message.h"
#include "base/outfile.h"
#include "base/staging.h"

bool cannot_write(const char *prefix, const char *name)
{
	complain("cannot write %s%s: %m; %schoose another place with -o", prefix, name,
		 errno == ENOSPC || errno == EDQUOT ? "free some space, or " : "");
	return false;
}

static bool cannot_draft(const struct output *output)
{
	if (output->drafts_in_memory)
		complain("cannot draft %s in memory: %m; give -o a file", output->path);
	else
		complain("cannot draft %s in %s: %m; set TMPDIR to a place with room", output->path,
			 scratch_directory());
	return false;
}

static mode_t directory_mode(const struct output *output)
{
	return output->is_public ? 0777 : 0700;
}

/* A file or a link at a directory's default name makes way for it. */
static bool make_own_directory(const struct output *output)
{
	char *path = xstrndup(output->prefix, strlen(output->prefix) - 1);
	struct moves moves = {};
	struct stat info;
	bool made = true;

	if (!output->names_directory && !lstat(path, &info) && !S_ISDIR(info.st_mode))
		made = may_replace(path) && move_aside(path, false, &moves);
	made = made && make_directory(path, directory_mode(output));
	moves_tell(&moves);
	free(path);
	return made;
}

static bool make_stage(struct output *output, const char *first_name)
{
	char *stage;

	if (*output->prefix && !output->names_file && !make_own_directory(output))
		return false;
	stage = xasprintf("%sptsnap.part-XXXXXX", output->prefix);
	if (!mkdtemp(stage)) {
		cannot_write(output->prefix, first_name);
		free(stage);
		return false;
	}
	staging_add(stage);
	output->stage = stage;
	return true;
}

static void add_staged(struct output *output, const char *path)
{
	const char *name = path + strlen(output->stage) + 1;

	staging_add(path);
	if (!strchr(name, '/'))
		*array_push(&output->entries) = xstrdup(name);
}

/* Create @name in the stage, with its directories.  Two names from a dump may be the same. */
static int create_staged(struct output *output, const char *name)
{
	char *path = xasprintf("%s/%s", output->stage, name);
	bool is_new;
	int fd;

	for (char *slash = path + strlen(output->stage); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (!mkdir(path, directory_mode(output))) {
			add_staged(output, path);
			mark_as_ours(path);
		} else if (errno != EEXIST) {
			free(path);
			return -1;
		}
		*slash = '/';
	}
	is_new = unlink(path);
	fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, output->is_public ? 0666 : 0600);
	if (fd >= 0 && is_new)
		add_staged(output, path);
	free(path);
	return fd;
}

bool outfile_open(struct outfile *out, struct output *output, const char *name)
{
	int fd;

	/* With SIGXFSZ ignored, a limit on file size is a write error that we can explain. */
	signal(SIGXFSZ, SIG_IGN);
	if (output->stream) {
		fd = output->drafts_in_memory ? memfd_create("draft", MFD_CLOEXEC) : scratch_open();
		if (fd < 0)
			return cannot_draft(output);
	} else {
		if (!output->stage && !make_stage(output, name))
			return false;
		fd = create_staged(output, name);
		if (fd < 0)
			return cannot_write(output->prefix, name);
	}
	*out = (struct outfile){ must(fdopen(fd, "w+")), output, xstrdup(name) };
	return true;
}

bool outfile_commit(struct outfile *out)
{
	struct output *output = out->output;
	/* If an earlier write failed, the flush fails in the same way, and sets errno again. */
	bool whole = !fflush(out->file) && !ferror(out->file);
	char *path;

	if (output->stream) {
		output->draft = out->file;
		whole = whole || cannot_draft(output);
	} else {
		whole = (!fclose(out->file) && whole) || cannot_write(output->prefix, out->name);
		path = xasprintf("%s/%s", output->stage, out->name);
		if (!output->is_only_copy)
			mark_as_ours(path);
		free(path);
	}
	free(out->name);
	return whole;
}

void outfile_discard(struct outfile *out)
{
	fclose(out->file);
	free(out->name);
}

bool outfile_write(struct output *output, const char *name, struct bytes contents)
{
	struct outfile out;

	if (!outfile_open(&out, output, name))
		return false;
	if (contents.size)
		fwrite(contents.data, 1, contents.size, out.file);
	return outfile_commit(&out);
}

char *outfile_safe_name(const char *text)
{
	char *name = xstrndup(*text ? text : "_", NAME_MAX);

	for (char *letter = name; *letter; letter++)
		if (*letter <= ' ' || *letter > '~' || *letter == '/' ||
		    (letter == name && *letter == '.'))
			*letter = '_';
	return name;
}
