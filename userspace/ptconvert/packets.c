// SPDX-License-Identifier: GPL-2.0
/* ptconvert packets: the end of a stream, as the processor wrote it. */
#include "command.h"
#include "pt/packet_walk.h"
#include "write/intel/libipt_config.h"
#include "write/intel/ptdump_list.h"

static void print_count(struct recording *recording, const struct pt_config *config)
{
	struct packet_count count = packet_count(config, 0);

	printf("%" PRIu64 "\n", count.packets);
	while (count.errors--)
		recording_miss(recording, DAMAGED_TRACE);
}

static bool show_packets(struct recording *recording, const struct job *job)
{
	const struct stream *stream = job_stream(recording, job);
	struct pt_config config;

	if (!stream)
		return false;
	libipt_configure(&config, recording, stream);
	if (job->count)
		print_count(recording, &config);
	else
		ptdump_list(&config, job->limit ? packet_find_last(&config, job->limit) : 0,
			    &(struct ptdump_style){ .samples_of = stream }, recording, stdout);
	return true;
}

const struct command packets_command = {
	.name = "packets",
	.summary = "the PT packets themselves",
	.usage = "FILE [--tid T | --cpu N] [--last N | --all] [--count]",
	.about = "Print the last 100 packets of the thread or CPU that crashed, as Intel's ptdump\n"
		 "does.  Each offset is in that stream's tid<T>.pt or cpu<N>.pt.  PADs count as\n"
		 "packets.  For times and whole addresses, use 'ptconvert ptdump'.\n",
	.examples = "  ptconvert packets core\n"
		    "  ptconvert packets vmcore --cpu 1 --all | grep ovf\n",
	.options = TAKES(TID) | TAKES(CPU) | TAKES(LAST) | TAKES(ALL) | TAKES(COUNT),
	.default_limit = 100,
	.check = job_check_selection,
	.run = show_packets,
};
