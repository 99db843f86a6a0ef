// SPDX-License-Identifier: GPL-2.0
/* A signal handler cannot walk a directory, so it is given a list of paths, the newest first. */
#include <signal.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/staging.h"

struct staged {
	struct staged *older;
	char path[];
};

static struct staged *_Atomic newest;

static void remove_one(const struct staged *staged)
{
	if (unlink(staged->path))
		rmdir(staged->path);
}

static void remove_all(void)
{
	for (const struct staged *staged = newest; staged; staged = staged->older)
		remove_one(staged);
}

static void remove_and_die(int number)
{
	remove_all();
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
	atexit(remove_all);
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		if (!sigaction(fatal[i], NULL, &old) && old.sa_handler != SIG_IGN)
			sigaction(fatal[i], &action, NULL);
}

void staging_add(const char *path)
{
	size_t size = strlen(path) + 1;
	struct staged *staged = xzalloc(sizeof(*staged) + size);

	memcpy(staged->path, path, size);
	staged->older = newest;
	newest = staged;
	install_cleanup();
}

void staging_remove(const char *path)
{
	for (bool done = false; !done;) {
		struct staged *staged = newest;

		remove_one(staged);
		done = !strcmp(staged->path, path);
		newest = staged->older;
		free(staged);
	}
}
