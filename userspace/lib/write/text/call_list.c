// SPDX-License-Identifier: GPL-2.0
/* "ptconvert calls": an indented tree, each line with its time and, at a return, its duration. */
#include "base/message.h"
#include "calls/merge.h"
#include "decode/flow.h"
#include "recording/clock.h"
#include "write/text/listing.h"

#define TIME_WIDTH 16
#define DURATION_WIDTH 14
#define UNIT " us  "
#define PREFIX_WIDTH (TIME_WIDTH + DURATION_WIDTH + sizeof(UNIT) - 1)
#define MAX_DEPTH 100
#define PRESUMED " /* presumed */"

/* A merged listing has a column for the stream, and on a CPU for the task. */
#define OWNER_WIDTH 12
#define MAX_OWNER 64

/* Indentation is written this many spaces at a time, and what is too much is overwritten. */
#define INDENT_STEP 32
#define MAX_PREFIX (PREFIX_WIDTH + MAX_OWNER + (size_t)2 * MAX_DEPTH + INDENT_STEP)

/* A function's name as it is printed, cached since most functions are called many times. */
struct label {
	const char *name;
	const struct binary *binary;
	struct text text;
};

struct tree {
	struct listing *listing;
	struct table labels; /* struct label, by the function's address */
	struct call entered; /* the last call; held back, since a leaf gets just one line */
	bool has_entered;
	bool has_calls;
	size_t owner_width; /* 0 unless the listing is merged */
	char owner[MAX_OWNER];
	u32 outermost; /* the depth that gets no indentation */
	u64 tsc; /* the time that @time has */
	char time[TIME_WIDTH];
	/* The column of durations, with its unit: the last one, one of 0, and none. */
	char duration[PREFIX_WIDTH - TIME_WIDTH];
	char no_time[PREFIX_WIDTH - TIME_WIDTH];
	char spaces[PREFIX_WIDTH - TIME_WIDTH];
};

static void destroy_label(void *data)
{
	struct label *label = data;

	if (label)
		free(label->text.data);
	free(label);
}

static const struct text *label_of(struct tree *tree, const struct function *function)
{
	struct label *label = table_get(&tree->labels, function->start);
	char *raw;

	if (label && label->name == function->name && label->binary == function->binary)
		return &label->text;
	destroy_label(label);
	label = xzalloc(sizeof(*label));
	*label = (struct label){ function->name, function->binary };
	raw = function_label(function);
	put_text(raw, text_open(&label->text));
	text_close(&label->text);
	free(raw);
	table_put(&tree->labels, function->start, label);
	return &label->text;
}

/* Put @number right-aligned into @field, with a point before its last @decimals digits. */
static void put_fixed(char *field, int width, u64 number, int decimals)
{
	char *at = field + width;

	memset(field, ' ', width);
	for (int digit = 0; at > field + 1 && (number || digit <= decimals);
	     digit++, number /= 10) {
		if (digit == decimals)
			*--at = '.';
		*--at = (char)('0' + number % 10);
	}
}

/* Most lines have the time of the line before, and most calls take no time. */
static void set_time(struct tree *tree, u64 tsc)
{
	const struct ptsnap_clock *clock = &tree->listing->recording->clock;

	tree->tsc = tsc;
	if (clock->mult)
		put_fixed(tree->time, TIME_WIDTH, clock_time(clock, tsc), 9);
}

static const char *duration_of(struct tree *tree, const struct call *leave)
{
	const struct ptsnap_clock *clock = &tree->listing->recording->clock;
	u64 ns;

	if (!clock->mult || !leave->enter_tsc)
		return tree->spaces;
	if (leave->tsc == leave->enter_tsc)
		return tree->no_time;
	ns = clock_time(clock, leave->tsc) - clock_time(clock, leave->enter_tsc);
	put_fixed(tree->duration, DURATION_WIDTH, ns, 3);
	return tree->duration;
}

/* It is inlined so that the copies of @before and @after have constant sizes. */
static inline __attribute__((always_inline)) void put_line(struct tree *tree,
							   const struct call *call,
							   const struct call *leave,
							   const char *before, const char *after)
{
	u32 depth = min_u64(call->depth - min_u64(call->depth, tree->outermost), MAX_DEPTH);
	const struct text *label = label_of(tree, &call->function);
	struct listing *listing = tree->listing;
	char *at;

	if (call->tid != listing->last_tid)
		listing_switch(listing, call->tid);
	if (call->tsc != tree->tsc)
		set_time(tree, call->tsc);
	if (sizeof(listing->buffer) - listing->used < MAX_PREFIX)
		listing_flush(listing);
	at = listing->buffer + listing->used;
	memcpy(at, tree->time, TIME_WIDTH);
	if (tree->owner_width) {
		memcpy(at + TIME_WIDTH, tree->owner, tree->owner_width);
		at += tree->owner_width;
		listing->used += tree->owner_width;
	}
	memcpy(at + TIME_WIDTH, leave ? duration_of(tree, leave) : tree->spaces,
	       PREFIX_WIDTH - TIME_WIDTH);
	for (size_t done = 0; done < (size_t)2 * depth; done += INDENT_STEP)
		memset(at + PREFIX_WIDTH + done, ' ', INDENT_STEP);
	listing->used += PREFIX_WIDTH + (size_t)2 * depth;

	listing_put(listing, before, strlen(before));
	listing_put(listing, label->data, label->size);
	listing_put(listing, after, strlen(after));
	if (call->function.presumed && call->kind == CALL_ENTER)
		listing_put(listing, PRESUMED, strlen(PRESUMED));
	listing_put(listing, "\n", 1);
}

/* Print the line of a call or of a return that has values.  @enter or @leave may be NULL. */
static void put_with_values(struct tree *tree, const struct call *enter, const struct call *leave)
{
	struct text rest;

	text_open(&rest);
	putc(enter ? '(' : ' ', rest.file);
	put_text(!enter ? "*/" : enter->values ?: "", rest.file);
	fputs(enter ? ")" : "", rest.file);
	if (leave && leave->values) {
		fputs(" = ", rest.file);
		put_text(leave->values, rest.file);
	}
	fputs(!leave ? " {" : enter ? ";" : "", rest.file);
	put_line(tree, enter ?: leave, leave, enter ? "" : "} /* ", text_close(&rest));
	free(rest.data);
}

static void put_entered(struct tree *tree)
{
	if (tree->has_entered && tree->entered.resumed)
		put_line(tree, &tree->entered, NULL, "", "() { /* resumed */");
	else if (tree->has_entered && tree->entered.values)
		put_with_values(tree, &tree->entered, NULL);
	else if (tree->has_entered)
		put_line(tree, &tree->entered, NULL, "", "() {");
	tree->has_entered = false;
}

static void print_call(void *context, const struct call *call)
{
	struct tree *tree = context;

	if (call->kind == CALL_LEAVE && tree->has_entered && tree->entered.tid == call->tid) {
		if (tree->entered.resumed)
			put_line(tree, &tree->entered, call, "", "(); /* resumed */");
		else if (tree->entered.values || call->values)
			put_with_values(tree, &tree->entered, call);
		else
			put_line(tree, &tree->entered, call, "", "();");
		tree->has_entered = false;
		return;
	}
	put_entered(tree);
	if (call->kind == CALL_ENTER) {
		tree->entered = *call;
		tree->has_entered = tree->has_calls = true;
	} else if (call->kind == CALL_LEAVE && call->values) {
		put_with_values(tree, NULL, call);
	} else if (call->kind == CALL_LEAVE) {
		put_line(tree, call, call, "} /* ", " */");
	} else if (call->kind == CALL_GAP) {
		listing_gap(tree->listing, call->problem, call->is_loss);
	} else {
		listing_sample(tree->listing, call->sample);
	}
}

static void find_outermost(void *context, const struct call *call)
{
	struct tree *tree = context;

	if (call->kind == CALL_ENTER || call->kind == CALL_LEAVE)
		tree->outermost = min_u64(tree->outermost, call->depth);
}

static void begin_tree(struct tree *tree, struct listing *listing)
{
	*tree = (struct tree){ listing };
	memset(tree->time, ' ', sizeof(tree->time));
	memset(tree->spaces, ' ', sizeof(tree->spaces));
	put_fixed(tree->duration, DURATION_WIDTH, 0, 3);
	memcpy(tree->duration + DURATION_WIDTH, UNIT, sizeof(UNIT) - 1);
	memcpy(tree->no_time, tree->duration, sizeof(tree->no_time));
}

static bool end_tree(struct tree *tree)
{
	put_entered(tree);
	listing_flush(tree->listing);
	table_release(&tree->labels, destroy_label);
	return tree->has_calls;
}

bool listing_calls(struct listing *listing, const struct call_query *query)
{
	struct last_calls last;
	struct tree tree;

	begin_tree(&tree, listing);
	if (query->limit) {
		calls_search_last(listing->recording, listing->stream, query, &last);
		tree.outermost = UINT32_MAX;
		last_calls_replay(&last, find_outermost, &tree);
		last_calls_replay(&last, print_call, &tree);
		last_calls_release(&last);
	} else {
		calls_search(listing->recording, listing->stream, query, print_call, &tree);
	}
	return end_tree(&tree);
}

/* Fill in the column that names @stream, and the task @tid if that is a CPU's. */
static void set_owner(struct tree *tree, const struct stream *stream, int tid)
{
	bool has_task = stream_is_cpu(stream) && tid >= 0;
	char *name = has_task ? xasprintf("%s/%d", stream->name, tid) : xstrdup(stream->name);

	tree->owner_width = snprintf(tree->owner, sizeof(tree->owner), "  %-*s", OWNER_WIDTH, name);
	tree->listing->stream = stream;
	tree->listing->last_tid = tid;
	free(name);
}

static void print_merged_call(void *context, const struct stream *stream, const struct call *call)
{
	struct tree *tree = context;
	struct listing *listing = tree->listing;

	if (stream != listing->stream || call->tid != listing->last_tid) {
		put_entered(tree);
		set_owner(tree, stream, call->tid);
	}
	if (call->kind != CALL_GAP) {
		print_call(tree, call);
		return;
	}
	put_entered(tree);
	listing_note(listing, "gap in %s: %s", stream->name,
		     binaries_brief_problem(&listing->recording->binaries, call->problem));
	if (call->is_loss)
		flow_miss(listing->recording, stream, call->problem);
}

bool listing_merged_calls(struct listing *listing, const struct stream *const *streams,
			  size_t count, const struct call_query *query)
{
	struct tree tree;

	begin_tree(&tree, listing);
	listing->stream = NULL;
	calls_merge(listing->recording, streams, count, query, print_merged_call, &tree);
	return end_tree(&tree);
}
