// SPDX-License-Identifier: GPL-2.0
/*
 * In our traces a gap is an OVF and then a PSB.  But after an OVF, perf takes tracing to be off
 * until a TIP.PGE or a FUP outside a PSB+, and meanwhile it misreads interrupts.  So it gets the
 * FUP that a processor would send.
 */
#include "pt/packets.h"
#include "write/perf/perf_pt_fixup.h"

void perf_write_trace(struct bytes trace, FILE *file)
{
	while (trace.size) {
		struct bytes period = bytes_take(&trace, packets_find_psb(trace, PSB_SIZE));
		u64 address = packets_end_in_overflow(period) ? packets_first_address(trace) : 0;

		fwrite(period.data, 1, period.size, file);
		if (address)
			packet_write_address(FUP_OPCODE, address, file);
	}
}
