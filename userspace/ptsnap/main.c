// SPDX-License-Identifier: GPL-2.0
/* ptsnap: choosing the command. */
#include <limits.h>
#include <locale.h>
#include <stdarg.h>
#include <unistd.h>

#include "base/message.h"
#include "base/number.h"
#include "command.h"

static const char help[] =
	"usage: ptsnap record [-e EVENTS] [-m PAGES] (-p PID | -a | [--try] -- COMMAND...)\n"
	"       ptsnap record [-e EVENTS] [-m PAGES] --machine\n"
	"       ptsnap record -e EVENTS\n"
	"       ptsnap status\n"
	"       ptsnap stop (PID... | -e | -a)\n"
	"       ptsnap snapshot [-o FILE] [PID | -a]\n"
	"       ptsnap lend -- COMMAND...\n"
	"       ptsnap check\n"
	"\n"
	"Keep Intel PT running, so that a core or vmcore shows the way to the crash.\n"
	"\n"
	"  record    record a process or a command with all its descendants; or the\n"
	"            kernel on all CPUs; or the whole machine.  Only one of these at once\n"
	"  status    list what is recorded, the memory used, and tasks skipped\n"
	"  stop      stop recording a process and its descendants, or everything\n"
	"  snapshot  save all that is recorded, for ptconvert, while recording goes on;\n"
	"            or one process's trace; or the CPUs' and ftrace's events\n"
	"  lend      stop recording CPUs while a command, such as perf, uses PT\n"
	"  check     say whether a crash would leave a trace, and what to change if not\n"
	"\n"
	"  -e, --events EVENTS     ftrace's, on the whole machine: SYSTEM:EVENT or either\n"
	"                          alone, with wildcards and commas.  It needs no PT\n"
	"  -m, --mmap-pages PAGES  size of each PT buffer, a power of two\n"
	"  -p, --pid PID           a running process, with all its threads\n"
	"  -a, --all               all CPUs; for stop, all that you may stop\n"
	"      --machine           the kernel and every process, for vmcores and all cores\n"
	"      --try               run the command even if it cannot be recorded\n"
	"  -o, --output FILE       where the snapshot goes, or - (default ptsnap.snapshot)\n"
	"\n"
	"examples:\n"
	"  ptsnap record -- ./server --port 80\n"
	"  ptsnap record -p $$       # this shell, and whatever it starts\n"
	"  ptsnap record -a --events 'sched:*,irq:*'\n"
	"  ptsnap snapshot 1234 && ptconvert ptsnap.snapshot\n";

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
} commands[] = {
	{ "record", command_record },	  { "status", command_status }, { "stop", command_stop },
	{ "snapshot", command_snapshot }, { "lend", command_lend },	{ "check", command_check },
};

void usage_error(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	refuse_usage("ptsnap", format, arguments);
}

int parse_pid(const char *text)
{
	u64 pid;

	if (!parse_number(text, 1, INT_MAX, &pid))
		usage_error("'%s' is not a process id", text);
	return (int)pid;
}

int become_command(char **command)
{
	execvp(command[0], command);
	complain("cannot run %s: %m; check its name and permissions", command[0]);
	return STATUS_FAILED;
}

int next_option(int argc, char **argv, const char *letters, const struct option *options)
{
	int option;

	opterr = 0;
	option = getopt_long(argc, argv, letters, options, NULL);
	if (option == ':')
		usage_error("%s needs a value", argv[optind - 1]);
	if (option != '?')
		return option;
	if (optopt != 'h' && strcmp(argv[optind - 1], "--help") != 0)
		usage_error("%s has no option %s", argv[0], argv[optind - 1]);
	fputs(help, stdout);
	exit(STATUS_WHOLE);
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "version", no_argument, NULL, 'V' },
		{},
	};

	setlocale(LC_CTYPE, "");
	if (next_option(argc, argv, "+:V", options) == 'V') {
		puts("ptsnap " PTSNAP_VERSION);
		return STATUS_WHOLE;
	}
	if (optind == argc)
		usage_error("give a command");
	argc -= optind;
	argv += optind;
	optind = 0;
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(argv[0], commands[i].name))
			return commands[i].run(argc, argv);
	usage_error("there is no command '%s'", argv[0]);
}
