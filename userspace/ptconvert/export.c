// SPDX-License-Identifier: GPL-2.0
/* ptconvert export: a recording in the forms that other tools read. */
#include "base/file.h"
#include "base/message.h"
#include "base/progress.h"
#include "command.h"
#include "format/perf_layout.h"
#include "write/common/export.h"

static const struct format {
	const char *name;
	const char *default_path;
	const char *directory_of; /* if it is one: a pattern for the names that vary by crash */
	bool needs_trace;
	bool takes_limit;
	bool (*write)(const struct export *export);
	const char *advice[2]; /* how to open the output: the text before its path, and after */
} formats[] = {
	{ "perf", "perf.data", .needs_trace = true, .write = export_perf,
	  .advice = { "read it with: perf script --call-trace -i ", "" } },
	{ "perfetto", "trace.pftrace", .takes_limit = true, .write = export_perfetto,
	  .advice = { "open ", " in Perfetto's UI" } },
	{ "lldb", "lldb-trace", "@(" STREAM_FILES "|module+([0-9])|code+([0-9]).elf)",
	  .needs_trace = true, .write = export_lldb,
	  .advice = { "in lldb, run: trace load ", "/" LLDB_DESCRIPTION } },
	{ "tracefs", "tracing", "@(instances|per_cpu|trace_clock|buffer_subbuf_size_kb)",
	  .write = export_tracefs, .advice = { "", " is laid out as /sys/kernel/tracing" } },
};

static const struct format *find_format(const struct job *job)
{
	struct text names;

	for (size_t i = 0; job->format && i < ARRAY_SIZE(formats); i++)
		if (!strcmp(job->format, formats[i].name))
			return &formats[i];
	text_open(&names);
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		fprintf(names.file, "%s%s",
			!i			    ? "" :
			i + 1 < ARRAY_SIZE(formats) ? ", " :
						      " or ",
			formats[i].name);
	if (!job->format)
		usage_error("export needs --to, with %s", text_close(&names));
	usage_error("--to takes %s, not %s", text_close(&names), job->format);
}

static void check(const struct job *job)
{
	const struct format *format = find_format(job);

	job_check_selection(job);
	if (job->limit && !format->takes_limit)
		usage_error("an export to %s is always whole, and takes no --last", format->name);
	if (job->values && format->write != export_perfetto)
		usage_error("an export to %s has no place for values; only one to perfetto has",
			    format->name);
	if (job->output && format->directory_of && output_is_stream(job->output))
		usage_error("an export to %s is a directory, so -o cannot be %s", format->name,
			    job->output);
}

/* An export of a kernel's trace to perf is a directory, and is replaced rather than entered. */
static bool is_earlier_export(const struct format *format, const char *path)
{
	char *kernel = xasprintf("%s/" PERF_KCORE_DIRECTORY, path);
	bool found = format->write == export_perf && is_directory(kernel);

	free(kernel);
	return found;
}

static bool begin_output(struct output *output, const struct job *job, const struct format *format)
{
	if (format->directory_of) {
		output->stale = format->directory_of;
		output_to_directory(output, job->output ?: format->default_path, job->output);
		return true;
	}
	if (job->output && is_earlier_export(format, job->output))
		return output_in_place_of(output, job->output);
	/* An older perf.data becomes perf.data.old, as with perf itself, unless it is the input. */
	if (format->write == export_perf) {
		output->keeps_older = !job->output;
		output->spare_name = "exported.perf.data";
	}
	return output_to_file(output, job->output, format->default_path);
}

static void print_written(const struct format *format, const char *path)
{
	fputs("Wrote ", stdout);
	put_text(path, stdout);
	printf("; %s", format->advice[0]);
	put_text(path, stdout);
	puts(format->advice[1]);
}

static bool export(struct recording *recording, const struct job *job)
{
	const struct format *format = find_format(job);
	struct output output = { .is_public = recording->is_public };
	struct export export = { .recording = recording,
				 .output = &output,
				 .limit = job->limit,
				 .has_values = job->values };
	bool written;

	if ((format->needs_trace || job->tid >= 0 || job->cpu >= 0) && !job_stream(recording, job))
		return false;
	if (!job_has_values(recording, job))
		return false;
	array_for_each(stream, &recording->streams)
		if (job_wants(job, *stream))
			*array_push(&export.streams) = *stream;
	written = output_end(&output, begin_output(&output, job, format) && format->write(&export));
	if (written && !output.stream)
		print_written(format, output.path);
	output_release(&output);
	free(export.streams.items);
	return written;
}

const struct command export_command = {
	.name = "export",
	.summary = "write it for perf, Perfetto or lldb, or as tracefs",
	.usage =
		"--to FORMAT FILE [-o PATH] [--tid T | --cpu N] [--last N]\n                        [--values]",
	.about = "Write all threads or CPUs, or the one chosen, for another tool.  Without -o, or\n"
		 "in a directory that it names, they get these names:\n"
		 "\n"
		 "  perf      perf.data, for perf script, report and inject.  With a kernel's\n"
		 "            trace it is a directory, as from 'perf record --kcore'\n"
		 "  perfetto  trace.pftrace, a timeline of calls and ftrace's events.  --last\n"
		 "            keeps that many calls of each thread or CPU, and --values adds\n"
		 "            their arguments and results\n"
		 "  lldb      lldb-trace, a directory for 'trace load'\n"
		 "  tracefs   tracing, a directory with all ftrace's raw pages, formats and\n"
		 "            symbols, as from crash's 'trace dump -m -s'\n",
	.examples =
		"  ptconvert export --to perf core && perf script --call-trace\n"
		"  ptconvert export --to perfetto vmcore -o crash.pftrace\n"
		"  ptconvert export --to lldb core && lldb -o 'trace load lldb-trace/trace.json'\n",
	.options = TAKES(OUTPUT) | TAKES(TO) | TAKES(TID) | TAKES(CPU) | TAKES(LAST) | TAKES(ALL) |
		   TAKES(VALUES),
	.check = check,
	.run = export,
};
