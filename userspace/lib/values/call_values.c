// SPDX-License-Identifier: GPL-2.0
/*
 * The history's part of the trace is decoded again for a walker, a block at a time, so that
 * the count of instructions tells which step each call and return is at.
 */
#include "calls/calls.h"
#include "values/call_values.h"
#include "values/prototype.h"
#include "values/values.h"

/* About how many steps a call takes, with those that it makes. */
#define STEPS_PER_CALL 256

struct annotator {
	struct recording *recording;
	struct values *values;
	struct walker *walker;
	struct table prototypes; /* by the site of a function's first instruction */
	ARRAY(u32) positions; /* of the first thread's instructions */
	int64_t done; /* how many of those have been given to the walker; negative before them */
	call_fn take;
	void *context;
};

static const struct prototype *prototype_at(struct annotator *annotator, u32 position)
{
	const struct history *history = &annotator->values->history;
	u64 address = history_site(history, position)->address;
	struct prototype *prototype = table_get(&annotator->prototypes, address);

	if (!prototype) {
		prototype = xzalloc(sizeof(*prototype));
		prototype_find(prototype, history, position);
		table_put(&annotator->prototypes, address, prototype);
	}
	return prototype;
}

static void put_slot(const struct values *values, u32 position, const struct parameter *slot,
		     FILE *file)
{
	struct value value =
		values_operand(values, position,
			       &(struct operand){ .reg = slot->reg, .bits = slot->bits });

	if (slot->name)
		fprintf(file, "%s=", slot->name);
	if (slot->is_signed && value_is_shown(value))
		fprintf(file, "%s%" PRId64, value_mark(value),
			sign_extend(value.number, slot->bits));
	else
		value_print(value, file);
}

/* Returns the text of the call's arguments or result, or NULL. */
static char *describe(struct annotator *annotator, const struct call *call)
{
	const struct history *history = &annotator->values->history;
	bool enters = call->kind == CALL_ENTER;
	size_t index = annotator->done - !enters;
	const struct prototype *prototype;
	const struct site *site;
	struct text text;
	u32 position;

	if (index >= annotator->positions.count || call->resumed)
		return NULL;
	position = annotator->positions.items[index];
	site = history_site(history, position);
	if (enters && site->address == call->function.start) {
		prototype = prototype_at(annotator, position);
		text_open(&text);
		for (size_t i = 0; i < prototype->count; i++) {
			fputs(i ? ", " : "", text.file);
			put_slot(annotator->values, position, &prototype->parameters[i], text.file);
		}
		fputs(!prototype->has_more ? "" : prototype->count ? ", ..." : "...", text.file);
		return text_close(&text);
	}
	prototype = table_get(&annotator->prototypes, call->function.start);
	if (enters || site->branch != BRANCH_RETURN || !prototype || !prototype->result.bits ||
	    (site->function.start != call->function.start &&
	     site->function.role != ROLE_RETURN_THUNK))
		return NULL;
	put_slot(annotator->values, position, &prototype->result, text_open(&text));
	return text_close(&text);
}

static void take_call(void *context, const struct call *call)
{
	struct annotator *annotator = context;
	struct call copy = *call;
	char *text = call->kind <= CALL_LEAVE ? describe(annotator, call) : NULL;

	copy.values = text ? recording_keep(annotator->recording, bytes_of_text(text)) : NULL;
	free(text);
	annotator->take(annotator->context, &copy);
}

static u64 counted(const struct flow_step *step)
{
	return step->kind == FLOW_BLOCK && step->block->bits == 64 ? step->count : 0;
}

static void count_step(void *context, const struct flow_step *step)
{
	((struct annotator *)context)->done -= (int64_t)counted(step);
}

static void walk_step(void *context, const struct flow_step *step)
{
	struct annotator *annotator = context;
	struct flow_batch batch = { .blocks = { (const struct block **)&step->block, 1 } };
	struct flow_step whole = *step;

	if (step->kind == FLOW_BLOCK && step->count == step->block->count) {
		whole.kind = FLOW_BLOCKS;
		whole.first = 0;
		whole.length = 1;
	}
	walker_take(annotator->walker, &batch, &whole);
	annotator->done += (int64_t)counted(step);
}

static void decode(struct annotator *annotator, const struct stream *part, size_t start,
		   flow_fn take)
{
	struct image *image = image_create(annotator->recording, part);

	flow_decode(annotator->recording, part, start, image, take, annotator);
	image_destroy(image);
}

void calls_with_values(struct recording *recording, const struct stream *stream, u64 limit,
		       call_fn take, void *context)
{
	struct annotator annotator = {
		recording,
		values_recover_own(recording, stream, min_u64(limit, MAX_HISTORY) * STEPS_PER_CALL),
		.take = take, .context = context
	};
	const struct history *history;
	struct stream part = *stream;

	if (!annotator.values) {
		calls_decode(recording, stream, 0, take, context);
		return;
	}
	history = &annotator.values->history;
	for (u32 at = history->threads.items[0].first; at != NO_POSITION;
	     at = history_next(history, at))
		if (history_kind(history, at) == STEP_INSTRUCTION)
			*array_push(&annotator.positions) = at;
	part.trace.size -= min_u64(part.stale_tail_bytes, part.trace.size);
	annotator.done = (int64_t)annotator.positions.count;
	decode(&annotator, &part, history->start, count_step);
	annotator.walker = walker_create(recording, stream, take_call, &annotator);
	decode(&annotator, &part, history->start, walk_step);

	walker_destroy(annotator.walker);
	table_release(&annotator.prototypes, free);
	free(annotator.positions.items);
	values_destroy(annotator.values);
}
