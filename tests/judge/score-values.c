// SPDX-License-Identifier: GPL-2.0
/*
 * score-values [-v] CORE TRUTH: hold the values that are recovered from CORE to those that
 * step-to-core saw, and print the counts as "NAME NUMBER" lines.  With -v, list the wrong ones.
 */
#include <err.h>
#include <sys/resource.h>
#include <time.h>

#include "decode/disasm.h"
#include "read/input.h"
#include "truth.h"
#include "values/values.h"

enum subject {
	REGISTERS, /* each that an instruction reads, but for the stack pointer */
	ALL_REGISTERS, /* all sixteen, at every 16th step */
	STACK_POINTER,
	MEMORY, /* the writable bytes that an instruction touches */
	OTHER_MEMORY, /* writable bytes that another touched */
	NR_SUBJECTS,
};

struct score {
	u64 asked;
	u64 right[2]; /* by confidence */
	u64 wrong[2];
};

static const char *const subjects[] = { "registers", "all_registers", "sp", "memory",
					"other_memory" };
static const u64 reaches[] = { 1000, 10000, 100000, UINT64_MAX };
static struct score scores[NR_SUBJECTS][ARRAY_SIZE(reaches)];
static struct values *values;
static bool is_verbose;

static void mark(enum subject subject, u32 position, struct value value, u64 truth, u64 which)
{
	const struct site *site = history_site(&values->history, position);
	char text[DISASM_TEXT_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(reaches); i++) {
		struct score *score = &scores[subject][i];

		if (values->history.steps.count - position > reaches[i])
			continue;
		score->asked++;
		if (value_is_shown(value))
			(value.number == truth ? score->right : score->wrong)[value.confidence]++;
	}
	if (!is_verbose || !value_is_shown(value) || value.number == truth)
		return;
	disassemble((struct bytes){ site->code, site->length }, site->address, 64, text,
		    sizeof(text));
	fprintf(stderr, "%u %s: %s: %s %lx is %lx, not %lx (%s)\n", position,
		site->function.name ?: "?", text, subjects[subject], which, truth, value.number,
		confidence_name(value.confidence));
}

static void mark_register(enum subject subject, u32 position, const struct truth *truth,
			  struct operand reg)
{
	if (reg.reg != NO_REGISTER && (reg.reg != RSP || subject != REGISTERS))
		mark(subject, position, values_operand(values, position, &reg),
		     truth->registers[reg.reg] >> reg.shift & mask_of_bits(reg.bits), reg.reg);
}

static void mark_step(u32 position, const struct truth *truth)
{
	const struct operation *operation = &history_site(&values->history, position)->operation;
	bool is_nop = operation->category == ZYDIS_CATEGORY_WIDENOP;

	for (int i = 0; i < operation->count && !is_nop; i++) {
		const struct operand *operand = &operation->operands[i];

		if (operand->type == OPERAND_GENERAL && operand->reads)
			mark_register(REGISTERS, position, truth, *operand);
		if (operand->type != OPERAND_MEMORY && operand->type != OPERAND_ADDRESS)
			continue;
		mark_register(REGISTERS, position, truth,
			      (struct operand){ .reg = operand->reg, .bits = 64 });
		mark_register(REGISTERS, position, truth,
			      (struct operand){ .reg = operand->index, .bits = 64 });
	}
	mark_register(STACK_POINTER, position, truth, (struct operand){ .reg = RSP, .bits = 64 });
	for (int reg = 0; reg < NR_GENERAL && position % 16 == 0; reg++)
		mark_register(ALL_REGISTERS, position, truth,
			      (struct operand){ .reg = reg, .bits = 64 });
	for (int i = 0; i < NR_PROBES && !is_nop; i++) {
		const struct probe *probe = &truth->probes[i];
		const struct region *region = recording_region(values->history.recording,
							       probe->address);

		if (probe->size && (!region || (region->flags & REGION_WRITABLE)))
			mark(i < NR_PROBES - 1 ? MEMORY : OTHER_MEMORY, position,
			     values_memory(values, position, probe->address, probe->size),
			     probe->value, probe->address);
	}
}

/* Go back through a thread's steps and the truth together, up to any gap. */
static void mark_thread(const struct history_thread *thread, const struct truth *truths,
			size_t left)
{
	const struct history *history = &values->history;

	for (u32 at = thread->last; at != NO_POSITION; at = history_previous(history, at)) {
		if (history_kind(history, at) == STEP_GAP)
			return;
		if (history_kind(history, at) != STEP_INSTRUCTION)
			continue;
		while (left && truths[left - 1].tid != (u64)thread->stream->info.tid)
			left--;
		if (!left || truths[--left].ip != history_site(history, at)->address)
			errx(1, "step %u of %s is not the one that ran", at, thread->stream->name);
		mark_step(at, &truths[left]);
	}
}

static void print_scores(void)
{
	static const char *const names[] = { "1k", "10k", "100k", "all" };

	for (int subject = 0; subject < NR_SUBJECTS; subject++) {
		for (size_t i = 0; i < ARRAY_SIZE(reaches); i++) {
			const struct score *score = &scores[subject][i];
			const char *a = subjects[subject], *b = names[i];

			printf("%s.%s.asked %lu\n", a, b, score->asked);
			printf("%s.%s.certain %lu\n", a, b, score->right[0]);
			printf("%s.%s.likely %lu\n", a, b, score->right[1]);
			printf("%s.%s.wrong_certain %lu\n", a, b, score->wrong[0]);
			printf("%s.%s.wrong_likely %lu\n", a, b, score->wrong[1]);
		}
	}
}

static long peak_memory(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_maxrss * 1024;
}

int main(int argc, char **argv)
{
	struct recording *recording, *truth = recording_create("truth");
	clock_t began;
	long before;
	int fd;

	is_verbose = argc > 1 && !strcmp(argv[1], "-v");
	if (argc != 3 + is_verbose)
		errx(2, "usage: score-values [-v] CORE TRUTH");
	recording = input_read(argv[argc - 2], &(struct input_options){});
	fd = input_open(truth, argv[argc - 1]);
	if (!recording || fd < 0 || !recording_map(truth, fd))
		return 1;
	/* A first, short run loads the binaries, which a longer history costs no more of. */
	values_destroy(values_recover(recording,
				      &(struct history_end){ recording->streams.items[0] }, 1000));
	before = peak_memory();
	began = clock();
	values = values_recover(recording, &(struct history_end){ recording->streams.items[0] },
				MAX_HISTORY);
	if (!values)
		errx(1, "the core has no steps");
	printf("steps %zu\nmicroseconds %ld\nbytes %ld\n", values->history.steps.count,
	       clock() - began, peak_memory() - before);
	printf("unmodelled %lu\ndistrust %u\nattempts %u\nundone %lu\nrefuted %zu\n",
	       values->solver.flow.unmodelled, values->solver.distrust, values->solver.attempts,
	       values->solver.undone, values->solver.refuted.count);
	array_for_each(thread, &values->history.threads)
		mark_thread(thread, (const struct truth *)truth->map.data,
			    truth->map.size / sizeof(struct truth));
	print_scores();
	values_destroy(values);
	recording_destroy(recording);
	recording_destroy(truth);
	return 0;
}
