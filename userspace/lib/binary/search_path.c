// SPDX-License-Identifier: GPL-2.0
/* Where to look for a binary and for its debug file, and in which order. */
#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <libgen.h>
#include <stdarg.h>
#include <unistd.h>

#include "binary/search_path.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

struct search {
	try_path_fn try;
	void *context;
	const struct build_id *id;
	char text[BUILD_ID_TEXT_SIZE];
};

static bool PRINTF_LIKE(2) try_path(const struct search *search, const char *format, ...)
{
	va_list arguments;
	bool found;
	char *path;

	va_start(arguments, format);
	path = xvasprintf(format, arguments);
	va_end(arguments);
	found = search->try(search->context, path);
	free(path);
	return found;
}

static bool try_by_id(const struct search *search, const char *root, const char *directory,
		      const char *suffix)
{
	return root && search->id->size &&
	       try_path(search, "%s%s/.build-id/%.2s/%s%s", root, directory, search->text,
			search->text + 2, suffix);
}

static bool try_unpacked(const struct search *search, const struct binaries *binaries)
{
	array_for_each(file, &binaries->unpacked.files)
		if (search->id->size && build_id_matches(&file->id, search->id) &&
		    search->try(search->context, file->path))
			return true;
	return false;
}

static bool try_perf_cache(const struct search *search, const char *suffix)
{
	return try_by_id(search, getenv("PERF_BUILDID_DIR"), "", suffix) ||
	       try_by_id(search, getenv("HOME"), "/.debug", suffix);
}

/* libdebuginfod is loaded only if a server is set: with curl and TLS, it doubles start-up time. */
static bool try_debuginfod(const struct search *search, const char *function)
{
	const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
	typeof(&debuginfod_find_executable) find;
	typeof(&debuginfod_begin) begin;
	typeof(&debuginfod_end) end;
	debuginfod_client *client;
	void *library;
	bool found;
	char *path;
	int fd;

	if (!servers || !*servers || !search->id->size)
		return false;
	library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
	if (!library)
		return false;
	begin = dlsym(library, "debuginfod_begin");
	find = dlsym(library, function);
	end = dlsym(library, "debuginfod_end");
	client = begin && find && end ? begin() : NULL;
	if (!client)
		return false;
	fd = find(client, search->id->bytes, search->id->size, &path);
	end(client);
	if (fd < 0)
		return false;
	close(fd);
	found = search->try(search->context, path);
	free(path);
	return found;
}

/*
 * With no build-id to check, ignore a file beside the dump, and ignore this machine's own
 * file if the user gave a sysroot.
 */
static bool try_by_name(const struct search *search, const struct binaries *binaries,
			const struct binary *binary)
{
	const char *sysroot = binaries->sysroot, *name = binary_name(binary);

	if (sysroot && (try_path(search, "%s%s", sysroot, binary->path) ||
			try_path(search, "%s/%s", sysroot, name)))
		return true;
	if ((!sysroot || binary->id.size) && try_path(search, "%s", binary->path))
		return true;
	return binary->id.size && binaries->dump_directory &&
	       try_path(search, "%s/%s", binaries->dump_directory, name);
}

bool search_path_find_binary(const struct binaries *binaries, const struct binary *binary,
			     try_path_fn try, void *context)
{
	struct search search = { try, context, &binary->id };

	build_id_text(search.id, search.text);
	array_for_each(given, &binaries->given)
		if ((build_id_equal(&(*given)->id, search.id) && search.id->size) ||
		    !strcmp(binary_name(*given), binary_name(binary)))
			if (try(context, (*given)->path))
				return true;

	/*
	 * A link by build-id leads to the binary from /usr/lib/debug, and on Fedora from
	 * /usr/lib.
	 */
	return (binary->path[0] == '/' && try_by_name(&search, binaries, binary)) ||
	       try_unpacked(&search, binaries) || try_perf_cache(&search, "/elf") ||
	       try_perf_cache(&search, "/vdso") || try_perf_cache(&search, "") ||
	       try_by_id(&search, binaries->sysroot, DEBUG_DIRECTORY, "") ||
	       try_by_id(&search, "", DEBUG_DIRECTORY, "") ||
	       try_by_id(&search, "", "/usr/lib", "") ||
	       try_debuginfod(&search, "debuginfod_find_executable");
}

static bool try_by_link(const struct search *search, const char *path, const char *link)
{
	char *copy = xstrdup(path), *directory = dirname(copy);
	bool found = try_path(search, "%s/%s", directory, link) ||
		     try_path(search, "%s/.debug/%s", directory, link) ||
		     try_path(search, DEBUG_DIRECTORY "%s/%s", directory, link);

	free(copy);
	return found;
}

bool search_path_find_debug_file(const struct binaries *binaries, const struct binary *binary,
				 const struct build_id *id, const char *link, try_path_fn try,
				 void *context)
{
	struct search search = { try, context, id };

	build_id_text(id, search.text);
	array_for_each(given, &binaries->given)
		if (build_id_equal(&(*given)->id, id) && try(context, (*given)->path))
			return true;
	return try_unpacked(&search, binaries) ||
	       try_by_id(&search, binaries->sysroot, DEBUG_DIRECTORY, ".debug") ||
	       try_by_id(&search, "", DEBUG_DIRECTORY, ".debug") ||
	       (link && binary->found_path && try_by_link(&search, binary->found_path, link)) ||
	       try_perf_cache(&search, "/debug") ||
	       try_debuginfod(&search, "debuginfod_find_debuginfo");
}
