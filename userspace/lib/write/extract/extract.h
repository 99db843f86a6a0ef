/* SPDX-License-Identifier: GPL-2.0 */
/* An extract: a small file that stands for a dump, on a machine that lacks its binaries. */
#ifndef PTSNAP_WRITE_EXTRACT_EXTRACT_H
#define PTSNAP_WRITE_EXTRACT_EXTRACT_H

#include "base/output.h"
#include "recording/recording.h"

/*
 * Write to @output all that converting or reporting on @recording needs, and with @has_values
 * all that recovering its values does.  Complains and returns false on failure.
 */
bool extract_write(struct recording *recording, struct output *output, bool has_values);

#endif
