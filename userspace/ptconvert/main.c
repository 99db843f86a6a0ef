// SPDX-License-Identifier: GPL-2.0
/* ptconvert: choose a command, read its input, and run it. */
#include <getopt.h>
#include <locale.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "command.h"
#include "intel_tools.h"

static const struct command *const commands[] = {
	&convert_command, &report_command,  &info_command,	&calls_command,
	&insns_command,	  &packets_command, &show_command,	&export_command,
	&extract_command, &gdb_command,	    &gdbserver_command,
};

static void print_help(const struct command *command)
{
	printf("usage: ptconvert %s%s%s\n", command->name ?: "", command->name ? " " : "",
	       command->usage);
	if (!command->name)
		puts("       ptconvert COMMAND FILE [OPTION...]");
	printf("\n%s\n", command->about);
	if (!command->name) {
		puts("commands, each with a --help of its own:");
		for (size_t i = 1; i < ARRAY_SIZE(commands); i++)
			printf("  %-11s%s\n", commands[i]->name, commands[i]->summary);
		intel_tools_list();
		putchar('\n');
	}
	options_describe(command->options | INPUT_OPTIONS, stdout);
	printf("\n" STATUS_HELP "\nexamples:\n%s", command->examples);
}

/* A lone operand that names a file is that file, even if a command has the same name. */
static const struct command *find_command(char **operands, int count)
{
	if (count > 1 || (count && access(operands[0], F_OK)))
		for (size_t i = 1; i < ARRAY_SIZE(commands); i++)
			if (!strcmp(operands[0], commands[i]->name))
				return commands[i];
	return &convert_command;
}

static const struct command *parse_arguments(int argc, char **argv, struct job *job)
{
	u32 given = options_parse(argc, argv, job), refused;
	const struct command *command = find_command(argv + optind, argc - optind);

	if (given & (TAKES(HELP) | TAKES(VERSION))) {
		if (given & TAKES(HELP))
			print_help(command);
		else
			puts("ptconvert " PTSNAP_VERSION);
		exit(STATUS_WHOLE);
	}
	if (!command->name && argc - optind > 1)
		usage_error("there is no command %s, and one file at a time is read", argv[optind]);
	job->paths = argv + optind + !!command->name;
	job->nr_paths = argv + argc - job->paths;
	if (!job->nr_paths ||
	    (job->nr_paths > 1 && !command->run_many && !command->passes_operands))
		usage_error("give one core or vmcore");
	refused = given & ~(command->options | INPUT_OPTIONS);
	if (refused)
		usage_error("%s takes no --%s", command->name ?: "a conversion",
			    options_name(refused));

	if (!(given & (TAKES(LAST) | TAKES(ALL))))
		job->limit = command->default_limit;
	if (command->check)
		command->check(job);
	return command;
}

/*
 * Start to show progress, unless a listing goes to a terminal or a pager and so shows its own.
 * The total is known only if all of one stream is decoded, and nothing else.
 */
static void begin_progress(const struct command *command, const struct job *job,
			   const struct recording *recording)
{
	struct stat info;
	bool shows_itself = (command->options & TAKES(COUNT)) && !job->count &&
			    (isatty(STDOUT_FILENO) || fstat(STDOUT_FILENO, &info) ||
			     S_ISFIFO(info.st_mode));
	bool is_whole = (job->count || !job->limit) && recording->streams.count == 1 &&
			!recording->ftrace.buffers.count;

	progress_begin(shows_itself ? NULL : "working",
		       is_whole ? recording->streams.items[0]->trace.size : 0);
}

static enum status run_one(const struct command *command, const struct job *job)
{
	struct recording *recording;

	progress_begin("reading", 0);
	recording = input_read(job->paths[0], &job->input);
	if (!recording)
		return STATUS_FAILED;
	begin_progress(command, job, recording);
	return job_finish(recording, command->run(recording, job));
}

static int run(int argc, char **argv)
{
	struct job job = { .tid = -1, .cpu = -1, .file_version = 7 };
	const struct command *command;
	enum status status;

	setlocale(LC_CTYPE, "");
	intel_tools_try(argc, argv);
	command = parse_arguments(argc, argv, &job);
	job.input.writes_ftrace_first = command == &convert_command;
	status = job.nr_paths > 1 && command->run_many ? command->run_many(&job) :
							 run_one(command, &job);
	free(job.input.elf_files.items);
	known_ids_release(&job.input.known_build_ids);
	return status;
}

int main(int argc, char **argv)
{
	alloc_catch_aborts();
	return parallel_run_main(run, argc, argv);
}
