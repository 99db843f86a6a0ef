// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the fault.  A thread's trace ends at it.  The kernel's goes on into the
 * code that handles it, but none of that returns, so it is all on the stack.
 */
#include "decode/disasm.h"
#include "recording/clock.h"
#include "report/fault.h"
#include "report/log_fault.h"
#include "report/saved_state.h"

/* Lines of one crash are no further apart in the log than this. */
#define MAX_PAUSE_NS (5 * NS_PER_SECOND)

/* No watchdog fires over code that has run for less than this. */
#define MIN_STUCK_NS NS_PER_SECOND

static const char *const panics[] = { "panic", "vpanic" };

/* Those that run only when the code that was interrupted is to blame. */
static const char *const verdicts[] = {
	"oops_begin",	   "oops_enter",
	"oops_end",	   "die",
	"die_addr",	   "__die",
	"page_fault_oops", "handle_stack_overflow",
	"nmi_panic",	   "exc_double_fault",
	"report_bug*",	   "__warn",
};

/* These call panic() on behalf of the code that they interrupted. */
static const char *const watchdogs[] = { "watchdog_timer_fn", "watchdog_hardlockup_check",
					 "watchdog_overflow_callback" };

/* How one CPU is stopped when another has crashed. */
static const char *const stoppers[] = { "asm_exc_nmi", "asm_sysvec_reboot" };

#define IS_AMONG(final, depth, names) \
	name_is_among(final_stack_name(final, depth), names, ARRAY_SIZE(names))

/* The depth that was interrupted by the innermost interrupt around @depth, or else @depth. */
static size_t find_interrupted(const struct final_stack *final, size_t depth)
{
	for (size_t at = depth; at--;)
		if (final_stack_link(final, at)->kind == FRAME_INTERRUPT &&
		    final_stack_link(final, at)->asynchronous)
			return at;
	return depth;
}

/* A call to where there is no code is the caller's fault, and a WARN is its user's. */
static bool is_scapegoat(const struct final_stack *final, size_t depth)
{
	return !stack_function(final->stack, depth)->is_code ||
	       !strcmp(final_stack_name(final, depth), "__WARN_trap") ||
	       !strcmp(final_stack_name(final, depth), "__SCT__WARN_trap");
}

static struct blame blame_interrupted(const struct final_stack *final, size_t depth)
{
	size_t at = find_interrupted(final, depth);

	return (struct blame){ true, at, at - (at && is_scapegoat(final, at)), at != depth };
}

/* Its timer may have come during another interrupt, which is not what is stuck. */
static struct blame blame_stuck(const struct final_stack *final, size_t watchdog)
{
	const struct ptsnap_clock *clock = &final->recording->clock;
	u64 now = clock_time(clock, final_stack_link(final, watchdog - 1)->tsc);
	struct blame blame = blame_interrupted(final, watchdog);
	size_t outer;

	while (clock->mult && (outer = find_interrupted(final, blame.shown)) != blame.shown &&
	       now - clock_time(clock, final_stack_link(final, outer)->tsc) < MIN_STUCK_NS)
		blame.shown = blame.fault = outer;
	return blame;
}

struct blame fault_blame(const struct final_stack *final)
{
	size_t count = final_stack_depth(final), watchdog = 0;

	for (size_t depth = 0; depth <= count; depth++) {
		if (!is_kernel_address(stack_function(final->stack, depth)->start))
			continue;
		if (IS_AMONG(final, depth, watchdogs))
			watchdog = depth;
		if (IS_AMONG(final, depth, verdicts))
			return blame_interrupted(final, depth);
		if (IS_AMONG(final, depth, panics))
			return watchdog ? blame_stuck(final, watchdog) :
					  (struct blame){ true, depth, depth - !!depth, depth };
	}
	for (size_t depth = 1; depth <= count; depth++)
		if (IS_AMONG(final, depth, stoppers))
			return (struct blame){ false, depth - 1, depth - 1 };
	return (struct blame){ false, count, count };
}

bool fault_is_on_stack(const struct final_stack *final)
{
	for (size_t depth = 1; depth <= final_stack_depth(final); depth++) {
		const struct frame *entry = final_stack_link(final, depth - 1);

		if (entry->kind == FRAME_CALL &&
		    (IS_AMONG(final, depth, verdicts) || IS_AMONG(final, depth, panics)))
			return saved_on_stack(final, entry->resume) == PRESENCE_FOUND;
	}
	return false;
}

/* One that waits or is idle runs little between two interrupts. */
const struct stream *fault_find_hung(const struct report *report)
{
	const struct stream_report *first = report->accounts.items, *busiest = first;

	array_for_each(account, &report->accounts)
		if (stream_is_cpu(account->stream) &&
		    account->uninterrupted > busiest->uninterrupted)
			busiest = account;
	/* Only a hypervisor's dump has registers, but no cause. */
	return busiest != first && report->recording->threads.count ? busiest->stream : NULL;
}

/* A trap leaves the next instruction, and a system call may be set to restart. */
static bool is_at(const struct frame *tip, u64 ip)
{
	return (tip->resume || tip->asynchronous) &&
	       (ip - tip->resume <= MAX_INT_SIZE || ip == tip->site);
}

static enum check check(const struct final_stack *final, const struct frame *link)
{
	struct saved saved;

	if (link->kind == FRAME_CALL)
		return saved_on_stack(final, link->resume) == PRESENCE_FOUND ? CHECK_STACK :
									       CHECK_NONE;
	if (!final->thread || link->kind == FRAME_JUMP)
		return CHECK_NONE;
	if (link == &final->tip && final->thread->cpu < 0)
		return is_at(link, final->thread->ip) ? CHECK_REGISTERS : CHECK_DIFFERS;
	return saved_find(final, link->resume, &saved) ? CHECK_REGISTERS : CHECK_NONE;
}

struct fault fault_describe(const struct final_stack *final, size_t depth)
{
	const struct frame *link = final_stack_link(final, depth);
	struct fault fault = { true, .place = final_stack_place(final, depth),
			       .check = check(final, link) };
	u8 code[MAX_INSTRUCTION_SIZE];
	size_t size;

	if (fault.check == CHECK_DIFFERS)
		fault.place = final_stack_look_up(final, final->thread->ip);
	else if (!link->site && !fault.place.function.start && !depth)
		return (struct fault){};
	size = image_read(final->image, fault.place.address, code, sizeof(code));
	if (size && fault.place.function.is_code)
		disassemble((struct bytes){ code, size }, fault.place.address, final->bits,
			    fault.instruction, sizeof(fault.instruction));
	return fault;
}

bool fault_find_handled(const struct final_stack *final, size_t *depth)
{
	struct saved saved;

	for (*depth = 0; *depth < final_stack_depth(final); ++*depth) {
		const struct frame *link = final_stack_link(final, *depth);

		if (link->kind == FRAME_SIGNAL && link->asynchronous &&
		    saved_find(final, link->resume, &saved) && saved.faulted)
			return true;
	}
	return false;
}

/* The log may also hold an oops that the kernel survived earlier. */
static const char *find_warning(const struct log *log)
{
	for (size_t i = log->lines.count; i--;)
		if (starts_with(log->lines.items[i].text, "WARNING: "))
			return log->lines.items[i].text;
	return NULL;
}

void fault_read_log(struct report *report)
{
	static const char *const headlines[] = {
		"BUG: *",	    "kernel BUG at *",
		"Oops: *",	    "general protection fault*",
		"divide error: *",  "invalid opcode: *",
		"watchdog: BUG: *", "Kernel panic - *",
	};
	const struct log *log = &report->recording->log;
	size_t first = 0;
	u64 time = 0;

	if (report->recording->cause.reason == PTSNAP_REASON_WARN) {
		report->oops = find_warning(log);
		return;
	}
	for (size_t i = log->lines.count; i--;) {
		const struct log_line *line = &log->lines.items[i];

		if (time && line->time + MAX_PAUSE_NS < time)
			break;
		if (!name_is_among(line->text, headlines, ARRAY_SIZE(headlines)))
			continue;
		if (report->oops && starts_with(report->oops, "Kernel panic"))
			report->panic = report->oops;
		report->oops = line->text;
		time = line->time;
		first = i;
	}
	if (report->oops && !report->fault.is_traced)
		logfault_find(report, first);
}
