// SPDX-License-Identifier: GPL-2.0
/*
 * Turning executed blocks into calls and returns; Documentation/stacks.md has a
 * worked example.
 *
 * A block's branch is first only noted, as the pending branch.  It changes the
 * stack when the next block shows where it went.  If that block is in a thunk, such
 * as a PLT stub or a retpoline, the branch stays pending until execution leaves the
 * thunk, so thunks get no frames.
 */
#include "base/set.h"
#include "calls/calls.h"
#include "recording/clock.h"
#include "recording/task_switches.h"

struct walker {
	const struct recording *recording;
	const struct stream *stream;
	u64 tsc;
	call_fn take;
	void *context;

	struct table stacks; /* by tid, since a CPU runs many tasks */
	struct stack *stack; /* the running task's */

	struct pending_branch pending;
	const struct function *running; /* the last block's function, which may be a thunk */
	const char *stub; /* the name of the PLT stub that @pending went through, or NULL */
	u64 address; /* the last address that execution reached */
	bool paused; /* tracing is off, or nothing has run since the start or a gap */
	bool not_started; /* no instruction has run since the last branch took effect */
	const char *problem; /* the reason for the last gap, until an instruction runs */

	struct set unplaced_run; /* the addresses of the unplaced blocks that have run */
	struct function places[2]; /* for place_of(); @running may be the one that it used last */
};

static const struct function no_function;

static u64 time_of(const struct walker *walker, u64 tsc)
{
	return clock_time(&walker->recording->clock, tsc);
}

static void reset_stack(struct stack *stack)
{
	stack_restart(stack, NULL);
	stack->pause = (struct frame){};
}

/* Make @tid's stack the current one.  Empty it if the task has since run on another CPU. */
static void select_stack(struct walker *walker, int tid)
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
	} else if (task_ran_elsewhere(walker->recording, walker->stream, tid,
				      time_of(walker, stack->left_tsc),
				      time_of(walker, walker->tsc))) {
		reset_stack(stack);
	}
	/* The times of task switches only roughly match PT's, so this may be the wrong task. */
	stack_mark_uncertain(stack);
	walker->stack = stack;
}

struct frame walker_interrupt_frame(const struct walker *walker)
{
	struct frame frame = { FRAME_INTERRUPT, .asynchronous = true, .site = walker->address,
			       .resume = walker->address };

	if (walker->paused)
		return walker->stack ? walker->stack->pause : (struct frame){};
	if (walker->pending.branch == BRANCH_FAR_CALL)
		return (struct frame){ FRAME_INTERRUPT, .site = walker->pending.site,
				       .resume = walker->pending.next };
	/*
	 * Save what the code has done to the stack so far.  The branch itself is
	 * still pending only inside a thunk, and the frame's site is then the
	 * branch into that.
	 */
	frame.suspended = walker->pending;
	if (!function_is_thunk(walker->running))
		frame.suspended.branch = BRANCH_NONE;
	else if (walker->pending.branch)
		frame.site = walker->pending.site;
	return frame;
}

/*
 * __switch_to() returns, on the next task's stack.  End the call that led to it in
 * the old task.  The new task's frames are kept only if it goes on in the function
 * in which it was last seen.
 */
static void switch_task(struct walker *walker, u64 address, const struct function *function)
{
	size_t depth = stack_innermost_call(walker->stack);

	stack_unwind(walker->stack, depth ? depth - 1 : 0);
	select_stack(walker, task_switched_to(walker->stream, walker->stack->tid,
					      time_of(walker, walker->tsc)));
	if (stack_top(walker->stack)->start != function->start) {
		reset_stack(walker->stack);
		stack_jump(walker->stack, &(struct pending_branch){}, address, function);
	}
}

/*
 * Push a frame for the pending call.  Returns false, and pushes none, for a call
 * that stays in its function: an inline retpoline, RSB stuffing, or code that reads
 * its own address.
 */
static bool take_call(struct walker *walker, u64 address, const struct function *function)
{
	const struct pending_branch *from = &walker->pending;
	struct function named;

	if ((address == from->next && !function_is_bounded(function)) ||
	    (function->start == walker->running->start && function_has_inside(function, address)))
		return false;
	/* Name a nameless function after its PLT stub, as for libc's variants of memcpy(). */
	if (walker->stub && !function->name && function->is_code) {
		named = *function;
		named.name = walker->stub;
		function = &named;
	}
	stack_push(walker->stack,
		   &(struct frame){ FRAME_CALL, .uncertain = walker->stream->filters.count,
				    .site = from->site, .resume = from->next },
		   function);
	return true;
}

/*
 * The kernel lets the task go on in user mode, at @block.  @entry is the frame by
 * which it entered the kernel, or is zero if that was not seen.  After an exec,
 * none of the old stack is left.
 */
static void resume_user(struct walker *walker, const struct frame *entry, const struct block *block)
{
	struct stack *stack = walker->stack;
	size_t exec_count = block->space ?
				    space_program(block->space, time_of(walker, walker->tsc)) :
				    0;
	struct frame copy = *entry;

	if (exec_count != stack->exec_count) {
		reset_stack(stack);
		stack->bad_returns.count = 0;
		stack->exec_count = exec_count;
		copy.resume = 0;
	}
	walker->pending = (struct pending_branch){};
	if (copy.resume)
		walker->pending = signals_resume(stack, &copy, block->address, block->function);
	else if (!function_is_thunk(block->function))
		stack_jump(stack, &walker->pending, block->address, block->function);
}

/*
 * Kernel code that @entry interrupted goes on at @block.  If that is not where it
 * was interrupted, it is an exception's fixup or a call that an INT3 handler
 * emulated.  Either counts as a jump.
 */
static void resume_kernel(struct walker *walker, const struct frame *entry,
			  const struct block *block)
{
	const struct pending_branch from = { .site = entry->site, .next = entry->resume };

	walker->pending = block->address == entry->resume ? entry->suspended :
							    (struct pending_branch){};
	if (!function_is_thunk(block->function))
		stack_jump(walker->stack, &from, block->address, block->function);
}

/* An IRET or SYSRET ends the innermost interrupt or system call, and all calls inside it. */
static void take_far_return(struct walker *walker, const struct block *block)
{
	struct stack *stack = walker->stack;
	size_t depth = stack->frames.count, floor = stack_floor(stack);
	struct frame entry = {};

	/* An IRET to the next instruction only serialises the processor. */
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

/* A return or an indirect jump after a load of the stack pointer; see stack_switch.c. */
static bool switches_stacks(const struct pending_branch *from)
{
	return from->loads_sp &&
	       (from->branch == BRANCH_RETURN || (from->branch == BRANCH_JUMP && !from->is_direct));
}

/* Apply the pending branch, which has led to @block. */
static void take_branch(struct walker *walker, const struct block *block)
{
	const struct function *function = block->function;
	const struct pending_branch *from = &walker->pending;
	bool is_return = from->branch == BRANCH_RETURN, within = false;
	struct stack *stack = walker->stack;
	struct frame frame;

	if (from->branch == BRANCH_CALL) {
		within = !take_call(walker, block->address, function);
	} else if (from->branch == BRANCH_FAR_CALL) {
		frame = walker_interrupt_frame(walker);
		stack_push(stack, &frame, function);
	} else if (is_return && stack_top(stack)->role == ROLE_TASK_SWITCH) {
		switch_task(walker, block->address, function);
	} else if (switches_stacks(from)) {
		stack_switch(stack, from, block->address, function);
	} else if (is_return && !(from->called_within && from->wrote_return_slot)) {
		stack_return(stack, from, block->address, function);
	} else {
		/* The RET of an inline retpoline comes here too. */
		stack_jump(stack, from, block->address, function);
	}
	walker->pending = (struct pending_branch){ .called_within = within };
	walker->stub = NULL;
}

/* Tracing resumes.  A thread may by then be in a signal handler, and a CPU in another task. */
static void resume_after_pause(struct walker *walker, const struct block *block, int tid)
{
	struct frame entry;

	select_stack(walker, tid);
	entry = walker->stack->pause;
	walker->stack->pause = (struct frame){};
	walker->paused = false;
	if (!is_kernel_address(block->address)) {
		resume_user(walker, &entry, block);
		return;
	}
	if (entry.resume != block->address)
		stack_mark_uncertain(walker->stack);
	resume_kernel(walker, &entry, block);
}

/*
 * Execution has reached @block.  Apply the pending branch, unless the block
 * is in a thunk or the branch only moved within a function.
 */
static inline void enter_block(struct walker *walker, const struct block *block, int tid)
{
	const struct function *function = block->function;
	const struct pending_branch *from = &walker->pending;

	if (walker->paused) {
		resume_after_pause(walker, block, tid);
	} else if (from->branch == BRANCH_FAR_RETURN) {
		take_far_return(walker, block);
	} else if (function_is_thunk(function)) {
		if (!walker->stub && function->binary && function->name[0] != '@')
			walker->stub = function->name;
	} else if (from->branch > BRANCH_JUMP || function->start != walker->running->start ||
		   switches_stacks(from)) {
		take_branch(walker, block);
	} else {
		walker->pending.branch = BRANCH_NONE;
		walker->address = block->address;
		return;
	}
	walker->running = function;
	walker->address = block->address;
	walker->not_started = true;
}

/*
 * Work out what the pending branch amounts to, after a block of a thunk.
 *
 * A retpoline makes a call and a return of its own, which together only pass the
 * branch on.  Any other RET in a thunk is real.  If the thunk was called, the RET
 * undoes that call.  If it was jumped to, as __x86_return_thunk is, the jump was a
 * return.
 */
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

/* @block has run, in part or @whole, so its branch becomes the pending one. */
static inline void leave_block(struct walker *walker, const struct block *block, bool whole)
{
	struct pending_branch *from = &walker->pending;
	struct stack *stack = walker->stack;

	if (walker->not_started && stack->frames.count)
		stack->frames.items[stack->frames.count - 1].not_started = false;
	walker->not_started = false;
	if (block->is_unplaced)
		set_add(&walker->unplaced_run, block->address);
	if (function_is_thunk(walker->running)) {
		if (whole)
			pass_thunk(walker, block);
		return;
	}
	/*
	 * After an interrupt, the rest of a block runs as a new block with the same
	 * end.  That one does not show what the first part did to the stack, so
	 * carry it over.
	 */
	from->wrote_return_slot = block->wrote_return_slot ||
				  (from->wrote_return_slot && from->next == block->end);
	from->loads_sp = block->loads_sp || (from->loads_sp && !block->restores_sp);
	from->branch = whole ? block->branch : BRANCH_NONE;
	from->is_direct = block->is_direct;
	from->site = block->last;
	from->next = block->end;
}

static void take_interrupt(struct walker *walker, const struct block *block)
{
	struct frame frame = walker_interrupt_frame(walker);

	stack_push(walker->stack, &frame, block->function);
	walker->pending = (struct pending_branch){};
	walker->running = block->function;
	walker->address = block->address;
	walker->not_started = true;
}

/*
 * Tracing stops.  If the task has entered the kernel, remember where it should come
 * back.  If it has left an address filter's range, it may return from any of its
 * calls unseen.
 */
static void take_pause(struct walker *walker, const struct flow_step *step)
{
	struct stack *stack = walker->stack;

	if (walker->paused)
		return;
	/* A return to user mode ends all that the task was doing in the kernel. */
	if (walker->pending.branch == BRANCH_FAR_RETURN)
		reset_stack(stack);
	else if (step->asynchronous || walker->pending.branch == BRANCH_FAR_CALL)
		stack->pause = walker_interrupt_frame(walker);
	else
		stack_mark_uncertain(stack);
	walker->paused = true;
}

/* Empty a stack without reporting any CALL_LEAVE. */
static void drop_frames(void *data)
{
	struct stack *stack = data;

	stack->frames.count = 0;
	reset_stack(stack);
}

/* Any call may have returned during a gap, so every task's stack starts afresh. */
static void take_gap(struct walker *walker, const struct flow_step *step)
{
	const struct call gap = { CALL_GAP, step->tid, .is_loss = step->is_loss, .tsc = step->tsc,
				  .problem = step->problem };
	struct stack *stack = walker->stack;

	if (step->problem != walker->problem)
		walker->take(walker->context, &gap);
	walker->problem = step->problem;
	/*
	 * A return to an address with no known code was recorded as bad.  But if
	 * this gap is at that address, execution went on there: the code exists,
	 * and the recording lacks it.
	 */
	if (stack && stack->bad_returns.count && step->address &&
	    stack->bad_returns.items[stack->bad_returns.count - 1].actual == step->address)
		stack->bad_returns.count--;
	table_for_each(&walker->stacks, drop_frames);
	walker->stub = NULL;
	walker->paused = true;
}

static void take_sample(struct walker *walker, const struct flow_step *step)
{
	const struct call sample = { CALL_SAMPLE, step->sample->tid,
				     walker->stack ? walker->stack->frames.count : 0,
				     .tsc = step->tsc, .sample = step->sample };

	walker->take(walker->context, &sample);
}

/*
 * Returns @block, which was only reached.  But an unplaced one that has never run is not yet
 * code, and the result is then @copy, which says so.
 */
static const struct block *place_of(struct walker *walker, const struct block *block,
				    struct block *copy)
{
	struct function *function = &walker->places[walker->running == &walker->places[0]];

	if (!block->is_unplaced || set_has(&walker->unplaced_run, block->address))
		return block;
	*function = *block->function;
	function->is_code = function->generated = function->presumed = false;
	*copy = *block;
	copy->function = function;
	return copy;
}

void walker_take(struct walker *walker, const struct flow_batch *batch,
		 const struct flow_step *step)
{
	struct block copy;

	walker->tsc = step->tsc;
	switch (step->kind) {
	case FLOW_BLOCKS:
		walker->problem = NULL;
		for (size_t i = step->first, end = i + step->length; i < end; i++) {
			enter_block(walker, batch->blocks.items[i], step->tid);
			leave_block(walker, batch->blocks.items[i], true);
		}
		break;
	case FLOW_BLOCK:
		walker->problem = NULL;
		enter_block(walker, step->block, step->tid);
		leave_block(walker, step->block, false);
		break;
	case FLOW_REACHED:
		enter_block(walker, place_of(walker, step->block, &copy), step->tid);
		break;
	case FLOW_INTERRUPT:
		if (walker->paused)
			enter_block(walker, place_of(walker, step->block, &copy), step->tid);
		else
			take_interrupt(walker, place_of(walker, step->block, &copy));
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

void walker_take_batch(void *walker, const struct flow_batch *batch)
{
	array_for_each(step, &batch->steps)
		walker_take(walker, batch, step);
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
		.running = &no_function,
		.paused = true,
	};
	return walker;
}

void walker_destroy(struct walker *walker)
{
	table_release(&walker->stacks, stack_destroy);
	set_release(&walker->unplaced_run);
	free(walker);
}

const struct stack *walker_stack(const struct walker *walker)
{
	return walker->stack;
}
