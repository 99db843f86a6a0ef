// SPDX-License-Identifier: GPL-2.0
/* ptconvert gdb and ptconvert gdbserver: running backwards from the crash. */
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "base/message.h"
#include "base/progress.h"
#include "command.h"
#include "gdb/server.h"

static const char *const settings[] = {
	/* The server names each file by its path on this machine. */
	"set sysroot",
	/* gdb's cache reads whole lines, of which some bytes may be unknown. */
	"set stack-cache off",
	"set may-write-memory off",
	"set may-write-registers off",
	"set may-call-functions off",
	/* The server may be recovering values for some seconds. */
	"set remotetimeout 600",
};

/* Only then does gdb say which thread it steps.  It can be set only once there is a target. */
#define AFTER_ATTACHING "set scheduler-locking step"

static void introduce(struct server *server)
{
	struct replay *replay = &server->replay;
	const char *problem = values_problem(replay->recording);

	progress_clear();
	recording_print_losses(replay->recording);
	complain(
		"past values are recovered from the trace: most are likely, not certain, and the rest are unavailable; see 'monitor help'");
	if (replay->end.fault && replay_history(replay)->has_aftermath)
		complain(
			"this starts at the fault, but memory that the crash's handler wrote is as that left it");
	if (problem)
		complain("%s", problem);
	if (!value_is_shown(replay_register(replay, replay->threads.items, RSP)))
		complain(
			"the file has no registers, so there are no backtraces; stepi and breakpoints work");
}

/* The losses were told before the session, and would only puzzle after it. */
static void forget_losses(struct recording *recording)
{
	array_for_each(loss, &recording->losses)
		free(loss->text);
	array_for_each(remark, &recording->remarks)
		free(*remark);
	recording->losses.count = recording->remarks.count = 0;
}

static struct server *begin_session(struct recording *recording)
{
	struct server *server = server_create(recording);

	/* Ctrl-C is for gdb, which passes it on. */
	if (server) {
		signal(SIGINT, SIG_IGN);
		signal(SIGPIPE, SIG_IGN);
	}
	return server;
}

/* gdb is starting, and waits for its first reply.  The first values are recovered meanwhile. */
static void run_session(struct server *server, int in, int out)
{
	introduce(server);
	forget_losses(server->replay.recording);
	server_run(server, in, out);
}

static bool serve(struct recording *recording, const struct job *job UNUSED)
{
	struct server *server = begin_session(recording);

	if (!server)
		return false;
	run_session(server, STDIN_FILENO, STDOUT_FILENO);
	server_destroy(server);
	return true;
}

struct arguments {
	ARRAY(const char *) all;
};

static void add(struct arguments *arguments, const char *option, const char *value)
{
	*array_push(&arguments->all) = option;
	if (value)
		*array_push(&arguments->all) = value;
}

/* Returns only if gdb cannot be run.  No name from the dump is part of any command. */
static void become_gdb(const struct server *server, const struct job *job, const char *attach)
{
	struct arguments arguments = {};
	int keyboard = strcmp(job->paths[0], "-") ? -1 : open("/dev/tty", O_RDONLY | O_CLOEXEC);

	if (keyboard >= 0)
		dup2(keyboard, STDIN_FILENO);
	add(&arguments, "gdb", "-q");
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		add(&arguments, "-iex", settings[i]);
	/* A kernel's files lack its relocations and its patches. */
	if (!server->programs.is_kernel)
		add(&arguments, "-iex", "set trust-readonly-sections on");
	if (server->programs.main)
		add(&arguments, "-se", server->programs.main->path);
	add(&arguments, "-ex", attach);
	add(&arguments, "-ex", AFTER_ATTACHING);
	/* With no main program, gdb lists the other files but does not read them. */
	if (!server->programs.main && server->programs.files.count)
		add(&arguments, "-ex", "sharedlibrary");
	for (size_t i = 1; i < job->nr_paths; i++)
		add(&arguments, job->paths[i], NULL);
	add(&arguments, NULL, NULL);
	signal(SIGINT, SIG_DFL);
	signal(SIGPIPE, SIG_DFL);
	execvp("gdb", (char *const *)arguments.all.items);
	complain("cannot run gdb: %m; install it");
	free(arguments.all.items);
}

/* gdb takes a pseudo-terminal for a serial line, so the dump need not be read a second time. */
static int open_line(int *far_end, char *name, size_t size)
{
	int near_end = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
	struct termios mode;

	*far_end = near_end < 0 || unlockpt(near_end) || ptsname_r(near_end, name, size) ?
			   -1 :
			   open(name, O_RDWR | O_NOCTTY);
	if (*far_end >= 0 && !fchmod(*far_end, S_IRUSR | S_IWUSR) && !tcgetattr(*far_end, &mode)) {
		cfmakeraw(&mode);
		if (!tcsetattr(*far_end, TCSANOW, &mode))
			return near_end;
	}
	complain(
		"cannot open a pseudo-terminal for gdb: %m; in gdb, run 'target remote | ptconvert gdbserver FILE'");
	return -1;
}

static bool run_gdb(struct recording *recording, const struct job *job)
{
	struct server *server = begin_session(recording);
	char name[64], *attach;
	int far_end, status = -1, line = server ? open_line(&far_end, name, sizeof(name)) : -1;
	pid_t child;

	if (line >= 0) {
		attach = xasprintf("target remote %s", name);
		child = fork();
		if (!child) {
			become_gdb(server, job, attach);
			_exit(STATUS_FAILED);
		}
		/* gdb has inherited the far end, so reading fails once it has exited. */
		close(far_end);
		run_session(server, line, line);
		if (child < 0)
			complain("cannot run gdb: %m");
		else
			waitpid(child, &status, 0);
		close(line);
		free(attach);
	}
	if (server)
		server_destroy(server);
	return !status;
}

static void check_server(const struct job *job)
{
	if (!strcmp(job->paths[0], "-"))
		usage_error("gdbserver talks to gdb on standard input, so the dump must be a file");
}

const struct command gdb_command = {
	.name = "gdb",
	.summary = "open gdb at the crash, able to run backwards",
	.usage = "FILE [-- GDB-OPTION...]",
	.about = "Run gdb on the trace.  reverse-step, reverse-next, reverse-finish and\n"
		 "reverse-continue work, with breakpoints, watch, backtrace and print.  A value\n"
		 "that cannot be recovered is unavailable.  A vmcore needs --vmlinux.\n",
	.examples = "  ptconvert gdb core\n"
		    "  ptconvert gdb core -- -ex 'watch -l c->next' -ex reverse-continue\n"
		    "  ptconvert gdb vmcore --vmlinux vmlinux\n",
	.passes_operands = true,
	.run = run_gdb,
};

const struct command gdbserver_command = {
	.name = "gdbserver",
	.summary = "serve the same to any gdb, on standard input and output",
	.usage = "FILE",
	.about = "Speak gdb's remote protocol on standard input and output, for an editor or a\n"
		 "gdb that is started in some other way.  It opens no socket.\n",
	.examples = "  gdb -ex 'set sysroot' -ex 'target remote | ptconvert gdbserver core'\n",
	.check = check_server,
	.run = serve,
};
