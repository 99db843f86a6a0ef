// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <limits.h>
#include <stdarg.h>

#include "base/file.h"
#include "base/message.h"
#include "base/number.h"
#include "base/parallel.h"
#include "options.h"

/* getopt_long() returns an option that has no letter as its id plus this. */
#define FIRST_ID 256

static const struct {
	const char *name;
	char letter;
	const char *value;
	const char *help;
} table[NR_OPTIONS] = {
	[OPTION_OUTPUT] = { "output", 'o', "PATH", "where to write; - is standard output" },
	[OPTION_TO] = { "to", 0, "FORMAT", "what to export" },
	[OPTION_FILE_VERSION] = { "file-version", 0, "N",
				  "of trace.dat: 7 (the default), or 6 for old viewers" },
	[OPTION_TID] = { "tid", 0, "T", "this thread, not the one that crashed" },
	[OPTION_CPU] = { "cpu", 0, "N", "this CPU, not the one that crashed" },
	[OPTION_LAST] = { "last", 0, "N", "keep the last N" },
	[OPTION_ALL] = { "all", 0, NULL, "keep all" },
	[OPTION_COUNT] = { "count", 0, NULL, "print only how many the whole trace has" },
	[OPTION_MERGE] = { "merge", 0, NULL, "put all threads or CPUs on one timeline" },
	[OPTION_FUNCTION] = { "function", 0, "PATTERN", "only its calls, and what they call" },
	[OPTION_DEPTH] = { "depth", 0, "N", "only N levels of calls" },
	[OPTION_VALUES] = { "values", 0, NULL,
			    "with the program's data, as far as it is recovered" },
	[OPTION_USER_FLOW] = { "user-flow", 0, NULL, "with what every user's programs ran" },
	[OPTION_JSON] = { "json", 0, NULL, "print JSON" },
	[OPTION_BUILD_IDS] = { "build-ids", 0, NULL,
			       "print only the binaries, as 'perf buildid-list' does" },
	[OPTION_SYSROOT] = { "sysroot", 0, "DIR", "look here first for programs and libraries" },
	[OPTION_ELF] = { "elf", 0, "FILE[:BASE]",
			 "a program or library that ran; may be repeated" },
	[OPTION_PERF_MAP] = { "perf-map", 0, "FILE",
			      "names for generated code, as in perf-PID.map" },
	[OPTION_VMLINUX] = { "vmlinux", 0, "FILE", "the kernel, for what its dump lacks" },
	[OPTION_KALLSYMS] = { "kallsyms", 0, "FILE", "its symbols, as in /proc/kallsyms" },
	[OPTION_KNOWN_BUILD_IDS] = { "known-build-ids", 0, "LIST",
				     "\"BUILD-ID PATH\" pairs with commas between, or file://LIST" },
	[OPTION_JOBS] = { "jobs", 'j', "N", "use at most N threads" },
	[OPTION_HELP] = { "help", 'h', NULL, "print this" },
	[OPTION_VERSION] = { "version", 'V', NULL, "print the version" },
};

void usage_error(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	refuse_usage("ptconvert", format, arguments);
}

const char *options_name(u32 set)
{
	return table[__builtin_ctz(set)].name;
}

void options_describe(u32 set, FILE *file)
{
	for (size_t id = 0; id < NR_OPTIONS; id++) {
		int width;

		if (!(set & 1U << id))
			continue;
		if (table[id].letter)
			width = fprintf(file, "  -%c, ", table[id].letter);
		else
			width = fprintf(file, "      ");
		width += fprintf(file, "--%s %s", table[id].name, table[id].value ?: "");
		fprintf(file, "%*s %s\n", 29 - width, "", table[id].help);
	}
}

static u64 number_for(enum option_id id, const char *value, u64 min, u64 max, const char *what)
{
	u64 number;

	if (!parse_number(value, min, max, &number))
		usage_error("--%s takes %s, not %s", table[id].name, what, value);
	return number;
}

static void take_input_option(enum option_id id, const char *value, struct input_options *input)
{
	if (id == OPTION_SYSROOT && !is_directory(value))
		usage_error("--sysroot takes a directory, not %s", value);

	if (id == OPTION_SYSROOT)
		input->sysroot = value;
	else if (id == OPTION_ELF)
		*array_push(&input->elf_files) = value;
	else if (id == OPTION_PERF_MAP)
		input->perf_map = value;
	else if (id == OPTION_VMLINUX)
		input->vmlinux = value;
	else if (id == OPTION_KALLSYMS)
		input->kallsyms = value;
	else if (id == OPTION_KNOWN_BUILD_IDS && !known_ids_parse(&input->known_build_ids, value))
		exit(STATUS_USAGE);
}

static void take_option(enum option_id id, const char *value, struct job *job)
{
	switch (id) {
	case OPTION_OUTPUT:
		if (!*value)
			usage_error("--output takes a path, not an empty word");
		job->output = value;
		break;
	case OPTION_TO:
		job->format = value;
		break;
	case OPTION_FILE_VERSION:
		job->file_version = number_for(id, value, 6, 7, "6 or 7");
		break;
	case OPTION_TID:
		job->tid = (int)number_for(id, value, 0, INT_MAX, "a thread's number");
		break;
	case OPTION_CPU:
		job->cpu = (int)number_for(id, value, 0, INT_MAX, "a CPU's number");
		break;
	case OPTION_LAST:
		job->limit = number_for(id, value, 1, UINT64_MAX, "a number above 0");
		break;
	case OPTION_ALL:
		job->limit = 0;
		break;
	case OPTION_JOBS:
		parallel_set_limit(number_for(id, value, 1, UINT64_MAX, "a number above 0"));
		break;
	case OPTION_COUNT:
		job->count = true;
		break;
	case OPTION_MERGE:
		job->merge = true;
		break;
	case OPTION_FUNCTION:
		if (!*value || job->function)
			usage_error(
				"--function takes one name or shell pattern, such as 'parse_*'");
		job->function = value;
		break;
	case OPTION_DEPTH:
		job->depth = number_for(id, value, 1, UINT32_MAX, "a number above 0");
		break;
	case OPTION_VALUES:
		job->values = true;
		break;
	case OPTION_USER_FLOW:
		job->user_flow = true;
		break;
	case OPTION_JSON:
		job->json = true;
		break;
	case OPTION_BUILD_IDS:
		job->build_ids = true;
		break;
	default:
		take_input_option(id, value, &job->input);
	}
}

u32 options_parse(int argc, char **argv, struct job *job)
{
	struct option options[NR_OPTIONS + 1] = {};
	char letters[2 * NR_OPTIONS + 2] = ":", *end = letters + 1;
	u32 given = 0;
	int found;

	for (int id = 0; id < NR_OPTIONS; id++) {
		options[id] = (struct option){ table[id].name, !!table[id].value, NULL,
					       table[id].letter ?: FIRST_ID + id };
		if (table[id].letter)
			*end++ = table[id].letter;
		if (table[id].letter && table[id].value)
			*end++ = ':';
	}

	opterr = 0;
	while ((found = getopt_long(argc, argv, letters, options, NULL)) != -1) {
		enum option_id id = 0;

		while (id < NR_OPTIONS && options[id].val != found)
			id++;
		if (id == NR_OPTIONS)
			usage_error(found == ':' ? "a value must follow %s" :
						   "there is no option %s",
				    argv[optind - 1]);
		given |= 1U << id;
		take_option(id, optarg, job);
	}
	return given;
}
