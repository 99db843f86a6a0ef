// SPDX-License-Identifier: GPL-2.0
/*
 * The parent sends one byte over a socket to start a request, and the child sends one back
 * with the result.  Each learns of the other's end when the socket closes.  Nothing depends
 * on the child's exit status, which is lost if we inherited an ignored SIGCHLD.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/parallel.h"
#include "base/worker.h"

#define DEFAULT_CPU_LIMIT_MS 10000

/* The child's end of the socket, and its only descriptor. */
#define CHILD_SOCKET (STDERR_FILENO + 1)

/* These are NULL unless a sanitizer's runtime is linked in. */
void set_report_path(const char *path) __asm__("__sanitizer_set_report_path") __attribute__((weak));
void set_death_callback(void (*callback)(void)) __asm__("__sanitizer_set_death_callback")
	__attribute__((weak));

static bool send_byte(int fd, u8 byte)
{
	return TEMP_FAILURE_RETRY(send(fd, &byte, 1, MSG_NOSIGNAL)) == 1;
}

static bool receive_byte(int fd, u8 *byte)
{
	return TEMP_FAILURE_RETRY(recv(fd, byte, 1, 0)) == 1;
}

static void __attribute__((noreturn)) exit_child(void)
{
	_exit(STATUS_FAILED);
}

static void exit_at_signal(int number)
{
	if (number == SIGPROF)
		send_byte(CHILD_SOCKET, WORKER_TIMED_OUT);
	exit_child();
}

/*
 * A fault that is caught leaves no core and no line in the kernel's log.  All other signals
 * stay blocked, so that no handler of the parent's runs here.
 */
static void catch_faults(void)
{
	static const int caught[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF };
	const struct sigaction action = { .sa_handler = exit_at_signal, .sa_flags = SA_ONSTACK };
	static char stack[1 << 16]; /* for a runaway recursion */
	sigset_t unblocked;

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	sigemptyset(&unblocked);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++) {
		sigaction(caught[i], &action, NULL);
		sigaddset(&unblocked, caught[i]);
	}
	sigprocmask(SIG_UNBLOCK, &unblocked, NULL);
}

/* Make sure that however the child ends, it touches nothing of the parent's. */
static void isolate_child(pid_t parent, int fd)
{
	/* A parent that died before this call has sent no signal. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		exit_child();
	/* No core, even for a fault that the handler cannot take, and even through a pipe. */
	prctl(PR_SET_DUMPABLE, 0);

	/* Registered last, it runs first: before the parent's handlers and the flush of stdio. */
	if (atexit(exit_child) || dup2(fd, CHILD_SOCKET) < 0)
		exit_child();
	for (int standard = 0; standard < CHILD_SOCKET; standard++)
		close(standard);
	closefrom(CHILD_SOCKET + 1);

	/* A bad access that a sanitizer sees first is one more fault: no log, no fuzzer's find. */
	if (set_report_path && set_death_callback) {
		set_report_path("stderr");
		set_death_callback(NULL);
	}
	catch_faults();
}

static void __attribute__((noreturn)) serve_requests(const struct worker *worker)
{
	const struct itimerval limit = { .it_value = { worker->cpu_limit_ms / 1000,
						       worker->cpu_limit_ms % 1000 * 1000 } };
	u8 request;

	while (receive_byte(CHILD_SOCKET, &request)) {
		setitimer(ITIMER_PROF, &limit, NULL);
		worker->serve(worker->context, worker->shared);
		send_byte(CHILD_SOCKET, WORKER_DONE);
	}
	exit_child();
}

/* Returns what fork() does.  The child starts with every signal blocked. */
static pid_t fork_blocked(void)
{
	sigset_t all, before;
	pid_t pid;

	/* The child has only this thread, so a lock that another held would never be released. */
	parallel_join_all();
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	pid = fork();
	if (pid)
		sigprocmask(SIG_SETMASK, &before, NULL);
	return pid;
}

static bool start_child(struct worker *worker)
{
	pid_t parent = getpid(), pid;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return false;
	/* If we were started with standard output closed, the socket must not take its place. */
	worker->socket = fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	close(ends[0]);
	pid = worker->socket < 0 ? -1 : fork_blocked();
	if (!pid) {
		isolate_child(parent, ends[1]);
		serve_requests(worker);
	}
	close(ends[1]);
	if (pid > 0)
		worker->pid = pid;
	else if (worker->socket >= 0)
		close(worker->socket);
	return pid > 0;
}

static void stop_child(struct worker *worker)
{
	close(worker->socket);
	TEMP_FAILURE_RETRY(waitpid(worker->pid, NULL, 0));
	worker->pid = 0;
}

void worker_init(struct worker *worker, void (*serve)(void *context, void *shared), void *context,
		 size_t shared_size)
{
	void *shared = mmap(NULL, shared_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			    -1, 0);

	*worker = (struct worker){
		.serve = serve,
		.context = context,
		.shared = must(shared == MAP_FAILED ? NULL : shared),
		.shared_size = shared_size,
		.cpu_limit_ms = DEFAULT_CPU_LIMIT_MS,
	};
}

enum worker_result worker_run(struct worker *worker)
{
	u8 result = WORKER_FAULTED;

	if (!worker->pid && !start_child(worker))
		return WORKER_NOT_STARTED;
	if (send_byte(worker->socket, 0) && receive_byte(worker->socket, &result) &&
	    result == WORKER_DONE)
		return WORKER_DONE;
	stop_child(worker);
	return result == WORKER_TIMED_OUT ? WORKER_TIMED_OUT : WORKER_FAULTED;
}

void worker_release(struct worker *worker)
{
	if (worker->pid)
		stop_child(worker);
	munmap(worker->shared, worker->shared_size);
}
