// SPDX-License-Identifier: GPL-2.0
/* A program to record: "victim MODE [N]" behaves in one of the ways below. */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static pthread_barrier_t started;
static int *nowhere;

static void crash_here(void)
{
	asm volatile("movl $1, (%0)" : : "r"(nowhere) : "memory");
}

static void start_thread(void *(*function)(void *))
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 16);
	pthread_attr_setdetachstate(&small, PTHREAD_CREATE_DETACHED);
	if (pthread_create(&thread, &small, function, NULL))
		exit(1);
}

static void *wait_for_ever(void *unused)
{
	pthread_barrier_wait(&started);
	for (;;)
		pause();
	return unused;
}

static void start_threads(long count)
{
	pthread_barrier_init(&started, NULL, count + 1);
	while (count--)
		start_thread(wait_for_ever);
	pthread_barrier_wait(&started);
}

/* N idle threads, and a crash in the first one. */
static void crash(long threads)
{
	start_threads(threads);
	crash_here();
}

static void *crash_in_thread(void *unused)
{
	crash_here();
	return unused;
}

static void crash_elsewhere(long threads)
{
	start_threads(threads);
	start_thread(crash_in_thread);
	pause();
}

static void idle(long threads)
{
	start_threads(threads);
	pause();
}

static void *exec_crash(void *unused __attribute__((unused)))
{
	execl("/proc/self/exe", "victim", "crash", "0", NULL);
	exit(1);
}

static void exec_undumpable(long unused __attribute__((unused)))
{
	prctl(PR_SET_DUMPABLE, 0);
	exec_crash(NULL);
}

static void exec_from_thread(long threads)
{
	start_threads(threads);
	start_thread(exec_crash);
	pause();
}

/* The child crashes on its parent's memory, and the parent sleeps N seconds. */
static void crash_in_vfork(long seconds)
{
	static char stack[1 << 16];

	clone((int (*)(void *))(void (*)(void))crash_here, stack + sizeof(stack),
	      CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
	wait(NULL);
	sleep(seconds);
}

static void first_thing_in_child(void)
{
	crash_here();
}

/* A bare fork, so that the child's first call is known. */
static void crash_in_fork(long unused)
{
	long pid = SYS_fork + unused;

	asm volatile("syscall" : "+a"(pid) : : "rcx", "r11", "memory");
	if (!pid)
		first_thing_in_child();
	wait(NULL);
}

static void last_words(int number)
{
	signal(number, SIG_DFL);
	raise(number);
}

static void crash_with_handler(long threads)
{
	signal(SIGSEGV, last_words);
	crash(threads);
}

/* The vDSO, generated code, and a library that is closed again. */
static void crash_after_odd_code(long threads)
{
	static const unsigned char ret = 0xc3;
	void *code = mmap(NULL, 1, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);
	void *library = dlopen("libm.so.6", RTLD_NOW);
	struct timespec now;

	if (!library || code == MAP_FAILED)
		exit(1);
	((double (*)(double))dlsym(library, "ldexp"))(2);
	dlclose(library);
	clock_gettime(CLOCK_MONOTONIC, &now);
	((void (*)(void))memcpy(code, &ret, 1))();
	crash(threads);
}

/* N MiB of memory that is never touched, which a core keeps as a hole. */
static void crash_sparse(long size)
{
	char *memory;

	/* A huge page would fill some of the holes, and khugepaged may make one during the dump. */
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	memory = calloc(size, 1 << 20);
	asm volatile("movb $1, (%0)" : : "r"(memory) : "memory");
	crash(0);
	free(memory);
}

static void *sleep_briefly(void *unused)
{
	usleep(200000);
	return unused;
}

static void *keep_starting(void *unused)
{
	for (;;) {
		start_thread(sleep_briefly);
		usleep(20000);
	}
	return unused;
}

/* N threads that never stop starting others. */
static void churn(long threads)
{
	while (threads--)
		start_thread(keep_starting);
	pause();
}

/* N children at once.  Prints how many forks succeeded, and then waits for EOF. */
static void fan_out(long count)
{
	long forked = 0;
	char byte;

	for (pid_t pid; forked < count && (pid = fork()) >= 0; forked++)
		if (!pid)
			_exit(read(STDIN_FILENO, &byte, 1) != 0);
	printf("%ld\n", forked);
	fflush(stdout);
	while (wait(NULL) > 0)
		;
}

static void make_syscalls(long count)
{
	while (count--)
		syscall(SYS_getppid);
}

static void make_syscalls_on_each_cpu(long count)
{
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		cpu_set_t set;

		CPU_ZERO(&set);
		CPU_SET(cpu, &set);
		if (sched_setaffinity(0, sizeof(set), &set))
			err(1, "CPU %d", cpu);
		make_syscalls(count);
	}
}

static void *do_nothing(void *unused)
{
	return unused;
}

/* N tasks that fork, start threads, exec, crash and are killed, several at a time. */
static sigjmp_buf after_fault;

static void leave_fault(int signal_number)
{
	siglongjmp(after_fault, signal_number);
}

/* Survive some faults, and map enough code to fill the sideband. */
static void *fault_and_exit(void *unused)
{
	for (volatile int i = 0; i < 5; i++)
		if (!sigsetjmp(after_fault, 1))
			crash_here();
	for (int i = 0; i < 150; i++)
		munmap(mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
	return unused;
}

static void handle_faults_in_threads(long count)
{
	pthread_t thread;

	signal(SIGSEGV, leave_fault);
	while (count--)
		if (!pthread_create(&thread, NULL, fault_and_exit, NULL))
			pthread_join(thread, NULL);
	signal(SIGSEGV, SIG_DFL);
}

static void storm(long tasks)
{
	for (long i = 0; i < tasks; i++) {
		pid_t pid = fork();

		if (pid < 0)
			continue;
		if (pid && i % 7 == 3)
			kill(pid, SIGKILL);
		if (pid && i >= 4)
			wait(NULL);
		if (pid)
			continue;
		if (i % 3 == 0)
			start_thread(do_nothing);
		if (i % 5 == 2)
			handle_faults_in_threads(i % 100 == 2 ? 18 : 1);
		if (i % 25 == 5)
			crash_with_handler(0);
		if (i % 25 == 8)
			crash(12);
		if (i % 10 == 1)
			execl("/bin/true", "true", NULL);
		if (i % 25 == 2)
			crash(2);
		if (i % 50 == 4)
			exec_from_thread(1);
		_exit(0);
	}
	while (wait(NULL) > 0)
		;
}

/* It marks itself, since a failure in its exec or its loader would end it before it began. */
static void faulty_storm(long tasks)
{
	int fd = open("/proc/self/make-it-fail", O_WRONLY | O_CLOEXEC);

	if (fd < 0 || write(fd, "1", 1) != 1)
		err(1, "make-it-fail");
	storm(tasks);
}

static const struct {
	const char *name;
	void (*run)(long number);
} modes[] = {
	{ "crash", crash },
	{ "crash-elsewhere", crash_elsewhere },
	{ "idle", idle },
	{ "exec-from-thread", exec_from_thread },
	{ "exec-undumpable", exec_undumpable },
	{ "vfork", crash_in_vfork },
	{ "fork", crash_in_fork },
	{ "handler", crash_with_handler },
	{ "odd-code", crash_after_odd_code },
	{ "sparse", crash_sparse },
	{ "churn", churn },
	{ "fan-out", fan_out },
	{ "syscalls", make_syscalls },
	{ "syscalls-on-each-cpu", make_syscalls_on_each_cpu },
	{ "storm", storm },
	{ "faulty-storm", faulty_storm },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(*modes); i++) {
		if (!strcmp(argv[1], modes[i].name)) {
			modes[i].run(argc > 2 ? strtol(argv[2], NULL, 10) : 0);
			return 0;
		}
	}
	return 2;
}
