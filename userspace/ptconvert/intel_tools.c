// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "intel_main.h"
#include "intel_tools.h"

static const struct intel_tool *const tools[] = { &ptdump_tool, &ptxed_tool };

void intel_tools_list(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(tools); i++)
		printf("  %-11s%s\n", tools[i]->name, tools[i]->summary);
}

/* A tool is chosen by the name of a link, or by the very first argument. */
void intel_tools_try(int argc, char **argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(tools); i++) {
		const char *name = tools[i]->name;

		if (!strcmp(program_invocation_short_name, name))
			exit(intel_main(tools[i], argv + 1));
		if (argc > 1 && !strcmp(argv[1], name) && (argc > 2 || access(name, F_OK)))
			exit(intel_main(tools[i], argv + 2));
	}
}
