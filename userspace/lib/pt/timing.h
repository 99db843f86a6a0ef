/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_PT_TIMING_H
#define PTSNAP_PT_TIMING_H

#include <intel-pt.h>

#include "base/base.h"

/* A rate is TSC ticks for each core cycle, in units of one part in this many. */
#define RATE_ONE 256

/* How fast the core runs beside the TSC, as measured between timing packets. */
struct calibration {
	bool known;
	u64 rate;
	u64 tsc; /* of the last TSC packet, or 0 */
	u64 cycles_since_tsc;
	bool has_mtc;
	u32 crystal; /* at the last MTC that was used */
	u64 cycles_since_mtc;
	bool after_psb; /* and before the next MTC, on a processor with erratum SKL168 */
};

/* The TSC at each packet.  Zeroed but for its first three fields, it knows nothing. */
struct timing {
	const struct pt_config *config;
	bool calibrates;
	bool rate_survives_overflow;

	struct calibration calibration;
	bool in_header;
	bool has_tsc; /* else @now counts from the start of the trace */
	bool awaits_tma;
	u64 now;
	u64 at_crystal; /* the TSC when the crystal clock last ticked, as far as is known */
	u64 since_crystal; /* ticks after that, from TMA and CYC packets */
	u32 crystal;
	u32 crystal_mask; /* which of its bits are known */
	u32 crystal_at_cyc; /* where the next CYC packet began to count */
	bool dropped_cyc;
};

/* Why a packet could not be used.  Each error is libipt's, or 0. */
struct timing_faults {
	int rate_error; /* a CYC packet came before any rate */
	int calibration_error;
	int time_error;
	bool dropped_cyc;
};

/* Give it every packet, of whatever type. */
struct timing_faults timing_take(struct timing *timing, const struct pt_packet *packet);

#endif
