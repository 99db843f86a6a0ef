// SPDX-License-Identifier: GPL-2.0
/*
 * lldb decodes from each PSB to the next separately, and where two such periods meet it often
 * lists an instruction twice.  So PSBs are left out, except where lldb needs one to recover from
 * a gap.
 */
#include <intel-pt.h>

#include "pt/packets.h"
#include "recording/clock.h"
#include "write/lldb/lldb_pt_fixup.h"

enum psb_fate {
	PSB_DROPPED,
	PSB_KEPT,
	/*
	 * The PSB follows an OVF, and lldb would run on from before that to the address in the
	 * PSB+.  So the PSB+ loses its address, and an OVF and a FUP with it are added after.
	 */
	PSB_BEFORE_OVERFLOW,
};

struct rewriter {
	FILE *file;
	enum psb_fate fate; /* of the current PSB+; PSB_KEPT once that has ended */
	u64 last_ip; /* as a decoder of the original trace has it */
	bool ip_differs; /* a decoder of our output has another last IP */
	enum psb_fate next_fate;
};

static bool has_ip(const struct pt_packet *packet)
{
	return packet_has_address(packet) && packet->payload.ip.ipc != pt_ipc_suppressed;
}

/* Timing packets outlive a dropped PSB+.  The rest of one only repeats what is known. */
static bool tells_time(const struct pt_packet *packet)
{
	return packet->type == ppt_tsc || packet->type == ppt_tma || packet->type == ppt_cbr ||
	       packet->type == ppt_mtc || packet->type == ppt_cyc;
}

static void put_whole_ip(struct rewriter *rewriter, u8 opcode, u64 ip)
{
	packet_write_address(opcode, ip, rewriter->file);
	rewriter->ip_differs = ip != rewriter->last_ip;
}

/*
 * Where only the kernel is traced, libipt takes the write to CR3 on the way to user mode for the
 * end of tracing.  If the TIP.PGD has an address, even a false one, it waits for the branch.
 */
static bool leaves_kernel(const struct rewriter *rewriter, const struct pt_packet *packet)
{
	return packet->type == ppt_tip_pgd && !has_ip(packet) &&
	       is_kernel_address(rewriter->last_ip);
}

static bool is_dropped(const struct rewriter *rewriter, const struct pt_packet *packet)
{
	if (rewriter->fate == PSB_DROPPED && !tells_time(packet) && packet->type != ppt_ovf)
		return true;
	return rewriter->fate == PSB_BEFORE_OVERFLOW && packet->type == ppt_fup;
}

static void put_packet(struct rewriter *rewriter, const struct pt_packet *packet, const u8 *bytes)
{
	if (leaves_kernel(rewriter, packet))
		put_whole_ip(rewriter, bytes[0], 0);
	else if (has_ip(packet) && rewriter->ip_differs)
		put_whole_ip(rewriter, bytes[0], rewriter->last_ip);
	else
		fwrite(bytes, 1, packet->size, rewriter->file);
}

static void take_packet(struct rewriter *rewriter, const struct pt_packet *packet, const u8 *bytes)
{
	if (has_ip(packet))
		rewriter->last_ip = packet_address(&packet->payload.ip, rewriter->last_ip);
	if (!is_dropped(rewriter, packet))
		put_packet(rewriter, packet, bytes);

	if (packet->type == ppt_psbend && rewriter->fate == PSB_BEFORE_OVERFLOW) {
		fputs(OVF_PACKET, rewriter->file);
		if (rewriter->last_ip)
			put_whole_ip(rewriter, FUP_OPCODE, rewriter->last_ip);
	}
	if (packet->type == ppt_psbend || packet->type == ppt_ovf)
		rewriter->fate = PSB_KEPT;
	if (packet->type == ppt_ovf)
		rewriter->next_fate = PSB_BEFORE_OVERFLOW;
	else if (has_ip(packet) && rewriter->next_fate == PSB_BEFORE_OVERFLOW)
		rewriter->next_fate = PSB_DROPPED;
}

/* Rewrite @period, which runs from one PSB to the next.  Returns the fate of that next PSB. */
static enum psb_fate take_period(struct bytes period, enum psb_fate fate, FILE *file)
{
	struct rewriter rewriter = { file, fate, 0, fate == PSB_DROPPED, PSB_DROPPED };
	struct pt_packet_decoder *decoder = packets_open(period);
	struct pt_packet packet;

	pt_pkt_sync_set(decoder, 0);
	while (pt_pkt_next(decoder, &packet, sizeof(packet)) > 0)
		take_packet(&rewriter, &packet, bytes_take(&period, packet.size).data);
	pt_pkt_free_decoder(decoder);
	/* Bytes that are no packet are copied, for lldb to report. */
	fwrite(period.data, 1, period.size, file);
	return period.size ? PSB_KEPT : rewriter.next_fate;
}

void lldb_write_trace(struct bytes trace, const struct executed_code *code,
		      const struct ptsnap_clock *clock, FILE *file)
{
	u64 start = clock_whole_tsc(clock, packets_next_tsc(trace, 0)), end;
	enum psb_fate fate = PSB_KEPT;
	size_t gap = 0;

	while (trace.size) {
		fate = take_period(bytes_take(&trace, packets_find_psb(trace, PSB_SIZE)), fate,
				   file);
		end = clock_whole_tsc(clock, packets_next_tsc(trace, 0));
		while (gap < code->gaps.count && code->gaps.items[gap] < start)
			gap++;
		/* Keep the PSB after a gap.  If the period has no times, any gap may be in it. */
		if (fate == PSB_DROPPED && code->gaps.count &&
		    (start == end || (gap < code->gaps.count && code->gaps.items[gap] <= end)))
			fate = PSB_KEPT;
		start = end;
	}
}
