// SPDX-License-Identifier: GPL-2.0
#include "calls/calls.h"
#include "report/replay.h"

struct replay {
	const struct watched *watched;
	replay_fn take;
	void *context;
	struct walker *walker;
	struct final_stack final;
	struct table by_name; /* for the address of each name, its entry in @watched or the last */
};

static int role_of(struct replay *replay, const char *name)
{
	const struct watched *entry = table_get(&replay->by_name, (uintptr_t)name);

	if (entry)
		return entry->role;
	for (entry = replay->watched; entry->pattern; entry++)
		if (name_matches_any(name, &entry->pattern, 1))
			break;
	table_put(&replay->by_name, (uintptr_t)name, (void *)entry);
	return entry->role;
}

static void take_call(void *context, const struct call *call)
{
	struct replay *replay = context;

	replay->final.stack = walker_stack(replay->walker);
	replay->take(replay->context, call, role_of(replay, call->function.name), &replay->final);
}

void replay(struct recording *recording, const struct stream *stream, const struct watched *watched,
	    replay_fn take, void *context)
{
	struct replay replay = { watched, take, context, .final = { recording, stream } };
	struct image *image = image_create(recording, stream);
	struct flow *flow;

	replay.walker = walker_create(recording, stream, take_call, &replay);
	flow = flow_create(recording, stream, image, FLOW_CALLS, walker_take_batch, replay.walker);
	flow_run(flow, 0,
		 stream->trace.size - min_u64(stream->stale_tail_bytes, stream->trace.size));
	flow_destroy(flow);
	walker_destroy(replay.walker);
	image_destroy(image);
	table_release(&replay.by_name, NULL);
}
