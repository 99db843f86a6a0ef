// SPDX-License-Identifier: GPL-2.0
/* The few lines that ptconvert prints for a person. */
#include <signal.h>

#include "base/message.h"
#include "decode/tail.h"
#include "output/summary.h"

#define SHOWN_CALLS 8
/* Enough to reach back past whatever ran between a crash and our stop. */
#define DECODED_CALLS 2000
#define MAX_INDENT 24

struct listing {
	ARRAY(struct call) calls;
};

static void collect(void *context, const struct call *call)
{
	*array_push(&((struct listing *)context)->calls) = *call;
}

static void print_cause(const struct recording *recording, const struct stream *stream, FILE *file)
{
	const struct ptsnap_cause *cause = &recording->cause;
	const char *signal = sigabbrev_np((int)cause->signal);

	if (cause->reason == PTSNAP_REASON_SIGNAL) {
		if (stream->info.tid == cause->tid)
			put_text(stream->comm, file);
		else
			fputs("a thread with no trace", file);
		fprintf(file, " (tid %d) was killed by SIG%s.\n", cause->tid,
			signal ? signal : "?");
	} else if (cause->reason == PTSNAP_REASON_PANIC || cause->reason == PTSNAP_REASON_OOPS) {
		fprintf(file, "The kernel %s on CPU %d, in task %d.\n",
			cause->reason == PTSNAP_REASON_PANIC ? "panicked" : "oopsed", cause->cpu,
			cause->tid);
	}
}

/* After the function that we probed come only the probe and our own stop. */
static void cut_at_hook(struct listing *listing, const struct ptsnap_stop *stop)
{
	for (size_t i = listing->calls.count; stop->hook == PTSNAP_HOOK_PROBE && i--;) {
		const struct call *call = &listing->calls.items[i];

		if (call->kind == CALL_ENTER && stop->address >= call->function.start &&
		    stop->address < call->function.end) {
			listing->calls.count = i + 1;
			return;
		}
	}
}

static void print_calls(const struct listing *listing, FILE *file)
{
	const struct call *calls = listing->calls.items;
	size_t count = listing->calls.count;
	u32 outermost = UINT32_MAX;

	array_for_each(call, &listing->calls)
		if (call->kind != CALL_GAP)
			outermost = min_u64(outermost, call->depth);

	for (size_t i = 0; i < count; i++) {
		bool is_leaf = i + 1 < count && calls[i + 1].kind == CALL_LEAVE;
		char *label;

		if (calls[i].kind == CALL_GAP) {
			fputs("  (a gap)\n", file);
			continue;
		}
		fprintf(file, "%*s", 2 + 2 * (int)min_u64(calls[i].depth - outermost, MAX_INDENT),
			"");
		label = function_label(&calls[i].function);
		if (calls[i].kind == CALL_LEAVE) {
			fputs("} /* ", file);
			put_text(label, file);
			fputs(" */\n", file);
		} else {
			put_text(label, file);
			fputs(is_leaf ? "();\n" : "() {\n", file);
			i += is_leaf;
		}
		free(label);
	}
}

static void print_last_calls(struct recording *recording, const struct stream *stream, FILE *file)
{
	struct tail decoded = { .limit = DECODED_CALLS }, shown = { .limit = SHOWN_CALLS };
	struct listing listing = {};

	tail_decode(&decoded, recording, stream);
	tail_replay(&decoded, collect, &listing);
	cut_at_hook(&listing, &stream->stop);
	/* A CPU runs many tasks; the last is the one that matters. */
	array_for_each(call, &listing.calls)
		if (call->tid == listing.calls.items[listing.calls.count - 1].tid)
			tail_take(&shown, call);

	listing.calls.count = 0;
	tail_replay(&shown, collect, &listing);
	if (listing.calls.count)
		fprintf(file, "The last calls of %s, inside their callers:\n", stream->name);
	print_calls(&listing, file);

	tail_release(&decoded);
	tail_release(&shown);
	free(listing.calls.items);
}

void summary_print(struct recording *recording, FILE *file)
{
	const struct stream *first = recording->streams.count ? recording->streams.items[0] : NULL;

	if (!first)
		return;
	print_cause(recording, first, file);
	if (first->trace.size)
		print_last_calls(recording, first, file);
}
