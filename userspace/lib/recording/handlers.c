// SPDX-License-Identifier: GPL-2.0
/*
 * The module takes a handler to be running while its signal frame is intact, above the stack
 * pointer.  But a handler may have returned long ago, and a later function's large, unused
 * buffer may cover that frame.  Unwinding tells: a running handler is among the callers.
 */
#include "recording/handlers.h"
#include "recording/saved_stack.h"

/* Do the callers of @thread pass over the signal frame at @frame?  False if that is unknown. */
static bool passes_over(struct recording *recording, const struct stream *stream,
			const struct thread_state *thread, u64 frame)
{
	const struct saved_stack *stack = saved_stack_of(recording, stream, thread);
	/* A handler's return address is the first word of its signal frame. */
	u64 handler_end = frame + sizeof(u64);

	array_for_each(caller, &stack->frames)
		if (caller->sp >= handler_end)
			return caller->sp > handler_end;
	return false;
}

static void check_stream(struct recording *recording, struct stream *stream,
			 struct thread_state thread)
{
	for (size_t i = stream->kept.count; i--;) {
		struct ptsnap_kept *info = &stream->kept.items[i].info;

		if (info->reason != PTSNAP_KEPT_SIGNAL || !info->frame ||
		    (info->flags & PTSNAP_KEPT_32BIT))
			continue;
		if (!(info->flags & PTSNAP_KEPT_RETURNED) &&
		    passes_over(recording, stream, &thread, info->frame))
			info->reason = PTSNAP_KEPT_NONE;
		else
			thread = recording_kept_thread(stream, &stream->kept.items[i]);
		/* An extract has the verdict, but not what it would take to check again. */
		info->frame = 0;
	}
}

void handlers_check(struct recording *recording)
{
	array_for_each(stream, &recording->streams) {
		const struct thread_state *thread = (*stream)->kept.count ?
							    recording_thread(recording, *stream) :
							    NULL;

		if (thread && (*stream)->space && recording->memory)
			check_stream(recording, *stream, *thread);
	}
}
