// SPDX-License-Identifier: GPL-2.0
/* ptconvert info: what a file holds, and the binaries that it needs. */
#include "command.h"
#include "write/text/info.h"

static void check_info(const struct job *job)
{
	if (job->json && job->build_ids)
		usage_error("give --json or --build-ids, not both");
}

static bool print_info(struct recording *recording, const struct job *job)
{
	if (job->build_ids)
		info_print_build_ids(recording, stdout);
	else if (job->json)
		info_print_json(recording, stdout);
	else
		info_print(recording, stdout);
	return true;
}

const struct command info_command = {
	.name = "info",
	.summary = "list what a file holds, and the binaries that it needs",
	.usage = "FILE [--json | --build-ids]",
	.about =
		"List the file's PT streams and ftrace buffers, and each program and library that\n"
		"was mapped, with its build-id and where it was found.\n",
	.examples = "  ptconvert info core\n"
		    "  ptconvert info core --build-ids > needed.txt\n",
	.options = TAKES(JSON) | TAKES(BUILD_IDS),
	.check = check_info,
	.run = print_info,
};
