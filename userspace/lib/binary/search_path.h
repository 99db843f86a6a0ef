/* SPDX-License-Identifier: GPL-2.0 */
/* The paths at which a binary or its debug file may be, in order of preference. */
#ifndef PTSNAP_BINARY_SEARCH_PATH_H
#define PTSNAP_BINARY_SEARCH_PATH_H

#include "binary/binary.h"

/* Called with each candidate path in turn, until it accepts one by returning true. */
typedef bool (*try_path_fn)(void *context, const char *path);

/* Call @try on each path where @binary may be.  Returns whether it accepted one. */
bool search_path_find_binary(const struct binaries *binaries, struct binary *binary,
			     try_path_fn try, void *context);

/*
 * Call @try on each path where the debug file of @binary may be.  @link is the name in the
 * binary's .gnu_debuglink, or NULL.  Returns whether @try accepted one.
 */
bool search_path_find_debug_file(const struct binaries *binaries, const struct binary *binary,
				 const struct build_id *id, const char *link, try_path_fn try,
				 void *context);

/*
 * The same for a file that has a part of the binary's DWARF: dwz's, a .dwo or a .dwp.  @name is
 * its path as the DWARF gives it, and @id may be unknown.
 */
bool search_path_find_part(const struct binaries *binaries, const struct binary *binary,
			   const struct build_id *id, const char *name, try_path_fn try,
			   void *context);

#endif
