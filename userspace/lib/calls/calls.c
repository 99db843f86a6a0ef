// SPDX-License-Identifier: GPL-2.0
/*
 * From executed blocks to calls and returns.  A branch takes effect when the
 * next block shows where it went, and thunks on the way there are seen through.
 */
#include "calls/calls.h"
#include "calls/signals.h"
#include "calls/stack_switch.h"
#include "recording/clock.h"
#include "recording/task_switches.h"

struct walker {
	const struct recording *recording;
	const struct stream *stream;
	u64 tsc;
	call_fn take;
	void *context;

	struct table stacks; /* by tid, since a CPU runs many tasks */
	struct stack *stack;

	struct pending_branch pending;
	const struct function *running; /* the last block's, which may be a thunk */
	const char *stub; /* the name of the PLT stub that @pending went through, or NULL */
	u64 address; /* the last one reached */
	bool paused;
	bool unrun; /* nothing has run since the last branch took effect */
	const char *problem; /* of the gap that we are in */
};

static const struct function nowhere;

static u64 time_of(const struct walker *walker, u64 tsc)
{
	return clock_time(&walker->recording->clock, tsc);
}

static void forget(struct stack *stack)
{
	stack_restart(stack, NULL);
	stack->pause = (struct frame){};
}

static void use_stack(struct walker *walker, int tid)
{
	struct stack *stack = walker->stack;

	if (stack && stack->tid == tid)
		return;
	if (stack)
		stack->left_tsc = walker->tsc;
	stack = table_get(&walker->stacks, tid);
	if (!stack) {
		stack = xzalloc(sizeof(*stack));
		*stack = (struct stack){
			.tid = tid,
			.tsc = &walker->tsc,
			.take = walker->take,
			.context = walker->context,
		};
		table_put(&walker->stacks, tid, stack);
	} else if (tasks_ran_elsewhere(walker->recording, walker->stream, tid,
				       time_of(walker, stack->left_tsc),
				       time_of(walker, walker->tsc))) {
		forget(stack);
	}
	/* The switch records are only nearly on PT's clock. */
	stack_doubt(stack);
	walker->stack = stack;
}

static bool is_thunk(const struct function *function)
{
	return function->role == ROLE_JUMP_THUNK || function->role == ROLE_RETURN_THUNK;
}

struct frame walker_place(const struct walker *walker)
{
	struct frame place = { FRAME_INTERRUPT, .asynchronous = true, .site = walker->address,
			       .resume = walker->address };

	if (walker->paused)
		return walker->stack ? walker->stack->pause : (struct frame){};
	if (walker->pending.branch == BRANCH_FAR_CALL)
		return (struct frame){ FRAME_INTERRUPT, .site = walker->pending.site,
				       .resume = walker->pending.next };
	/* Even with no branch under way, it has what was done to the stack so far. */
	place.suspended = walker->pending;
	if (!is_thunk(walker->running))
		place.suspended.branch = BRANCH_NONE;
	else if (walker->pending.branch)
		place.site = walker->pending.site;
	return place;
}

static void switch_task(struct walker *walker, u64 address, const struct function *function)
{
	size_t depth = stack_innermost_call(walker->stack);

	stack_unwind(walker->stack, depth ? depth - 1 : 0);
	use_stack(walker,
		  tasks_next(walker->stream, walker->stack->tid, time_of(walker, walker->tsc)));
	if (stack_top(walker->stack)->start != function->start) {
		forget(walker->stack);
		stack_jump(walker->stack, &(struct pending_branch){}, address, function);
	}
}

/* Returns false for a retpoline, RSB stuffing, or code that reads its own address. */
static bool take_call(struct walker *walker, u64 address, const struct function *function)
{
	const struct pending_branch *from = &walker->pending;
	struct function named;

	if ((address == from->next && !function_is_bounded(function)) ||
	    (function->start == walker->running->start && function_has_inside(function, address)))
		return false;
	/* The C library's versions of memcpy() and its kin have no public names. */
	if (walker->stub && !function->name && function->is_code) {
		named = *function;
		named.name = walker->stub;
		function = &named;
	}
	stack_push(walker->stack,
		   &(struct frame){ FRAME_CALL, .doubtful = walker->stream->filters.count,
				    .site = from->site, .resume = from->next },
		   function);
	return true;
}

/* An exec may have left nothing to go back to. */
static void resume_user(struct walker *walker, const struct frame *entry, const struct block *block)
{
	struct stack *stack = walker->stack;
	size_t program = block->space ? space_program(block->space, time_of(walker, walker->tsc)) :
					0;
	struct frame copy = *entry;

	if (program != stack->program) {
		forget(stack);
		stack->strays.count = 0;
		stack->program = program;
		copy.resume = 0;
	}
	walker->pending = (struct pending_branch){};
	if (copy.resume)
		walker->pending = signals_resume(stack, &copy, block->address, &block->function);
	else if (!is_thunk(&block->function))
		stack_jump(stack, &walker->pending, block->address, &block->function);
}

/* Elsewhere than it was interrupted, the kernel goes on at a fixup or an emulated call. */
static void resume_kernel(struct walker *walker, const struct frame *entry,
			  const struct block *block)
{
	const struct pending_branch from = { .site = entry->site, .next = entry->resume };

	walker->pending = block->address == entry->resume ? entry->suspended :
							    (struct pending_branch){};
	if (!is_thunk(&block->function))
		stack_jump(walker->stack, &from, block->address, &block->function);
}

static void take_far_return(struct walker *walker, const struct block *block)
{
	struct stack *stack = walker->stack;
	size_t depth = stack->frames.count, floor = stack_floor(stack);
	struct frame entry = {};

	/* An iret to the next instruction only serialises. */
	if (block->address == walker->pending.next) {
		walker->pending = (struct pending_branch){};
		return;
	}
	while (depth > floor && stack->frames.items[depth - 1].kind != FRAME_INTERRUPT)
		depth--;
	if (depth > floor) {
		entry = stack->frames.items[depth - 1];
		stack_unwind(stack, depth - 1);
	} else {
		stack_restart(stack, NULL);
	}
	if (is_kernel_address(block->address))
		resume_kernel(walker, &entry, block);
	else
		resume_user(walker, &entry, block);
}

static bool switches_stacks(const struct pending_branch *from)
{
	return from->switches &&
	       (from->branch == BRANCH_RETURN || (from->branch == BRANCH_JUMP && !from->is_direct));
}

static void take_branch(struct walker *walker, const struct block *block)
{
	const struct function *function = &block->function;
	const struct pending_branch *from = &walker->pending;
	bool is_return = from->branch == BRANCH_RETURN, within = false;
	struct stack *stack = walker->stack;
	struct frame place;

	if (from->branch == BRANCH_CALL) {
		within = !take_call(walker, block->address, function);
	} else if (from->branch == BRANCH_FAR_CALL) {
		place = walker_place(walker);
		stack_push(stack, &place, function);
	} else if (is_return && stack_top(stack)->role == ROLE_TASK_SWITCH) {
		switch_task(walker, block->address, function);
	} else if (switches_stacks(from)) {
		stack_switch(stack, from, block->address, function);
	} else if (is_return && !(from->called_within && from->wrote_return_slot)) {
		stack_return(stack, from, block->address, function);
	} else {
		stack_jump(stack, from, block->address, function);
	}
	walker->pending = (struct pending_branch){ .called_within = within };
	walker->stub = NULL;
}

/* After a pause a thread may be in a signal's handler, and a CPU in another task. */
static void take_up(struct walker *walker, const struct flow_step *step)
{
	struct frame entry;

	use_stack(walker, step->tid);
	entry = walker->stack->pause;
	walker->stack->pause = (struct frame){};
	walker->paused = false;
	if (!is_kernel_address(step->address)) {
		resume_user(walker, &entry, step->block);
		return;
	}
	if (entry.resume != step->address)
		stack_doubt(walker->stack);
	resume_kernel(walker, &entry, step->block);
}

static void arrive(struct walker *walker, const struct flow_step *step)
{
	const struct function *function = &step->block->function;
	const struct pending_branch *from = &walker->pending;

	if (walker->paused) {
		take_up(walker, step);
	} else if (from->branch == BRANCH_FAR_RETURN) {
		take_far_return(walker, step->block);
	} else if (is_thunk(function)) {
		if (!walker->stub && function->binary && function->name[0] != '@')
			walker->stub = function->name;
	} else if (from->branch > BRANCH_JUMP || function->start != walker->running->start ||
		   switches_stacks(from)) {
		take_branch(walker, step->block);
	} else {
		walker->pending.branch = BRANCH_NONE;
		walker->address = step->address;
		return;
	}
	walker->running = function;
	walker->address = step->address;
	walker->unrun = true;
}

/* In a retpoline the return is the jump; else it undoes a call or ends a jump. */
static void pass_thunk(struct walker *walker, const struct block *block)
{
	struct pending_branch *from = &walker->pending;

	if (block->branch == BRANCH_CALL) {
		from->called_within = walker->running->role == ROLE_JUMP_THUNK;
	} else if (block->branch == BRANCH_RETURN) {
		if (!from->called_within)
			from->branch = from->branch == BRANCH_CALL ? BRANCH_JUMP : BRANCH_RETURN;
		from->called_within = from->is_direct = false;
	} else if (block->branch == BRANCH_JUMP && !block->is_direct) {
		from->is_direct = false;
	}
}

static void depart(struct walker *walker, const struct flow_step *step)
{
	const struct block *block = step->block;
	struct pending_branch *from = &walker->pending;
	struct stack *stack = walker->stack;

	if (walker->unrun && stack->frames.count)
		stack->frames.items[stack->frames.count - 1].unrun = false;
	walker->unrun = false;
	if (is_thunk(walker->running)) {
		if (step->count == block->count)
			pass_thunk(walker, block);
		return;
	}
	/* The rest of a block that was cut short does not show what its start did. */
	from->wrote_return_slot = block->wrote_return_slot ||
				  (from->wrote_return_slot && from->next == block->end);
	from->switches = block->switches || (from->switches && !block->restores);
	from->branch = step->count == block->count ? block->branch : BRANCH_NONE;
	from->is_direct = block->is_direct;
	from->site = block->last;
	from->next = block->end;
}

static void take_interrupt(struct walker *walker, const struct flow_step *step)
{
	struct frame place = walker_place(walker);

	stack_push(walker->stack, &place, &step->block->function);
	walker->pending = (struct pending_branch){};
	walker->running = &step->block->function;
	walker->address = step->address;
	walker->unrun = true;
}

static void take_pause(struct walker *walker, const struct flow_step *step)
{
	struct stack *stack = walker->stack;

	if (walker->paused)
		return;
	/* A return to user mode ends all that the task was doing in the kernel. */
	if (walker->pending.branch == BRANCH_FAR_RETURN)
		forget(stack);
	else if (step->asynchronous || walker->pending.branch == BRANCH_FAR_CALL)
		stack->pause = walker_place(walker);
	else
		stack_doubt(stack);
	walker->paused = true;
}

static void drop_frames(void *data)
{
	struct stack *stack = data;

	stack->frames.count = 0;
	forget(stack);
}

/* We cannot know what returned meanwhile, so every stack starts afresh. */
static void take_gap(struct walker *walker, const struct flow_step *step)
{
	const struct call gap = { CALL_GAP, step->tid, .is_loss = step->is_loss, .tsc = step->tsc,
				  .problem = step->problem };
	struct stack *stack = walker->stack;

	if (step->problem != walker->problem)
		walker->take(walker->context, &gap);
	walker->problem = step->problem;
	/* It did hold code, of which we have no record. */
	if (stack && stack->strays.count && step->address &&
	    stack->strays.items[stack->strays.count - 1].actual == step->address)
		stack->strays.count--;
	table_for_each(&walker->stacks, drop_frames);
	walker->paused = true;
}

static void take_sample(struct walker *walker, const struct flow_step *step)
{
	const struct call sample = { CALL_SAMPLE, step->sample->tid,
				     walker->stack ? walker->stack->frames.count : 0,
				     .tsc = step->tsc, .sample = step->sample };

	walker->take(walker->context, &sample);
}

void walker_take(void *context, const struct flow_step *step)
{
	struct walker *walker = context;

	walker->tsc = step->tsc;
	switch (step->kind) {
	case FLOW_BLOCK:
		walker->problem = NULL;
		arrive(walker, step);
		depart(walker, step);
		break;
	case FLOW_REACHED:
		arrive(walker, step);
		break;
	case FLOW_INTERRUPT:
		if (walker->paused)
			arrive(walker, step);
		else
			take_interrupt(walker, step);
		break;
	case FLOW_PAUSED:
		take_pause(walker, step);
		break;
	case FLOW_GAP:
		take_gap(walker, step);
		break;
	case FLOW_SAMPLE:
		take_sample(walker, step);
		break;
	}
}

struct walker *walker_create(const struct recording *recording, const struct stream *stream,
			     call_fn take, void *context)
{
	struct walker *walker = xzalloc(sizeof(*walker));

	*walker = (struct walker){
		.recording = recording,
		.stream = stream,
		.take = take,
		.context = context,
		.running = &nowhere,
		.paused = true,
	};
	return walker;
}

void walker_destroy(struct walker *walker)
{
	table_release(&walker->stacks, stack_destroy);
	free(walker);
}

const struct stack *walker_stack(const struct walker *walker)
{
	return walker->stack;
}

void calls_decode(struct recording *recording, const struct stream *stream, size_t offset,
		  call_fn take, void *context)
{
	struct walker *walker = walker_create(recording, stream, take, context);
	struct image *image = image_create(recording, stream);

	flow_decode(recording, stream, offset, image, walker_take, walker);
	image_destroy(image);
	walker_destroy(walker);
}
