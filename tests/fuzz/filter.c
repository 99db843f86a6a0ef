// SPDX-License-Identifier: GPL-2.0
/*
 * Fuzz the module's filter.  The input is a byte of options, and then a trace.  By libipt's reading,
 * the result must be whole packets of the allowed kinds, with no address of the other mode.
 */
#include <intel-pt.h>

#include "filter/filter.h"
#include "fuzz.h"

static u64 expand(const struct pt_packet_ip *packet, u64 last)
{
	switch (packet->ipc) {
	case pt_ipc_update_16:
		return (last & ~UINT64_C(0xffff)) | packet->ip;
	case pt_ipc_update_32:
		return (last & ~UINT64_C(0xffffffff)) | packet->ip;
	case pt_ipc_sext_48:
		return packet->ip >> 47 ? packet->ip | ~UINT64_C(0) << 48 : packet->ip;
	case pt_ipc_full:
		return packet->ip;
	default:
		abort();
	}
}

/* @is_on says whether an address of the wanted mode has come since the last gap or TIP.PGD. */
static bool is_allowed(const struct pt_packet *packet, bool keep_kernel, u64 *last, bool *is_on)
{
	switch (packet->type) {
	case ppt_tip:
	case ppt_tip_pge:
	case ppt_fup:
		*last = expand(&packet->payload.ip, *last);
		*is_on = true;
		return keep_kernel ? *last < 0x1000 || *last >> 56 : !(*last >> 63);
	case ppt_tnt_8:
	case ppt_tnt_64:
		return *is_on;
	case ppt_tip_pgd:
		*is_on = false;
		return packet->payload.ip.ipc == pt_ipc_suppressed;
	case ppt_psb:
	case ppt_ovf:
		*is_on = false;
		*last = 0;
		return true;
	default:
		return packet->type == ppt_psbend || packet->type == ppt_mode ||
		       packet->type == ppt_tsc || packet->type == ppt_tma ||
		       packet->type == ppt_mtc || packet->type == ppt_cbr;
	}
}

static void check_packets(const struct pt_config *config, bool keep_kernel)
{
	struct pt_packet_decoder *decoder = pt_pkt_alloc_decoder(config);
	struct pt_packet packet;
	bool is_on = false;
	u64 last = 0;

	pt_pkt_sync_set(decoder, 0);
	for (const u8 *at = config->begin; at < config->end; at += packet.size)
		if (pt_pkt_next(decoder, &packet, sizeof(packet)) <= 0 ||
		    (at == config->begin && packet.type != ppt_psb) ||
		    !is_allowed(&packet, keep_kernel, &last, &is_on))
			abort();
	pt_pkt_free_decoder(decoder);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct bytes trace = { data, size };
	u8 options = bytes_take_number(&trace, 1);
	const struct pts_filter_input input = {
		.trace = trace.data,
		.size = trace.size,
		.last_tsc = options & 1 ? 0x2000 : PTS_TSC_BITS,
		.keep_kernel = options & 2,
		.seen.prompt = options & 4,
	};
	size_t room = options & 8 ? (size_t)(options >> 4) * 11 + 1 : PTS_FILTER_ROOM(size);
	u8 *out = must(malloc(room));
	struct pts_filter_result result = pts_filter(&input, out, room);

	if (result.size)
		check_packets(&(struct pt_config){ sizeof(struct pt_config), out,
						   out + result.size },
			      input.keep_kernel);
	free(out);
	return 0;
}
