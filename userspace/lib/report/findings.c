// SPDX-License-Identifier: GPL-2.0
/* Branches that went wrong, and those that faulted because they were about to. */
#include <signal.h>

#include "decode/instruction.h"
#include "report/findings.h"
#include "report/saved.h"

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
static void add_strays(struct report *report, const struct ending *ending)
{
	array_for_each(stray, &ending->stack->strays) {
		if (ending->stream->code_in_doubt && stray->target.is_code)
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
static struct place find_caller(const struct ending *ending, size_t depth)
{
	while (depth && ending_link(ending, depth - 1)->kind == FRAME_JUMP)
		depth--;
	if (!depth || ending_link(ending, depth - 1)->kind != FRAME_CALL)
		return (struct place){};
	return (struct place){ ending_link(ending, depth - 1)->resume,
			       *stack_function(ending->stack, depth - 1) };
}

/* Unmapping leaves no record, but a fetch that faults does. */
static bool could_not_fetch(const struct ending *ending, const struct frame *link)
{
	const struct thread_state *thread = ending->thread;

	return link == &ending->tip && thread && thread->has_siginfo && thread->signal_code > 0 &&
	       ending->recording->cause.signal == SIGSEGV && thread->ip == link->resume &&
	       thread->signal_address == thread->ip;
}

/* Was the function at @depth entered by a branch to where no code is? */
static void check_entry(struct report *report, const struct ending *ending, size_t depth)
{
	const struct frame *entry = ending_link(ending, depth - 1),
			   *link = ending_link(ending, depth);

	if ((entry->kind != FRAME_CALL && entry->kind != FRAME_JUMP) || !entry->unrun ||
	    !link->asynchronous || !entry->site ||
	    (entry->function.is_code && !could_not_fetch(ending, link)))
		return;
	*array_push(&report->findings) = (struct finding){
		.kind = FINDING_WILD_BRANCH,
		.branch = entry->kind == FRAME_CALL ? BRANCH_CALL : BRANCH_JUMP,
		.place = ending_place(ending, depth - 1),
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
static bool find_target(const struct ending *ending, struct decoding *instruction, u64 next,
			const struct saved *saved, u64 *target)
{
	const ZydisDecodedOperand *operand = instruction_operands(instruction);

	if (instruction->decoded.mnemonic == ZYDIS_MNEMONIC_RET)
		return saved_read_word(ending, saved->registers[REGISTER_SP], target);
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		*target = value_of(saved, operand->reg.value, next);
		return true;
	}
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
	    operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS)
		return false;
	return saved_read_word(ending,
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
	const struct departure *thunk = &link->suspended;

	switch (instruction->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_RET:
		if (thunk->called_within && (thunk->branch || thunk->plants))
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
static void check_faulting_branch(struct report *report, const struct ending *ending, size_t depth)
{
	const struct frame *link = ending_link(ending, depth);
	struct finding finding = { .place = ending_place(ending, depth) };
	struct decoding instruction;
	u8 code[MAX_INSTRUCTION_SIZE];
	struct bytes bytes = { code };
	struct saved saved;
	u64 target = 0;

	if (!link->asynchronous || !finding.place.function.is_code)
		return;
	bytes.size = image_read(ending->image, link->resume, code, sizeof(code));
	if (!instruction_decode_into(&instruction, bytes, link->resume, ending->bits).length)
		return;
	finding.branch = meaning_of(&instruction, link);
	if (!finding.branch || !saved_find(ending, link->resume, &saved) || !saved.faulted)
		return;
	finding.has_actual = find_target(ending, &instruction,
					 link->resume + instruction.decoded.length, &saved,
					 &target);
	/* A return also faults if a smashed frame pointer has become its stack pointer. */
	if (finding.has_actual ? is_canonical(target) : finding.branch != BRANCH_RETURN)
		return;

	finding.kind = finding.branch == BRANCH_RETURN ? FINDING_CORRUPT_RETURN :
							 FINDING_WILD_BRANCH;
	finding.actual.address = target;
	if (finding.branch == BRANCH_RETURN)
		finding.expected = find_caller(ending, depth);
	*array_push(&report->findings) = finding;
}

/* The stack protector stops a function just before it returns. */
static void check_canary(struct report *report, const struct ending *ending, size_t depth)
{
	struct finding finding = { FINDING_SMASHED_CANARY, BRANCH_RETURN };

	if (!starts_with(ending_name(ending, depth), "__stack_chk_fail") ||
	    starts_with(ending_name(ending, depth - 1), "__stack_chk_fail"))
		return;
	finding.place = ending_place(ending, depth - 1);
	finding.expected = find_caller(ending, depth - 1);
	if (finding.expected.address &&
	    saved_on_stack(ending, finding.expected.address) == PRESENCE_MISSING)
		finding.kind = FINDING_CORRUPT_RETURN;
	*array_push(&report->findings) = finding;
}

void findings_collect(struct report *report, const struct ending *ending, size_t depth)
{
	add_strays(report, ending);
	for (size_t at = stack_floor(ending->stack); at <= depth; at++) {
		if (at) {
			check_entry(report, ending, at);
			check_canary(report, ending, at);
		}
		/* A kernel's other interrupts are no faults. */
		if (at == depth || ending_link(ending, at)->kind == FRAME_SIGNAL)
			check_faulting_branch(report, ending, at);
	}
}
