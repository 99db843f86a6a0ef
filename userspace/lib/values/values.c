// SPDX-License-Identifier: GPL-2.0
#include "values/values.h"

/* Steps before those that are wanted bring the constants and the stores that those use. */
#define LEAD_IN (32 << 10)

const char *values_problem(const struct recording *recording)
{
	return recording->is_extract && !recording->has_values ?
		       "this extract holds no values or messages; make one with 'ptconvert extract --values'" :
		       NULL;
}

struct values *values_load(struct recording *recording, const struct history_end *end, u32 limit)
{
	struct values *values = xzalloc(sizeof(*values));

	history_load(&values->history, recording, end, limit);
	if (values->history.threads.items[0].first == NO_POSITION) {
		history_release(&values->history);
		free(values);
		return NULL;
	}
	return values;
}

void values_solve(struct values *values)
{
	if (values->is_solved)
		return;
	solver_init(&values->solver, &values->history);
	solver_run(&values->solver);
	values->is_solved = true;
}

struct values *values_recover(struct recording *recording, const struct history_end *end, u32 limit)
{
	struct values *values = values_load(recording, end, limit);

	if (values)
		values_solve(values);
	return values;
}

static u64 count_own_steps(const struct history *history)
{
	u64 count = 0;

	array_for_each(chunk, &history->chunks)
		if (!chunk->thread)
			count += chunk_end(history, chunk) - chunk->first;
	return count;
}

struct values *values_recover_own(struct recording *recording, const struct stream *stream,
				  u64 limit)
{
	const struct history_end end = { stream };
	u32 length = limit ? min_u64(limit + LEAD_IN, MAX_HISTORY) : MAX_HISTORY;
	struct values *values;

	for (; length < MAX_HISTORY; length = min_u64(4ULL * length, MAX_HISTORY)) {
		struct history trial;
		bool is_enough;

		history_load(&trial, recording, &end, length);
		is_enough = trial.threads.items[0].is_whole ||
			    count_own_steps(&trial) > limit + LEAD_IN / 2;
		history_release(&trial);
		if (is_enough)
			break;
	}
	values = values_recover(recording, &end, length);
	if (!values)
		recording_miss(recording,
			       "%s has no values: they are recovered only for 64-bit code",
			       stream->name);
	else if (length == MAX_HISTORY && !values->history.threads.items[0].is_whole)
		recording_remark(recording,
				 "values reach back %'" PRIu64
				 " instructions of %s, and nothing older is listed",
				 count_own_steps(&values->history), stream->name);
	return values;
}

void values_destroy(struct values *values)
{
	if (!values)
		return;
	if (values->is_solved)
		solver_release(&values->solver);
	for (size_t i = 0; values->stack_tops && i < values->history.threads.count; i++)
		free(values->stack_tops[i]);
	free(values->stack_tops);
	history_release(&values->history);
	free(values);
}

enum confidence values_confidence(const struct values *values, u32 guess)
{
	const struct solver *solver = &values->solver;

	if (solver->distrust > 1 || set_has(&solver->doubted, guess))
		return CONFIDENCE_GUESS;
	if (!guess && !values->history.has_presumed)
		return CONFIDENCE_CERTAIN;
	return guess < solver->first_guesses[TIER_ANY] ? CONFIDENCE_LIKELY : CONFIDENCE_GUESS;
}

struct value values_term(const struct values *values, u32 id, unsigned int bits, unsigned int shift)
{
	const struct term *term = solver_term(&values->solver, id);
	u64 mask = mask_of_bits(bits);

	if (!id || !term_has(term, mask << shift))
		return (struct value){ 0, CONFIDENCE_UNKNOWN };
	return (struct value){ term->value >> shift & mask,
			       values_confidence(values, term->guess) };
}

struct value values_operand(const struct values *values, u32 position, const struct operand *reg)
{
	return values_term(values,
			   dataflow_register(&values->solver.flow, position, reg->reg, false),
			   reg->bits, reg->shift);
}

struct value values_result(const struct values *values, u32 position, const struct operand *reg)
{
	return values_term(values,
			   dataflow_register(&values->solver.flow, position, reg->reg, true),
			   reg->bits, reg->shift);
}

struct value values_register(const struct values *values, u32 position, unsigned int reg)
{
	return values_operand(values, position, &(struct operand){ .reg = reg, .bits = 64 });
}

struct value values_address(const struct values *values, u32 id)
{
	const struct access *access = solver_access(&values->solver, id);
	u32 term = access->kind == ACCESS_RANGE ?
			   solver_term(&values->solver, access->address)->inputs[0] :
			   access->address;
	struct value address = values_term(values, term, 64, 0);

	address.number += access->displacement;
	return address;
}

struct value values_accessed(const struct values *values, u32 id)
{
	const struct access *access = solver_access(&values->solver, id);

	return values_term(values, access->size ? access->value : 0, 8 * access->size, 0);
}

const char *confidence_name(enum confidence confidence)
{
	static const char *const names[] = { "certain", "likely", "guess", "unknown" };

	return names[confidence];
}

void value_print(struct value value, FILE *file)
{
	if (!value_is_shown(value))
		putc('?', file);
	else
		fprintf(file, value.number < 10 ? "%s%" PRIu64 : "%s0x%" PRIx64, value_mark(value),
			value.number);
}
