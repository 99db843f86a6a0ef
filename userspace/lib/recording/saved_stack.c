// SPDX-License-Identifier: GPL-2.0
/*
 * A stack may have been overwritten, and some code has no unwind table.  So a word counts as a
 * return address only if it points just after a call, or to a place that is known to be planted
 * on stacks.
 */
#include "binary/locate.h"
#include "recording/saved_stack.h"

/* For all the stacks of a dump: eight times what a stack of 8 MiB holds. */
#define MAX_FRAMES (UINT64_C(4) << 20)

/* How often a stack may go on in another, as after a signal or an interrupt. */
#define MAX_SWITCHES 64

/* The largest frame through which a frame pointer is followed. */
#define MAX_FRAME_SIZE (UINT64_C(1) << 20)

#define MAX_CALL_SIZE 7

/* Go's signal handler makes it seem that the interrupted instruction called one of these. */
static const char *const injected_functions[] = { "runtime.sigpanic*", "runtime.asyncPreempt",
						  "runtime.asyncPreempt.abi0" };

/* Each of Go's stacks starts in one of these.  The last two leave a goroutine for the scheduler. */
static const char *const go_roots[] = { "runtime.goexit", "runtime.goexit.abi0",
					"runtime.clone*", "runtime.rt0_go*",
					"runtime.mcall*", "runtime.morestack*" };

struct unwinding {
	struct recording *recording;
	struct image *image;
	struct unwind_state state;
};

/* Returns the length of an indirect call that has these two bytes after its opcode. */
static size_t indirect_call_size(u8 modrm, u8 sib)
{
	static const u8 displacements[] = { 0, 1, 4 };
	u8 mode = modrm >> 6, base = modrm & 7;
	bool has_sib = base == REGISTER_SP;

	if (mode == 3)
		return 2;
	if (has_sib)
		base = sib & 7;
	return 2 + has_sib + (!mode && base == REGISTER_BP ? 4 : displacements[mode]);
}

/* Could the bytes before @address be a call?  If they are not known, they could. */
static bool follows_call(struct image *image, u64 address)
{
	u8 code[MAX_CALL_SIZE + 1] = {}, *end = code + MAX_CALL_SIZE;

	if (image_read(image, address - MAX_CALL_SIZE, code, MAX_CALL_SIZE) != MAX_CALL_SIZE ||
	    end[-5] == 0xe8)
		return true;
	for (u8 *at = code; at + 2 <= end; at++)
		if (at[0] == 0xff && (at[1] >> 3 & 7) == 2 &&
		    at + indirect_call_size(at[1], at[2]) == end)
			return true;
	return false;
}

/* Is the code at @address "mov $SYS_rt_sigreturn, %rax; syscall"? */
static bool is_sigreturn(struct image *image, u64 address)
{
	static const u8 wanted[] = { 0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05 };
	u8 code[sizeof(wanted)];

	return image_read(image, address, code, sizeof(code)) == sizeof(code) &&
	       !memcmp(code, wanted, sizeof(code));
}

/* Load the registers from the ucontext_t at the stack pointer.  Not every libc has a rule for it. */
static enum unwind_result step_from_sigreturn(struct unwind_state *state)
{
	static const u8 saved_at[NR_REGISTERS] = { 18, 19, 17, 16, 20, 15, 14, 13,
						   5,  6,  7,  8,  9,  10, 11, 12 };
	const u64 context = state->registers[REGISTER_SP], ip_at = 21;

	for (size_t i = 0; i < NR_REGISTERS; i++)
		if (!unwind_read(state, context + saved_at[i] * sizeof(u64), &state->registers[i]))
			return UNWIND_FAILED;
	return unwind_read(state, context + ip_at * sizeof(u64), &state->ip) ? UNWIND_INTERRUPTED :
									       UNWIND_FAILED;
}

static enum unwind_result pop_return_address(struct unwind_state *state)
{
	u64 *sp = &state->registers[REGISTER_SP];

	if (!unwind_read(state, *sp, &state->ip))
		return UNWIND_FAILED;
	*sp += state->is_32bit ? sizeof(u32) : sizeof(u64);
	return UNWIND_CALLER;
}

/* JIT compilers write no unwind tables, but most keep a chain of frame pointers. */
static enum unwind_result follow_frame_pointer(struct unwind_state *state)
{
	u64 *sp = &state->registers[REGISTER_SP], *bp = &state->registers[REGISTER_BP];
	u64 word = state->is_32bit ? sizeof(u32) : sizeof(u64), frame = *bp;

	if (frame - *sp > MAX_FRAME_SIZE || frame % word || !unwind_read(state, frame, bp))
		return UNWIND_FAILED;
	*sp = frame + word;
	return pop_return_address(state);
}

static enum unwind_result step_in_process(struct unwinding *unwinding,
					  const struct function *function, u64 site)
{
	struct binaries *binaries = &unwinding->recording->binaries;
	enum unwind_result result = UNWIND_NO_RULE;

	if (name_matches_any(function->name, go_roots, ARRAY_SIZE(go_roots)))
		return UNWIND_OUTERMOST;
	if (function->binary && !binary_load(binaries, function->binary))
		return UNWIND_FAILED;
	if (function->binary)
		result = unwind_step(binaries, function->binary,
				     function->offset + site - function->start, &unwinding->state);
	if (result == UNWIND_NO_RULE)
		result = follow_frame_pointer(&unwinding->state);
	if (result == UNWIND_CALLER &&
	    name_matches_any(function->name, injected_functions, ARRAY_SIZE(injected_functions)))
		return UNWIND_INTERRUPTED;
	return result;
}

static enum unwind_result step(struct unwinding *unwinding, const struct saved_frame *frame)
{
	const struct recording *recording = unwinding->recording;
	u64 site = saved_frame_site(frame);
	struct function function = image_function(unwinding->image, site);
	const struct symbol *symbol;

	if (recording_arch(recording) != &arch_x86)
		return frame_chain_step(recording_arch(recording), &recording->frame_chain,
					&recording->kernel_symbols, &unwinding->state);
	if (frame->kind == SAVED_SIGRETURN)
		return step_from_sigreturn(&unwinding->state);
	/* Only a branch leads to where there is no code, so nothing was pushed after the last call. */
	if (!function.is_code)
		return pop_return_address(&unwinding->state);
	if (!is_kernel_address(site))
		return step_in_process(unwinding, &function, site);
	symbol = symbols_find(&recording->kernel_symbols, site);
	return symbol ? orc_step(&recording->orc, symbol->module, site, &unwinding->state) :
			UNWIND_NO_RULE;
}

/* Is @address one that a function can have been meant to return to? */
static bool is_return_address(struct image *image, u64 address)
{
	struct function function = image_function(image, address - 1);

	if (!function.is_code)
		return false;
	/* The code that a kernel booted with has been freed, and a tracer's hook hides the true caller. */
	if (is_kernel_address(address))
		return image_function(image, address).role != ROLE_RETURN_HOOK;
	/* Interpreters push addresses of their own choosing, and so does the vDSO's sigreturn. */
	return function.generated || follows_call(image, address) ||
	       name_matches_any(function.name, go_roots, ARRAY_SIZE(go_roots)) ||
	       (function.binary && !strcmp(function.binary->path, VDSO_NAME));
}

/* makecontext() has a coroutine's first function return to the start of this one. */
static bool is_end_of_context(struct image *image, u64 address)
{
	struct function function = image_function(image, address);

	return function.start == address && !strcmp(function.name ?: "", "__start_context");
}

static void unwind(struct unwinding *unwinding, struct saved_stack *stack)
{
	struct unwind_state *state = &unwinding->state;
	struct recording *recording = unwinding->recording;

	for (int switches = 0; switches < MAX_SWITCHES && recording->saved_frames < MAX_FRAMES;
	     recording->saved_frames++) {
		struct saved_frame *callee = &stack->frames.items[stack->frames.count - 1];
		enum unwind_result result = step(unwinding, callee);
		struct saved_frame frame = { state->ip, state->registers[REGISTER_SP] };

		if (result == UNWIND_INTERRUPTED) {
			frame.kind = SAVED_INTERRUPTED;
			if (state->is_32bit && callee->kind == SAVED_CALLER)
				callee->kind = SAVED_SIGRETURN;
		} else if (result != UNWIND_CALLER) {
			stack->complete = result == UNWIND_OUTERMOST;
			return;
		} else if (is_sigreturn(unwinding->image, frame.address)) {
			frame.kind = SAVED_SIGRETURN;
		} else if (!is_return_address(unwinding->image, frame.address)) {
			stack->complete = is_end_of_context(unwinding->image, frame.address);
			return;
		}
		switches += frame.sp <= callee->sp;
		*array_push(&stack->frames) = frame;
	}
}

struct image *saved_stack_image(struct recording *recording, const struct stream *stream)
{
	struct image *image = image_create(recording, stream);

	image_set_time(image, TIME_FINAL - 1);
	return image;
}

struct saved_stack *saved_stack_add(struct recording *recording, const struct saved_frame *first)
{
	struct saved_stack *stack = xzalloc(sizeof(*stack));

	*array_push(&stack->frames) = *first;
	stack->next = table_get(&recording->saved_stacks_by_sp, first->sp);
	table_put(&recording->saved_stacks_by_sp, first->sp, stack);
	*array_push(&recording->saved_stacks) = stack;
	return stack;
}

const struct saved_stack *saved_stack_of(struct recording *recording, const struct stream *stream,
					 const struct thread_state *thread)
{
	const struct saved_frame first = { thread->ip, thread->registers[REGISTER_SP],
					   thread->is_asleep ? SAVED_CALLER : SAVED_INTERRUPTED };
	struct saved_stack *stack = table_get(&recording->saved_stacks_by_sp, first.sp);
	struct unwinding unwinding = { recording, .state = { recording_raw_memory(recording),
							     thread->is_32bit, thread->ip } };

	for (; stack; stack = stack->next)
		if (stack->frames.items->address == first.address)
			return stack;
	stack = saved_stack_add(recording, &first);
	/* The user code of a kernel's dump is not unwound, since its pages are mostly left out. */
	if (!unwinding.state.memory || (thread->cpu >= 0 && !is_kernel_address(first.sp)))
		return stack;
	memcpy(unwinding.state.registers, thread->registers, sizeof(thread->registers));
	unwinding.image = saved_stack_image(recording, stream);
	unwind(&unwinding, stack);
	image_destroy(unwinding.image);
	return stack;
}

void saved_stacks_release(struct recording *recording)
{
	array_for_each(stack, &recording->saved_stacks) {
		free((*stack)->frames.items);
		free(*stack);
	}
	free(recording->saved_stacks.items);
	table_release(&recording->saved_stacks_by_sp, NULL);
}
