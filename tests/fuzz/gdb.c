// SPDX-License-Identifier: GPL-2.0
/*
 * gdb's packets, to a server of the file "core" in the current directory.  The input is sent
 * as it is, and then each of its lines as a packet with the right checksum.
 */
#include <fcntl.h>

#include "fuzz.h"
#include "gdb/server.h"
#include "read/input.h"

static void put_packets(struct bytes input, FILE *file)
{
	u8 sum = 0;

	fwrite(input.data, 1, input.size, file);
	putc('$', file);
	for (size_t i = 0; i < input.size; i++) {
		if (input.data[i] == '\n')
			fprintf(file, "#%02x$", sum);
		else
			putc(input.data[i], file);
		sum = input.data[i] == '\n' ? 0 : sum + input.data[i];
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static struct server *server;
	struct text packets;
	int in;

	if (!server)
		server = must(server_create(
			must(input_read("core", &(struct input_options){ .sysroot = "root" }))));
	put_packets((struct bytes){ data, size }, text_open(&packets));
	text_close(&packets);
	as_file(packets.data, packets.size, &in);
	lseek(in, 0, SEEK_SET);
	server_run(server, in, fileno(nowhere()));
	server->stops.breakpoints.count = server->stops.watchpoints.count = 0;
	free(packets.data);
	return 0;
}
