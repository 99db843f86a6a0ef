// SPDX-License-Identifier: GPL-2.0
/* Adding to ~/.debug, as "perf record" and "perf buildid-cache" do. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/directory.h"
#include "base/message.h"
#include "export/codefile.h"
#include "export/perfcache.h"

static bool holds(const char *path, struct bytes contents)
{
	void *map = MAP_FAILED;
	struct stat info;
	bool same;
	int fd = -1;

	/* Opening a FIFO or a device could block, or do worse. */
	if (!stat(path, &info) && S_ISREG(info.st_mode) && (u64)info.st_size == contents.size)
		fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd >= 0) {
		map = mmap(NULL, contents.size, PROT_READ, MAP_PRIVATE, fd, 0);
		close(fd);
	}
	if (map == MAP_FAILED)
		return false;
	same = !memcmp(map, contents.data, contents.size);
	munmap(map, contents.size);
	return same;
}

/*
 * A link that is named for the build-id leads to a directory with the file.  perf
 * names that for the file's path, but a dump's paths are not to be trusted.
 */
static bool add_to_cache(const struct export *export, const struct binary *binary, const char *home)
{
	const char *name = strcmp(binary->path, VDSO_NAME) ? "elf" : "vdso";
	char id[2 * sizeof(binary->id.bytes) + 1], *links, *link, *target, *directory, *path;
	bool cached;

	for (size_t i = 0; i < binary->id.size; i++)
		snprintf(id + 2 * i, 3, "%02x", binary->id.bytes[i]);
	links = xasprintf("%s/.debug/.build-id/%.2s", home, id);
	link = xasprintf("%s/%s", links, id + 2);
	target = xasprintf("../../[ptconvert]/%s", id);
	directory = xasprintf("%s/%s", links, target);
	path = xasprintf("%s/%s", link, name);

	cached = !access(path, R_OK);
	if (!cached && make_directory(links, 0755) &&
	    (is_directory(link) || (make_directory(directory, 0755) && !symlink(target, link)))) {
		cached = codefile_copy(binary, path, export->file_mode);
		if (cached)
			complain("copied %s to perf's cache, %s/.debug", binary->path, home);
	}
	free(links);
	free(link);
	free(target);
	free(directory);
	free(path);
	return cached;
}

bool perfcache_provide(const struct export *export, const struct binary *binary)
{
	const char *home = getenv("HOME");

	if (binary->path[0] == '/' && holds(binary->path, binary->contents))
		return true;
	return binary->id.size > 1 && home && !access(home, W_OK) &&
	       add_to_cache(export, binary, home);
}
