/* SPDX-License-Identifier: GPL-2.0 */
/* The source lines of an address, from DWARF or from the table in an extract. */
#ifndef PTSNAP_RECORDING_LINES_H
#define PTSNAP_RECORDING_LINES_H

#include "binary/function.h"
#include "binary/source_lines.h"
#include "recording/recording.h"

/* Returns the binary that describes @address, or NULL, and turns @address into a linked one. */
struct binary *lines_binary(struct recording *recording, const struct function *function,
			    u64 *address);

/* binary_source_lines(), for an @address at run time, which is in @function. */
size_t lines_find(struct recording *recording, const struct function *function, u64 address,
		  struct source_line lines[MAX_INLINED]);

/* Likewise binary_source_line(). */
struct source_line lines_find_one(struct recording *recording, const struct function *function,
				  u64 address);

#endif
