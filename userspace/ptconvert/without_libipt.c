// SPDX-License-Identifier: GPL-2.0
/* Distributions have libipt only on x86.  Elsewhere, the three commands that need it say so. */
#include <errno.h>

#include "base/message.h"
#include "command.h"
#include "intel_tools.h"

#define SUMMARY "not in this build, which has no libipt"

static void refuse(const char *name)
{
	complain("%s is " SUMMARY "; run it on x86-64, or use 'ptconvert insns'", name);
	exit(STATUS_FAILED);
}

static void refuse_packets(const struct job *job UNUSED)
{
	refuse(packets_command.name);
}

const struct command packets_command = {
	.name = "packets",
	.summary = SUMMARY,
	.usage = "FILE",
	.about = "It is " SUMMARY ".\n",
	.examples = "  ptconvert insns core\n",
	.options = TAKES(TID) | TAKES(CPU) | TAKES(LAST) | TAKES(ALL),
	.check = refuse_packets,
};

static const char *const names[] = { "ptdump", "ptxed" };

void intel_tools_list(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		printf("  %-11s" SUMMARY "\n", names[i]);
}

void intel_tools_try(int argc, char **argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(program_invocation_short_name, names[i]) ||
		    (argc > 2 && !strcmp(argv[1], names[i])))
			refuse(names[i]);
}
