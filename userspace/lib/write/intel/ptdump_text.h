/* SPDX-License-Identifier: GPL-2.0 */
/* The name and payload of each kind of PT packet, spelled as by Intel's ptdump. */
#ifndef PTSNAP_WRITE_INTEL_PTDUMP_TEXT_H
#define PTSNAP_WRITE_INTEL_PTDUMP_TEXT_H

#include "pt/packet_walk.h"

struct packet_text {
	const char *name;
	char payload[64]; /* empty if it has none */
};

/* Describe the packet that @walk is at. */
void ptdump_describe_packet(const struct packet_walk *walk, struct packet_text *text);

/* Returns the name of the event in a CFE or of the data in an EVD, or NULL for another packet. */
const char *ptdump_event_type(const struct packet *packet);

/* Returns 16, 32 or 64, or 0 if @mode is unknown. */
int mode_bits(enum pt_exec_mode mode);

/* Decode a C-state.  The processor sends its number minus one, so that C0 is all ones. */
static inline unsigned int c_state(u8 encoded)
{
	return (encoded + 1) % 16;
}

#endif
