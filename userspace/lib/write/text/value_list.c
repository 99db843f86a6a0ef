// SPDX-License-Identifier: GPL-2.0
/* "ptconvert insns --values": each instruction, with what it read and what it wrote. */
#include "values/values.h"
#include "write/text/listing.h"

struct line {
	const struct values *values;
	u32 position;
	FILE *file;
	u32 registers; /* a bit for each that has been shown on this side of the arrow */
	const char *separator;
};

static void separate(struct line *line)
{
	fputs(line->separator, line->file);
	line->separator = " ";
}

static void put_register(struct line *line, struct operand reg, bool is_result)
{
	if (reg.reg == NO_REGISTER || (line->registers >> reg.reg & 1))
		return;
	line->registers |= 1U << reg.reg;
	separate(line);
	fprintf(line->file, "%s=", operand_register_name(&reg));
	value_print((is_result ? values_result : values_operand)(line->values, line->position,
								 &reg),
		    line->file);
}

static void put_registers(struct line *line, const struct operation *operation, bool is_result)
{
	line->registers = 0;
	for (int i = 0; i < operation->count; i++) {
		const struct operand *operand = &operation->operands[i];

		if (operand->is_hidden && operand->reg == RSP)
			continue;
		if (operand->type == OPERAND_GENERAL &&
		    (is_result ? operand->writes : operand->reads))
			put_register(line, *operand, is_result);
		if (is_result ||
		    (operand->type != OPERAND_MEMORY && operand->type != OPERAND_ADDRESS))
			continue;
		put_register(line, (struct operand){ .reg = operand->reg, .bits = 64 }, false);
		put_register(line, (struct operand){ .reg = operand->index, .bits = 64 }, false);
	}
}

static void put_accesses(struct line *line, enum access_kind kind)
{
	const struct solver *solver = &line->values->solver;

	for (u32 id = dataflow_first_access(&solver->flow, line->position);
	     id < solver->lifted_accesses && solver_access(solver, id)->position == line->position;
	     id++) {
		if (solver_access(solver, id)->kind != kind)
			continue;
		separate(line);
		putc('[', line->file);
		value_print(values_address(line->values, id), line->file);
		fputs("]=", line->file);
		value_print(values_accessed(line->values, id), line->file);
	}
}

static void put_step(struct listing *listing, const struct values *values, u32 position)
{
	const struct site *site = history_site(&values->history, position);
	struct line line = { values, position, .separator = "  ; " };
	struct text text;

	line.file = text_open(&text);
	listing_describe_instruction(listing->recording, &site->function,
				     (struct bytes){ site->code, site->length }, site->address, 64,
				     line.file);
	if (site->operation.category != ZYDIS_CATEGORY_WIDENOP) {
		put_registers(&line, &site->operation, false);
		put_accesses(&line, ACCESS_LOAD);
		line.separator = *line.separator && line.separator[1] ? "  ; -> " : " -> ";
		put_registers(&line, &site->operation, true);
		put_accesses(&line, ACCESS_STORE);
	}
	putc('\n', line.file);
	text_close(&text);
	listing_put(listing, text.data, text.size);
	free(text.data);
}

static bool is_listed(const struct listing *listing, const struct history *history, u32 position)
{
	return history_kind(history, position) == STEP_INSTRUCTION &&
	       listing_wants(listing, history_chunk(history, position)->tid);
}

void listing_values(struct listing *listing, u64 limit)
{
	struct values *values = values_recover_own(listing->recording, listing->stream, limit);
	const struct history *history = values ? &values->history : NULL;
	u32 at = values ? history->threads.items[0].last : NO_POSITION;

	for (u64 count = 0; at != NO_POSITION && at != history->threads.items[0].first;
	     at = history_previous(history, at))
		if (is_listed(listing, history, at) && ++count == limit)
			break;
	for (; at != NO_POSITION; at = history_next(history, at)) {
		if (history_kind(history, at) == STEP_GAP)
			listing_gap(listing, history_gap(history, at)->problem,
				    history_gap(history, at)->is_loss);
		if (!is_listed(listing, history, at))
			continue;
		listing_switch(listing, history_chunk(history, at)->tid);
		put_step(listing, values, at);
	}
	listing_flush(listing);
	values_destroy(values);
}
