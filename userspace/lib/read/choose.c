// SPDX-License-Identifier: GPL-2.0
/* Choosing the dump in a directory or an archive, and gathering the parts of a split one. */
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <libgen.h>
#include <search.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "format/perf_layout.h"
#include "read/choose.h"
#include "read/unpack.h"

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
	return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static int compare_inodes(const void *a, const void *b)
{
	const struct stat *first = a, *second = b;

	return compare_u64(first->st_dev, second->st_dev) ?:
		       compare_u64(first->st_ino, second->st_ino);
}

/* Add a file to the tsearch() tree @seen.  Returns false if it was seen under another name. */
static bool is_new_file(void **seen, const struct stat *info)
{
	if (tfind(info, seen, compare_inodes))
		return false;
	must(tsearch(xmemdup(info, sizeof(*info)), seen, compare_inodes));
	return true;
}

static void pass_over_unreadable(struct search *search, const char *path, int error)
{
	char *why = xasprintf("%s; check its permissions", strerror(error));

	search_pass_over(search, path, why);
	free(why);
}

/*
 * A file of size 0 is not opened, since reading one in /proc or /sys can take its contents
 * away.  Nor is file_open_regular() used: only the file that is chosen is an input.
 */
static void list_file(struct search *search, const char *path, void **seen)
{
	struct stat info;
	int fd;

	if (stat(path, &info)) {
		pass_over_unreadable(search, path, errno);
		return;
	}
	if (S_ISDIR(info.st_mode))
		search_pass_over(search, path,
				 "a link to a directory; to look in it, give its name");
	if (!S_ISREG(info.st_mode) || !info.st_size || !is_new_file(seen, &info))
		return;
	fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0) {
		pass_over_unreadable(search, path, errno);
		return;
	}
	search_file(search, fd, path, path);
	close(fd);
}

/* The parts of a vmcore lie side by side.  The kcore that perf saves belongs to its perf.data. */
static bool is_skipped(const struct search *search, const FTSENT *directory)
{
	return directory->fts_level &&
	       (search->part_start || !strcmp(directory->fts_name, PERF_KCORE_DIRECTORY));
}

static void list_directory(struct search *search, const char *path)
{
	char *root = xstrdup(path);
	FTS *tree = must(fts_open((char *[]){ root, NULL },
				  FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_entries));
	void *seen = NULL;
	FTSENT *entry;

	while (!search_is_over(search) && (entry = fts_read(tree))) {
		if (entry->fts_info == FTS_D && is_skipped(search, entry)) {
			fts_set(tree, entry, FTS_SKIP);
		} else if (entry->fts_info == FTS_DNR) {
			pass_over_unreadable(search, entry->fts_path, entry->fts_errno);
		} else if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP) {
			search_count_file(search, entry->fts_path);
			list_file(search, entry->fts_path, &seen);
		}
	}
	tdestroy(seen, free);
	fts_close(tree);
	free(root);
}

/* Output is public only if every file that it comes from is. */
static void read_file(struct search *search, const char *path, const char *name)
{
	bool was_public = !search->found.count || search->recording->is_public;
	int fd = unpack_open(search->recording, path, name);

	search->recording->is_public &= was_public;
	search->has_failed |= fd < 0;
	if (fd < 0)
		return;
	search_file(search, fd, path, name);
	close(fd);
}

/* Unpack what @listed found.  The dumps of one archive are next to each other in the list. */
static void read_listed(struct search *search, const struct search *listed)
{
	array_for_each(dump, &listed->found)
		if (!search->has_failed &&
		    (dump == listed->found.items || strcmp(dump->path, dump[-1].path) != 0))
			read_file(search, dump->path, dump->path);
}

/* Add the other parts of a vmcore of which one was named: from its archive, or from beside it. */
static void gather_parts(struct search *search, const char *path, bool is_member)
{
	struct search listed = { search->recording,
				 path,
				 search->found.items[0].part_start,
				 .only_lists = true,
				 .is_quiet = true,
				 .skips_archives = true };
	char *copy = xstrdup(path);

	search->part_start = listed.part_start;
	search->is_quiet = true;
	if (is_member) {
		search->wanted = path;
		read_file(search, path, path);
	} else {
		list_directory(&listed, dirname(copy));
		read_listed(search, &listed);
	}
	search_release(&listed);
	free(copy);
}

/* If @path is ARCHIVE/MEMBER, returns the archive's path, which the caller frees; else NULL. */
static char *archive_in(const char *path)
{
	char *slash, *prefix = xstrdup(path);
	struct stat info;

	while (stat(prefix, &info) && errno == ENOTDIR && (slash = strrchr(prefix, '/')))
		*slash = '\0';
	if (strcmp(prefix, path) != 0)
		return prefix;
	free(prefix);
	return NULL;
}

/* Whether @path can be read a second time, as a pipe cannot. */
static bool is_on_disk(const char *path)
{
	struct stat info;

	return strcmp(path, "-") != 0 && !stat(path, &info) &&
	       (S_ISREG(info.st_mode) || S_ISDIR(info.st_mode));
}

/* Complains and returns false unless @search found just one dump. */
static bool found_one(const struct search *search, const char *path)
{
	const char *name = search->wanted;

	if (search->has_failed)
		return false;
	if (search->has_several) {
		complain("%s: it holds several dumps; %s one of these%s:", name,
			 is_on_disk(path) ? "give" : "unpack it, and give",
			 search_is_over(search) ? ", which are the first" : "");
		array_for_each(dump, &search->found)
			complain("  %s", dump->name);
	} else if (search->files >= SEARCH_MAX_FILES) {
		complain("%s: it holds over %d files; give the dump itself", name,
			 SEARCH_MAX_FILES);
	} else if (!search->found.count) {
		complain("%s: %s, not a dump, and it holds none%s; give a core or a vmcore", name,
			 is_directory(path) ? "a directory" : "an archive",
			 search->passed ? " that can be read" : "");
	} else {
		return true;
	}
	return false;
}

/* The one file in an archive was surely meant, so take it even if it is no dump. */
static bool has_lone_file(const struct search *search, const char *path)
{
	return search->files == 1 && !search->found.count && !search->passed &&
	       !search->has_failed && is_on_disk(path) &&
	       strlen(search->last_name) > strlen(search->wanted) &&
	       starts_with(search->last_name, search->wanted);
}

static bool choose_in_directory(struct search *search, const char *path)
{
	struct search listed = { search->recording, search->wanted, .only_lists = true };
	bool found;

	list_directory(&listed, path);
	found = found_one(&listed, path);
	search->is_quiet = true;
	if (found)
		read_listed(search, &listed);
	search_release(&listed);
	return found && found_one(search, path);
}

static bool choose_in_file(struct search *search, const char *path)
{
	const char *wanted = search->wanted;
	char *lone, *archive = archive_in(path);
	bool found = false;

	path = archive ?: path;
	read_file(search, path, archive ?: wanted);
	if (has_lone_file(search, path)) {
		lone = xstrdup(search->last_name);
		search->wanted = lone;
		read_file(search, path, archive ?: wanted);
		search->wanted = wanted;
		free(lone);
	}
	if (archive && !search->found.count && !search->has_failed)
		complain("%s: %s holds no dump of that name; give that alone, to see what it holds",
			 wanted, archive);
	else
		found = found_one(search, path);
	if (found && search->found.items[0].part_start && is_on_disk(path) &&
	    !strcmp(search->found.items[0].name, wanted))
		gather_parts(search, path, archive);
	free(archive);
	return found && !search->has_failed;
}

bool choose_dump(struct recording *recording, const char *path, struct search *chosen)
{
	const struct found_dump *first;
	char *copy;

	*chosen = (struct search){ recording, recording->name };
	if (!(strcmp(path, "-") != 0 && is_directory(path) ? choose_in_directory(chosen, path) :
							     choose_in_file(chosen, path)))
		return false;
	first = chosen->found.items;
	if (strcmp(first->name, recording->name) != 0) {
		complain("%s: reading %s", recording->name, first->name);
		free(recording->name);
		recording->name = xstrdup(first->name);
	}
	copy = xstrdup(first->path);
	recording->binaries.dump_directory = xstrdup(dirname(copy));
	free(copy);
	return true;
}
