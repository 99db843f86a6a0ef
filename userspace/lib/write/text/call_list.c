// SPDX-License-Identifier: GPL-2.0
/* "ptconvert calls": an indented tree, each line with its time and, at a return, its duration. */
#include "base/message.h"
#include "calls/calls.h"
#include "calls/last_calls.h"
#include "recording/clock.h"
#include "write/text/listing.h"

#define TIME_WIDTH 16
#define DURATION_WIDTH 14
#define UNIT " us  "
#define PREFIX_WIDTH (TIME_WIDTH + DURATION_WIDTH + sizeof(UNIT) - 1)
#define MAX_DEPTH 100

/* Indentation is written this many spaces at a time, and what is too much is overwritten. */
#define INDENT_STEP 32
#define MAX_PREFIX (PREFIX_WIDTH + (size_t)2 * MAX_DEPTH + INDENT_STEP)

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
	memcpy(at + TIME_WIDTH, leave ? duration_of(tree, leave) : tree->spaces,
	       PREFIX_WIDTH - TIME_WIDTH);
	for (size_t done = 0; done < (size_t)2 * depth; done += INDENT_STEP)
		memset(at + PREFIX_WIDTH + done, ' ', INDENT_STEP);
	listing->used += PREFIX_WIDTH + (size_t)2 * depth;

	listing_put(listing, before, strlen(before));
	listing_put(listing, label->data, label->size);
	listing_put(listing, after, strlen(after));
}

static void put_entered(struct tree *tree)
{
	if (tree->has_entered && tree->entered.resumed)
		put_line(tree, &tree->entered, NULL, "", "() { /* resumed */\n");
	else if (tree->has_entered)
		put_line(tree, &tree->entered, NULL, "", "() {\n");
	tree->has_entered = false;
}

static void print_call(void *context, const struct call *call)
{
	struct tree *tree = context;

	if (call->kind != CALL_GAP && !listing_wants(tree->listing, call->tid))
		return;
	if (call->kind == CALL_LEAVE && tree->has_entered && tree->entered.tid == call->tid) {
		if (tree->entered.resumed)
			put_line(tree, &tree->entered, call, "", "(); /* resumed */\n");
		else
			put_line(tree, &tree->entered, call, "", "();\n");
		tree->has_entered = false;
		return;
	}
	put_entered(tree);
	if (call->kind == CALL_ENTER) {
		tree->entered = *call;
		tree->has_entered = true;
	} else if (call->kind == CALL_LEAVE) {
		put_line(tree, call, call, "} /* ", " */\n");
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

void listing_calls(struct listing *listing, u64 limit)
{
	struct last_calls last = { .limit = limit,
				   .only_tid = listing->tid >= 0,
				   .tid = listing->tid };
	struct tree tree = { listing };

	memset(tree.time, ' ', sizeof(tree.time));
	memset(tree.spaces, ' ', sizeof(tree.spaces));
	put_fixed(tree.duration, DURATION_WIDTH, 0, 3);
	memcpy(tree.duration + DURATION_WIDTH, UNIT, sizeof(UNIT) - 1);
	memcpy(tree.no_time, tree.duration, sizeof(tree.no_time));
	if (limit) {
		last_calls_decode(&last, listing->recording, listing->stream);
		tree.outermost = UINT32_MAX;
		last_calls_replay(&last, find_outermost, &tree);
		last_calls_replay(&last, print_call, &tree);
		last_calls_release(&last);
	} else {
		calls_decode(listing->recording, listing->stream, 0, print_call, &tree);
	}
	put_entered(&tree);
	listing_flush(listing);
	table_release(&tree.labels, destroy_label);
}
