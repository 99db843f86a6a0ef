// SPDX-License-Identifier: GPL-2.0
/* Branches that went wrong, and those that faulted because they were about to. */
#include <signal.h>

#include "decode/instruction.h"
#include "report/findings.h"
#include "report/saved_state.h"

const char *finding_name(enum finding_kind kind)
{
	static const char *const names[] = {
		[FINDING_CORRUPT_RETURN] = "corrupt-return",
		[FINDING_WILD_BRANCH] = "wild-branch",
		[FINDING_SMASHED_CANARY] = "smashed-canary",
	};

	return names[kind];
}

/* Code that is not what ran can lead the decoder past a call, and its return then seems wrong. */
static void add_strays(struct report *report, const struct final_stack *final)
{
	array_for_each(stray, &final->stack->strays) {
		if (final->stream->code_in_doubt && stray->target.is_code)
			continue;
		*array_push(&report->findings) = (struct finding){
			.kind = FINDING_CORRUPT_RETURN,
			.branch = BRANCH_RETURN,
			.place = { stray->site, stray->function },
			.taken = true,
			.has_actual = true,
			.actual = { stray->actual, stray->target },
			.expected = { stray->expected, stray->caller },
		};
	}
}

/* Where the function at @depth should return to, as far as the trace knows. */
static struct place find_caller(const struct final_stack *final, size_t depth)
{
	while (depth && final_stack_link(final, depth - 1)->kind == FRAME_JUMP)
		depth--;
	if (!depth || final_stack_link(final, depth - 1)->kind != FRAME_CALL)
		return (struct place){};
	return (struct place){ final_stack_link(final, depth - 1)->resume,
			       *stack_function(final->stack, depth - 1) };
}

/* Unmapping leaves no record, but a fetch that faults does. */
static bool could_not_fetch(const struct final_stack *final, const struct frame *link)
{
	const struct thread_state *thread = final->thread;

	return link == &final->tip && thread && thread->has_siginfo && thread->signal_code > 0 &&
	       final->recording->cause.signal == SIGSEGV && thread->ip == link->resume &&
	       thread->signal_address == thread->ip;
}

/* Was the function at @depth entered by a branch to where no code is? */
static void check_entry(struct report *report, const struct final_stack *final, size_t depth)
{
	const struct frame *entry = final_stack_link(final, depth - 1),
			   *link = final_stack_link(final, depth);

	if ((entry->kind != FRAME_CALL && entry->kind != FRAME_JUMP) || !entry->unrun ||
	    !link->asynchronous || !entry->site ||
	    (entry->function.is_code && !could_not_fetch(final, link)))
		return;
	*array_push(&report->findings) = (struct finding){
		.kind = FINDING_WILD_BRANCH,
		.branch = entry->kind == FRAME_CALL ? BRANCH_CALL : BRANCH_JUMP,
		.place = final_stack_place(final, depth - 1),
		.taken = true,
		.has_actual = true,
		.actual = { link->resume, entry->function },
	};
}

static u64 value_of(const struct saved *saved, ZydisRegister reg, u64 next)
{
	u8 id = ZydisRegisterGetId(reg);

	if (reg == ZYDIS_REGISTER_RIP)
		return next;
	return id < ARRAY_SIZE(saved->registers) ? saved->registers[id] : 0;
}

/* Where @instruction, which ends at @next, would have gone. */
static bool find_target(const struct final_stack *final, struct decoding *instruction, u64 next,
			const struct saved *saved, u64 *target)
{
	const ZydisDecodedOperand *operand = instruction_operands(instruction);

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

/* The branch that a thunk's own RET or JMP stands for. */
static enum branch meaning_of(const struct decoding *instruction, const struct frame *link)
{
	const struct pending_branch *thunk = &link->suspended;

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

/* A processor faults on a branch to an address that is not canonical, and sends no TIP. */
static void check_faulting_branch(struct report *report, const struct final_stack *final,
				  size_t depth)
{
	const struct frame *link = final_stack_link(final, depth);
	struct finding finding = { .place = final_stack_place(final, depth) };
	struct decoding instruction;
	u8 code[MAX_INSTRUCTION_SIZE];
	struct bytes bytes = { code };
	struct saved saved;
	u64 target = 0;

	if (!link->asynchronous || !finding.place.function.is_code)
		return;
	bytes.size = image_read(final->image, link->resume, code, sizeof(code));
	if (!instruction_decode_into(&instruction, bytes, link->resume, final->bits).length)
		return;
	finding.branch = meaning_of(&instruction, link);
	if (!finding.branch || !saved_find(final, link->resume, &saved) || !saved.faulted)
		return;
	finding.has_actual = find_target(final, &instruction,
					 link->resume + instruction.decoded.length, &saved,
					 &target);
	/* A return also faults if a smashed frame pointer has become its stack pointer. */
	if (finding.has_actual ? is_canonical(target) : finding.branch != BRANCH_RETURN)
		return;

	finding.kind = finding.branch == BRANCH_RETURN ? FINDING_CORRUPT_RETURN :
							 FINDING_WILD_BRANCH;
	finding.actual.address = target;
	if (finding.branch == BRANCH_RETURN)
		finding.expected = find_caller(final, depth);
	*array_push(&report->findings) = finding;
}

/* The stack protector stops a function just before it returns. */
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
	add_strays(report, final);
	for (size_t at = stack_floor(final->stack); at <= depth; at++) {
		if (at) {
			check_entry(report, final, at);
			check_canary(report, final, at);
		}
		/* A kernel's other interrupts are no faults. */
		if (at == depth || final_stack_link(final, at)->kind == FRAME_SIGNAL)
			check_faulting_branch(report, final, at);
	}
}
