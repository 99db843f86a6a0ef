/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_INTEL_PTDUMP_TEXT_H
#define PTSNAP_WRITE_INTEL_PTDUMP_TEXT_H

#include <intel-pt.h>

#include "base/base.h"

/* A packet in the words of Intel's ptdump. */
struct packet_text {
	const char *name;
	char payload[64]; /* empty if it has none */
};

void packet_describe(const struct pt_packet *packet, struct packet_text *text);

/* 16, 32 or 64, or 0 if it is unknown. */
int mode_bits(enum pt_exec_mode mode);

/* The processor sends a C-state less one, so that C0 is all ones. */
static inline unsigned int c_state(u8 encoded)
{
	return (encoded + 1) % 16;
}

#endif
