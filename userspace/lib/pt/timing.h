/* SPDX-License-Identifier: GPL-2.0 */
/* Following the time through TSC, TMA, MTC and CYC packets. */
#ifndef PTSNAP_PT_TIMING_H
#define PTSNAP_PT_TIMING_H

#include "pt/packet_reader.h"
#include "pt/processor.h"

/* A rate is TSC ticks for each core cycle, in fixed point.  This is a rate of 1. */
#define RATE_ONE 256

/* The core clock's rate against the TSC, as measured between timing packets. */
struct calibration {
	bool known;
	u64 rate;
	u64 tsc; /* in the last TSC packet, or 0 */
	u64 cycles_since_tsc;
	bool has_mtc;
	u32 crystal; /* the crystal clock at the last MTC that was used */
	u64 cycles_since_mtc;
	bool after_psb; /* no MTC has come since a PSB; set only with erratum SKL168 */
};

/*
 * An estimate of the TSC at each packet.  To start, set the first three members and
 * zero the rest.
 */
struct timing {
	const struct processor *processor;
	bool calibrates; /* measure the core's rate, without which CYC packets are ignored */
	bool rate_survives_overflow;

	struct calibration calibration;
	bool in_header; /* between a PSB and its PSBEND */
	bool has_tsc; /* a TSC packet was seen; until then @now counts from 0 */
	bool awaits_tma; /* a TSC packet was seen, and its TMA was not */
	u64 now; /* the estimate */
	u64 at_crystal; /* the TSC when the crystal clock last ticked, as far as is known */
	u64 since_crystal; /* ticks after that, from TMA and CYC packets */
	u32 crystal; /* the crystal clock at the last TMA or MTC */
	u32 crystal_mask; /* which bits of @crystal are known */
	u32 crystal_at_cyc; /* the crystal clock when the next CYC began to count */
	bool dropped_cyc;
};

/* These have the values of libipt's codes, which ptdump prints. */
enum timing_error {
	TIMING_BAD_PACKET = 5,
	TIMING_BAD_CONTEXT = 6,
	TIMING_BAD_CONFIG = 10,
	TIMING_NO_TIME = 15,
};

/* Why a packet could not be used.  Each error is an enum timing_error, or 0. */
struct timing_faults {
	int rate_error; /* a CYC packet came before any rate */
	int calibration_error;
	int time_error;
	bool dropped_cyc;
};

/* Update @timing by the next packet.  Call it for every packet, of whatever type. */
struct timing_faults timing_take(struct timing *timing, const struct packet *packet);

/* Take the MTC packets at the start of @trace, and ignore their faults.  Returns their size. */
size_t timing_take_mtcs(struct timing *timing, struct bytes trace);

#endif
