// SPDX-License-Identifier: GPL-2.0
/* Threads that wait for mutexes, for good or not, until the first thread gives up on them. */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "crashes.h"

#define CONTENDED 2

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER, journal = PTHREAD_MUTEX_INITIALIZER;
static sem_t go;

struct actor {
	void (*play)(void);
	volatile pid_t tid;
};

static void *act(void *argument)
{
	struct actor *actor = argument;
	void (*play)(void) = actor->play;

	actor->tid = gettid();
	play();
	return NULL;
}

/* Is the thread gone, or in a system call that nothing but another thread ends? */
static int has_settled(pid_t tid)
{
	char text[64] = "";
	long call;
	int fd;

	snprintf(text, sizeof(text), "/proc/self/task/%d/syscall", tid);
	fd = open(text, O_RDONLY);
	if (fd < 0)
		return 1;
	call = read(fd, text, sizeof(text) - 1) > 0 ? strtol(text, NULL, 10) : 0;
	close(fd);
	return call == SYS_futex || call == SYS_pause;
}

static void start(void (*play)(void))
{
	struct actor actor = { play };
	pthread_t thread;

	pthread_create(&thread, NULL, act, &actor);
	while (!actor.tid || !has_settled(actor.tid))
		usleep(10000);
}

FUNCTION void transfer(void)
{
	pthread_mutex_lock(&accounts);
	sem_wait(&go);
	pthread_mutex_lock(&journal);
	STAY();
}

FUNCTION void audit(void)
{
	pthread_mutex_lock(&journal);
	pthread_mutex_lock(&accounts);
	STAY();
}

FUNCTION void audit_patiently(void)
{
	pthread_mutex_lock(&journal);
	pthread_mutex_timedlock(&accounts, &(struct timespec){ time(NULL) + 3600 });
	STAY();
}

FUNCTION int withdraw(int amount)
{
	pthread_mutex_lock(&accounts); /* the leaked lock */
	if (amount > 3)
		return -1;
	pthread_mutex_unlock(&accounts);
	return 0;
}

FUNCTION void note(void)
{
	pthread_mutex_lock(&journal);
	pthread_mutex_unlock(&journal);
}

FUNCTION void spend(void)
{
	for (int amount = 0; !withdraw(amount); amount++)
		note();
	note();
}

FUNCTION void spend_and_rest(void)
{
	spend();
	pause();
}

FUNCTION void read_balance(void)
{
	pthread_mutex_lock(&accounts);
	pthread_mutex_unlock(&accounts);
}

FUNCTION void read_while_locked(void)
{
	pthread_mutex_lock(&accounts);
	read_balance();
	pthread_mutex_unlock(&accounts);
}

FUNCTION void rest_while_locked(void)
{
	pthread_mutex_lock(&accounts);
	pause();
	pthread_mutex_unlock(&accounts);
}

/* It is meant to return with the lock held, unless it fails. */
FUNCTION int open_account(int number)
{
	pthread_mutex_lock(&accounts);
	if (number >= 0)
		return 0;
	pthread_mutex_unlock(&accounts);
	return -1;
}

FUNCTION void rest_with_account(void)
{
	open_account(1);
	pthread_mutex_unlock(&accounts);
	open_account(2);
	pause();
}

FUNCTION void lock_accounts(void)
{
	pthread_mutex_lock(&accounts);
	STAY();
}

FUNCTION void rest_after_wrapper(void)
{
	lock_accounts();
	pause();
}

FUNCTION void log_and_abort(int number)
{
	signal(number, SIG_DFL);
	abort();
}

FUNCTION void watchdog(void (*first)(void), void (*second)(void))
{
	start(first);
	start(second);
	/* transfer() has waited for the other thread, and now takes its second lock. */
	if (first == transfer) {
		sem_post(&go);
		while (journal.__data.__lock != CONTENDED || !has_settled(accounts.__data.__owner))
			usleep(10000);
	}
	if (getenv("HANDLED")) {
		signal(SIGABRT, log_and_abort);
		tgkill(getpid(), accounts.__data.__owner, SIGABRT);
		pause();
	}
	abort();
}

#define SCENE(name, first, second)       \
	static void name(void)           \
	{                                \
		watchdog(first, second); \
	}

SCENE(deadlock, transfer, audit)
SCENE(timed, transfer, audit_patiently)
SCENE(relock, read_while_locked, read_balance)
SCENE(leak, spend_and_rest, read_balance)
SCENE(leak_and_exit, spend, read_balance)
SCENE(contended, rest_while_locked, read_balance)
SCENE(handed_over, rest_with_account, read_balance)
SCENE(wrapped_lock, rest_after_wrapper, read_balance)

const struct scene lock_scenes[] = {
	{ "deadlock", deadlock },
	{ "timed-lock", timed },
	{ "relock", relock },
	{ "leak", leak },
	{ "leak-and-exit", leak_and_exit },
	{ "contended", contended },
	{ "handed-over", handed_over },
	{ "lock-wrapper", wrapped_lock },
	{},
};
