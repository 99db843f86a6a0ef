// SPDX-License-Identifier: GPL-2.0
/*
 * The "Last calls" of a report: for each call that is still open, the calls that it
 * has completed.  A completed call is one line, whatever it called in turn, and so
 * is a loop of them.
 */
#include "report/recent_calls.h"

#define MAX_LINES 14
#define MAX_LINES_PER_CALLER 5

/* An open call, and the calls that it made which have returned, oldest first. */
struct level {
	const struct function *function; /* NULL at level 0, whose call was not seen */
	ARRAY(const struct function *) returned;
};

struct task {
	ARRAY(struct level)
	levels; /* those past @depth are unused, and keep their memory for reuse */
	size_t depth;
	bool in_gap; /* nothing was called since the last gap */
};

/* Returns the one shared copy of @function, so that calls can be compared by pointer. */
static const struct function *intern(struct call_history *history, const struct function *function)
{
	struct function *copy = table_get(&history->functions, function->start);

	if (copy && copy->name == function->name && copy->binary == function->binary)
		return copy;
	copy = xmemdup(function, sizeof(*function));
	*array_push(&history->copies) = copy;
	table_put(&history->functions, function->start, copy);
	return copy;
}

static void open_level(struct task *task, size_t depth, const struct function *function)
{
	while (task->levels.count <= depth)
		array_push(&task->levels);
	task->levels.items[depth].function = function;
	task->levels.items[depth].returned.count = 0;
	task->depth = depth;
}

static void enter_gap(void *task)
{
	((struct task *)task)->in_gap = true;
}

void recent_calls_take(void *context, const struct call *call)
{
	struct call_history *history = context;
	struct task *task = table_get(&history->tasks, call->tid);
	struct level *levels;

	if (call->kind == CALL_GAP) {
		table_for_each(&history->tasks, enter_gap);
	} else if (call->kind == CALL_ENTER) {
		if (!task) {
			task = xzalloc(sizeof(*task));
			table_put(&history->tasks, call->tid, task);
		}
		if (task->in_gap || !task->levels.count)
			open_level(task, 0, NULL);
		task->in_gap = false;
		open_level(task, task->depth + 1, intern(history, &call->function));
	} else if (call->kind == CALL_LEAVE && task && task->depth) {
		levels = task->levels.items + --task->depth;
		if (!call->was_resolver)
			*array_push(&levels[0].returned) = levels[1].function;
	}
}

/*
 * Find the repeating sequence that covers most of the calls just before @end, and
 * put its length in @length.  Returns how many calls it covers, which is 1 if
 * nothing repeats.
 */
static size_t find_loop(const struct function *const *calls, size_t end, size_t *length)
{
	size_t best = 1;

	*length = 1;
	for (size_t period = 1; period <= MAX_LOOP && 2 * period <= end; period++) {
		size_t covered = period;

		while (covered < end &&
		       calls[end - 1 - covered] == calls[end - 1 - covered + period])
			covered++;
		if (covered >= 2 * period && covered > best) {
			best = covered;
			*length = period;
		}
	}
	return best;
}

static struct recent_call *add_line(struct recent_calls *calls, size_t depth,
				    const struct function *const *functions, size_t count)
{
	struct recent_call *line = array_push(&calls->lines);

	*line = (struct recent_call){ .depth = depth, .repeats = 1, .count = count };
	for (size_t i = 0; i < count; i++)
		line->functions[i] = *functions[i];
	return line;
}

/* Add lines for the calls that @level has completed, newest first. */
static void list_returned(struct recent_calls *calls, const struct level *level, size_t depth)
{
	size_t limit = min_u64(calls->lines.count + MAX_LINES_PER_CALLER, MAX_LINES - 2);
	const struct function *const *returned = level->returned.items;
	size_t end = level->returned.count, length, covered;

	for (; end && calls->lines.count < limit; end -= covered) {
		covered = find_loop(returned, end, &length);
		/* The loop's last round may be incomplete. */
		if (covered % length)
			add_line(calls, depth, returned + end - covered % length, covered % length);
		add_line(calls, depth, returned + end - covered, length)->repeats = covered /
										    length;
	}
	if (end)
		add_line(calls, depth, NULL, 0);
}

static size_t count_open(const struct recent_calls *calls, const struct function *function)
{
	size_t count = 0;

	array_for_each(line, &calls->lines)
		count += line->open && function && line->functions->start == function->start;
	return count;
}

void recent_calls_list(struct call_history *history, int tid, size_t floor, size_t depth,
		       struct recent_calls *calls)
{
	const struct task *task = table_get(&history->tasks, tid);
	struct recent_call *lines, swapped;
	size_t count;

	if (!task)
		return;
	calls->before_gap = task->in_gap;
	depth = task->in_gap ? task->depth : min_u64(depth, task->depth);
	do {
		const struct level *level = &task->levels.items[depth];

		/* Of the call that leads on to a crash's aftermath, only the name is shown. */
		if (!calls->lines.count && calls->shows_callee && depth < task->depth)
			add_line(calls, depth, &level[1].function, 1)->open = true;
		list_returned(calls, level, depth);
		if (depth)
			add_line(calls, depth - 1, &level->function, 1)->open = true;
		/* Two rounds of a recursion say as much as ten. */
		if (count_open(calls, level->function) > 2)
			break;
		/* What ran before main() is the same in every program. */
		if (level->function && !strcmp(level->function->name ?: "", "main"))
			break;
	} while (depth-- > floor && calls->lines.count < MAX_LINES - 2);

	/* Put the oldest line first, and count depths from it. */
	lines = calls->lines.items;
	count = calls->lines.count;
	for (size_t i = 0; i < count / 2; i++) {
		swapped = lines[i];
		lines[i] = lines[count - 1 - i];
		lines[count - 1 - i] = swapped;
	}
	for (size_t i = count; i--;)
		lines[i].depth -= lines[0].depth;
}

static void destroy_task(void *data)
{
	struct task *task = data;

	array_for_each(level, &task->levels)
		free(level->returned.items);
	free(task->levels.items);
	free(task);
}

void recent_calls_release(struct call_history *history)
{
	table_release(&history->tasks, destroy_task);
	table_release(&history->functions, NULL);
	array_for_each(copy, &history->copies)
		free(*copy);
	free(history->copies.items);
}
