// SPDX-License-Identifier: GPL-2.0
/* Each stream becomes one CPU of a trace.dat buffer, with events for its calls and returns. */
#include <ctype.h>

#include "base/message.h"
#include "base/parallel.h"
#include "base/table.h"
#include "calls/calls.h"
#include "calls/last_calls.h"
#include "format/ftrace_pages.h"
#include "recording/clock.h"
#include "write/common/synthetic_events.h"
#include "write/ftrace/function_graph.h"

/*
 * trace.dat has one symbol table for all processes.  A function whose address another has taken
 * gets an alias: that address with a number in its top bits.
 */
#define ALIAS_SHIFT 57
#define MAX_ALIASES 63

/* How many shortened streams are named on stderr; the rest are only counted. */
#define MAX_TOLD 4

struct known_function {
	const char *name;
	const struct binary *binary;
};

struct graph {
	struct recording *recording;
	struct ptsnap_clock clock;
	struct graph_events events;
	struct graph_names *names;
	struct table known; /* struct known_function, by its address in trace.dat */
	const struct stream *stream;
	struct page_writer pages;
	char *omission_note; /* to be written before the stream's first event, or NULL */
};

/* A name in kallsyms must be one word, which "std::map<int, long>" is not. */
static void remove_spaces(char *label)
{
	char *to = label;

	for (const char *from = label; *from; from++) {
		if (*from != ' ')
			*to++ = *from;
		else if (from > label && isalnum((u8)from[-1]) && isalpha((u8)from[1]))
			*to++ = '_';
	}
	*to = '\0';
}

/* Returns the address under which trace.dat's symbols name @function, adding one if needed. */
static u64 register_function(struct graph *graph, const struct function *function)
{
	const struct known_function self = { function->name, function->binary }, *known;
	u64 address = function->start;
	char *label;

	if (function->name && is_kernel_address(address))
		return address;
	for (u64 alias = 1; (known = table_get(&graph->known, address)); alias++) {
		if ((known->name == self.name && known->binary == self.binary) ||
		    alias > MAX_ALIASES)
			return address;
		address = function->start ^ alias << ALIAS_SHIFT;
	}
	table_put(&graph->known, address, xmemdup(&self, sizeof(self)));
	label = function_marked_label(function);
	remove_spaces(label);
	symbols_add(&graph->names->functions, address, 't', label);
	free(label);
	return address;
}

static u64 time_of(const struct graph *graph, u64 tsc)
{
	return clock_time(&graph->clock, tsc);
}

static void write_note(struct graph *graph, const struct call *at, const char *text)
{
	u8 event[MAX_EVENT_SIZE];
	struct text safe;

	put_text(text, text_open(&safe));
	ftrace_pages_add_event(&graph->pages, time_of(graph, at->tsc), event,
			       synthetic_encode_note(&graph->events, at->tid, text_close(&safe),
						     event));
	free(safe.data);
}

static void write_gap(struct graph *graph, const struct call *gap)
{
	char *text = xasprintf("gap: %s", gap->problem);

	write_note(graph, gap, text);
	if (gap->is_loss)
		flow_miss(graph->recording, graph->stream, gap->problem);
	free(text);
}

static void write_sample(struct graph *graph, const struct call *call)
{
	char *text = xasprintf("sample: %s, at 0x%" PRIx64, call->sample->event,
			       call->sample->address);

	write_note(graph, call, text);
	free(text);
}

static void write_call(void *context, const struct call *call)
{
	struct graph *graph = context;
	u64 time = time_of(graph, call->tsc);
	u8 event[MAX_EVENT_SIZE];

	set_add(&graph->names->tids, call->tid);
	if (graph->omission_note)
		write_note(graph, call, graph->omission_note);
	free(graph->omission_note);
	graph->omission_note = NULL;

	if (call->kind == CALL_GAP)
		write_gap(graph, call);
	else if (call->kind == CALL_SAMPLE)
		write_sample(graph, call);
	else
		ftrace_pages_add_event(
			&graph->pages, time, event,
			synthetic_encode_call(&graph->events, call,
					      register_function(graph, &call->function),
					      time_of(graph, call->enter_tsc), time, event));
}

static char *describe_omission(const struct last_calls *last, const struct stream *stream)
{
	if (!last->skipped)
		return xasprintf("%s: kept its last %" PRIu64
				 " calls and their callers, and left out %" PRIu64 " earlier ones",
				 stream->name, last->kept, last->dropped);
	return xasprintf("%s: kept its last %" PRIu64
			 " calls and their callers, and left out %" PRIu64
			 " earlier ones and all in the first %zu of %zu KiB of trace",
			 stream->name, last->kept, last->dropped, last->skipped >> 10,
			 stream->trace.size >> 10);
}

/* Returns whether earlier calls were left out.  With @tell, that is also said on stderr. */
static bool write_last_calls(struct graph *graph, const struct last_calls *last, bool tell)
{
	if (last->dropped)
		graph->omission_note = describe_omission(last, graph->stream);
	if (last->dropped && tell)
		complain("%s; --all keeps all", graph->omission_note);
	last_calls_replay(last, write_call, graph);
	return last->dropped;
}

/* Some consecutive streams, whose last calls are decoded in parallel. */
struct batch {
	struct recording *recording;
	struct stream **streams;
	struct last_calls *last_calls;
};

static void decode_last_calls(void *context, size_t index)
{
	struct batch *batch = context;

	last_calls_decode(&batch->last_calls[index], batch->recording, batch->streams[index]);
}

/* A thread has no one CPU, so each is written as a CPU of its own, from this number on. */
static u32 first_unused_cpu(const struct recording *recording)
{
	u32 thread_cpu = 0;

	array_for_each(stream, &recording->streams)
		if (stream_is_cpu(*stream))
			thread_cpu = max_u64(thread_cpu, (*stream)->info.cpu + 1);
	return thread_cpu;
}

void function_graph_write(struct datfile *dat, struct recording *recording, const char *clock,
			  u64 limit, struct graph_names *names)
{
	struct graph graph = { .recording = recording,
			       .clock = clock_named(&recording->clock, clock),
			       .names = names };
	size_t shortened = 0, count = recording->streams.count,
	       width = max_u64(2 * parallel_width(), 1);
	struct batch batch = { recording,
			       .last_calls = xzalloc(width * sizeof(struct last_calls)) };
	u32 thread_cpu = first_unused_cpu(recording);

	synthetic_define_graph(&graph.events, recording);
	for (size_t i = 0; i < width; i++)
		batch.last_calls[i].limit = limit;

	for (size_t i = 0; i < count; i++) {
		const struct stream *stream = recording->streams.items[i];

		batch.streams = recording->streams.items + i;
		if (limit && i % width == 0)
			parallel_for(min_u64(width, count - i), decode_last_calls, &batch);
		if (!stream->trace.size)
			continue;
		dat_begin_cpu(dat, stream_is_cpu(stream) ? (u32)stream->info.cpu : thread_cpu++);
		graph.stream = stream;
		graph.pages = (struct page_writer){ .file = dat->file };
		if (limit)
			shortened += write_last_calls(&graph, &batch.last_calls[i % width],
						      shortened < MAX_TOLD);
		else
			calls_decode(recording, stream, 0, write_call, &graph);
		ftrace_pages_flush(&graph.pages);
		last_calls_release(&batch.last_calls[i % width]);
	}
	if (shortened > MAX_TOLD)
		complain("%zu more streams were shortened so, as trace.dat notes",
			 shortened - MAX_TOLD);
	table_release(&graph.known, free);
	free(batch.last_calls);
}
