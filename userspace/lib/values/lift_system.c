// SPDX-License-Identifier: GPL-2.0
/* Lifting signals and gaps, and the instructions whose operands do not tell all. */
#include "values/layout.h"
#include "values/lift.h"

#define M(name) ZYDIS_MNEMONIC_##name

/* In a signal's frame: where the general registers are, and the least that the kernel writes. */
#define CONTEXT_OFFSET 48
#define SIGNAL_FRAME_SIZE 952

/* The registers in a struct sigcontext, in order. */
static const u8 context_order[NR_GENERAL] = { 8,   9,	10,  11,  12,  13,  14,	 15,
					      RDI, RSI, RBP, RBX, RDX, RAX, RCX, RSP };

static void forget_vectors(struct machine *machine)
{
	memset(machine->lanes, 0, sizeof(machine->lanes));
	memset(machine->masks, 0, sizeof(machine->masks));
}

/* The kernel uses GS only for its data of each CPU. */
static u32 per_cpu_base(struct lifter *lifter)
{
	const struct stream *stream = lifter->history->threads.items[lifter->thread].stream;
	u64 offset;

	if (!stream_is_cpu(stream) ||
	    !layout_per_cpu_offset(lifter->history->recording, stream->info.cpu, &offset))
		return 0;
	return lift_constant(lifter, offset);
}

void lift_forget_registers(struct lifter *lifter)
{
	struct machine *machine = lifter->machine;

	for (int reg = 0; reg < NR_GENERAL; reg++)
		lift_set(lifter, reg, lift_unknown(lifter));
	forget_vectors(machine);
	machine->flags.source = FLAGS_UNKNOWN;
	machine->direction = DIRECTION_UNKNOWN;
	machine->in_system_call = false;
	machine->segment_bases[SEGMENT_FS] = 0;
	if (!machine->segment_bases[SEGMENT_GS] && lifter->history->is_kernel)
		machine->segment_bases[SEGMENT_GS] = per_cpu_base(lifter);
}

static void lift_signal(struct lifter *lifter)
{
	struct machine *machine = lifter->machine;
	u32 saved[NR_GENERAL], thread_data = machine->segment_bases[SEGMENT_FS], frame;

	memcpy(saved, machine->general, sizeof(saved));
	lift_forget_registers(lifter);
	machine->segment_bases[SEGMENT_FS] = thread_data;
	/* A handler that returns to the start of a function looks like another signal. */
	if (machine->returned_at == history_previous(lifter->history, lifter->position))
		return;
	machine->direction = DIRECTION_UP;
	frame = machine->general[RSP];
	lift_range(lifter, frame, lift_constant(lifter, SIGNAL_FRAME_SIZE), 0);
	for (int i = 0; i < NR_GENERAL; i++)
		lift_store(lifter, lift_saved_word(lifter, frame, CONTEXT_OFFSET + 8 * i),
			   saved[context_order[i]]);
	/* That this was a signal is only inferred, so nothing that crosses it is certain. */
	lift_barrier(lifter, ACCESS_KERNEL);
}

/* The handler has popped its return address from the frame. */
void lift_signal_return(struct lifter *lifter)
{
	struct machine *machine = lifter->machine;
	u32 frame = machine->general[RSP];

	machine->returned_at = lifter->position;
	for (int i = 0; i < NR_GENERAL; i++)
		lift_set(lifter, context_order[i],
			 lift_load(lifter,
				   lift_saved_word(lifter, frame, CONTEXT_OFFSET - 8 + 8 * i)));
	forget_vectors(machine);
	machine->flags.source = FLAGS_UNKNOWN;
	machine->direction = DIRECTION_UNKNOWN;
}

static void lift_gap(struct lifter *lifter)
{
	lift_forget_registers(lifter);
	lift_barrier(lifter, ACCESS_ANYWHERE);
}

static bool next_is_resume(const struct lifter *lifter)
{
	u32 next = history_next(lifter->history, lifter->position);

	return next != NO_POSITION && history_kind(lifter->history, next) == STEP_RESUME;
}

/* Read each memory operand of the instruction at which the history ends, which may have faulted. */
static void lift_attempt(struct lifter *lifter)
{
	const struct operation *operation = lifter->operation;

	for (int i = 0; i < operation->count; i++) {
		const struct operand *operand = &operation->operands[i];
		struct access access;

		if (operand->type != OPERAND_MEMORY || operand->is_scattered || operand->bits < 8 ||
		    (operand->is_hidden && operand->reg == RSP && operand->writes) ||
		    operation->category == ZYDIS_CATEGORY_WIDENOP)
			continue;
		access = lift_access_of(lifter, operand, 0, min_u64(operand->bits / 8, 8));
		access.saves = operand->is_hidden && (operand->reg == RSP || operand->reg == RBP);
		access.is_attempted = true;
		lift_load(lifter, access);
	}
}

void lift_event(struct lifter *lifter, enum step_kind kind)
{
	/* A thread that only goes on from a stop finishes a REP instruction as if it had not stopped. */
	if (kind == STEP_STOP && lifter->operation->repeats && !next_is_resume(lifter)) {
		lift_unfinished_string(lifter);
	} else if (kind == STEP_RESUME) {
		lift_barrier(lifter, ACCESS_KERNEL);
		if (lifter->machine->in_system_call)
			lift_system_call(lifter);
	} else if (kind == STEP_SIGNAL) {
		lift_signal(lifter);
	} else if (kind == STEP_INTERRUPT) {
		lift_interrupt(lifter);
	} else if (kind == STEP_ENTRY) {
		lift_forget_registers(lifter);
	} else if (kind == STEP_GAP) {
		lift_gap(lifter);
	}
	if (kind == STEP_STOP && lifter->position == lifter->history->threads.items[0].last)
		lift_attempt(lifter);
}

static bool has_no_effect(const struct operation *operation)
{
	switch (operation->category) {
	case ZYDIS_CATEGORY_NOP:
	case ZYDIS_CATEGORY_WIDENOP:
	case ZYDIS_CATEGORY_PREFETCH:
	case ZYDIS_CATEGORY_PREFETCHWT1:
		return true;
	default:
		return operation->mnemonic == M(ENDBR64) || operation->mnemonic == M(PAUSE) ||
		       operation->mnemonic == M(CLFLUSH) || operation->mnemonic == M(CLFLUSHOPT) ||
		       operation->mnemonic == M(CLWB) || operation->mnemonic == M(INVLPG);
	}
}

/* These have effects that Zydis does not list, on registers or on memory. */
static bool is_beyond_model(const struct lifter *lifter)
{
	switch (lifter->operation->mnemonic) {
	case M(INVALID):
	case M(XBEGIN):
	case M(ENTER):
	case M(PUSH):
	case M(PUSHF):
	case M(POP):
	case M(CLZERO):
	case M(MOVDIR64B):
	case M(ENCLU):
	case M(VMCALL):
	case M(VMMCALL):
	case M(VMRUN):
	case M(VMLAUNCH):
	case M(VMRESUME):
	case M(TDCALL):
		return true;
	default:
		return lifter->site->branch > BRANCH_CONDITIONAL ||
		       lifter->operation->category == ZYDIS_CATEGORY_AMX_TILE;
	}
}

bool lift_system(struct lifter *lifter)
{
	const struct operation *operation = lifter->operation;
	struct machine *machine = lifter->machine;

	switch (operation->mnemonic) {
	case M(SYSCALL):
		machine->in_system_call = next_is_resume(lifter);
		machine->call_number = machine->general[RAX];
		lift_set(lifter, RCX, lift_unknown(lifter));
		lift_set(lifter, R11, lift_unknown(lifter));
		return true;
	case M(SYSRET):
		machine->flags.source = FLAGS_UNKNOWN;
		return true;
	case M(IRETQ):
		lift_interrupt_return(lifter);
		return true;
	case M(INT3):
		return true;
	case M(CLD):
	case M(STD):
		machine->direction = operation->mnemonic == M(CLD) ? DIRECTION_UP :
								     DIRECTION_UNKNOWN;
		return true;
	case M(WRFSBASE):
		machine->segment_bases[SEGMENT_FS] = 0;
		return true;
	case M(WRGSBASE):
		if (!lifter->history->is_kernel)
			machine->segment_bases[SEGMENT_GS] = 0;
		return true;
	case M(VZEROALL):
	case M(FXRSTOR):
	case M(FXRSTOR64):
	case M(XRSTOR):
	case M(XRSTOR64):
	case M(XRSTORS):
	case M(XRSTORS64):
		forget_vectors(machine);
		return true;
	default:
		if (!is_beyond_model(lifter))
			return has_no_effect(operation);
		lifter->flow->unmodelled++;
		lift_gap(lifter);
		return true;
	}
}
