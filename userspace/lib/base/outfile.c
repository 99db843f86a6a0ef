// SPDX-License-Identifier: GPL-2.0
/*
 * An output file is written under a temporary name and then renamed, so that it is
 * complete or absent, even after Ctrl-C or a full disk.
 */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/outfile.h"

/* The open file's temporary name.  It is static so that a signal handler can remove the file. */
static char partial_path[PATH_MAX];
static volatile sig_atomic_t have_partial;

static void remove_partial(void)
{
	if (have_partial)
		unlink(partial_path);
	have_partial = false;
}

static void remove_and_die(int number)
{
	remove_partial();
	raise(number);
}

static void install_cleanup(void)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM };
	const struct sigaction action = {
		.sa_handler = remove_and_die,
		.sa_flags = SA_RESETHAND,
	};
	static bool installed;
	struct sigaction old;

	if (installed)
		return;
	installed = true;
	atexit(remove_partial);
	/* With SIGXFSZ ignored, a limit on file size is a write error that we can explain. */
	signal(SIGXFSZ, SIG_IGN);
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		if (!sigaction(fatal[i], NULL, &old) && old.sa_handler != SIG_IGN)
			sigaction(fatal[i], &action, NULL);
}

static bool cannot_write(const char *path, int error)
{
	complain("cannot write %s: %s; %s", path, strerror(error),
		 error == ENOSPC || error == EDQUOT ?
			 "free some space, or choose another place with -o" :
			 "choose another place with -o");
	return false;
}

bool outfile_open(struct outfile *out, const char *path, mode_t mode)
{
	mode_t mask = umask(0);
	int fd;

	umask(mask);
	install_cleanup();
	if (snprintf(partial_path, sizeof(partial_path), "%s.part-XXXXXX", path) >=
	    (int)sizeof(partial_path))
		return cannot_write(path, ENAMETOOLONG);
	fd = mkstemp(partial_path);
	if (fd < 0)
		return cannot_write(path, errno);
	have_partial = true;
	/* If fchmod() fails, the file merely stays private, as mkstemp() made it. */
	fchmod(fd, mode & ~mask);
	out->file = must(fdopen(fd, "w"));
	out->path = xstrdup(path);
	return true;
}

bool outfile_commit(struct outfile *out)
{
	/* If an earlier write failed, the flush fails in the same way, and sets errno again. */
	bool whole = !fflush(out->file) && !ferror(out->file);
	int error = errno;

	if (fclose(out->file) && whole) {
		whole = false;
		error = errno;
	}
	if (whole && rename(partial_path, out->path)) {
		whole = false;
		error = errno;
	}
	if (!whole)
		cannot_write(out->path, error ? error : EIO);
	remove_partial();
	free(out->path);
	return whole;
}

void outfile_discard(struct outfile *out)
{
	fclose(out->file);
	remove_partial();
	free(out->path);
}
