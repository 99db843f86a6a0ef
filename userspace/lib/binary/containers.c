// SPDX-License-Identifier: GPL-2.0
/*
 * Only file systems are read: no daemon is asked, and nothing is mounted.  No tree is walked
 * either, since a file has the same path in a layer of an image as in the container.
 *
 * A container's root may be a network or FUSE mount that never answers.  So a thread of its own
 * does the looking, and is left behind when the time is up.
 */
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <regex.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/set.h"
#include "binary/containers.h"

/* For all the searches of one command together: in the stores, and as long in running containers. */
#define TIME_LIMIT_NS (4 * NS_PER_SECOND)

/* In a glob() pattern, where each storage driver keeps the files of a layer. */
#define LAYERS \
	"/{{overlay,overlay2,fuse-overlayfs}/*/diff,{vfs/dir,btrfs/subvolumes,zfs/graph,aufs/diff}/*}"
#define SNAPSHOTS "/io.containerd.snapshotter.v1.*/snapshots/{*/fs,*}"

/* Each layout is a glob() pattern.  "~" is a user's directory for data, ~/.local/share. */
static const struct layout {
	const char *pattern;
	const char *mount; /* where the container sees it; NULL if that could be anywhere */
} layouts[] = {
	/* Docker, also with remapped users and as a snap; Podman and CRI-O */
	{ "/var/{lib/docker{,/*.*},snap/docker/common/var-lib-docker,lib/containers/storage}" LAYERS,
	  "" },
	{ "~/{docker,containers/storage}" LAYERS, "" },
	/* containerd, also as Docker, k3s, RKE2, k0s and MicroK8s run it */
	{ "/var/lib/{containerd,docker/containerd/daemon,rancher/*/agent/containerd,k0s/containerd}" SNAPSHOTS,
	  "" },
	{ "/var/snap/microk8s/common/var/lib/containerd" SNAPSHOTS, "" },
	{ "~/{containerd,docker/containerd/daemon}" SNAPSHOTS, "" },
	/* LXC, LXD and Incus; systemd-nspawn and portable services */
	{ "/var/lib/lxc/*/{rootfs,delta0,overlay/delta}", "" },
	{ "~/lxc/*/{rootfs,delta0,overlay/delta}", "" },
	{ "/var/{lib/lxd,lib/incus,snap/lxd/common/lxd}/storage-pools/*/containers/*/rootfs", "" },
	{ "/var/lib/{machines,container,portables}/*", "" },
	/* A snap's base is its root, and its own files are under /snap wherever the host has them. */
	{ "{,/var/lib/snapd}/snap/*/[0-9x]*", "" },
	{ "/var/lib/snapd/snap", "/snap" },
	/* Flatpak: an extension, such as the debug files, is a runtime that is mounted further down. */
	{ "/var/lib/flatpak/app/*/*/*/*/files", "/app" },
	{ "~/flatpak/app/*/*/*/*/files", "/app" },
	{ "/var/lib/flatpak/runtime/*/*/*/*/files", NULL },
	{ "~/flatpak/runtime/*/*/*/*/files", NULL },
	/* Volumes */
	{ "/var/lib/{docker,containers/storage}/volumes/*/_data", NULL },
	{ "~/{docker,containers/storage}/volumes/*/_data", NULL },
};

/* The files that move a store elsewhere, and the line that does so. */
static const char *const settings_files[] = { "/etc/docker/daemon.json",
					      "/etc/containers/storage.conf",
					      "/etc/containerd/config.toml" };
#define STORE_SETTING "^([^#]*\"data-root\"| *graphroot| *root) *[:=] *[\"'](/[^\"']*)"

struct root {
	char *path;
	const char *mount;
};

/* The roots of one kind.  The looking thread owns all but the last two members while it runs. */
struct roots {
	void (*list)(struct roots *roots);
	bool is_listed;
	ARRAY(struct root) all;
	char *wanted;
	ARRAY(char *) found;
	u64 spent_ns;
	bool timed_out;
};

static _Atomic bool store_is_closed;

static int note_closed(const char *path, int error)
{
	if (error == EACCES && starts_with(path, "/var/"))
		store_is_closed = true;
	return 0;
}

/* @directory is taken literally, and @pattern follows it. */
static void add_matches(struct roots *roots, const char *directory, const char *pattern,
			const char *mount)
{
	glob_t matches = {};
	struct text whole;

	for (text_open(&whole); *directory; directory++)
		fprintf(whole.file, *directory == '/' ? "%c" : "\\%c", *directory);
	fputs(pattern, whole.file);
	if (!glob(text_close(&whole), GLOB_BRACE | GLOB_ONLYDIR, note_closed, &matches))
		for (size_t i = 0; i < matches.gl_pathc; i++)
			*array_push(&roots->all) = (struct root){ xstrdup(matches.gl_pathv[i]),
								  mount };
	globfree(&matches);
	free(whole.data);
}

/* Root reads the cores of all users, and so looks in their homes too. */
static void add_user_layout(struct roots *roots, const struct layout *layout)
{
	const char *data = getenv("XDG_DATA_HOME"), *home = getenv("HOME");
	char *anyones = xasprintf("/home/*/.local/share%s", layout->pattern + 1);

	if (data)
		add_matches(roots, data, layout->pattern + 1, layout->mount);
	if (home)
		add_matches(roots, home, anyones + strlen("/home/*"), layout->mount);
	if (!geteuid())
		add_matches(roots, "", anyones, layout->mount);
	free(anyones);
}

static void add_moved_stores(struct roots *roots, const char *settings_file)
{
	FILE *file = fopen(settings_file, "re");
	regmatch_t groups[3];
	char *line = NULL;
	regex_t setting;
	size_t size = 0;

	if (!file)
		return;
	if (!regcomp(&setting, STORE_SETTING, REG_EXTENDED)) {
		while (getline(&line, &size, file) > 0) {
			if (regexec(&setting, line, ARRAY_SIZE(groups), groups, 0))
				continue;
			line[groups[2].rm_eo] = '\0';
			add_matches(roots, line + groups[2].rm_so, "{" LAYERS "," SNAPSHOTS "}",
				    "");
		}
		regfree(&setting);
	}
	free(line);
	fclose(file);
}

static void list_stores(struct roots *roots)
{
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		if (layouts[i].pattern[0] == '~')
			add_user_layout(roots, &layouts[i]);
		else
			add_matches(roots, "", layouts[i].pattern, layouts[i].mount);
	}
	for (size_t i = 0; i < ARRAY_SIZE(settings_files); i++)
		add_moved_stores(roots, settings_files[i]);
}

/* A process's view is known by its mount namespace and its root.  Returns 0 if it is hidden. */
static u64 view_of(const char *process)
{
	char *namespace = xasprintf("%s/ns/mnt", process), *root = xasprintf("%s/root", process);
	char name[64] = "", path[PATH_MAX] = "";
	bool is_visible = readlink(namespace, name, sizeof(name) - 1) > 0 &&
			  readlink(root, path, sizeof(path) - 1) > 0;

	free(namespace);
	free(root);
	return is_visible ? hash_word(hash_word(HASH_START, name), path) : 0;
}

/* This finds any kind of container that still runs, with all that is mounted in it. */
static void list_running(struct roots *roots)
{
	glob_t processes = {};
	struct set seen = {};

	set_add(&seen, 0);
	set_add(&seen, view_of("/proc/self"));
	if (!glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &processes))
		for (size_t i = 0; i < processes.gl_pathc; i++)
			if (set_add(&seen, view_of(processes.gl_pathv[i])))
				*array_push(&roots->all) = (struct root){
					xasprintf("%s/root", processes.gl_pathv[i]), ""
				};
	globfree(&processes);
	set_release(&seen);
}

static struct roots kinds[] = { { list_stores }, { list_running } };

static void look_in_root(struct roots *roots, const struct root *root)
{
	const char *wanted = roots->wanted;
	struct stat info;

	for (const char *rest = wanted; rest; rest = strchr(rest + 1, '/')) {
		size_t skipped = rest - wanted;
		char *path;

		if (root->mount &&
		    (skipped != strlen(root->mount) || !starts_with(wanted, root->mount)))
			continue;
		path = xasprintf("%s%s", root->path, rest);
		if (!stat(path, &info) && S_ISREG(info.st_mode))
			*array_push(&roots->found) = path;
		else
			free(path);
	}
}

static void *look(void *context)
{
	struct roots *roots = context;

	if (!roots->is_listed)
		roots->list(roots);
	roots->is_listed = true;
	array_for_each(root, &roots->all)
		look_in_root(roots, root);
	return NULL;
}

static u64 now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static bool find_in(struct roots *roots, const char *path, try_path_fn try, void *context)
{
	u64 start = now_ns(), end = start + TIME_LIMIT_NS - roots->spent_ns;
	const struct timespec deadline = { (time_t)(end / NS_PER_SECOND),
					   (long)(end % NS_PER_SECOND) };
	bool accepted = false;
	pthread_t thread;

	roots->wanted = xstrdup(path);
	if (pthread_create(&thread, NULL, look, roots)) {
		look(roots);
	} else if (pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &deadline)) {
		roots->timed_out = true;
		return false;
	}
	array_for_each(found, &roots->found) {
		accepted = accepted || (now_ns() < end && try(context, *found));
		free(*found);
	}
	roots->found.count = 0;
	free(roots->wanted);
	roots->spent_ns += now_ns() - start;
	roots->timed_out = roots->spent_ns >= TIME_LIMIT_NS;
	return accepted;
}

bool containers_find(const char *path, try_path_fn try, void *context)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!kinds[i].timed_out && (!kinds[i].is_listed || kinds[i].all.count) &&
		    find_in(&kinds[i], path, try, context))
			return true;
	return false;
}

const char *containers_obstacle(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (kinds[i].timed_out)
			return "the search of this machine's containers ran out of time";
	return store_is_closed ? "only root can search this machine's containers" : NULL;
}
