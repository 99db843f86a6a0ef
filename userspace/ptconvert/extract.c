// SPDX-License-Identifier: GPL-2.0
/* ptconvert extract: a small file to send in place of the dump. */
#include <sys/stat.h>

#include "base/file.h"
#include "base/message.h"
#include "command.h"
#include "write/extract/extract.h"
#include "write/extract/kernel_only.h"

#define DEFAULT_NAME "ptsnap.extract"

static void refuse_to_replace_input(const struct job *job)
{
	if (file_is_same(job->paths[0], job->output ?: DEFAULT_NAME))
		usage_error("the extract would replace %s itself; give -o another name",
			    job->paths[0]);
}

static bool extract(struct recording *recording, const struct job *job)
{
	struct output output = { .is_public = recording->is_public, .is_only_copy = true };
	bool lacks_users = !job->user_flow && keep_kernel_only(recording);
	bool written = job_has_values(recording, job) &&
		       output_to_file(&output, job->output, DEFAULT_NAME) &&
		       extract_write(recording, &output, job->values);
	struct stat info;

	written = output_end(&output, written);
	if (written && !output.stream && !stat(output.path, &info)) {
		fputs("Wrote ", stdout);
		put_text(output.path, stdout);
		printf(", of %jd KiB.\n", (intmax_t)(info.st_size + 1023) / 1024);
	}
	if (written && lacks_users)
		recording_remark(recording,
				 "user mode is left out of the traces; --user-flow keeps it");
	output_release(&output);
	return written;
}

const struct command extract_command = {
	.name = "extract",
	.summary = "write a small file to send in place of the dump",
	.usage = "FILE [-o EXTRACT] [--values] [--user-flow]",
	.about =
		"Write only the traces and what decoding them needs, to " DEFAULT_NAME " or\n"
		"EXTRACT.  ptconvert reads it like the original, on a machine that has neither\n"
		"that nor its binaries.  It holds the pages of code that ran, symbols, the saved\n"
		"registers and a few words of stack; of a kernel, also its log and ftrace's events.\n"
		"--values adds the program's own data: its last message, its stacks, and each page\n"
		"that it is known to have used lately.  Only then has its report a root cause.\n"
		"If the whole machine was recorded, a kernel's extract has only the kernel's flow,\n"
		"unless --user-flow is given.\n",
	.examples = "  ptconvert extract vmcore -o crash.extract && xz crash.extract\n"
		    "  ptconvert extract /sys/kernel/perf/last-crash\n"
		    "  ptconvert report crash.extract.xz\n",
	.options = TAKES(OUTPUT) | TAKES(VALUES) | TAKES(USER_FLOW),
	.check = refuse_to_replace_input,
	.run = extract,
};
