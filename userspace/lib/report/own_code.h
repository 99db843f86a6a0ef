/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Telling a program's own code from its runtime's: the C, C++, Rust and Go libraries, even where
 * they are inlined or linked statically.  A kernel's runtime is the code by which it panics and
 * waits.
 */
#ifndef PTSNAP_REPORT_OWN_CODE_H
#define PTSNAP_REPORT_OWN_CODE_H

#include "recording/lines.h"
#include "report/report.h"

/* Is @function in one of the runtime's shared libraries? */
bool is_runtime_binary(const struct function *function);

/* Is @line, one of those that lines_find() gives for a place in @function, the runtime's? */
bool is_runtime_line(const struct function *function, const struct source_line *line);

/* Is any of the functions at @place, whether inlined or not, the program's own? */
bool is_own_place(struct recording *recording, const struct place *place);

/*
 * Returns the name of the innermost of the program's own functions at @place, or if none is, of
 * the function that holds it.  The caller frees it.  Sets @line, which may be NULL, to its line.
 */
char *own_function_at(struct recording *recording, const struct place *place,
		      struct source_line *line);

/* Returns the index of the first frame from @first on that is the program's own, or their count. */
size_t own_frame_from(struct recording *recording, const struct backtrace *backtrace, size_t first);

#endif
