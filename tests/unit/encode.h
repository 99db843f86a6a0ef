/* SPDX-License-Identifier: GPL-2.0 */
/* Making a trace from a list of packets, with libipt's encoder. */
#ifndef TESTS_ENCODE_H
#define TESTS_ENCODE_H

#include <intel-pt.h>

#include "base/bytes.h"
#include "unit.h"

/* The address of the traced code. */
#ifndef BASE
#define BASE 0x1000
#endif

/* Packets: with no payload, with any payload, with an address, and a MODE. */
#define BARE(kind)                 \
	{                          \
		.type = ppt_##kind \
	}
#define WITH(kind, member, ...)                                       \
	{                                                             \
		.type = ppt_##kind, .payload.member = { __VA_ARGS__ } \
	}
#define TO(kind, address) WITH(kind, ip, pt_ipc_sext_48, address)
#define MODE(kind, ...) WITH(mode, mode, pt_mol_##kind, .bits.kind = { __VA_ARGS__ })
/* A PSB+ that says that 64-bit code is running at BASE. */
#define HEADER BARE(psb), MODE(exec, .csl = 1), TO(fup, BASE), BARE(psbend)
/* Up to eight bytes as they are, the first lowest, for what libipt cannot encode. */
#define RAW(count, bytes)                                                       \
	{                                                                       \
		.type = ppt_unknown, .size = (count), .payload.mnt = {(bytes) } \
	}
#define DISABLE WITH(tip_pgd, ip, pt_ipc_suppressed)

/* Returns a pt_config for the packets.  They are in trace[], which the next use overwrites. */
#define ENCODE(...)                                       \
	encode((const struct pt_packet[]){ __VA_ARGS__ }, \
	       ARRAY_SIZE(((const struct pt_packet[]){ __VA_ARGS__ })))
#define CODE(text) ((struct bytes){ (const u8 *)(text), sizeof(text) - 1 })

static u8 trace[1 << 16];

static inline struct pt_config encode(const struct pt_packet *packets, size_t count)
{
	struct pt_config config = { sizeof(config), trace, trace + sizeof(trace) };
	struct pt_encoder *encoder = pt_alloc_encoder(&config);
	u64 size = 0;

	for (size_t i = 0; i < count; i++) {
		if (packets[i].type == ppt_unknown) {
			memcpy(trace + size, &packets[i].payload.mnt.payload, packets[i].size);
			pt_enc_sync_set(encoder, size + packets[i].size);
		} else {
			assert_true(pt_enc_next(encoder, &packets[i]) > 0);
		}
		pt_enc_get_offset(encoder, &size);
	}
	pt_free_encoder(encoder);
	config.end = trace + size;
	return config;
}

#endif
