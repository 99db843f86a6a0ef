// SPDX-License-Identifier: GPL-2.0
/* ptconvert ptdump: packets, with the flags and the output of Intel's tool. */
#include "intel_flags.h"
#include "pt/packet_walk.h"
#include "pt/packets.h"

static void check_flags(struct request *request)
{
	if (request->packets.time && request->packets.tcal)
		intel_flags_refuse(request, "give --time or --tcal, not both");
}

static bool dump_packets(const struct request *request, struct trace_source *source)
{
	const struct pt_config *config = &source->config;
	size_t start = request->no_sync ? 0 : packets_find_psb(trace_of(config), 0);

	ptdump_list(config, start, &request->packets, source->recording, stdout);
	return true;
}

const struct intel_tool ptdump_tool = {
	.name = "ptdump",
	.id = PTDUMP,
	.summary = "packets, with the flags of Intel's tool of that name",
	.usage = "[FLAG...] FILE[:FROM[-TO]] | --core:<tid> FILE",
	.about =
		"Print every packet of a raw stream, or of one thread or CPU in a dump, as Intel's\n"
		"ptdump does.  A dump also says what the processor and its clocks were.  A link\n"
		"to ptconvert that is called ptdump does the same.\n",
	.examples = "  ptconvert ptdump --core:list core\n"
		    "  ptconvert ptdump --no-pad --time --lastip --core:1862 core\n"
		    "  ptconvert ptdump --no-timing cpu0.pt:0x1000-0x2000\n",
	.unknown_cpu = "[0: failed to determine errata: unknown cpu]",
	.prepare = check_flags,
	.run = dump_packets,
};
