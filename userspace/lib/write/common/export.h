/* SPDX-License-Identifier: GPL-2.0 */
/* What "ptconvert export" passes to the writer of each format. */
#ifndef PTSNAP_WRITE_COMMON_EXPORT_H
#define PTSNAP_WRITE_COMMON_EXPORT_H

#include "base/output.h"
#include "recording/recording.h"

/* The file in an lldb bundle that "trace load" is given. */
#define LLDB_DESCRIPTION "trace.json"

/* clang-format off */
/* What to write, and where.  clang-format takes "export" for a keyword of C++. */
struct export {
	struct recording *recording;
	ARRAY(const struct stream *) streams; /* those chosen; none has an empty trace */
	struct output *output;
	u64 limit; /* how many calls of each stream to keep; 0 for all */
	bool has_values; /* calls are to have their arguments and results */
};
/* clang-format on */

/* Each writes one format to export->output.  They complain and return false on failure. */
bool export_perf(const struct export *export);
bool export_perfetto(const struct export *export);
bool export_lldb(const struct export *export);
bool export_tracefs(const struct export *export);

#endif
