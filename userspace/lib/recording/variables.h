/* SPDX-License-Identifier: GPL-2.0 */
/* A process's static data, which its core and its binaries each have part of. */
#ifndef PTSNAP_RECORDING_VARIABLES_H
#define PTSNAP_RECORDING_VARIABLES_H

#include "binary/function.h"
#include "recording/recording.h"

/* Returns the address of the variable @name in the binary that has @function, or 0. */
u64 variable_address(const struct function *function, const char *name);

/* Returns the name of the variable that starts at @address in @space, not demangled; or NULL. */
const char *variable_name(const struct space *space, u64 address);

/*
 * Read from the dump, or else from the constant data of a binary that is loaded already.  Returns
 * how many bytes there are, up to @size.
 */
size_t variable_read(const struct recording *recording, const struct space *space, u64 address,
		     void *buffer, size_t size);

#endif
