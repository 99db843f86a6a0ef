// SPDX-License-Identifier: GPL-2.0
/* A listing's buffer, and its notes: the lines in brackets for tasks, gaps and samples. */
#include <stdarg.h>

#include "base/message.h"
#include "decode/flow.h"
#include "recording/task_switches.h"
#include "write/text/listing.h"

void listing_flush(struct listing *listing)
{
	fwrite(listing->buffer, 1, listing->used, listing->file);
	listing->used = 0;
}

void listing_note(struct listing *listing, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	listing_flush(listing);
	putc('[', listing->file);
	put_text(text, listing->file);
	fputs("]\n", listing->file);
	free(text);
}

void listing_switch(struct listing *listing, int tid)
{
	if (tid == listing->last_tid)
		return;
	listing->last_tid = tid;
	if (stream_is_cpu(listing->stream) && tid >= 0)
		listing_note(listing, "task %d: %s", tid,
			     task_find_name(listing->recording, tid) ?: "?");
}

void listing_gap(struct listing *listing, const char *problem, bool is_loss)
{
	listing_note(listing, "gap: %s",
		     binaries_brief_problem(&listing->recording->binaries, problem));
	if (is_loss)
		flow_miss(listing->recording, listing->stream, problem);
}

void listing_sample(struct listing *listing, const struct sample *sample)
{
	if (listing_wants(listing, sample->tid))
		listing_note(listing, "sample: %s, tid %d, at 0x%" PRIx64, sample->event,
			     sample->tid, sample->address);
}
