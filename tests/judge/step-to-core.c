// SPDX-License-Identifier: GPL-2.0
/*
 * step-to-core [-d MS] [-n STEPS] NAME PROGRAM...: single-step a program, and write what each
 * instruction saw to NAME.truth, and a core with the trace that PT would have made to NAME.core.
 *
 * Stepping begins when the program gets SIGURG, or after MS milliseconds.  It ends at a fatal
 * signal, or after STEPS instructions.  Threads take turns of random length.
 */
#include <Zydis/Zydis.h>
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/table.h"
#include "stepper.h"
#include "truth.h"

#define MAX_TURN 3000
#define REMEMBERED 4096

struct instruction {
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static struct process process = { .tsc = FIRST_TSC };
static struct table instructions;
static struct probe remembered[REMEMBERED];
static FILE *truth_file;
static u64 steps;
static struct thread *crashed;
static unsigned int seed = 1;

static struct thread *thread_of(int tid)
{
	struct thread *added;

	array_for_each(thread, &process.threads)
		if ((*thread)->tid == tid)
			return *thread;
	added = xzalloc(sizeof(*added));
	*added = (struct thread){ tid, .is_in_kernel = true, .first_tsc = process.tsc };
	*array_push(&process.threads) = added;
	return added;
}

static void resume(struct thread *thread, enum __ptrace_request how)
{
	ptrace(how, thread->tid, NULL, (long)thread->signal);
	thread->signal = 0;
	thread->is_in_kernel = true;
}

static bool is_caught(int signal)
{
	char *path = xasprintf("/proc/%d/status", process.pid), line[256];
	FILE *file = must(fopen(path, "r"));
	u64 caught = 0;

	while (fgets(line, sizeof(line), file))
		if (starts_with(line, "SigCgt:"))
			caught = strtoull(line + strlen("SigCgt:"), NULL, 16);
	fclose(file);
	free(path);
	return caught >> (signal - 1) & 1;
}

static bool is_fatal(int signal)
{
	return signal == SIGSEGV || signal == SIGABRT || signal == SIGFPE || signal == SIGILL ||
	       signal == SIGBUS;
}

/* Take the @status of @thread.  Returns whether it has completed an instruction. */
static bool take_status(struct thread *thread, int status)
{
	if (!WIFSTOPPED(status)) {
		thread->has_exited = true;
		if (thread->tid == process.pid)
			errx(1, "the program ended too soon");
		return false;
	}
	if (status >> 16 == PTRACE_EVENT_CLONE) {
		resume(thread, truth_file ? PTRACE_SINGLESTEP : PTRACE_CONT);
		return false;
	}
	thread->is_in_kernel = false;
	ptrace(PTRACE_GETREGS, thread->tid, NULL, &thread->registers);
	if (status >> 16 || WSTOPSIG(status) == SIGTRAP)
		return !(status >> 16);
	encoder_interrupt(&thread->encoder, thread->registers.rip);
	if (is_caught(WSTOPSIG(status)))
		thread->signal = WSTOPSIG(status);
	else if (is_fatal(WSTOPSIG(status)))
		crashed = thread;
	return false;
}

static bool wait_for(struct thread *thread)
{
	int status;

	if (waitpid(thread->tid, &status, __WALL) < 0)
		err(1, "waitpid");
	return take_status(thread, status);
}

static const struct instruction *instruction_at(u64 address)
{
	struct instruction *instruction = table_get(&instructions, address);
	ZydisDecoder decoder;
	u8 code[15] = {};

	if (instruction)
		return instruction;
	instruction = xzalloc(sizeof(*instruction));
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (pread(process.memory, code, sizeof(code), (off_t)address) > 0)
		ZydisDecoderDecodeFull(&decoder, code, sizeof(code), &instruction->decoded,
				       instruction->operands);
	table_put(&instructions, address, instruction);
	return instruction;
}

static u64 value_of(const struct truth *truth, ZydisRegister reg, u64 next)
{
	if (reg == ZYDIS_REGISTER_RIP)
		return next;
	return reg >= ZYDIS_REGISTER_RAX && reg <= ZYDIS_REGISTER_R15 ?
		       truth->registers[reg - ZYDIS_REGISTER_RAX] :
		       0;
}

static struct probe probe(u64 address, u64 size)
{
	u64 value = 0;

	if (!size || pread(process.memory, &value, size, (off_t)address) != (ssize_t)size)
		return (struct probe){};
	return (struct probe){ address, value, size };
}

static struct truth observe(const struct thread *thread, const struct instruction *instruction)
{
	const struct user_regs_struct *r = &thread->registers;
	struct truth truth = { thread->tid,
			       r->rip,
			       { r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp, r->rsi, r->rdi,
				 r->r8, r->r9, r->r10, r->r11, r->r12, r->r13, r->r14, r->r15 } };
	const struct probe *old = &remembered[rand_r(&seed) % REMEMBERED];
	u64 next = r->rip + instruction->decoded.length;
	size_t count = 0;

	if (steps % 4 == 0)
		truth.probes[NR_PROBES - 1] = probe(old->address, old->size);
	for (int i = 0; i < instruction->decoded.operand_count && count < NR_PROBES - 1; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];
		const ZydisDecodedOperandMem *memory = &operand->mem;
		u64 address;

		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
		    memory->type != ZYDIS_MEMOP_TYPE_MEM)
			continue;
		address = value_of(&truth, memory->base, next) + memory->disp.value +
			  value_of(&truth, memory->index, next) * memory->scale +
			  (memory->segment == ZYDIS_REGISTER_FS ? r->fs_base : 0);
		/* A push reads nothing, and writes below what Zydis gives. */
		if (memory->base == ZYDIS_REGISTER_RSP &&
		    operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
		    (operand->actions & ZYDIS_OPERAND_ACTION_WRITE))
			address -= sizeof(u64);
		truth.probes[count] = probe(address, min_u64(operand->size / 8, sizeof(u64)));
		remembered[rand_r(&seed) % REMEMBERED] = truth.probes[count++];
	}
	return truth;
}

static void encode_branch(struct thread *thread, const struct instruction *instruction, u64 ip)
{
	ZydisInstructionCategory category = instruction->decoded.meta.category;

	if (category == ZYDIS_CATEGORY_COND_BR)
		encoder_conditional(&thread->encoder,
				    thread->registers.rip != ip + instruction->decoded.length);
	else if (category == ZYDIS_CATEGORY_RET ||
		 ((category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_UNCOND_BR) &&
		  instruction->operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE))
		encoder_indirect(&thread->encoder, thread->registers.rip);
}

/* A system call that a signal interrupted is about to be made again, if no handler runs. */
static void rewind_to_restart(struct thread *thread)
{
	struct user_regs_struct *r = &thread->registers;
	long result = (long)r->rax;

	if ((long)r->orig_rax < 0 || result > -512 || result < -516)
		return;
	r->rip -= 2;
	r->rax = result == -516 ? 219 /* restart_syscall */ : r->orig_rax;
}

static void step(struct thread *thread)
{
	const struct instruction *instruction;
	struct truth truth;
	bool is_done;

	if (thread->signal) {
		resume(thread, PTRACE_SINGLESTEP);
		wait_for(thread);
		return;
	}
	rewind_to_restart(thread);
	instruction = instruction_at(thread->registers.rip);
	truth = observe(thread, instruction);
	process.tsc += STEP_TICKS;
	encoder_reach(&thread->encoder, process.tsc, truth.ip);
	do {
		resume(thread, PTRACE_SINGLESTEP);
		is_done = instruction->decoded.mnemonic == ZYDIS_MNEMONIC_SYSCALL ||
			  wait_for(thread);
	} while (is_done && !thread->is_in_kernel && thread->registers.rip == truth.ip &&
		 instruction->decoded.meta.category == ZYDIS_CATEGORY_STRINGOP);
	if (!is_done)
		return;
	if (thread->is_in_kernel)
		encoder_system_call(&thread->encoder);
	else
		encode_branch(thread, instruction, truth.ip);
	fwrite(&truth, sizeof(truth), 1, truth_file);
	steps++;
}

/* Returns a thread that can run, after waiting for one if need be. */
static struct thread *choose_thread(void)
{
	for (int flags = WNOHANG;; flags = 0) {
		size_t first = rand_r(&seed);
		int status, tid;

		while ((tid = waitpid(-1, &status, __WALL | flags)) > 0) {
			take_status(thread_of(tid), status);
			flags = WNOHANG;
		}
		for (size_t i = 0; i < process.threads.count; i++) {
			struct thread *thread =
				process.threads.items[(first + i) % process.threads.count];

			if (!thread->is_in_kernel && !thread->has_exited)
				return thread;
		}
	}
}

static void stop_all(void)
{
	for (size_t i = 0; i < process.threads.count; i++) {
		struct thread *thread = process.threads.items[i];

		while (thread->is_in_kernel && !thread->has_exited) {
			ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
			wait_for(thread);
		}
		encoder_interrupt(&thread->encoder, thread->registers.rip);
	}
}

static void on_alarm(int signal UNUSED)
{
	kill(process.pid, SIGURG);
}

static void run_to_start(char **command, int delay)
{
	char *path;
	int status;

	process.pid = fork();
	if (!process.pid) {
		personality(ADDR_NO_RANDOMIZE);
		raise(SIGSTOP);
		execvp(command[0], command);
		err(1, "%s", command[0]);
	}
	waitpid(process.pid, &status, WUNTRACED);
	if (ptrace(PTRACE_SEIZE, process.pid, NULL, PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL))
		err(1, "ptrace");
	kill(process.pid, SIGCONT);
	signal(SIGALRM, on_alarm);
	ualarm(delay * 1000, 0);
	for (;;) {
		struct thread *thread = thread_of(waitpid(-1, &status, __WALL));

		take_status(thread, status);
		if (crashed || (WIFSTOPPED(status) && WSTOPSIG(status) == SIGURG))
			break;
		if (!thread->is_in_kernel)
			resume(thread, PTRACE_CONT);
	}
	stop_all();
	path = xasprintf("/proc/%d/mem", process.pid);
	process.memory = open(path, O_RDONLY);
	free(path);
}

static FILE *create(const char *name, const char *suffix)
{
	char *path = xasprintf("%s.%s", name, suffix);
	FILE *file = fopen(path, "we");

	if (!file)
		err(1, "%s", path);
	free(path);
	return file;
}

/* A step is several times as quick if the tracer and the program share a CPU. */
static void stay_on_one_cpu(void)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(sched_getcpu(), &set);
	sched_setaffinity(0, sizeof(set), &set);
}

int main(int argc, char **argv)
{
	siginfo_t info = { .si_signo = SIGQUIT };
	u64 limit = UINT64_MAX;
	int option, delay = 0;
	FILE *core;

	while ((option = getopt(argc, argv, "+d:n:")) == 'd' || option == 'n')
		if (option == 'd')
			delay = (int)strtol(optarg, NULL, 0);
		else
			limit = strtoull(optarg, NULL, 0);
	if (option != -1 || argc - optind < 2)
		errx(2, "usage: step-to-core [-d MS] [-n STEPS] NAME PROGRAM...");
	stay_on_one_cpu();
	run_to_start(argv + optind + 1, delay);
	truth_file = create(argv[optind], "truth");
	while (!crashed && steps < limit) {
		struct thread *thread = choose_thread();
		u64 end = min_u64(limit,
				  steps + 1 + rand_r(&seed) % (1 + rand_r(&seed) % MAX_TURN));

		while (!crashed && !thread->is_in_kernel && !thread->has_exited && steps < end)
			step(thread);
	}
	if (crashed)
		ptrace(PTRACE_GETSIGINFO, crashed->tid, NULL, &info);
	stop_all();
	core = create(argv[optind], "core");
	core_write(core, &process, crashed ?: process.threads.items[0], &info);
	kill(process.pid, SIGKILL);
	return fclose(core) | fclose(truth_file) ? 1 : 0;
}
