// SPDX-License-Identifier: GPL-2.0
/*
 * Our outputs have the names of other people's recordings, such as perf.data and trace.dat, and
 * raw streams have no room for a signature.  So an extended attribute tells ours apart.  On a file
 * system that has none, nothing is taken for ours, and older files are kept.
 */
#include <ftw.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/displace.h"
#include "base/file.h"
#include "base/message.h"

#define MARK_NAME "user.ptsnap.output"
#define MARK_SIZE 64

/* How many directories nftw() may hold open. */
#define WALK_DESCRIPTORS 8

/* An attribute stays when a file is overwritten in place, so it holds the size and the time. */
static size_t make_mark(const struct stat *info, char mark[MARK_SIZE])
{
	if (S_ISDIR(info->st_mode))
		return snprintf(mark, MARK_SIZE, "directory");
	return snprintf(mark, MARK_SIZE, "%jd %jd.%09ld", (intmax_t)info->st_size,
			(intmax_t)info->st_mtim.tv_sec, info->st_mtim.tv_nsec);
}

void mark_as_ours(const char *path)
{
	char mark[MARK_SIZE];
	struct stat info;

	if (!lstat(path, &info))
		lsetxattr(path, MARK_NAME, mark, make_mark(&info, mark), 0);
}

static int check_foreign(const char *path, const struct stat *info, int kind,
			 struct FTW *place UNUSED)
{
	char expected[MARK_SIZE], found[MARK_SIZE] = "";

	if (kind != FTW_F && kind != FTW_D)
		return true;
	make_mark(info, expected);
	lgetxattr(path, MARK_NAME, found, sizeof(found) - 1);
	return strcmp(found, expected) != 0;
}

bool is_all_ours(const char *path)
{
	return !nftw(path, check_foreign, WALK_DESCRIPTORS, FTW_PHYS);
}

static int check_input(const char *path UNUSED, const struct stat *info, int kind,
		       struct FTW *place UNUSED)
{
	return kind != FTW_NS && file_is_input(info);
}

bool holds_input(const char *path)
{
	return nftw(path, check_input, WALK_DESCRIPTORS, FTW_PHYS) > 0;
}

bool may_replace(const char *path)
{
	if (!holds_input(path))
		return true;
	complain("%s %s the input, or a file that is read with it; choose another place with -o",
		 path, is_directory(path) ? "holds" : "is");
	return false;
}

bool has_same_contents(const char *path, const char *other)
{
	struct stat infos[2];
	u8 pieces[2][16384];
	bool same = true;
	int fds[2];

	if (lstat(path, &infos[0]) || lstat(other, &infos[1]) || !S_ISREG(infos[0].st_mode) ||
	    !S_ISREG(infos[1].st_mode) || infos[0].st_size != infos[1].st_size)
		return false;
	fds[0] = file_probe_regular(path);
	fds[1] = file_probe_regular(other);
	for (u64 done = 0, size; same && done < (u64)infos[0].st_size; done += size) {
		size = min_u64(sizeof(pieces[0]), infos[0].st_size - done);
		same = file_read_at(fds[0], done, pieces[0], size) &&
		       file_read_at(fds[1], done, pieces[1], size) &&
		       !memcmp(pieces[0], pieces[1], size);
	}
	close(fds[0]);
	close(fds[1]);
	return same;
}

static int remove_entry(const char *path, const struct stat *info UNUSED, int kind UNUSED,
			struct FTW *place UNUSED)
{
	return remove(path);
}

bool rename_over(const char *from, const char *to)
{
	struct stat source, target;

	if (!lstat(from, &source) && !lstat(to, &target) &&
	    (S_ISDIR(source.st_mode) || S_ISDIR(target.st_mode)))
		nftw(to, remove_entry, WALK_DESCRIPTORS, FTW_PHYS | FTW_DEPTH);
	return !rename(from, to);
}

bool move_aside(const char *path, bool is_usual, struct moves *moves)
{
	char *aside = xasprintf("%s.old", path);
	struct stat info;
	bool moved;

	for (u32 number = 1; !lstat(aside, &info) && (!is_all_ours(aside) || holds_input(aside));
	     number++) {
		free(aside);
		aside = xasprintf("%s.old.%u", path, number);
		is_usual = false;
	}
	moved = rename_over(path, aside);
	if (!moved)
		complain("cannot rename %s to %s: %m; choose another place with -o", path, aside);
	else if (!is_usual && !moves->count++)
		moves->first = xasprintf("%s as %s", path, aside);
	free(aside);
	return moved;
}

void moves_tell(struct moves *moves)
{
	if (moves->count > 1)
		complain("kept the older %s, and %zu more likewise", moves->first,
			 moves->count - 1);
	else if (moves->count)
		complain("kept the older %s", moves->first);
	free(moves->first);
}
