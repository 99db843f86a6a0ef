// SPDX-License-Identifier: GPL-2.0
#include "calls/calls.h"
#include "calls/search.h"

struct open_call {
	u64 levels; /* how many are kept from this one inwards; 0 if it is not kept itself */
	u32 shown; /* how many of the open calls are kept, as far in as this one */
};

struct task {
	ARRAY(struct open_call) open;
};

struct verdict {
	const char *name;
	const struct binary *binary;
	bool matches;
};

/* A pattern may have the name as it is listed, or without the suffix of a clone. */
static bool matches(struct call_filter *filter, const struct function *function)
{
	struct verdict *verdict = table_get(&filter->verdicts, function->start);
	char *label, *name;

	if (verdict && verdict->name == function->name && verdict->binary == function->binary)
		return verdict->matches;
	if (!verdict) {
		verdict = xzalloc(sizeof(*verdict));
		table_put(&filter->verdicts, function->start, verdict);
	}
	label = function_label(function);
	name = function_source_name(function);
	*verdict = (struct verdict){ function->name, function->binary,
				     !strcmp(label, filter->query->function) ||
					     name_matches_any(label, &filter->query->function, 1) ||
					     name_matches_any(name, &filter->query->function, 1) };
	free(label);
	free(name);
	return verdict->matches;
}

static void take_by_function(struct call_filter *filter, const struct call *call)
{
	struct task *task = table_get(&filter->tasks, call->tid);
	struct open_call top = {};
	struct call kept = *call;

	if (!task) {
		task = xzalloc(sizeof(*task));
		table_put(&filter->tasks, call->tid, task);
	}
	if (task->open.count)
		top = task->open.items[task->open.count - 1];
	if (call->kind == CALL_ENTER) {
		top.levels = matches(filter, &call->function) ? filter->query->depth ?: UINT64_MAX :
								top.levels - !!top.levels;
		top.shown += !!top.levels;
		*array_push(&task->open) = top;
	} else if (call->kind == CALL_LEAVE) {
		task->open.count -= !!task->open.count;
	}
	kept.depth = top.shown - 1;
	if (top.levels)
		filter->take(filter->context, &kept);
}

static void forget_open_calls(void *task)
{
	((struct task *)task)->open.count = 0;
}

void call_filter_take(void *context, const struct call *call)
{
	struct call_filter *filter = context;
	const struct call_query *query = filter->query;

	if (call->kind == CALL_GAP) {
		table_for_each(&filter->tasks, forget_open_calls);
		filter->take(filter->context, call);
	} else if (query->tid >= 0 && call->tid != query->tid) {
		return;
	} else if (query->function) {
		take_by_function(filter, call);
	} else if (!query->depth || call->depth < query->depth || call->kind == CALL_SAMPLE) {
		filter->take(filter->context, call);
	}
}

static void destroy_task(void *task)
{
	free(((struct task *)task)->open.items);
	free(task);
}

void call_filter_release(struct call_filter *filter)
{
	table_release(&filter->tasks, destroy_task);
	table_release(&filter->verdicts, free);
}

void calls_search(struct recording *recording, const struct stream *stream,
		  const struct call_query *query, call_fn take, void *context)
{
	struct call_filter filter = { query, take, context };

	if (query->source)
		query->source(recording, stream,
			      query->function || query->depth || query->tid >= 0 ? 0 : query->limit,
			      call_filter_take, &filter);
	else if (query->tid < 0 && !query->function && !query->depth)
		calls_decode(recording, stream, 0, take, context);
	else
		calls_decode(recording, stream, 0, call_filter_take, &filter);
	call_filter_release(&filter);
}

void calls_search_last(struct recording *recording, const struct stream *stream,
		       const struct call_query *query, struct last_calls *last)
{
	*last = (struct last_calls){ query->limit, query->tid >= 0, query->tid };
	/* The end of a trace does not show how deep it is, or within which function. */
	if (query->function || query->depth || query->source)
		calls_search(recording, stream, query, last_calls_take, last);
	else
		last_calls_decode(last, recording, stream);
}
