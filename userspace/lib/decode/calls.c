// SPDX-License-Identifier: GPL-2.0
/*
 * From executed blocks to calls and returns.  A branch takes effect when the
 * next block shows where it went, and thunks on the way there are seen through.
 */
#include "clock.h"
#include "decode/calls.h"
#include "decode/flow.h"
#include "decode/stack.h"

#define DIRECT_CALL_SIZE 5

/* The branch whose target we have yet to see. */
struct pending {
	enum branch branch;
	u64 site;
	bool called_within; /* the last call went to the middle of its own function */
};

/* One that an interrupt caught in a thunk, at @address. */
struct suspended {
	u64 address;
	struct pending pending;
};

struct walker {
	const struct recording *recording;
	const struct stream *stream;
	struct image *image;
	u64 tsc;
	call_fn take;
	void *context;

	ARRAY(struct stack *) stacks; /* a CPU runs many tasks */
	struct stack *stack; /* NULL until the time, and so the task, is known */
	size_t program;

	struct pending pending;
	ARRAY(struct suspended) suspended;
	struct function running; /* the last block's, which may be a thunk */
	u64 address; /* the last one reached */
	bool paused;
	const char *problem; /* of the gap that we are in */
};

static u64 now(const struct walker *walker)
{
	return clock_time(&walker->recording->clock, walker->tsc);
}

static void use_stack(struct walker *walker, int tid)
{
	array_for_each(stack, &walker->stacks) {
		walker->stack = *stack;
		if ((*stack)->tid == tid)
			return;
	}
	walker->stack = xzalloc(sizeof(struct stack));
	*walker->stack = (struct stack){
		.tid = tid,
		.tsc = &walker->tsc,
		.take = walker->take,
		.context = walker->context,
	};
	*array_push(&walker->stacks) = walker->stack;
}

/* How many of the CPU's task switches came by @time. */
static size_t switches_by(const struct stream *stream, u64 time)
{
	size_t low = 0, high = stream->switches.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (stream->switches.items[middle].time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Returns -1 if that is not known. */
static int running_task(const struct walker *walker)
{
	const struct stream *stream = walker->stream;
	size_t past = switches_by(stream, now(walker));

	if (!stream_is_cpu(stream))
		return stream->info.tid;
	if (past)
		return stream->switches.items[past - 1].to;
	if (stream->switches.count)
		return stream->switches_wrapped ? -1 : stream->switches.items[0].from;
	return stream->stop.hook ? stream->stop.tid : -1;
}

/* A switch is recorded just before it happens, and PT's clock lags a little. */
static int next_task(const struct walker *walker)
{
	const struct task_switch *switches = walker->stream->switches.items;
	u64 time = now(walker);
	size_t past = switches_by(walker->stream, time);

	if (past < walker->stream->switches.count && switches[past].from == walker->stack->tid &&
	    (!past || switches[past - 1].to == walker->stack->tid))
		return switches[past].to;
	return running_task(walker);
}

static void switch_task(struct walker *walker, u64 address, const struct function *function)
{
	stack_leave_call(walker->stack);
	use_stack(walker, next_task(walker));
	/* Unless it has run on another CPU since, it left off right here. */
	if (stack_top(walker->stack)->start != function->start) {
		stack_unwind(walker->stack, 0);
		walker->stack->base = (struct function){};
		stack_jump(walker->stack, address, function);
	}
}

static void take_call(struct walker *walker, u64 address, const struct function *function)
{
	/* A retpoline, RSB stuffing, or code that reads its own address. */
	if (address - walker->pending.site == DIRECT_CALL_SIZE ||
	    (function->name && function->start == walker->running.start &&
	     address != function->start))
		walker->pending.called_within = address != function->start || !function->name;
	if (!walker->pending.called_within)
		stack_push(walker->stack, FRAME_CALL, walker->pending.site, function);
}

static void take_branch(struct walker *walker, u64 address, const struct function *function)
{
	enum branch branch = walker->pending.branch;

	/* The return of a retpoline that was compiled inline. */
	if (branch == BRANCH_RETURN && walker->pending.called_within && function->name &&
	    address == function->start)
		branch = BRANCH_JUMP;
	walker->pending.called_within = false;

	if (branch == BRANCH_CALL)
		take_call(walker, address, function);
	else if (branch == BRANCH_FAR_RETURN)
		stack_far_return(walker->stack, address, function);
	else if (branch != BRANCH_RETURN)
		stack_jump(walker->stack, address, function);
	else if (stack_top(walker->stack)->role == ROLE_TASK_SWITCH)
		switch_task(walker, address, function);
	else
		stack_return(walker->stack, address, function);
	walker->pending.branch = BRANCH_NONE;
}

static bool is_thunk(const struct function *function)
{
	return function->role == ROLE_JUMP_THUNK || function->role == ROLE_RETURN_THUNK;
}

/* After a pause a thread may be in a new program, and a CPU in another task. */
static void take_up(struct walker *walker)
{
	const struct space *space = walker->stream->space;
	size_t program = space ? space_program(space, now(walker)) : 0;

	if (walker->stack && program != walker->program) {
		stack_unwind(walker->stack, 0);
		walker->stack->base = (struct function){};
		walker->pending.branch = BRANCH_NONE;
	}
	walker->program = program;
	walker->running = (struct function){};
	walker->paused = false;
	use_stack(walker, running_task(walker));
}

/* Back from an interrupt to a thunk, whose branch can now go on. */
static void resume_thunk(struct walker *walker, u64 address, const struct function *thunk)
{
	stack_far_return(walker->stack, address, thunk);
	walker->pending = (struct pending){};
	for (size_t i = walker->suspended.count; i--;) {
		if (walker->suspended.items[i].address == address) {
			walker->pending = walker->suspended.items[i].pending;
			walker->suspended.count = i;
			break;
		}
	}
}

static void arrive(struct walker *walker, u64 address)
{
	struct function function;

	if (walker->paused)
		take_up(walker);
	walker->address = address;
	function = walker->running;
	if (address < function.start || address >= function.end)
		function = image_function(walker->image, address);
	else if (walker->pending.branch <= BRANCH_JUMP)
		return;

	if (!is_thunk(&function))
		take_branch(walker, address, &function);
	else if (walker->pending.branch == BRANCH_FAR_RETURN)
		resume_thunk(walker, address, &function);
	walker->running = function;
}

static void depart(struct walker *walker, const struct flow_step *block)
{
	if (!is_thunk(&walker->running)) {
		walker->pending.branch = block->branch;
		walker->pending.site = block->last;
	} else if (block->branch == BRANCH_CALL) {
		walker->pending.called_within = walker->running.role == ROLE_JUMP_THUNK;
	} else if (block->branch == BRANCH_RETURN) {
		/* In a retpoline it is the jump; else it undoes a call or ends a jump. */
		if (!walker->pending.called_within)
			walker->pending.branch = walker->pending.branch == BRANCH_CALL ?
							 BRANCH_JUMP :
							 BRANCH_RETURN;
		walker->pending.called_within = false;
	}
}

static void take_interrupt(struct walker *walker, u64 address)
{
	if (is_thunk(&walker->running))
		*array_push(&walker->suspended) = (struct suspended){ walker->address,
								      walker->pending };
	walker->pending = (struct pending){};
	walker->running = image_function(walker->image, address);
	stack_push(walker->stack, FRAME_INTERRUPT, 0, &walker->running);
}

static void take_pause(struct walker *walker)
{
	/* A return to user mode ends all that the task was doing in the kernel. */
	if (walker->stack && walker->pending.branch == BRANCH_FAR_RETURN) {
		stack_unwind(walker->stack, 0);
		walker->stack->base = (struct function){};
		walker->pending = (struct pending){};
	}
	walker->paused = true;
}

/* We cannot know what returned meanwhile, so every stack starts afresh. */
static void take_gap(struct walker *walker, const char *problem)
{
	const struct call gap = {
		.kind = CALL_GAP,
		.tid = running_task(walker),
		.tsc = walker->tsc,
		.problem = problem,
	};

	if (problem != walker->problem)
		walker->take(walker->context, &gap);
	walker->problem = problem;
	array_for_each(stack, &walker->stacks) {
		(*stack)->frames.count = 0;
		(*stack)->base = (struct function){};
	}
	walker->pending = (struct pending){};
	walker->suspended.count = 0;
	walker->paused = true;
}

static void take_step(void *context, const struct flow_step *step)
{
	struct walker *walker = context;

	walker->tsc = step->tsc;
	switch (step->kind) {
	case FLOW_BLOCK:
		walker->problem = NULL;
		arrive(walker, step->address);
		depart(walker, step);
		break;
	case FLOW_REACHED:
		arrive(walker, step->address);
		if (!is_thunk(&walker->running))
			walker->pending.branch = BRANCH_NONE;
		break;
	case FLOW_INTERRUPT:
		take_interrupt(walker, step->address);
		break;
	case FLOW_PAUSED:
		take_pause(walker);
		break;
	case FLOW_GAP:
		take_gap(walker, step->problem);
		break;
	}
}

void calls_decode(struct recording *recording, const struct stream *stream, size_t offset,
		  call_fn take, void *context)
{
	struct walker walker = {
		.recording = recording,
		.stream = stream,
		.image = image_create(recording, stream),
		.take = take,
		.context = context,
		.paused = true,
	};

	flow_decode(recording, stream, offset, walker.image, take_step, &walker);
	array_for_each(stack, &walker.stacks) {
		free((*stack)->frames.items);
		free(*stack);
	}
	free(walker.stacks.items);
	free(walker.suspended.items);
	image_destroy(walker.image);
}
