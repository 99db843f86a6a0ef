// SPDX-License-Identifier: GPL-2.0
/* ptconvert with no command: trace.dat and the raw streams. */
#include "base/message.h"
#include "base/progress.h"
#include "cause/cause.h"
#include "command.h"
#include "recording/previous_boot.h"
#include "report/print_text.h"
#include "write/ftrace/raw_pt.h"
#include "write/ftrace/tracedat.h"

static void print_written(const struct recording *recording, const struct output *output,
			  bool has_events)
{
	size_t streams = 0;

	array_for_each(stream, &recording->streams)
		streams += !!(*stream)->trace.size;
	fputs("Wrote ", stdout);
	put_text(output->path, stdout);
	if (streams && output->stream)
		puts(", with trace.dat alone; the raw PT streams need a directory.");
	else if (streams)
		printf(" and %zu raw PT stream%s.\n", streams, streams == 1 ? "" : "s");
	else if (has_events)
		puts(", with ftrace's events; the dump holds no PT.");
	else
		puts(", with only the kernel's log.");
	if (recording->previous_boot && !output->stream)
		puts("Beside it, " PREVIOUS_BOOT_FILE
		     " has the events that ftrace kept from another boot.");
}

static void print_brief_report(struct recording *recording)
{
	struct report report;

	report_make(&report, recording, &(struct report_options){ .only_first = true });
	cause_find(&report, false);
	progress_clear();
	report_print_text(&report, REPORT_BRIEF, stdout);
	report_release(&report);
	putchar('\n');
}

static bool convert(struct recording *recording, const struct job *job)
{
	struct output output = {
		.is_public = recording->is_public,
		.keeps_older = !job->output,
		.stale = "@(" STREAM_FILES "|" PREVIOUS_BOOT_FILE ")",
	};
	bool has_events = ftrace_has_events(&recording->ftrace), written;
	char *place = NULL;

	/* -o never names a regular file here, and the slash says so. */
	if (job->output)
		place = xasprintf(output_is_stream(job->output) ? "%s" : "%s/", job->output);
	written = output_to_file(&output, place, "trace.dat") &&
		  (output.stream || raw_pt_write(recording, &output)) &&
		  tracedat_write(recording, &output, job->limit, job->file_version) &&
		  tracedat_write_previous_boot(recording, &output, job->file_version);
	written = output_end(&output, written);
	if (written) {
		print_brief_report(recording);
		print_written(recording, &output, has_events);
	}
	output_release(&output);
	free(place);
	return written;
}

const struct command convert_command = {
	.usage = "FILE [-o DIR] [--last N | --all] [--file-version N]",
	.about =
		"Read a core, a vmcore or a perffs file (\"-\" is standard input), and say in short\n"
		"how it crashed.  Write DIR/trace.dat, with the last 10000 calls of each thread\n"
		"or CPU, and each one's whole raw PT as DIR/tid<T>.pt or DIR/cpu<N>.pt.  Without\n"
		"-o they go here, and an older trace.dat is kept as trace.dat.old.  With\n"
		"\"-o -\", trace.dat alone goes to standard output.\n",
	.examples = "  ptconvert core && trace-cmd report\n"
		    "  ptconvert vmcore -o crash --all && kernelshark crash/trace.dat\n"
		    "  ptconvert core --sysroot /mnt/customer\n",
	.options = TAKES(OUTPUT) | TAKES(LAST) | TAKES(ALL) | TAKES(FILE_VERSION),
	.default_limit = 10000,
	.run = convert,
};
