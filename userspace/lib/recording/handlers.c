// SPDX-License-Identifier: GPL-2.0
/*
 * The module takes a handler to be running while its signal frame is intact, above the stack
 * pointer.  But a handler may have returned long ago, and a later function's large, unused
 * buffer may cover that frame.  Unwinding tells: a running handler is among the callers.
 */
#include "binary/locate.h"
#include "binary/unwind.h"
#include "recording/handlers.h"

#define MAX_FRAMES 1024
#define REGISTER_SP 4
#define REGISTER_BP 5

/* Do the callers of @state pass over the signal frame at @frame?  False if that is unknown. */
static bool passes_over(struct recording *recording, const struct space *space,
			struct unwind_state state, u64 frame)
{
	/* A handler's return address is the first word of its signal frame. */
	u64 handler_end = frame + sizeof(u64);

	for (int depth = 0; depth < MAX_FRAMES && state.sp < handler_end; depth++) {
		u64 address = state.ip - !!depth;
		const struct mapping *mapping = space_find(space, address, TIME_FINAL - 1).mapping;

		if (!mapping || !mapping->binary ||
		    !binary_load(&recording->binaries, mapping->binary) ||
		    !unwind_step(mapping->binary->elf, address - mapping->start + mapping->offset,
				 recording->memory, &state))
			return false;
	}
	return state.sp > handler_end;
}

static void check_stream(struct recording *recording, struct stream *stream,
			 const struct thread_state *thread)
{
	struct unwind_state state = { thread->ip, thread->registers[REGISTER_SP],
				      thread->registers[REGISTER_BP] };

	for (size_t i = stream->kept.count; i--;) {
		struct ptsnap_kept *info = &stream->kept.items[i].info;

		if (info->reason != PTSNAP_KEPT_SIGNAL || !info->frame ||
		    (info->flags & PTSNAP_KEPT_32BIT))
			continue;
		if (!(info->flags & PTSNAP_KEPT_RETURNED) &&
		    passes_over(recording, stream->space, state, info->frame))
			info->reason = PTSNAP_KEPT_NONE;
		else
			state = (struct unwind_state){ info->ip, info->registers[REGISTER_SP],
						       info->registers[REGISTER_BP] };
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
			check_stream(recording, *stream, thread);
	}
}
