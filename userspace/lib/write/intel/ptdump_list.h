/* SPDX-License-Identifier: GPL-2.0 */
/* Listing PT packets, with the same output as Intel's ptdump. */
#ifndef PTSNAP_WRITE_INTEL_PTDUMP_LIST_H
#define PTSNAP_WRITE_INTEL_PTDUMP_LIST_H

#include <intel-pt.h>

#include "recording/recording.h"

/* Each member is named after its flag.  Zeroed, they give ptdump's plain listing. */
struct ptdump_style {
	bool quiet;
	bool no_pad;
	bool no_timing;
	bool no_cyc;
	bool no_offset;
	bool raw;
	bool lastip;
	bool exec_mode;
	bool time;
	bool tcal; /* not with @time */
	bool time_delta;
	bool no_tcal;
	bool no_wall_clock;
	bool keep_tcal_on_ovf;
	const struct stream *samples_of; /* the stream whose samples to show, or NULL */
};

/* List the packets from the one at @offset on.  Damage is marked, and is a loss in @recording. */
void ptdump_list(const struct pt_config *config, size_t offset, const struct ptdump_style *style,
		 struct recording *recording, FILE *file);

#endif
