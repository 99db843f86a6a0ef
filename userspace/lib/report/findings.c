// SPDX-License-Identifier: GPL-2.0
/*
 * Findings: branches that went to the wrong place, and branches that faulted or
 * were stopped because they were about to.
 */
#include <signal.h>

#include "decode/operands.h"
#include "report/findings.h"
#include "report/saved_state.h"

const char *finding_name(enum finding_kind kind)
{
	static const char *const names[] = {
		[FINDING_CORRUPT_RETURN] = "corrupt-return",
		[FINDING_WILD_BRANCH] = "wild-branch",
		[FINDING_SMASHED_CANARY] = "smashed-canary",
		[FINDING_STACK_OVERFLOW] = "stack-overflow",
		[FINDING_UNCAUGHT_EXCEPTION] = "uncaught-exception",
		[FINDING_DEADLOCK] = "deadlock",
		[FINDING_LEAKED_LOCK] = "leaked-lock",
	};

	return names[kind];
}

void finding_release(struct finding *finding)
{
	free(finding->cycle.items);
	free(finding->thrown.frames.items);
	free(finding->waits.items);
}

/*
 * Report the bad returns that the stack recorded.  If the code may not be what ran,
 * the decoder may have missed a call, whose return then seems bad.  So only a
 * return to where there is no code counts then.
 */
static void add_bad_returns(struct report *report, const struct final_stack *final)
{
	array_for_each(bad, &final->stack->bad_returns) {
		if (final->stream->code_in_doubt && bad->target.is_code)
			continue;
		*array_push(&report->findings) = (struct finding){
			.kind = FINDING_CORRUPT_RETURN,
			.branch = BRANCH_RETURN,
			.place = { bad->site, bad->function },
			.taken = true,
			.has_actual = true,
			.actual = { bad->actual, bad->target },
			.expected = { bad->expected, bad->caller },
		};
	}
}

/* Returns where the function at @depth should return to; zero if its call was not seen. */
static struct place find_caller(const struct final_stack *final, size_t depth)
{
	while (depth && final_stack_callee(final, depth - 1)->kind == FRAME_JUMP)
		depth--;
	if (!depth || final_stack_callee(final, depth - 1)->kind != FRAME_CALL)
		return (struct place){};
	return (struct place){ final_stack_callee(final, depth - 1)->resume,
			       *stack_function(final->stack, depth - 1) };
}

/*
 * Did the thread die fetching the instruction at which its trace ends?  perf does
 * not record munmap(), so this is the only sign that code which was once mapped
 * there is gone.
 */
static bool could_not_fetch(const struct final_stack *final, const struct frame *callee)
{
	const struct thread_state *thread = final->thread;

	return callee == &final->end_frame && thread && thread->has_siginfo &&
	       thread->signal_code > 0 && final->signal == SIGSEGV &&
	       thread->ip == callee->resume && thread->signal_address == thread->ip;
}

/* Report a wild branch if the function at @depth is no code, and faulted as it was entered. */
static void check_entry(struct report *report, const struct final_stack *final, size_t depth)
{
	const struct frame *entry = final_stack_callee(final, depth - 1),
			   *callee = final_stack_callee(final, depth);

	if ((entry->kind != FRAME_CALL && entry->kind != FRAME_JUMP) || !entry->not_started ||
	    !callee->asynchronous || !entry->site ||
	    (entry->function.is_code && !could_not_fetch(final, callee)))
		return;
	*array_push(&report->findings) = (struct finding){
		.kind = FINDING_WILD_BRANCH,
		.branch = entry->kind == FRAME_CALL ? BRANCH_CALL : BRANCH_JUMP,
		.place = final_stack_place(final, depth - 1),
		.taken = true,
		.has_actual = true,
		.actual = { callee->resume, entry->function },
	};
}

/* The saved value of @reg, or 0 for no register.  As an operand, RIP is the address @next. */
static u64 value_of(const struct saved_registers *saved, ZydisRegister reg, u64 next)
{
	u8 id = ZydisRegisterGetId(reg);

	if (reg == ZYDIS_REGISTER_RIP)
		return next;
	return id < ARRAY_SIZE(saved->registers) ? saved->registers[id] : 0;
}

/*
 * Work out where the branch @instruction, which ends at @next, would have gone.
 * Returns false if that takes memory or a segment base that the dump lacks.
 */
static bool find_target(const struct final_stack *final, struct decoding *instruction, u64 next,
			const struct saved_registers *saved, u64 *target)
{
	const ZydisDecodedOperand *operand = instruction->operands;

	if (instruction->decoded.mnemonic == ZYDIS_MNEMONIC_RET)
		return saved_read_word(final, saved->registers[REGISTER_SP], target);
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		*target = value_of(saved, operand->reg.value, next);
		return true;
	}
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
	    operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS)
		return false;
	return saved_read_word(final,
			       value_of(saved, operand->mem.base, next) +
				       value_of(saved, operand->mem.index, next) *
					       operand->mem.scale +
				       operand->mem.disp.value,
			       target);
}

static bool is_canonical(u64 address)
{
	return address + (UINT64_C(1) << 47) < UINT64_C(1) << 48;
}

/*
 * Returns the kind of branch that @instruction is in the source.  In a thunk, a RET
 * or JMP stands for the branch that entered the thunk.
 */
static enum branch effective_branch(const struct decoding *instruction, const struct frame *callee)
{
	const struct pending_branch *thunk = &callee->suspended;

	switch (instruction->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_RET:
		if (thunk->called_within && (thunk->branch || thunk->wrote_return_slot))
			return thunk->branch ?: BRANCH_JUMP;
		return BRANCH_RETURN;
	case ZYDIS_MNEMONIC_CALL:
		return BRANCH_CALL;
	case ZYDIS_MNEMONIC_JMP:
		return thunk->branch ?: BRANCH_JUMP;
	default:
		return BRANCH_NONE;
	}
}

/*
 * Report a branch at @depth that faulted because its target is not canonical.  The
 * processor faults before it branches, so no TIP has the target, which must come
 * from the saved state.
 */
static void check_faulting_branch(struct report *report, const struct final_stack *final,
				  size_t depth)
{
	const struct frame *callee = final_stack_callee(final, depth);
	struct finding finding = { .place = final_stack_place(final, depth) };
	struct decoding instruction;
	u8 code[MAX_INSTRUCTION_SIZE];
	struct bytes bytes = { code };
	struct saved_registers saved;
	u64 target = 0;

	if (!callee->asynchronous || !finding.place.function.is_code)
		return;
	bytes.size = image_read(final->image, callee->resume, code, sizeof(code));
	if (!operands_decode(&instruction, bytes, final->bits))
		return;
	finding.branch = effective_branch(&instruction, callee);
	if (!finding.branch || !saved_find_registers(final, callee->resume, &saved) ||
	    !saved.faulted)
		return;
	finding.has_actual = find_target(final, &instruction,
					 callee->resume + instruction.decoded.length, &saved,
					 &target);
	/* A RET also faults if its stack is unreadable, as after a smashed frame pointer. */
	if (finding.has_actual ? is_canonical(target) : finding.branch != BRANCH_RETURN)
		return;

	finding.kind = finding.branch == BRANCH_RETURN ? FINDING_CORRUPT_RETURN :
							 FINDING_WILD_BRANCH;
	finding.actual.address = target;
	if (finding.branch == BRANCH_RETURN)
		finding.expected = find_caller(final, depth);
	*array_push(&report->findings) = finding;
}

/*
 * Report a function that the stack protector stopped, if @depth is its
 * __stack_chk_fail().  If the saved stack has lost the function's return address
 * too, it is a corrupt return.
 */
static void check_canary(struct report *report, const struct final_stack *final, size_t depth)
{
	struct finding finding = { FINDING_SMASHED_CANARY, BRANCH_RETURN };

	if (!starts_with(final_stack_name(final, depth), "__stack_chk_fail") ||
	    starts_with(final_stack_name(final, depth - 1), "__stack_chk_fail"))
		return;
	finding.place = final_stack_place(final, depth - 1);
	finding.expected = find_caller(final, depth - 1);
	if (finding.expected.address &&
	    saved_on_stack(final, finding.expected.address) == PRESENCE_MISSING)
		finding.kind = FINDING_CORRUPT_RETURN;
	*array_push(&report->findings) = finding;
}

void findings_collect(struct report *report, const struct final_stack *final, size_t depth)
{
	add_bad_returns(report, final);
	for (size_t at = stack_floor(final->stack); at <= depth; at++) {
		if (at) {
			check_entry(report, final, at);
			check_canary(report, final, at);
		}
		/* Only the innermost frame, or one that a signal interrupted, can have faulted. */
		if (at == depth || final_stack_callee(final, at)->kind == FRAME_SIGNAL)
			check_faulting_branch(report, final, at);
	}
}
