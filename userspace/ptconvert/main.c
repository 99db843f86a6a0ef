// SPDX-License-Identifier: GPL-2.0
/* ptconvert: arguments in, library calls out. */
#include <errno.h>
#include <getopt.h>
#include <locale.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"
#include "base/number.h"
#include "input/input.h"
#include "output/rawpt.h"
#include "output/summary.h"
#include "output/tracedat.h"

#define DEFAULT_CALLS 10000

static const char help[] =
	"usage: ptconvert FILE [-o DIR] [--last N | --all] [--sysroot DIR]\n"
	"\n"
	"Read a core, a vmcore or a perffs file (\"-\" is standard input).  Write\n"
	"DIR/trace.dat, and each thread's or CPU's raw PT as DIR/tid<T>.pt or\n"
	"DIR/cpu<N>.pt, and show the last calls before the crash.\n"
	"\n"
	"  -o, --output DIR   where to write; made if need be (default: here, with an\n"
	"                     older trace.dat kept as trace.dat.old)\n"
	"      --last N       calls of each thread or CPU in trace.dat (default 10000)\n"
	"      --all          all of its calls; the raw streams are always whole\n"
	"      --sysroot DIR  look here first for the crashed program and its libraries\n"
	"\n"
	"Exit status: 0 whole, 1 failed, 2 bad usage, 3 partial.\n"
	"\n"
	"examples:\n"
	"  ptconvert core && trace-cmd report\n"
	"  ptconvert vmcore -o crash --all && kernelshark crash/trace.dat\n"
	"  ptconvert core --sysroot /mnt/customer\n";

struct job {
	const char *path;
	const char *directory; /* or NULL */
	u64 limit; /* or 0 */
	struct input_options input;
};

static void __attribute__((noreturn)) usage_error(const char *problem, const char *word)
{
	complain("%s%s; see 'ptconvert --help'", problem, word);
	exit(STATUS_USAGE);
}

static bool is_directory(const char *path)
{
	struct stat info;

	return !stat(path, &info) && S_ISDIR(info.st_mode);
}

static void parse_arguments(int argc, char **argv, struct job *job)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "last", required_argument, NULL, 'l' },
		{ "all", no_argument, NULL, 'a' },
		{ "sysroot", required_argument, NULL, 's' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{},
	};
	int option;

	opterr = 0;
	while ((option = getopt_long(argc, argv, ":o:hV", options, NULL)) != -1) {
		switch (option) {
		case 'o':
			job->directory = optarg;
			break;
		case 'l':
			if (!parse_number(optarg, 1, UINT64_MAX, &job->limit))
				usage_error("--last takes a number of calls, not ", optarg);
			break;
		case 'a':
			job->limit = 0;
			break;
		case 's':
			if (!is_directory(optarg))
				usage_error("--sysroot takes a directory, not ", optarg);
			job->input.sysroot = optarg;
			break;
		case 'h':
		case 'V':
			fputs(option == 'h' ? help : "ptconvert " PTSNAP_VERSION "\n", stdout);
			exit(STATUS_WHOLE);
		case ':':
			usage_error("a value must follow ", argv[optind - 1]);
		default:
			usage_error("there is no option ", argv[optind - 1]);
		}
	}
	if (optind + 1 != argc)
		usage_error("give one core or vmcore", "");
	job->path = argv[optind];
}

/* With its parents, as "mkdir -p" does. */
static bool make_directory(const char *path, mode_t mode)
{
	char *parent = xstrdup(path);

	for (char *slash = parent; *slash && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(parent, 0777);
		*slash = '/';
	}
	free(parent);
	if (is_directory(path) || !mkdir(path, mode))
		return true;
	complain("cannot make the directory %s: %m; choose another with -o", path);
	return false;
}

static void print_written(const struct recording *recording, const char *path)
{
	size_t streams = 0;

	array_for_each(stream, &recording->streams)
		streams += !!(*stream)->trace.size;
	fputs("Wrote ", stdout);
	put_text(path, stdout);
	if (streams)
		printf(" and %zu raw PT stream%s.\n", streams, streams == 1 ? "" : "s");
	else
		puts(", with ftrace's events; the dump holds no PT.");
}

/* The output is as private as the dump. */
static bool convert(struct recording *recording, const struct job *job)
{
	const char *directory = job->directory ? job->directory : ".";
	char *path = job->directory ? xasprintf("%s/trace.dat", directory) : xstrdup("trace.dat");
	mode_t mode = recording->is_public ? 0666 : 0600;
	bool written;

	/* As trace-cmd does.  A link, so that a failure leaves it in place. */
	if (!job->directory && !access(path, F_OK)) {
		unlink("trace.dat.old");
		if (link(path, "trace.dat.old"))
			rename(path, "trace.dat.old");
	}
	written = make_directory(directory, recording->is_public ? 0777 : 0700) &&
		  rawpt_write(recording, directory, mode) &&
		  tracedat_write(recording, path, mode, job->limit);
	if (written) {
		summary_print(recording, stdout);
		print_written(recording, path);
	}
	free(path);
	return written;
}

int main(int argc, char **argv)
{
	struct job job = { .limit = DEFAULT_CALLS };
	struct recording *recording;
	int status = STATUS_FAILED;

	setlocale(LC_CTYPE, "");
	parse_arguments(argc, argv, &job);
	recording = input_read(job.path, &job.input);
	if (!recording)
		return status;
	if (convert(recording, &job))
		status = recording->losses.count ? STATUS_PARTIAL : STATUS_WHOLE;
	recording_print_losses(recording);
	recording_destroy(recording);
	return status;
}
