// SPDX-License-Identifier: GPL-2.0
/* However a worker's child ends, the parent goes on and nothing of its own is touched. */
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/outfile.h"
#include "base/parallel.h"
#include "base/worker.h"
#include "unit.h"

/* A fork keeps addresses, so a request can be a function. */
struct request {
	void (*act)(void);
	int served; /* by this child */
	int is_dumpable;
};

static struct worker worker;

static void serve(void *context UNUSED, void *shared)
{
	struct request *request = shared;
	static int served;

	request->act();
	request->served = ++served;
	request->is_dumpable = prctl(PR_GET_DUMPABLE);
}

static enum worker_result run(void (*act)(void))
{
	*(struct request *)worker.shared = (struct request){ act };
	return worker_run(&worker);
}

static void do_nothing(void)
{
}

static void segfault(void)
{
	raise(SIGSEGV);
}

static void call_exit(void)
{
	exit(0);
}

static void get_killed(void)
{
	raise(SIGKILL);
}

/* A sanitizer reports this before the processor can fault on it. */
static void overrun_the_heap(void)
{
	volatile size_t size = (size_t)1 << 36;
	static char *volatile block;

	block = xzalloc(1);
	memset(block, 0, size);
}

static void spin(void)
{
	for (volatile bool for_ever = true; for_ever;)
		;
}

static void get_sigterm(void)
{
	raise(SIGTERM);
}

static void assert_serves(int served)
{
	assert_int_equal(run(do_nothing), WORKER_DONE);
	assert_int_equal(((struct request *)worker.shared)->served, served);
}

static int make_worker(void **state UNUSED)
{
	worker_init(&worker, serve, NULL, sizeof(struct request));
	return 0;
}

/* Fails if a child is left, even as a zombie. */
static int release_worker(void **state UNUSED)
{
	worker_release(&worker);
	return waitpid(-1, NULL, WNOHANG) != -1;
}

static void each_kind_of_death_costs_one_request(void **state UNUSED)
{
	void (*const deaths[])(void) = { segfault, abort, call_exit, get_killed, overrun_the_heap };

	for (size_t i = 0; i < ARRAY_SIZE(deaths); i++) {
		assert_serves(1);
		assert_serves(2);
		assert_int_equal(run(deaths[i]), WORKER_FAULTED);
	}
}

static void an_ignored_sigchld_or_sigpipe_changes_nothing(void **state)
{
	signal(SIGCHLD, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	each_kind_of_death_costs_one_request(state);
	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_DFL);
}

static void a_child_killed_while_idle_sends_no_sigpipe(void **state UNUSED)
{
	siginfo_t info;

	assert_serves(1);
	kill(worker.pid, SIGKILL);
	waitid(P_PID, worker.pid, &info, WEXITED | WNOWAIT);
	assert_int_equal(run(do_nothing), WORKER_FAULTED);
	assert_serves(1);
}

static void an_endless_loop_times_out(void **state UNUSED)
{
	worker.cpu_limit_ms = 50;
	assert_int_equal(run(spin), WORKER_TIMED_OUT);
}

static void the_child_cannot_dump_core(void **state UNUSED)
{
	assert_serves(1);
	assert_int_equal(((struct request *)worker.shared)->is_dumpable, 0);
}

static void the_child_neither_removes_nor_flushes_an_output_file(void **state UNUSED)
{
	char directory[] = "/tmp/ptsnap-unit-XXXXXX", found[16] = "", *path;
	struct output output = {};
	struct outfile out;
	int fd;

	assert_non_null(mkdtemp(directory));
	path = xasprintf("%s/out", directory);
	assert_true(output_to_file(&output, path, ""));
	assert_true(outfile_open(&out, &output, output.name));
	fputs("once", out.file);
	assert_int_equal(run(call_exit), WORKER_FAULTED);
	assert_int_equal(run(get_sigterm), WORKER_DONE);
	assert_true(output_end(&output, outfile_commit(&out)));
	output_release(&output);
	fd = open(path, O_RDONLY);
	assert_int_equal(read(fd, found, sizeof(found) - 1), strlen("once"));
	close(fd);
	unlink(path);
	rmdir(directory);
	free(path);
}

/* The child is stopped, so that only SIGKILL can end it. */
static void the_child_dies_with_its_parent(void **state UNUSED)
{
	int status;
	pid_t parent;

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	parent = fork();
	if (!parent)
		_exit(run(do_nothing) != WORKER_DONE || kill(worker.pid, SIGSTOP));
	assert_int_equal(waitpid(parent, &status, 0), parent);
	assert_int_equal(status, 0);
	assert_true(wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
	prctl(PR_SET_CHILD_SUBREAPER, 0);
}

static void work_slowly(void *done, size_t index UNUSED)
{
	usleep(100000);
	__atomic_store_n((bool *)done, true, __ATOMIC_RELEASE);
}

static void the_fork_waits_for_background_threads(void **state UNUSED)
{
	bool done = false;
	struct team *team = parallel_begin(1, work_slowly, &done);

	assert_serves(1);
	/* With one CPU no thread is started, and the work is left for parallel_end(). */
	assert_int_equal(__atomic_load_n(&done, __ATOMIC_ACQUIRE), parallel_width() > 1);
	parallel_end(team, true);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_worker, release_worker)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_kind_of_death_costs_one_request),
		TEST(an_ignored_sigchld_or_sigpipe_changes_nothing),
		TEST(a_child_killed_while_idle_sends_no_sigpipe),
		TEST(an_endless_loop_times_out),
		TEST(the_child_cannot_dump_core),
		TEST(the_child_neither_removes_nor_flushes_an_output_file),
		TEST(the_child_dies_with_its_parent),
		TEST(the_fork_waits_for_background_threads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
