/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BINARY_SEARCH_PATH_H
#define PTSNAP_BINARY_SEARCH_PATH_H

#include "binary/binary.h"

/* Is offered the paths at which a file may be, until it returns true. */
typedef bool (*place_fn)(void *context, const char *path);

/* Each returns whether @try took one. */
bool places_of_binary(const struct binaries *binaries, const struct binary *binary, place_fn try,
		      void *context);

/* @link is the name that the binary gives its debug file, or NULL. */
bool places_of_debug_file(const struct binaries *binaries, const struct binary *binary,
			  const struct build_id *id, const char *link, place_fn try, void *context);

#endif
