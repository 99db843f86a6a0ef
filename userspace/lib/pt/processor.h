/* SPDX-License-Identifier: GPL-2.0 */
/* What a decoder must know of the processor that wrote a trace: its clocks and its errata. */
#ifndef PTSNAP_PT_PROCESSOR_H
#define PTSNAP_PT_PROCESSOR_H

#include "base/base.h"

/*
 * The errata that can be worked around only on the models that have them, under the
 * names of Intel's specification updates.
 *
 * BDM70, SKD010, APL11 and APL12 are not here.  Each adds or drops a packet in a way
 * that no sound trace shows, so the decoder allows for them on every model.
 */
enum erratum {
	ERRATUM_BDM64 = 1 << 0, /* the branch before a TSX abort may have the wrong target */
	ERRATUM_SKD007 = 1 << 1, /* an OVF may replace all but the first byte of a CYC */
	ERRATUM_SKD022 = 1 << 2, /* a VM entry that ends tracing sends a FUP too */
	ERRATUM_SKL014 = 1 << 3, /* a direct branch out of a filter's range gives no address */
	ERRATUM_SKL168 = 1 << 4, /* a PSB may drop a CYC and an MTC */
	ERRATUM_SKZ84 = 1 << 5, /* a guest's TMA is corrupt, and a byte too long */
};

struct processor {
	u32 errata;
	u32 tsc_ticks; /* the TSC advances by this much in @crystal_ticks; 0 if that is unknown */
	u32 crystal_ticks;
	u8 nominal_ratio; /* of the TSC to the bus clock, or 0 */
	u8 mtc_period; /* an MTC is due every 2 to this power crystal ticks */
};

/* Returns the errata of an Intel processor.  A @family of 0 means that it is not known. */
u32 processor_errata(unsigned int family, unsigned int model);

#endif
