// SPDX-License-Identifier: GPL-2.0
/*
 * Estimating the TSC between TSC packets.  The clocks are those of "Tracking Time" in
 * the SDM's chapter on PT: a TMA ties the TSC to the crystal clock, an MTC has eight
 * bits of that clock, and a CYC counts core cycles.  Rounding is as in Intel's ptdump,
 * so that the two print the same numbers.
 */
#include "pt/timing.h"

#define TMA_MASK 0xffffU
#define TSC_MASK ((UINT64_C(1) << 56) - 1)

/* Erratum SKL168 can drop a CYC packet of 4096 cycles.  A little less allows for jitter. */
#define SKL168_CYCLES 3840
/* From this MTC period on, that many cycles are too few to tell from jitter. */
#define SKL168_SLOW_MTC 10

/* The bits of the crystal clock that an MTC packet settles: its eight, and the zeros below. */
static u32 mtc_mask(const struct processor *processor)
{
	return (0x100U << processor->mtc_period) - 1;
}

/*
 * Convert the crystal clock's advance from @from to @to into TSC ticks.  Only the
 * bits in @mask are known, so they are assumed to have wrapped at most once.
 */
static int crystal_to_ticks(const struct processor *processor, u32 from, u32 to, u32 mask,
			    u64 *ticks)
{
	if (!processor->crystal_ticks || !processor->tsc_ticks)
		return TIMING_BAD_CONFIG;
	*ticks = (u64)((to - from) & mask) * processor->tsc_ticks / processor->crystal_ticks;
	return 0;
}

static void set_rate(struct calibration *calibration, u64 ticks, u64 cycles)
{
	calibration->known = true;
	calibration->rate = ticks * RATE_ONE / cycles;
}

/*
 * Measure the rate between two TSC packets, unless MTC packets give a better one.
 * A TSC packet outside a PSB+ is no use: it follows a pause in which no cycles were
 * counted.
 */
static void calibrate_by_tsc(struct calibration *calibration, u64 tsc, bool in_header)
{
	if (in_header && calibration->tsc && calibration->cycles_since_tsc && !calibration->has_mtc)
		set_rate(calibration, (tsc - calibration->tsc) & TSC_MASK,
			 calibration->cycles_since_tsc);
	calibration->tsc = tsc;
	calibration->cycles_since_tsc = 0;
}

/* Erratum SKL168: was an MTC skipped, or are there too few cycles for @ticks? */
static bool may_have_lost_cycles(const struct timing *timing, u32 crystal, u64 ticks)
{
	const struct calibration *calibration = &timing->calibration;
	u32 period = timing->processor->mtc_period;

	if (((crystal - calibration->crystal) & mtc_mask(timing->processor)) > 1U << period)
		return true;
	return period < SKL168_SLOW_MTC && calibration->known &&
	       (calibration->cycles_since_mtc + SKL168_CYCLES) * calibration->rate / RATE_ONE <
		       ticks;
}

static inline int calibrate_by_mtc(struct timing *timing, u32 crystal)
{
	struct calibration *calibration = &timing->calibration;
	bool is_suspect = calibration->after_psb;
	int error = 0;
	u64 ticks;

	calibration->after_psb = false;
	if (calibration->has_mtc) {
		/* With no CYC since the last MTC, measure over both MTC periods later. */
		if (!calibration->cycles_since_mtc)
			return 0;
		error = crystal_to_ticks(timing->processor, calibration->crystal, crystal,
					 mtc_mask(timing->processor), &ticks);
		if (!error && !(is_suspect && may_have_lost_cycles(timing, crystal, ticks)))
			set_rate(calibration, ticks, calibration->cycles_since_mtc);
	}
	calibration->has_mtc = true;
	calibration->crystal = crystal;
	calibration->cycles_since_mtc = 0;
	return error;
}

static int calibrate_by_cbr(struct timing *timing, u8 ratio)
{
	/* A CBR packet means that the frequency has changed, except in a PSB+. */
	if (!timing->in_header)
		timing->calibration = (struct calibration){};
	if (!timing->processor->nominal_ratio)
		return 0;
	if (!ratio)
		return TIMING_BAD_PACKET;
	set_rate(&timing->calibration, timing->processor->nominal_ratio, ratio);
	return 0;
}

static int calibrate(struct timing *timing, const struct packet *packet)
{
	struct calibration *calibration = &timing->calibration;

	switch (packet->type) {
	case PACKET_PSB:
		calibration->after_psb = timing->processor->errata & ERRATUM_SKL168;
		return 0;
	case PACKET_OVF:
		/* An overflow loses CYC packets, and may have lost a CBR packet too. */
		*calibration = (struct calibration){
			.known = calibration->known && timing->rate_survives_overflow,
			.rate = calibration->rate,
		};
		return 0;
	case PACKET_TSC:
		calibrate_by_tsc(calibration, packet->payload, timing->in_header);
		return 0;
	case PACKET_CBR:
		return calibrate_by_cbr(timing, (u8)packet->payload);
	case PACKET_MTC:
		return calibrate_by_mtc(timing, packet->payload << timing->processor->mtc_period);
	case PACKET_CYC:
		calibration->cycles_since_tsc += packet->payload;
		calibration->cycles_since_mtc += packet->payload;
		return 0;
	default:
		return 0;
	}
}

static void take_tsc(struct timing *timing, u64 tsc)
{
	timing->has_tsc = true;
	timing->awaits_tma = true;
	timing->now = tsc;
	timing->at_crystal = tsc;
	timing->since_crystal = 0;
	timing->crystal = 0;
	timing->crystal_mask = 0;
	timing->dropped_cyc = false;
}

static int take_tma(struct timing *timing, u64 payload)
{
	u64 fast_counter = payload >> TMA_FAST_COUNTER_SHIFT;

	if (!timing->awaits_tma)
		return TIMING_BAD_CONTEXT;
	timing->awaits_tma = false;
	timing->at_crystal -= fast_counter;
	timing->since_crystal += fast_counter;
	timing->crystal_mask = mtc_mask(timing->processor) & TMA_MASK;
	timing->crystal = payload & timing->crystal_mask;
	timing->crystal_at_cyc = timing->crystal;
	return 0;
}

static inline int take_mtc(struct timing *timing, u32 crystal)
{
	u32 before = timing->crystal, known = timing->crystal_mask;
	u64 ticks;
	int error;

	/* An MTC between a TSC and its TMA cannot be placed.  The next MTC makes up for it. */
	if (timing->awaits_tma)
		return 0;
	timing->crystal = crystal;
	timing->crystal_mask = mtc_mask(timing->processor);
	if (timing->since_crystal || timing->dropped_cyc || known != timing->crystal_mask)
		timing->crystal_at_cyc = crystal;
	timing->since_crystal = 0;
	timing->dropped_cyc = false;
	if (!known)
		return 0;

	error = crystal_to_ticks(timing->processor, before, crystal, known, &ticks);
	if (error)
		return error;
	timing->at_crystal += ticks;
	timing->now = timing->at_crystal;
	return 0;
}

static int take_cyc(struct timing *timing, u64 cycles, u64 rate)
{
	u64 counted;

	/* The count may have begun some MTC periods ago.  Those are in the time already. */
	if (!timing->since_crystal && timing->crystal != timing->crystal_at_cyc) {
		int error = crystal_to_ticks(timing->processor, timing->crystal_at_cyc,
					     timing->crystal, mtc_mask(timing->processor),
					     &counted);

		if (error)
			return error;
		cycles -= min_u64(cycles, counted * RATE_ONE / rate);
	}
	timing->since_crystal += cycles * rate / RATE_ONE;
	timing->now = timing->at_crystal + timing->since_crystal;
	return 0;
}

struct timing_faults timing_take(struct timing *timing, const struct packet *packet)
{
	const struct calibration *calibration = &timing->calibration;
	struct timing_faults faults = {};

	if (timing->calibrates)
		faults.calibration_error = calibrate(timing, packet);

	switch (packet->type) {
	case PACKET_PSB:
	case PACKET_PSBEND:
		timing->in_header = packet->type == PACKET_PSB;
		break;
	case PACKET_TSC:
		take_tsc(timing, packet->payload);
		break;
	case PACKET_TMA:
		faults.time_error = take_tma(timing, packet->payload);
		break;
	case PACKET_MTC:
		faults.time_error = take_mtc(timing,
					     packet->payload << timing->processor->mtc_period);
		break;
	case PACKET_CBR:
		faults.time_error = (u8)packet->payload ? 0 : TIMING_BAD_PACKET;
		break;
	case PACKET_CYC:
		faults.rate_error = timing->calibrates && !calibration->known ? TIMING_NO_TIME : 0;
		faults.dropped_cyc = !calibration->known || !calibration->rate;
		timing->dropped_cyc |= faults.dropped_cyc;
		if (!faults.dropped_cyc)
			faults.time_error = take_cyc(timing, packet->payload, calibration->rate);
		break;
	default:
		break;
	}
	return faults;
}

size_t timing_take_mtcs(struct timing *timing, struct bytes trace)
{
	size_t at;

	for (at = 0; at + MTC_SIZE <= trace.size && trace.data[at] == MTC_OPCODE; at += MTC_SIZE) {
		u32 crystal = (u32)trace.data[at + 1] << timing->processor->mtc_period;

		if (timing->calibrates)
			calibrate_by_mtc(timing, crystal);
		take_mtc(timing, crystal);
	}
	return at;
}
