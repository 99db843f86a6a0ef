// SPDX-License-Identifier: GPL-2.0
/*
 * The machine, its CPUs' registers and the cause of the crash, read from the kernel
 * itself.  Where the module's notes gave the machine or the cause, those are kept.
 */
#include <elf.h>

#include "base/elfnote.h"
#include "read/kernel/readers.h"
#include "read/notes/prstatus.h"

static void read_processor(struct kernel *kernel, struct ptsnap_machine *machine)
{
	u64 cpu = kernel_need_symbol(kernel, "boot_cpu_data"), pt = kernel_symbol(kernel, "pt_pmu");

	machine->family = kernel_field(kernel, cpu, "cpuinfo_x86", "x86");
	machine->model = kernel_field(kernel, cpu, "cpuinfo_x86", "x86_model");
	machine->stepping = kernel_field(kernel, cpu, "cpuinfo_x86", "x86_stepping");
	/* perf gives the driver a type only if the processor has PT. */
	if (pt && kernel_field(kernel, pt, "pt_pmu", "pmu.type")) {
		machine->flags |= PTSNAP_MACHINE_HAS_PT;
		machine->nominal_ratio = kernel_field(kernel, pt, "pt_pmu", "max_nonturbo_ratio");
		machine->cpuid_15_eax = kernel_field(kernel, pt, "pt_pmu", "tsc_art_den");
		machine->cpuid_15_ebx = kernel_field(kernel, pt, "pt_pmu", "tsc_art_num");
		memory_read(kernel->memory, pt + kernel_offset(kernel, "pt_pmu", "caps"),
			    machine->cpuid_14, sizeof(machine->cpuid_14));
	}
	kernel_lost(kernel, "which processor it was");
}

void kernel_read_machine(struct kernel *kernel)
{
	struct ptsnap_machine *machine = &kernel->recording->machine;
	struct build_id id = build_id_of_text(dump_info_text(kernel->dump, "BUILD-ID"));
	struct bytes release = dump_info_text(kernel->dump, "OSRELEASE");

	if (!machine->kernel_base) {
		machine->kernel_base = kernel_symbol(kernel, "_text");
		memcpy(machine->kernel_build_id, id.bytes, id.size);
	}
	if (machine->note.size)
		return;
	machine->note = (struct ptsnap_note){ 0, PTSNAP_NOTE_VERSION, sizeof(*machine) };
	bytes_read(&release, machine->release, sizeof(machine->release) - 1);
	machine->nr_cpus = kernel->nr_cpus;
	if (!kernel_is_x86(kernel))
		machine->architecture = dump_arch(kernel->dump)->machine;
	else if (kernel->types)
		read_processor(kernel, machine);
}

/* The tid of the task that @cpu was running, or 0 if that is unknown. */
static int running_task(struct kernel *kernel, u32 cpu)
{
	u64 queues = kernel->types ? kernel_symbol(kernel, "runqueues") : 0, task;
	int tid;

	if (!queues || cpu >= kernel->nr_cpus)
		return 0;
	task = kernel_field(kernel, kernel_per_cpu(kernel, queues, cpu), "rq", "curr");
	tid = (int)kernel_field(kernel, task, "task_struct", "pid");
	kernel_lost(kernel, "which task a CPU ran");
	return tid;
}

/*
 * The CPU that the next NT_PRSTATUS note is for, at or after @first.  The notes do not
 * name their CPUs, and kdump omits one that was offline or did not answer.  Such a CPU's
 * copy of crash_notes is empty.
 */
static u32 next_saved_cpu(struct kernel *kernel, u32 first)
{
	u64 notes = 0;
	u32 size;

	if (!kernel->types || !memory_read(kernel->memory, kernel_symbol(kernel, "crash_notes"),
					   &notes, sizeof(notes)))
		return first;
	for (u32 cpu = first; cpu < kernel->nr_cpus; cpu++)
		if (!memory_read(kernel->memory, kernel_per_cpu(kernel, notes, cpu), &size,
				 sizeof(size)) ||
		    size)
			return cpu;
	return first;
}

static bool is_from_qemu(struct bytes notes)
{
	struct note note;

	while (note_next(&notes, &note))
		if (note_is_from(&note, "QEMU"))
			return true;
	return false;
}

void kernel_read_registers(struct kernel *kernel)
{
	struct recording *recording = kernel->recording;
	struct bytes notes = dump_notes(kernel->dump);
	/* A kernel that starts kdump adds the time to vmcoreinfo. */
	bool by_hypervisor = is_from_qemu(notes) || !dump_info_text(kernel->dump, "CRASHTIME").size;
	struct note note;
	u32 cpu = 0;

	while (note_next(&notes, &note)) {
		if (note.type != NT_PRSTATUS || !note_is_from(&note, "CORE"))
			continue;
		if (!by_hypervisor)
			cpu = next_saved_cpu(kernel, cpu);
		if (kernel_is_x86(kernel))
			prstatus_read(recording, note.descriptor, (int)cpu++);
		else
			prstatus_read_other(recording, dump_arch(kernel->dump), note.descriptor,
					    (int)cpu++);
	}
	/* A hypervisor knows nothing of tasks, and puts 0 or the CPU's number in place of a pid. */
	array_for_each(thread, &recording->threads)
		if (by_hypervisor)
			thread->tid = running_task(kernel, thread->cpu);
	kernel_lost(kernel, "which CPU had which registers");
}

void kernel_read_unwinding(struct kernel *kernel)
{
	struct frame_chain *chain = &kernel->recording->frame_chain;
	struct orc *orc = &kernel->recording->orc;
	u64 starts = kernel_symbol(kernel, "__start_orc_unwind_ip");

	dump_info(kernel->dump, "NUMBER(KERNELPACMASK)", 0, &chain->signature_mask);
	if (kernel->types)
		chain->record_offset = types_member(kernel->types, "pt_regs", "stackframe").offset;
	orc->entry_point = kernel_symbol(kernel, "schedule");
	if (starts)
		*array_push(&orc->tables) = (struct orc_table){
			NULL, starts, kernel_symbol(kernel, "__start_orc_unwind"),
			(kernel_symbol(kernel, "__stop_orc_unwind_ip") - starts) / sizeof(int32_t)
		};
}

/* The value of the kernel's int variable @name, or 0 if it has no such variable. */
static int read_int(struct kernel *kernel, const char *name)
{
	u64 address = kernel_symbol(kernel, name);

	return address ? (int)kernel_number(kernel, address, sizeof(int)) : 0;
}

/* An oops that starts kdump sets panic_cpu too, but panic() logs its reason first. */
static bool died_in_oops(struct kernel *kernel)
{
	const struct log *log = &kernel->recording->log;

	if (kernel_is_x86(kernel))
		return read_int(kernel, "die_nest_count");
	array_for_each(line, &log->lines)
		if (starts_with(line->text, "Kernel panic - "))
			return false;
	return log->lines.count;
}

void kernel_read_cause(struct kernel *kernel)
{
	struct ptsnap_cause *cause = &kernel->recording->cause;
	const struct log *log = &kernel->recording->log;
	int cpu = read_int(kernel, "panic_cpu");
	bool is_oops = died_in_oops(kernel);

	if (kernel_lost(kernel, "which CPU crashed") || cause->reason || cpu < 0 ||
	    !kernel_symbol(kernel, "panic_cpu"))
		return;
	cause->note = (struct ptsnap_note){ 0, PTSNAP_NOTE_VERSION, sizeof(*cause) };
	cause->reason = is_oops ? PTSNAP_REASON_OOPS : PTSNAP_REASON_PANIC;
	cause->cpu = cpu;
	cause->tid = running_task(kernel, cpu);
	cause->time = log->lines.count ? log->lines.items[log->lines.count - 1].time : 0;
}
