// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the fault in a final stack.  A thread's trace ends at its fault.  The
 * kernel's goes on into the code that handles the crash, but none of that returns,
 * so the fault is further out on the same stack.
 */
#include "decode/disasm.h"
#include "recording/clock.h"
#include "report/fault.h"
#include "report/saved_state.h"

/* Code that has run for less than this cannot be what a watchdog found stuck. */
#define MIN_STUCK_NS NS_PER_SECOND

static const char *const panic_functions[] = { "panic", "vpanic" };

/* Functions that run only because the code that an exception interrupted has oopsed or warned. */
static const char *const oops_functions[] = {
	"oops_begin",	   "oops_enter",
	"oops_end",	   "die",
	"die_addr",	   "__die",
	"page_fault_oops", "handle_stack_overflow",
	"nmi_panic",	   "exc_double_fault",
	"report_bug*",	   "__warn",
};

/* The lockup detectors, which call panic() because of the code that they interrupted. */
static const char *const watchdogs[] = { "watchdog_timer_fn", "watchdog_hardlockup_check",
					 "watchdog_overflow_callback" };

/* A sanitizer's own functions, with which the backtrace that it prints begins. */
static const char *const reporters[] = {
	"dump_stack*", "print_report",	  "print_address_description*",
	"kasan_*",     "__kasan_*",	  "__asan_*",
	"ubsan_*",     "__ubsan_handle_*"
};

/* The interrupt handlers that stop a CPU when another has crashed. */
static const char *const stop_handlers[] = { "asm_exc_nmi", "asm_sysvec_reboot" };

#define IS_AMONG(final, depth, names) \
	name_matches_any(final_stack_name(final, depth), names, ARRAY_SIZE(names))

/*
 * The function at @depth may be running inside an interrupt or an exception.
 * Returns the depth of the function that the innermost such one interrupted, or
 * @depth if there is none.
 */
static size_t find_interrupted(const struct final_stack *final, size_t depth)
{
	for (size_t at = depth; at--;)
		if (final_stack_callee(final, at)->kind == FRAME_INTERRUPT &&
		    final_stack_callee(final, at)->asynchronous)
			return at;
	return depth;
}

/* A call to where there is no code is the caller's fault, and so is a call of WARN()'s trap. */
static bool is_callers_fault(const struct final_stack *final, size_t depth)
{
	return !stack_function(final->stack, depth)->is_code ||
	       !strcmp(final_stack_name(final, depth), "__WARN_trap") ||
	       !strcmp(final_stack_name(final, depth), "__SCT__WARN_trap");
}

/* The handler at @depth shows a crash, whose site is the code that it interrupted. */
static struct crash_site locate_interrupted(const struct final_stack *final, size_t depth)
{
	size_t at = find_interrupted(final, depth);

	return (struct crash_site){ true, at, at - (at && is_callers_fault(final, at)),
				    at != depth };
}

/*
 * Find the code that the watchdog at depth @watchdog found stuck.  Its timer may
 * have come during another interrupt, so step out of each interrupt that began too
 * recently to be the cause.
 */
static struct crash_site locate_stuck(const struct final_stack *final, size_t watchdog)
{
	struct crash_site crash = locate_interrupted(final, watchdog);
	u64 now = final_stack_callee(final, watchdog - 1)->tsc;
	const struct ptsnap_clock *clock;
	size_t outer;

	/* A saved stack has no times. */
	if (!now)
		return crash;
	clock = &final->recording->clock;
	now = clock_time(clock, now);
	while (clock->mult &&
	       (outer = find_interrupted(final, crash.top_depth)) != crash.top_depth &&
	       now - clock_time(clock, final_stack_callee(final, outer)->tsc) < MIN_STUCK_NS)
		crash.top_depth = crash.fault_depth = outer;
	return crash;
}

/* Returns the depth of the code that a backtrace from dump_stack() is about. */
static size_t skip_reporters(const struct final_stack *final, size_t depth)
{
	if (starts_with(final_stack_name(final, depth), "dump_stack"))
		while (depth && IS_AMONG(final, depth, reporters))
			depth--;
	return depth;
}

struct crash_site fault_locate(const struct final_stack *final)
{
	size_t count = final_stack_depth(final), watchdog = 0;

	for (size_t depth = 0; depth <= count; depth++) {
		if (!is_kernel_address(stack_function(final->stack, depth)->start))
			continue;
		if (IS_AMONG(final, depth, watchdogs))
			watchdog = depth;
		if (IS_AMONG(final, depth, oops_functions))
			return locate_interrupted(final, depth);
		if (IS_AMONG(final, depth, panic_functions))
			return watchdog ?
				       locate_stuck(final, watchdog) :
				       (struct crash_site){ true, depth, depth - !!depth, depth };
	}
	for (size_t depth = 1; depth <= count; depth++)
		if (IS_AMONG(final, depth, stop_handlers))
			return (struct crash_site){ false, depth - 1, depth - 1 };
	return (struct crash_site){ false, count, skip_reporters(final, count) };
}

struct crash_site fault_locate_stall(const struct final_stack *final)
{
	size_t depth = find_interrupted(final, final_stack_depth(final));

	return (struct crash_site){ false, depth, depth };
}

bool fault_is_on_stack(const struct final_stack *final)
{
	for (size_t depth = 1; depth <= final_stack_depth(final); depth++) {
		const struct frame *entry = final_stack_callee(final, depth - 1);

		if (entry->kind == FRAME_CALL && (IS_AMONG(final, depth, oops_functions) ||
						  IS_AMONG(final, depth, panic_functions)))
			return saved_on_stack(final, entry->resume) == PRESENCE_FOUND;
	}
	return false;
}

/*
 * A CPU that is idle or waiting runs few instructions between two interrupts, so
 * pick the one that has run most since its last.
 */
const struct stream *fault_find_hung(const struct report *report)
{
	const struct stream_report *first = report->streams.items, *busiest = first;

	array_for_each(summary, &report->streams)
		if (stream_is_cpu(summary->stream) &&
		    summary->uninterrupted > busiest->uninterrupted)
			busiest = summary;
	/* Saved registers with no crash mean a hypervisor's dump, which is taken of a hang. */
	return busiest != first && report->recording->threads.count ? busiest->stream : NULL;
}

/*
 * Does the trace end at the saved instruction pointer @ip?  After a trap, @ip is
 * the next instruction.  In a system call that is to be restarted, it is the system
 * call's own.
 */
static bool ends_at(const struct frame *end_frame, u64 ip)
{
	return (end_frame->resume || end_frame->asynchronous) &&
	       (ip - end_frame->resume <= MAX_INT_SIZE || ip == end_frame->site);
}

/* Check the place from which @callee was entered against the saved stack or registers. */
static enum check cross_check(const struct final_stack *final, const struct frame *callee)
{
	struct saved_registers saved;

	if (callee->kind == FRAME_CALL)
		return saved_on_stack(final, callee->resume) == PRESENCE_FOUND ? CHECK_STACK :
										 CHECK_NONE;
	if (!final->thread || callee->kind == FRAME_JUMP)
		return CHECK_NONE;
	if (callee == &final->end_frame && final->thread->cpu < 0)
		return ends_at(callee, final->thread->ip) ? CHECK_REGISTERS : CHECK_DIFFERS;
	return saved_find_registers(final, callee->resume, &saved) ? CHECK_REGISTERS : CHECK_NONE;
}

void fault_disassemble(struct fault *fault, const struct final_stack *final)
{
	u8 code[MAX_INSTRUCTION_SIZE];
	size_t size = image_read(final->image, fault->place.address, code, sizeof(code));

	if (size && fault->place.function.is_code)
		disassemble((struct bytes){ code, size }, fault->place.address, final->bits,
			    fault->instruction, sizeof(fault->instruction));
}

struct fault fault_describe(const struct final_stack *final, size_t depth)
{
	const struct frame *callee = final_stack_callee(final, depth);
	struct fault fault = { true, .place = final_stack_place(final, depth),
			       .check = cross_check(final, callee) };

	if (fault.check == CHECK_DIFFERS)
		fault.place = final_stack_look_up(final, final->thread->ip);
	else if (!callee->site && !fault.place.function.start && !depth)
		return (struct fault){};
	fault_disassemble(&fault, final);
	return fault;
}
