/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of step-to-core. */
#ifndef PTSNAP_TESTS_STEPPER_H
#define PTSNAP_TESTS_STEPPER_H

#include <signal.h>
#include <sys/user.h>

#include "base/alloc.h"

/* The pretended clock: TSC ticks for each step of any thread, and between two timestamps. */
#define STEP_TICKS 16
#define MTC_PERIOD 9
#define CRYSTAL_TICKS 8
#define FIRST_TSC 1000000

/* The PT that a processor would have written for one thread. */
struct encoder {
	struct text trace;
	long last_psb; /* its offset, plus 1 */
	u64 tsc;
	u8 branches; /* a TNT packet in the making, under its stop bit */
	bool is_enabled;
};

struct thread {
	int tid;
	bool is_in_kernel; /* it was let go into a system call, and has not come back */
	bool has_exited;
	int signal; /* to deliver */
	u64 first_tsc;
	struct user_regs_struct registers;
	struct encoder encoder;
};

struct process {
	int pid;
	int memory; /* a descriptor */
	ARRAY(struct thread *) threads;
	u64 tsc;
};

/* encoder.c.  The thread is about to run the instruction at @ip. */
void encoder_reach(struct encoder *encoder, u64 tsc, u64 ip);
void encoder_conditional(struct encoder *encoder, bool taken);
void encoder_indirect(struct encoder *encoder, u64 target);
void encoder_system_call(struct encoder *encoder);
void encoder_interrupt(struct encoder *encoder, u64 ip);

/* core.c.  Write a core, in which @crashed took the signal in @info. */
void core_write(FILE *file, struct process *process, struct thread *crashed, const siginfo_t *info);

#endif
