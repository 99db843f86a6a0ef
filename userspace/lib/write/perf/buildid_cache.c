// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/file.h"
#include "base/outfile.h"
#include "write/perf/buildid_cache.h"

static bool copy_binary(const struct export *export, const struct binary *binary,
			const char *directory, const char *name)
{
	struct output output = { .is_public = export->output->is_public };
	bool copied;

	output_to_directory(&output, directory, true);
	copied = output_end(&output, outfile_write(&output, name, binary->contents));
	output_release(&output);
	return copied;
}

/*
 * In the cache, a link that is named for the build-id leads to a directory with the file.  perf
 * names that directory for the file's path.  We use the build-id, since a dump's paths are
 * untrusted.
 */
static bool add_to_cache(const struct export *export, const struct binary *binary, const char *home)
{
	const char *name = strcmp(binary->path, VDSO_NAME) ? "elf" : "vdso";
	char id[BUILD_ID_TEXT_SIZE], *links, *link, *target, *directory, *path;
	bool cached;

	build_id_text(&binary->id, id);
	links = xasprintf("%s/.debug/.build-id/%.2s", home, id);
	link = xasprintf("%s/%s", links, id + 2);
	target = xasprintf("../../[ptconvert]/%s", id);
	directory = xasprintf("%s/%s", links, target);
	path = xasprintf("%s/%s", link, name);

	cached = !access(path, R_OK);
	if (!cached && make_directory(links, 0755) &&
	    (is_directory(link) || (make_directory(directory, 0755) && !symlink(target, link)))) {
		cached = copy_binary(export, binary, link, name);
		if (cached)
			recording_remark(export->recording, "copied %s to perf's cache, %s/.debug",
					 binary->path, home);
	}
	free(links);
	free(link);
	free(target);
	free(directory);
	free(path);
	return cached;
}

bool buildid_cache_provide(const struct export *export, const struct binary *binary)
{
	const char *home = getenv("HOME");

	if (binary->found_path && !strcmp(binary->found_path, binary->path))
		return true;
	return binary->id.size > 1 && home && !access(home, W_OK) &&
	       add_to_cache(export, binary, home);
}
