// SPDX-License-Identifier: GPL-2.0
#include "report/own_code.h"

#define MATCHES(name, patterns) name_matches_any(name, patterns, ARRAY_SIZE(patterns))

static const char *const runtime_binaries[] = {
	"libc.so*",  "libc-[0-9]*",    "ld-linux*",  "ld-musl-*",    "ld-[0-9]*",    "libm.so*",
	"libdl.so*", "libpthread*",    "libgcc_s*",  "libstdc++*",   "libc++*",	     "libunwind*",
	"libstd-*",  "lib[altm]san.*", "libubsan.*", "libjemalloc*", "libtcmalloc*", "\\[vdso]",
};

static const char *const runtime_files[] = { "/usr/include/*",	     "*/include/c++/*",
					     "/usr/lib/gcc/*",	     "/rustc/*",
					     "/rust/deps/*",	     "/usr/src/rustc-*",
					     "*/library/std/src/*",  "*/library/core/src/*",
					     "*/library/alloc/src/*" };

/* These are matched against demangled names. */
static const char *const runtime_names[] = {
	/* C++ */
	"std::*",
	"__gnu_cxx::*",
	"__cxxabiv1::*",
	"__cxa_*",
	"__gxx_*",
	"_Unwind_*",
	"__gthread_*",
	"__clang_call_terminate",
	"operator new*",
	"operator delete*",
	/* Rust */
	"core::*",
	"alloc::*",
	"<std::*",
	"<core::*",
	"<alloc::*",
	"<&dyn core::*",
	"panic_abort::*",
	"__rust*",
	"rust_panic*",
	"rust_begin_unwind",
	/* Go */
	"runtime.*",
	/* Node's way from JavaScript to abort() */
	"node::Abort",
	"node::Assert",
	"Builtins_*",
	"v8::internal::Builtin_HandleApiCall",
	"*::HandleApiCallHelper*",
	"v8::internal::FunctionCallbackArguments::*",
};

/* The C library when it is linked statically.  A function with source lines is not taken for it. */
static const char *const libc_names[] = {
	"__*",		"_IO_*",   "_dl_*",  "_int_*",	"malloc",	 "malloc_*",
	"calloc",	"realloc", "free",   "cfree",	"unlink_chunk*", "munmap_chunk",
	"sysmalloc",	"abort",   "raise",  "gsignal", "kill",		 "pthread_*",
	"start_thread", "clone",   "clone3", "strlen",	"strcpy",	 "strcmp",
	"memcpy",	"memmove", "memset", "memcmp",	"*printf",
};

static const char *const kernel_names[] = {
	"panic",
	"vpanic",
	"__stack_chk_fail",
	"__fortify_panic",
	"fortify_panic",
	"__list_*_valid*",
	"__switch_to*",
	"__schedule",
	"schedule",
	"schedule_preempt_disabled",
	"__mutex_lock*",
	"mutex_lock*",
};

bool is_runtime_binary(const struct function *function)
{
	return function->binary && MATCHES(binary_name(function->binary), runtime_binaries);
}

bool is_runtime_line(const struct function *function, const struct source_line *line)
{
	const char *name = line->function ?: function->name;
	bool matches;
	char *plain;

	if (is_kernel_address(function->start))
		return MATCHES(function->name, kernel_names);
	if (is_runtime_binary(function) || MATCHES(line->file, runtime_files) ||
	    (!line->file && MATCHES(name, libc_names)))
		return true;
	plain = name ? demangle(name) : NULL;
	matches = MATCHES(plain, runtime_names);
	free(plain);
	return matches;
}

/* Set @line to the innermost of the program's own at @place.  If there is none, to the outermost. */
static bool find_own_line(struct recording *recording, const struct place *place,
			  struct source_line *line)
{
	struct source_line lines[MAX_INLINED];
	size_t count = lines_find(recording, &place->function, place->address, lines);

	for (size_t i = 0; i < count; i++) {
		*line = lines[i];
		if (!is_runtime_line(&place->function, line))
			return true;
	}
	return false;
}

bool is_own_place(struct recording *recording, const struct place *place)
{
	struct source_line line;

	return place->function.is_code && !is_runtime_binary(&place->function) &&
	       find_own_line(recording, place, &line);
}

char *own_function_at(struct recording *recording, const struct place *place,
		      struct source_line *line)
{
	struct source_line found = {};

	find_own_line(recording, place, &found);
	if (line)
		*line = found;
	return found.function ? demangle(found.function) : function_source_name(&place->function);
}

size_t own_frame_from(struct recording *recording, const struct backtrace *backtrace, size_t first)
{
	while (first < backtrace->frames.count &&
	       !is_own_place(recording, &backtrace->frames.items[first].place))
		first++;
	return first;
}
