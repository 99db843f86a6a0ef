// SPDX-License-Identifier: GPL-2.0
/* Where to look for a binary and for its debug files, and in which order. */
#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <libgen.h>
#include <stdarg.h>
#include <unistd.h>

#include "base/message.h"
#include "binary/containers.h"
#include "binary/search_path.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

struct search {
	const struct binaries *binaries;
	const struct binary *binary;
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

/* Try an absolute path of the recorded machine's: in the sysroot, here, and in containers. */
static bool PRINTF_LIKE(2) try_in_roots(const struct search *search, const char *format, ...)
{
	const char *sysroot = search->binaries->sysroot;
	va_list arguments;
	bool found;
	char *path;

	va_start(arguments, format);
	path = xvasprintf(format, arguments);
	va_end(arguments);
	found = (sysroot && try_path(search, "%s%s", sysroot, path)) ||
		search->try(search->context, path) ||
		(search->binary->is_in_container &&
		 containers_find(path, search->try, search->context));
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

static bool try_unpacked(const struct search *search)
{
	array_for_each(file, &search->binaries->unpacked.files)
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

static void complain_of_debuginfod(const char *cause)
{
	static bool said;

	if (!said)
		complain(
			"cannot fetch from debuginfod: %s; mend that, or unset " DEBUGINFOD_URLS_ENV_VAR,
			cause);
	said = true;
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
	if (!library) {
		complain_of_debuginfod(dlerror());
		return false;
	}
	begin = dlsym(library, "debuginfod_begin");
	find = dlsym(library, function);
	end = dlsym(library, "debuginfod_end");
	client = must(begin());
	fd = find(client, search->id->bytes, search->id->size, &path);
	end(client);
	if (fd < 0 && fd != -ENOENT)
		complain_of_debuginfod(strerror(-fd));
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
static bool try_by_name(const struct search *search)
{
	const struct binaries *binaries = search->binaries;
	const struct binary *binary = search->binary;
	const char *sysroot = binaries->sysroot, *name = binary_name(binary);

	if (sysroot && (try_path(search, "%s%s", sysroot, binary->path) ||
			try_path(search, "%s/%s", sysroot, name)))
		return true;
	if ((!sysroot || binary->id.size) && try_path(search, "%s", binary->path))
		return true;
	return binary->id.size && binaries->dump_directory &&
	       try_path(search, "%s/%s", binaries->dump_directory, name);
}

/* Each file that the user named or that came in the archive is tried, whatever its name. */
static bool try_supplied(const struct search *search)
{
	array_for_each(given, &search->binaries->given)
		if (search->try(search->context, (*given)->path))
			return true;
	array_for_each(file, &search->binaries->unpacked.files)
		if (search->try(search->context, file->path))
			return true;
	return false;
}

/* A link by build-id leads to the binary from /usr/lib/debug, and on Fedora from /usr/lib. */
static bool try_binary_by_id(const struct search *search)
{
	const char *sysroot = search->binaries->sysroot;

	return try_perf_cache(search, "/elf") || try_perf_cache(search, "/vdso") ||
	       try_perf_cache(search, "") || try_by_id(search, sysroot, DEBUG_DIRECTORY, "") ||
	       try_by_id(search, sysroot, "/usr/lib", "") ||
	       try_by_id(search, "", DEBUG_DIRECTORY, "") || try_by_id(search, "", "/usr/lib", "");
}

bool search_path_find_binary(const struct binaries *binaries, struct binary *binary,
			     try_path_fn try, void *context)
{
	struct search search = { binaries, binary, try, context, &binary->id };
	bool has_path = binary->path[0] == '/';

	build_id_text(search.id, search.text);
	array_for_each(given, &binaries->given)
		if ((build_id_equal(&(*given)->id, search.id) && search.id->size) ||
		    !strcmp(binary_name(*given), binary_name(binary)))
			if (try(context, (*given)->path))
				return true;
	if ((has_path && try_by_name(&search)) || try_unpacked(&search) ||
	    try_binary_by_id(&search))
		return true;
	binary->is_in_container = has_path && binary->id.size &&
				  containers_find(binary->path, try, context);
	return binary->is_in_container || try_debuginfod(&search, "debuginfod_find_executable");
}

/* A debug package may also have been unpacked beside the dump, or be the whole sysroot. */
static bool try_debug_by_id(const struct search *search)
{
	const struct binaries *binaries = search->binaries;

	return search->id->size &&
	       (try_in_roots(search, DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", search->text,
			     search->text + 2) ||
		try_by_id(search, binaries->sysroot, "", ".debug") ||
		try_by_id(search, binaries->dump_directory, "", ".debug") ||
		try_by_id(search, binaries->dump_directory, DEBUG_DIRECTORY, ".debug"));
}

static bool try_loose_file(const struct search *search, const char *name)
{
	const struct binaries *binaries = search->binaries;

	return (binaries->sysroot && try_path(search, "%s/%s", binaries->sysroot, name)) ||
	       (binaries->dump_directory &&
		try_path(search, "%s/%s", binaries->dump_directory, name));
}

static bool try_in_directory_of(const struct search *search, const char *path, const char *name)
{
	char *copy = xstrdup(path);
	const char *directory = dirname(copy);
	bool found = try_path(search, "%s/%s", directory, name) ||
		     try_path(search, "%s/.debug/%s", directory, name) ||
		     (*directory == '/' &&
		      try_path(search, DEBUG_DIRECTORY "%s/%s", directory, name));

	free(copy);
	return found;
}

/* Try @name from the directory of @path, and from that of the file that a link there leads to. */
static bool try_beside(const struct search *search, const char *path, const char *name)
{
	char *real = path ? realpath(path, NULL) : NULL;
	bool found = real && (try_in_directory_of(search, path, name) ||
			      try_in_directory_of(search, real, name));

	free(real);
	return found;
}

/* Since /usr was merged, a file that ran from /usr/lib may be packaged as in /lib, or the reverse. */
static bool try_by_link(const struct search *search, const char *link)
{
	char *copy = xstrdup(search->binary->path);
	const char *directory = dirname(copy);
	bool is_in_usr = starts_with(directory, "/usr/");
	bool found = try_beside(search, search->binary->found_path, link) ||
		     (*directory == '/' &&
		      (try_in_roots(search, "%s/%s", directory, link) ||
		       try_in_roots(search, "%s/.debug/%s", directory, link) ||
		       try_in_roots(search, DEBUG_DIRECTORY "%s/%s", directory, link) ||
		       try_in_roots(search, DEBUG_DIRECTORY "%s%s/%s", is_in_usr ? "" : "/usr",
				    directory + (is_in_usr ? strlen("/usr") : 0), link))) ||
		     try_loose_file(search, link);

	free(copy);
	return found;
}

bool search_path_find_debug_file(const struct binaries *binaries, const struct binary *binary,
				 const struct build_id *id, const char *link, try_path_fn try,
				 void *context)
{
	struct search search = { binaries, binary, try, context, id };
	char *usual = xasprintf("%s.debug", binary_name(binary));
	bool found;

	build_id_text(id, search.text);
	found = try_supplied(&search) || try_debug_by_id(&search) ||
		try_by_link(&search, link ?: usual) || try_perf_cache(&search, "/debug") ||
		try_debuginfod(&search, "debuginfod_find_debuginfo");
	free(usual);
	return found;
}

/* In a debug package that is unpacked anywhere, .dwz is in a directory above the debug file. */
static bool try_above_debug_file(const struct search *search, const char *name)
{
	const char *tail = strstr(name, "/.dwz/");
	const char *owner = search->binary->debug_path ?: search->binary->found_path;
	char *path = tail && owner ? realpath(owner, NULL) : NULL;
	bool found = false;

	for (char *slash; !found && path && (slash = strrchr(path, '/'));) {
		*slash = '\0';
		found = try_path(search, "%s%s", path, tail);
	}
	free(path);
	return found;
}

static bool try_near(const struct search *search, const char *name)
{
	return try_beside(search, search->binary->debug_path, name) ||
	       try_beside(search, search->binary->found_path, name) ||
	       try_loose_file(search, name) || try_in_roots(search, DEBUG_DIRECTORY "/%s", name);
}

bool search_path_find_part(const struct binaries *binaries, const struct binary *binary,
			   const struct build_id *id, const char *name, try_path_fn try,
			   void *context)
{
	struct search search = { binaries, binary, try, context, id };
	const char *slash = strrchr(name, '/');

	build_id_text(id, search.text);
	return try_supplied(&search) ||
	       (*name == '/' ? try_in_roots(&search, "%s", name) :
			       try_near(&search, name) || try(context, name)) ||
	       try_debug_by_id(&search) || try_above_debug_file(&search, name) ||
	       (slash && try_near(&search, slash + 1)) ||
	       try_debuginfod(&search, "debuginfod_find_debuginfo");
}
