/* SPDX-License-Identifier: GPL-2.0 */
/* The framing of gdb's remote protocol: "$DATA#CHECKSUM", each answered by "+" or "-". */
#ifndef PTSNAP_GDB_PACKET_H
#define PTSNAP_GDB_PACKET_H

#include "base/alloc.h"

#define MAX_PACKET 16384

/* To start, set the two descriptors and zero the rest. */
struct connection {
	int in;
	int out;
	bool is_reliable; /* packets are no longer acknowledged */
	bool is_closed;
	u8 buffer[4096];
	size_t start; /* of what is not yet taken from @buffer */
	size_t end;
	char packet[MAX_PACKET + 1];
};

/*
 * Returns the next packet as a string, which lasts until the next call; or NULL once gdb has
 * gone.  One that is too long or damaged is refused here.
 */
char *packet_receive(struct connection *connection);

/* Send @data, escaping whatever would break the framing. */
void packet_send(struct connection *connection, struct bytes data);
void packet_printf(struct connection *connection, const char *format, ...) PRINTF_LIKE(2);

/* Have gdb print a line.  This may come only before a stop reply, or the end of a command's. */
void packet_tell(struct connection *connection, const char *format, ...) PRINTF_LIKE(2);

/* Has the user pressed Ctrl-C? */
bool packet_is_interrupted(struct connection *connection);

void put_hex(FILE *file, const void *data, size_t size);

/* Take a hexadecimal number from *@text, and then the character @end unless that is NUL. */
bool take_hex(char **text, u64 *number, char end);

#endif
