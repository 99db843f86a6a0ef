// SPDX-License-Identifier: GPL-2.0
/*
 * What Linux's system calls on x86-64 write to a program's memory.  A call that is not
 * listed may have written anywhere.
 */
#include "values/lift.h"

enum output_size {
	FIXED, /* @bytes */
	BY_RESULT, /* @bytes for each that the call returned */
	BY_ARGUMENT, /* @bytes for each of the argument @count */
};

struct output {
	u8 pointer; /* the argument, from 1; or 0 if there is no output */
	u16 bytes;
	u8 size; /* an enum output_size */
	u8 count;
};

struct system_call {
	u16 number;
	struct output outputs[2];
};

#define STAT_SIZE 144
#define TIME_SIZE 16
#define RUSAGE_SIZE 144
#define SIGINFO_SIZE 128
#define EPOLL_EVENT_SIZE 12
#define POLLFD_SIZE 8

static const struct system_call writers[] = {
	{ 0 /* read */, { { 2, 1, BY_RESULT } } },
	{ 4 /* stat */, { { 2, STAT_SIZE } } },
	{ 5 /* fstat */, { { 2, STAT_SIZE } } },
	{ 6 /* lstat */, { { 2, STAT_SIZE } } },
	{ 7 /* poll */, { { 1, POLLFD_SIZE, BY_ARGUMENT, 2 } } },
	{ 13 /* rt_sigaction */, { { 3, 32 } } },
	{ 14 /* rt_sigprocmask */, { { 3, 8 } } },
	{ 17 /* pread64 */, { { 2, 1, BY_RESULT } } },
	{ 22 /* pipe */, { { 1, 8 } } },
	{ 35 /* nanosleep */, { { 2, TIME_SIZE } } },
	{ 53 /* socketpair */, { { 4, 8 } } },
	{ 61 /* wait4 */, { { 2, 4 }, { 4, RUSAGE_SIZE } } },
	{ 63 /* uname */, { { 1, 390 } } },
	{ 79 /* getcwd */, { { 1, 1, BY_RESULT } } },
	{ 89 /* readlink */, { { 2, 1, BY_RESULT } } },
	{ 96 /* gettimeofday */, { { 1, TIME_SIZE }, { 2, 8 } } },
	{ 97 /* getrlimit */, { { 2, 16 } } },
	{ 98 /* getrusage */, { { 2, RUSAGE_SIZE } } },
	{ 99 /* sysinfo */, { { 1, 112 } } },
	{ 131 /* sigaltstack */, { { 2, 24 } } },
	{ 201 /* time */, { { 1, 8 } } },
	{ 204 /* sched_getaffinity */, { { 3, 1, BY_ARGUMENT, 2 } } },
	{ 217 /* getdents64 */, { { 2, 1, BY_RESULT } } },
	{ 228 /* clock_gettime */, { { 2, TIME_SIZE } } },
	{ 230 /* clock_nanosleep */, { { 4, TIME_SIZE } } },
	{ 232 /* epoll_wait */, { { 2, EPOLL_EVENT_SIZE, BY_RESULT } } },
	{ 247 /* waitid */, { { 3, SIGINFO_SIZE }, { 5, RUSAGE_SIZE } } },
	{ 262 /* newfstatat */, { { 3, STAT_SIZE } } },
	{ 267 /* readlinkat */, { { 3, 1, BY_RESULT } } },
	{ 271 /* ppoll */, { { 1, POLLFD_SIZE, BY_ARGUMENT, 2 }, { 3, TIME_SIZE } } },
	{ 281 /* epoll_pwait */, { { 2, EPOLL_EVENT_SIZE, BY_RESULT } } },
	{ 293 /* pipe2 */, { { 1, 8 } } },
	{ 302 /* prlimit64 */, { { 4, 16 } } },
	{ 318 /* getrandom */, { { 1, 1, BY_RESULT } } },
	{ 332 /* statx */, { { 5, 256 } } },
};

/*
 * These write nothing that the program's own code reads as data.  futex, and clone with its
 * tids, write only words that exist to be written by others.
 */
static const u16 quiet_calls[] = {
	1 /* write */,
	2 /* open */,
	3 /* close */,
	8 /* lseek */,
	18 /* pwrite64 */,
	20 /* writev */,
	21 /* access */,
	24 /* sched_yield */,
	32 /* dup */,
	33 /* dup2 */,
	34 /* pause */,
	37 /* alarm */,
	39 /* getpid */,
	41 /* socket */,
	42 /* connect */,
	44 /* sendto */,
	46 /* sendmsg */,
	48 /* shutdown */,
	49 /* bind */,
	50 /* listen */,
	54 /* setsockopt */,
	60 /* exit */,
	62 /* kill */,
	73 /* flock */,
	74 /* fsync */,
	75 /* fdatasync */,
	77 /* ftruncate */,
	80 /* chdir */,
	82 /* rename */,
	83 /* mkdir */,
	87 /* unlink */,
	95 /* umask */,
	102 /* getuid */,
	104 /* getgid */,
	107 /* geteuid */,
	108 /* getegid */,
	110 /* getppid */,
	186 /* gettid */,
	202 /* futex */,
	218 /* set_tid_address */,
	231 /* exit_group */,
	233 /* epoll_ctl */,
	234 /* tgkill */,
	257 /* openat */,
	263 /* unlinkat */,
	269 /* faccessat */,
	273 /* set_robust_list */,
	290 /* eventfd2 */,
	291 /* epoll_create1 */,
	292 /* dup3 */,
	334 /* rseq */,
	439 /* faccessat2 */,
};

#define CALL_MMAP 9
#define CALL_MPROTECT 10
#define CALL_MUNMAP 11
#define CALL_BRK 12
#define CALL_SIGRETURN 15
#define CALL_MADVISE 28
#define CALL_RECVFROM 45
#define CALL_EXECVE 59
#define CALL_ARCH_PRCTL 158
#define CALL_EXECVEAT 322
#define CALL_CLONE3 435

static u32 argument(const struct lifter *lifter, unsigned int number)
{
	static const u8 order[] = { RDI, RSI, RDX, R10, R8, R9 };

	return lifter->machine->general[order[number - 1]];
}

static void lift_output(struct lifter *lifter, const struct output *output, u32 result)
{
	u32 pointer = argument(lifter, output->pointer), zero = lift_constant(lifter, 0);
	u32 length = lift_constant(lifter, output->bytes), count;
	u64 number;

	if (lift_is_constant(lifter, pointer, &number) && !number)
		return;
	if (output->size != FIXED) {
		count = output->size == BY_ARGUMENT ?
				lift_extract(lifter, 32, argument(lifter, output->count), 0) :
				lift_select(lifter, 64,
					    lift_term(lifter, TERM_LESS, 64, result, zero), zero,
					    result);
		length = lift_term(lifter, TERM_MULTIPLY, 64, count, length);
	}
	lift_range(lifter, pointer, length, 0);
	/* Each call that returns a count of bytes takes the size of its buffer next. */
	if (output->size == BY_RESULT && output->bytes == 1)
		lifter->flow->accesses.items[lifter->flow->accesses.count - 1].limit =
			argument(lifter, output->pointer + 1);
}

static bool lift_listed(struct lifter *lifter, u64 number, u32 result)
{
	u64 address;

	for (size_t i = 0; i < ARRAY_SIZE(quiet_calls); i++)
		if (quiet_calls[i] == number)
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(writers); i++) {
		if (writers[i].number != number)
			continue;
		for (size_t j = 0; j < 2 && writers[i].outputs[j].pointer; j++)
			lift_output(lifter, &writers[i].outputs[j], result);
		return true;
	}
	if (number != CALL_RECVFROM || !lift_is_constant(lifter, argument(lifter, 5), &address) ||
	    address)
		return false;
	lift_output(lifter, &(struct output){ 2, 1, BY_RESULT }, result);
	return true;
}

/* Memory that is mapped, unmapped or given back loses what it held. */
static bool lift_mapping(struct lifter *lifter, u64 number, u32 result)
{
	if (number == CALL_MMAP)
		lift_range(lifter, result, argument(lifter, 2), 0);
	else if (number == CALL_MUNMAP || number == CALL_MADVISE)
		lift_range(lifter, argument(lifter, 1), argument(lifter, 2), 0);
	else if (number != CALL_MPROTECT && number != CALL_BRK)
		return false;
	lift_barrier(lifter, number == CALL_MMAP || number == CALL_MPROTECT ? ACCESS_PROTECT :
									      ACCESS_UNMAP);
	return true;
}

void lift_system_call(struct lifter *lifter)
{
	struct machine *machine = lifter->machine;
	u64 number, address = lifter->site->address;
	bool is_known = lift_is_constant(lifter, machine->call_number, &number);
	u32 previous = history_previous(lifter->history, lifter->position), result;
	const struct site *call = history_site(lifter->history, previous);
	bool is_back = address == call->address || address == call->address + call->length;
	u32 next = history_next(lifter->history, lifter->position);

	machine->in_system_call = false;
	if (is_known && number == CALL_SIGRETURN) {
		lift_signal_return(lifter);
		return;
	}
	is_back |= next != NO_POSITION && history_kind(lifter->history, next) == STEP_SIGNAL;
	if (!is_back || (is_known && (number == CALL_EXECVE || number == CALL_EXECVEAT))) {
		lift_forget_registers(lifter);
		lift_barrier(lifter, ACCESS_ANYWHERE);
		return;
	}
	result = lift_unknown(lifter);
	if (!is_known || number == CALL_ARCH_PRCTL)
		machine->segment_bases[SEGMENT_FS] = machine->segment_bases[SEGMENT_GS] = 0;
	if (!is_known || (number != CALL_CLONE3 && !lift_listed(lifter, number, result) &&
			  !lift_mapping(lifter, number, result)))
		lift_barrier(lifter, ACCESS_ANYWHERE);
	lift_set(lifter, RAX, result);
}
