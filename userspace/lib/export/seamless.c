// SPDX-License-Identifier: GPL-2.0
/*
 * A trace that lldb decodes rightly.  It decodes from each PSB to the next by
 * itself, and at many of those seams it lists an instruction twice.  So PSBs are
 * left out, except where it needs one to recover from a gap.  It has no use for
 * PIP packets either, and they make libipt drop the instructions before a SYSRET.
 */
#include <intel-pt.h>

#include "clock.h"
#include "decode/packets.h"
#include "export/seamless.h"

#define IP_OPCODE_MASK 0x1f
#define IP_COMPRESSION_SHIFT 5

struct rewriter {
	FILE *file;
	u64 last_ip; /* as in the original */
	bool ip_differs; /* a decoder of what we write has another */
	bool in_dropped_psb;
	bool has_overflowed; /* since the last PSB */
};

static void follow_ip(struct rewriter *rewriter, const struct pt_packet_ip *ip)
{
	static const u8 bits[] = {
		[pt_ipc_update_16] = 16,
		[pt_ipc_update_32] = 32,
		[pt_ipc_update_48] = 48,
	};
	u64 mask;

	if (ip->ipc == pt_ipc_full) {
		rewriter->last_ip = ip->ip;
	} else if (ip->ipc == pt_ipc_sext_48) {
		rewriter->last_ip = (u64)((int64_t)(ip->ip << 16) >> 16);
	} else {
		mask = (UINT64_C(1) << bits[ip->ipc]) - 1;
		rewriter->last_ip = (rewriter->last_ip & ~mask) | (ip->ip & mask);
	}
}

static bool has_ip(const struct pt_packet *packet)
{
	return (packet->type == ppt_fup || packet->type == ppt_tip || packet->type == ppt_tip_pge ||
		packet->type == ppt_tip_pgd) &&
	       packet->payload.ip.ipc != pt_ipc_suppressed;
}

/* All else in a PSB+ only repeats what is known. */
static bool tells_time(const struct pt_packet *packet)
{
	return packet->type == ppt_tsc || packet->type == ppt_tma || packet->type == ppt_cbr ||
	       packet->type == ppt_mtc || packet->type == ppt_cyc;
}

static void take_packet(struct rewriter *rewriter, const struct pt_packet *packet, const u8 *bytes)
{
	bool is_dropped = packet->type == ppt_pip ||
			  (rewriter->in_dropped_psb && !tells_time(packet) &&
			   packet->type != ppt_ovf);

	if (has_ip(packet))
		follow_ip(rewriter, &packet->payload.ip);
	if (packet->type == ppt_psbend || packet->type == ppt_ovf)
		rewriter->in_dropped_psb = false;
	rewriter->has_overflowed |= packet->type == ppt_ovf;
	if (is_dropped)
		return;
	if (has_ip(packet) && rewriter->ip_differs) {
		putc((bytes[0] & IP_OPCODE_MASK) | pt_ipc_full << IP_COMPRESSION_SHIFT,
		     rewriter->file);
		fwrite(&rewriter->last_ip, sizeof(rewriter->last_ip), 1, rewriter->file);
		rewriter->ip_differs = false;
	} else {
		fwrite(bytes, 1, packet->size, rewriter->file);
	}
}

/* @period runs from one PSB to the next.  Returns whether that next one is needed. */
static bool take_period(struct rewriter *rewriter, struct bytes period, bool keep_psb)
{
	struct pt_packet_decoder *decoder;
	struct pt_packet packet;
	struct pt_config config;

	*rewriter = (struct rewriter){ rewriter->file, 0, !keep_psb, !keep_psb };
	pt_config_init(&config);
	config.begin = (u8 *)period.data;
	config.end = config.begin + period.size;
	decoder = must(pt_pkt_alloc_decoder(&config));
	pt_pkt_sync_set(decoder, 0);
	while (pt_pkt_next(decoder, &packet, sizeof(packet)) > 0)
		take_packet(rewriter, &packet, bytes_take(&period, packet.size).data);
	pt_pkt_free_decoder(decoder);
	/* What is no packet stays, for lldb to report. */
	fwrite(period.data, 1, period.size, rewriter->file);
	return period.size || rewriter->has_overflowed;
}

void seamless_write(struct bytes trace, const struct code *code, const struct ptsnap_clock *clock,
		    FILE *file)
{
	u64 start = clock_whole_tsc(clock, packets_next_tsc(trace, 0)), end;
	struct rewriter rewriter = { file };
	bool keep_psb = true;
	size_t gap = 0;

	while (trace.size) {
		struct bytes period = bytes_take(&trace, packets_find_psb(trace, PSB_SIZE));

		keep_psb = take_period(&rewriter, period, keep_psb);
		end = clock_whole_tsc(clock, packets_next_tsc(trace, 0));
		while (gap < code->gaps.count && code->gaps.items[gap] < start)
			gap++;
		keep_psb |= gap < code->gaps.count && code->gaps.items[gap] <= end;
		/* With no times, any gap may be here. */
		keep_psb |= code->gaps.count && start == end;
		start = end;
	}
}
