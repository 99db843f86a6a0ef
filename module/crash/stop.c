// SPDX-License-Identifier: GPL-2.0
/*
 * Stopping every CPU's PT unit at a kernel crash, before the printing of the crash
 * overwrites the trace that led to it.
 *
 * The driver is not called: the crash or our NMI may have interrupted it, and its stop
 * is not reentrant.  Clearing TraceEn flushes the packets to memory and leaves the
 * output registers at the head (SDM volume 3, "Flushing Trace Output").
 *
 * Relies on the driver accepting that, if the kernel lives on: it finds those
 * registers as it would after its own stop.
 *
 * All but init and exit run in any context, NMI included: they take no lock, allocate
 * nothing and wait for a bounded time.
 */
#include <linux/delay.h>
#include <linux/percpu.h>
#include <linux/sched.h>
#include <asm/nmi.h>

#include "crash/stop.h"
#include "notes/note.h"
#include "notes/registers.h"
#include "record/machine/cuts.h"
#include "record/pt_output.h"

/* Ample for a CPU to answer an NMI, and enough for a virtual CPU that its host has preempted. */
#define NMI_WAIT_US (100 * USEC_PER_MSEC)

/* Which traces a CPU is asked to stop. */
enum request {
	REQUEST_NONE,
	REQUEST_KERNEL_TRACE,
	REQUEST_ANY_TRACE
};

/*
 * One CPU's STOP and REGISTERS notes.  @request is set by the CPU that crashed, and cleared by
 * this CPU's NMI handler.  @busy is a try-lock on the rest: whoever finds it taken gives up.
 */
struct cpu_stop {
	struct ptsnap_stop state;
	struct pts_note *note;
	struct pts_note *registers_note;
	atomic_t request;
	atomic_t busy;
};

static DEFINE_PER_CPU(struct cpu_stop, cpu_stops);

static void publish(struct cpu_stop *stop)
{
	pts_note_format(stop->note->bytes, NT_PTSNAP_STOP, &stop->state.note, sizeof(stop->state));
}

/* The CPU runs on before a dump saves its registers, so only these fit the end of its trace. */
static void publish_registers(struct cpu_stop *stop, struct pt_regs *regs)
{
	struct ptsnap_registers saved = { .cpu = stop->state.cpu, .tsc = stop->state.tsc };

	if (regs && !user_mode(regs)) {
		saved.ip = stop->state.address;
		pts_copy_registers(saved.registers, regs);
	}
	pts_note_format(stop->registers_note->bytes, NT_PTSNAP_REGISTERS, &saved.note,
			sizeof(saved));
}

static void record_stop(struct cpu_stop *stop, struct ptsnap_stop *now, struct pt_regs *regs)
{
	struct ptsnap_stop *last = &stop->state;

	/* An oops often ends in a panic.  If nothing was traced in between, keep the first stop. */
	if (last->hook && (!now->output || now->output == last->output) &&
	    now->rtit_output_base == last->rtit_output_base &&
	    now->rtit_output_mask == last->rtit_output_mask) {
		if (now->tid != last->tid)
			last->flags |= PTSNAP_STOP_SWITCHED;
	} else {
		*last = *now;
		publish_registers(stop, regs);
	}
	publish(stop);
}

static void stop_again(void);

/*
 * Stop this CPU's trace if @request covers it, and record the unit's state in its note.
 * @regs are the registers at @address, or NULL.
 */
static void stop_this_unit(enum ptsnap_hook hook, unsigned long address, struct pt_regs *regs,
			   enum request request)
{
	struct cpu_stop *stop = this_cpu_ptr(&cpu_stops);
	struct ptsnap_stop now = { .hook = hook, .address = address };
	bool stopped = pts_cuts_in_progress();

	if (atomic_xchg(&stop->busy, 1))
		return;
	if (stopped)
		pts_cuts_call_after(stop_again);
	if (rdmsrq_safe(MSR_IA32_RTIT_CTL, &now.rtit_ctl))
		goto out;
	if (now.rtit_ctl & RTIT_CTL_TRACEEN) {
		/* A trace of user mode alone is not overwritten by the printing of an oops. */
		if (request != REQUEST_ANY_TRACE && !(now.rtit_ctl & RTIT_CTL_OS))
			goto out;
		stopped = !wrmsrq_safe(MSR_IA32_RTIT_CTL, now.rtit_ctl & ~RTIT_CTL_TRACEEN);
		/* The SDM asks for a fence before anybody reads the packets. */
		wmb();
	}

	now.tsc = rdtsc_ordered();
	now.cpu = smp_processor_id();
	now.tid = current->pid;
	if (!rdmsrq_safe(MSR_IA32_RTIT_STATUS, &now.rtit_status) &&
	    !rdmsrq_safe(MSR_IA32_RTIT_OUTPUT_BASE, &now.rtit_output_base) &&
	    !rdmsrq_safe(MSR_IA32_RTIT_OUTPUT_MASK, &now.rtit_output_mask) && stopped)
		now.output = pts_pt_output_address(now.rtit_ctl, now.rtit_output_base,
						   now.rtit_output_mask);
	record_stop(stop, &now, regs);
out:
	atomic_set_release(&stop->busy, 0);
}

/* A cut that a crash interrupted may have started the trace again, after it was stopped. */
static void stop_again(void)
{
	const struct ptsnap_stop *first = this_cpu_ptr(&cpu_stops.state);

	stop_this_unit(first->hook, first->address, NULL, REQUEST_ANY_TRACE);
}

/* NMI handler.  It claims only an NMI that comes while this CPU has a request pending. */
static int stop_on_request(unsigned int type, struct pt_regs *regs)
{
	struct cpu_stop *stop = this_cpu_ptr(&cpu_stops);
	enum request request = atomic_read(&stop->request);

	if (request == REQUEST_NONE)
		return NMI_DONE;
	stop_this_unit(PTSNAP_HOOK_NMI, regs->ip, regs, request);
	atomic_set_release(&stop->request, REQUEST_NONE);
	return NMI_HANDLED;
}

/*
 * Stop this CPU's trace, and ask the others to stop theirs: by NMI, because a CPU
 * that spins with interrupts off would overwrite all of its buffer.  Unless the
 * crash is @fatal, traces of user mode alone go on.  Call with preemption off.
 */
void pts_stop_all_cpus(enum ptsnap_hook hook, unsigned long address, struct pt_regs *regs,
		       bool fatal)
{
	enum request request = fatal ? REQUEST_ANY_TRACE : REQUEST_KERNEL_TRACE;
	int cpu, self = smp_processor_id();

	stop_this_unit(hook, address, regs, request);

	for_each_online_cpu(cpu)
		if (cpu != self &&
		    atomic_xchg(&per_cpu(cpu_stops, cpu).request, request) == REQUEST_NONE)
			__apic_send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
}

/* Wait for the other CPUs to answer their NMIs, for at most NMI_WAIT_US in all. */
void pts_stop_wait(void)
{
	int cpu, self = smp_processor_id(), wait_us = NMI_WAIT_US;

	for_each_online_cpu(cpu)
		while (cpu != self && atomic_read_acquire(&per_cpu(cpu_stops, cpu).request) &&
		       wait_us-- > 0)
			udelay(1);
}

/* Stop this CPU's trace, in case it missed our NMI or its driver has started one since. */
void pts_stop_halting_cpu(void)
{
	stop_this_unit(PTSNAP_HOOK_HALT, 0, NULL, REQUEST_ANY_TRACE);
}

/* The state of @cpu's unit at its last stop.  Its hook is 0 if there has been none. */
const struct ptsnap_stop *pts_stop_state(int cpu)
{
	return &per_cpu(cpu_stops, cpu).state;
}

/* Clear each STOP note: the kernel lives on, so it no longer says where a trace ends. */
void pts_stop_reset(void)
{
	struct cpu_stop *stop;
	int cpu;

	for_each_possible_cpu(cpu) {
		stop = &per_cpu(cpu_stops, cpu);
		/*
		 * A hook that finds @busy taken gives up, so do not be preempted while
		 * holding it.
		 */
		preempt_disable();
		if (!atomic_xchg(&stop->busy, 1)) {
			stop->state = (struct ptsnap_stop){ .cpu = cpu };
			publish(stop);
			publish_registers(stop, NULL);
			atomic_set_release(&stop->busy, 0);
		}
		preempt_enable();
	}
}

/*
 * Append each CPU's two notes to @notes, pack the whole list, and register the NMI
 * handler.  @notes must outlive pts_stop_exit().
 */
int pts_stop_init(struct list_head *notes)
{
	struct pts_note_packer packer = {};
	struct ptsnap_registers saved;
	struct ptsnap_stop state;
	struct pts_note *note;
	int cpu;

	for_each_possible_cpu(cpu) {
		state = (struct ptsnap_stop){ .cpu = cpu };
		per_cpu(cpu_stops, cpu).state = state;
		saved = (struct ptsnap_registers){ .cpu = cpu };
		if (!pts_note_add(notes, NT_PTSNAP_STOP, &state.note, sizeof(state), NULL, 0) ||
		    !pts_note_add(notes, NT_PTSNAP_REGISTERS, &saved.note, sizeof(saved), NULL, 0))
			return -ENOMEM;
	}
	pts_note_list_pack(notes, &packer);
	list_for_each_entry(note, notes, list) {
		if (pts_note_type(note) == NT_PTSNAP_STOP) {
			pts_note_read(note, &state, sizeof(state));
			per_cpu(cpu_stops, state.cpu).note = note;
		} else if (pts_note_type(note) == NT_PTSNAP_REGISTERS) {
			pts_note_read(note, &saved, sizeof(saved));
			per_cpu(cpu_stops, saved.cpu).registers_note = note;
		}
	}
	return register_nmi_handler(NMI_LOCAL, stop_on_request, NMI_FLAG_FIRST, KBUILD_MODNAME);
}

void pts_stop_exit(void)
{
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
