// SPDX-License-Identifier: GPL-2.0
/* ptconvert export: a recording in the forms that other tools read. */
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "base/progress.h"
#include "command.h"
#include "format/perf_layout.h"
#include "write/common/export.h"

static const struct format {
	const char *name;
	const char *default_path;
	bool is_directory;
	bool needs_trace;
	bool takes_limit;
	bool (*write)(const struct export *export);
	const char *advice[2]; /* how to open the output: the text before its path, and after */
} formats[] = {
	{ "perf", "perf.data", .needs_trace = true, .write = export_perf,
	  .advice = { "read it with: perf script --call-trace -i ", "" } },
	{ "perfetto", "trace.pftrace", .takes_limit = true, .write = export_perfetto,
	  .advice = { "open ", " in Perfetto's UI" } },
	{ "lldb", "lldb-trace", .is_directory = true, .needs_trace = true, .write = export_lldb,
	  .advice = { "in lldb, run: trace load ", "/" LLDB_DESCRIPTION } },
	{ "tracefs", "tracing", .is_directory = true, .write = export_tracefs,
	  .advice = { "", " is laid out as /sys/kernel/tracing" } },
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
}

/* An export of a kernel's trace to perf is a directory, and is replaced rather than entered. */
static bool is_earlier_export(const struct format *format, const char *path)
{
	char *kernel = xasprintf("%s/" PERF_KCORE_DIRECTORY, path);
	bool found = format->write == export_perf && is_directory(kernel);

	free(kernel);
	return found;
}

/*
 * Returns the output's path, which the caller frees.  If the output is a file and -o names a
 * directory, it goes in there.  Complains and returns NULL on failure.
 */
static char *choose_path(const struct job *job, const struct format *format, mode_t mode)
{
	char *path, *output = xstrdup(job->output ?: format->default_path);
	size_t length = strlen(output);

	while (length > 1 && output[length - 1] == '/')
		output[--length] = '\0';
	if (!job->output || format->is_directory || is_earlier_export(format, output) ||
	    (!job->output[length] && !is_directory(output)))
		return output;
	path = make_directory(output, mode) ? xasprintf("%s/%s", output, format->default_path) :
					      NULL;
	free(output);
	return path;
}

/* Keep an older perf.data as perf.data.old, as perf does, and never overwrite the input. */
static bool write_safely(const struct job *job, const struct format *format,
			 const struct export *export)
{
	bool keeps = !job->output && format->write == export_perf && !access(export->path, F_OK);
	char *old = xasprintf("%s.old", export->path);
	bool written = false;

	if (keeps && rename(export->path, old))
		complain("cannot rename %s to %s: %m; choose another place with -o", export->path,
			 old);
	else if (file_is_same(job->path, export->path))
		complain("%s is the input; choose another place with -o", export->path);
	else if (format->write(export))
		written = true;
	else if (keeps)
		rename(old, export->path);
	free(old);
	return written;
}

static bool write_export(const struct job *job, const struct format *format,
			 const struct export *export)
{
	if (!write_safely(job, format, export))
		return false;
	fputs("Wrote ", stdout);
	put_text(export->path, stdout);
	printf("; %s", format->advice[0]);
	put_text(export->path, stdout);
	puts(format->advice[1]);
	return true;
}

static bool export(struct recording *recording, const struct job *job)
{
	const struct format *format = find_format(job);
	struct export export = {
		.recording = recording,
		.file_mode = file_mode(recording),
		.directory_mode = directory_mode(recording),
		.limit = job->limit,
	};
	char *path;
	bool written;

	if ((format->needs_trace || job->tid >= 0 || job->cpu >= 0) && !job_stream(recording, job))
		return false;
	array_for_each(stream, &recording->streams)
		if (job_wants(job, *stream))
			*array_push(&export.streams) = *stream;
	path = choose_path(job, format, export.directory_mode);
	export.path = path;
	written = path && write_export(job, format, &export);
	free(export.streams.items);
	free(path);
	return written;
}

const struct command export_command = {
	.name = "export",
	.summary = "write it for perf, Perfetto or lldb, or as tracefs",
	.usage = "--to FORMAT FILE [-o PATH] [--tid T | --cpu N] [--last N]",
	.about = "Write all threads or CPUs, or the one chosen, for another tool.  Without -o, or\n"
		 "in a directory that it names, they get these names:\n"
		 "\n"
		 "  perf      perf.data, for perf script, report and inject.  With a kernel's\n"
		 "            trace it is a directory, as from 'perf record --kcore'\n"
		 "  perfetto  trace.pftrace, a timeline of calls and ftrace's events.  --last\n"
		 "            keeps that many calls of each thread or CPU\n"
		 "  lldb      lldb-trace, a directory for 'trace load'\n"
		 "  tracefs   tracing, a directory with all ftrace's raw pages, formats and\n"
		 "            symbols, as from crash's 'trace dump -m -s'\n",
	.examples =
		"  ptconvert export --to perf core && perf script --call-trace\n"
		"  ptconvert export --to perfetto vmcore -o crash.pftrace\n"
		"  ptconvert export --to lldb core && lldb -o 'trace load lldb-trace/trace.json'\n",
	.options = TAKES(OUTPUT) | TAKES(TO) | TAKES(TID) | TAKES(CPU) | TAKES(LAST) | TAKES(ALL),
	.check = check,
	.run = export,
};
