// SPDX-License-Identifier: GPL-2.0
/*
 * Joining the backtrace that a trace gives with the one that the saved stack or the log gives.
 * The trace knows tail calls, and frames that were overwritten.  The stack knows the frames that
 * are older than the trace, and which of several coroutines is running.
 */
#include "base/hash.h"
#include "report/backtrace.h"

/* Functions are told apart by where they start, so one that has only a name gets a start from that. */
static struct function function_of(struct image *image, const struct saved_frame *frame)
{
	u64 start;

	if (!frame->name)
		return image_function(image, saved_frame_site(frame));
	start = hash_word(HASH_START, frame->name) | UINT64_C(1) << 63;
	return (struct function){ start, start, frame->name, .offset = start, .is_code = true };
}

/* Put @saved into the form that a trace gives, so that the same code can search both.  False if it is empty. */
static bool convert(struct final_stack *final, struct stack *stack, const struct saved_stack *saved)
{
	struct frame *callee = NULL;

	for (size_t i = saved->frames.count; i--;) {
		const struct saved_frame *frame = &saved->frames.items[i];
		u64 site = saved_frame_site(frame);
		struct function function = function_of(final->image, frame);

		if (frame->kind == SAVED_SIGRETURN)
			continue;
		/* As in a trace, a thunk's caller stands for it. */
		if (function.role != ROLE_JUMP_THUNK || !callee) {
			*(callee ? &callee->function : &stack->base) = function;
			callee = array_push(&stack->frames);
			*callee = (struct frame){ FRAME_CALL, .site = site,
						  .resume = frame->address };
		}
		if (frame->kind == SAVED_INTERRUPTED) {
			callee->kind = is_kernel_address(frame->sp) ? FRAME_INTERRUPT :
								      FRAME_SIGNAL;
			callee->asynchronous = true;
		}
	}
	if (callee)
		final->end_frame = stack->frames.items[--stack->frames.count];
	return callee;
}

struct crash_site backtrace_of_saved(struct backtrace *backtrace, struct image *image,
				     const struct saved_stack *saved, enum frame_source source)
{
	struct stack stack = {};
	struct final_stack final = { .stack = &stack, .image = image };
	bool has_frames = convert(&final, &stack, saved);
	struct crash_site crash = fault_locate(&final);

	for (size_t depth = has_frames ? crash.top_depth + 1 : 0; depth--;) {
		const struct frame *callee = final_stack_callee(&final, depth);

		*array_push(&backtrace->frames) =
			(struct backtrace_frame){ final_stack_place(&final, depth), callee->resume,
						  callee->kind, source, .repeats = 1 };
	}
	backtrace->complete = saved->complete;
	crash.fault_depth = crash.top_depth - crash.fault_depth;
	crash.top_depth = 0;
	free(stack.frames.items);
	return crash;
}

static bool in_one_function(const struct backtrace_frame *one, const struct backtrace_frame *other)
{
	return one->place.function.start == other->place.function.start;
}

bool backtraces_start_alike(const struct backtrace *one, const struct backtrace *other)
{
	return one->frames.count && other->frames.count &&
	       (in_one_function(one->frames.items, other->frames.items) ||
		(one->frames.items->address &&
		 one->frames.items->address == other->frames.items->address));
}

/* An interrupted system call may be set to restart, and an interrupted thunk has no frame. */
static bool agree(const struct backtrace_frame *traced, const struct backtrace_frame *saved)
{
	return traced->address == saved->address ||
	       (traced->left_by != FRAME_CALL && in_one_function(traced, saved));
}

/* Returns the index of the first frame from @first on that was not left by a jump. */
static size_t skip_jumps(const struct backtrace *traced, size_t first)
{
	while (first < traced->frames.count && traced->frames.items[first].left_by == FRAME_JUMP)
		first++;
	return first;
}

/* How many frames of each backtrace are known to be the same. */
struct agreement {
	size_t traced, saved;
};

static struct agreement find_agreement(struct backtrace *traced, const struct backtrace *saved)
{
	struct backtrace_frame *frames = traced->frames.items;
	struct agreement same = { 1, 1 };
	size_t call = skip_jumps(traced, 1);

	/* A function that has jumped to a thunk is on the stack no more. */
	if (backtraces_start_alike(traced, saved))
		frames->address = saved->frames.items->address;
	else if (call < traced->frames.count && agree(&frames[call], saved->frames.items))
		same.saved = 0;
	if (!frames->place.address)
		frames->place = saved->frames.items->place;

	for (; same.saved < saved->frames.count; same.saved++) {
		const struct backtrace_frame *next = &saved->frames.items[same.saved];

		call = skip_jumps(traced, same.traced);
		/* What the trace took for a jump was a call if its function is still on the stack. */
		if (call == traced->frames.count || !agree(&frames[call], next))
			for (size_t i = call; i-- > same.traced;)
				call = in_one_function(&frames[i], next) ? i : call;
		if (call == traced->frames.count)
			same.traced = call;
		if (call == traced->frames.count || frames[call].left_by == FRAME_BAD_RETURN ||
		    !agree(&frames[call], next))
			break;
		frames[call].address = next->address;
		if (frames[call].left_by == FRAME_JUMP)
			frames[call].left_by = next->left_by;
		same.traced = call + 1;
	}
	return same;
}

void backtrace_join(struct backtrace *traced, const struct backtrace *saved, bool sound)
{
	struct agreement same = find_agreement(traced, saved);
	size_t call = skip_jumps(traced, same.traced);
	const struct backtrace_frame *last = &traced->frames.items[same.traced - 1];

	if (call < traced->frames.count) {
		const struct backtrace_frame *other = &traced->frames.items[call];
		bool has_more = same.saved < saved->frames.count;

		/* A kernel's stack ends where the task entered it, and the trace may go on. */
		if (!sound || !(saved->complete || (has_more && other->uncertain)) ||
		    (is_kernel_address(last->address) && !has_more))
			return;
		traced->frames.count = same.traced;
		traced->floor = last->depth;
		traced->complete = false;
	}
	if (same.saved < saved->frames.count || saved->complete)
		traced->complete = saved->complete;
	for (size_t i = same.saved; i < saved->frames.count; i++)
		*array_push(&traced->frames) = saved->frames.items[i];
}
