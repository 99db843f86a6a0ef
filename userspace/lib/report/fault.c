// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the fault.  A thread's trace ends at it.  The kernel's goes on into the
 * code that handles it, but none of that returns, so it is all on the stack.
 */
#include "clock.h"
#include "decode/disasm.h"
#include "report/fault.h"
#include "report/logfault.h"
#include "report/saved.h"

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

#define IS_AMONG(ending, depth, names) \
	name_is_among(ending_name(ending, depth), names, ARRAY_SIZE(names))

/* The depth that was interrupted by the innermost interrupt around @depth, or else @depth. */
static size_t find_interrupted(const struct ending *ending, size_t depth)
{
	for (size_t at = depth; at--;)
		if (ending_link(ending, at)->kind == FRAME_INTERRUPT &&
		    ending_link(ending, at)->asynchronous)
			return at;
	return depth;
}

/* A call to where there is no code is the caller's fault, and a WARN is its user's. */
static bool is_scapegoat(const struct ending *ending, size_t depth)
{
	return !stack_function(ending->stack, depth)->is_code ||
	       !strcmp(ending_name(ending, depth), "__WARN_trap") ||
	       !strcmp(ending_name(ending, depth), "__SCT__WARN_trap");
}

static struct blame blame_interrupted(const struct ending *ending, size_t depth)
{
	size_t at = find_interrupted(ending, depth);

	return (struct blame){ true, at, at - (at && is_scapegoat(ending, at)), at != depth };
}

/* Its timer may have come during another interrupt, which is not what is stuck. */
static struct blame blame_stuck(const struct ending *ending, size_t watchdog)
{
	const struct ptsnap_clock *clock = &ending->recording->clock;
	u64 now = clock_time(clock, ending_link(ending, watchdog - 1)->tsc);
	struct blame blame = blame_interrupted(ending, watchdog);
	size_t outer;

	while (clock->mult && (outer = find_interrupted(ending, blame.shown)) != blame.shown &&
	       now - clock_time(clock, ending_link(ending, outer)->tsc) < MIN_STUCK_NS)
		blame.shown = blame.fault = outer;
	return blame;
}

struct blame fault_blame(const struct ending *ending)
{
	size_t count = ending_depth(ending), watchdog = 0;

	for (size_t depth = 0; depth <= count; depth++) {
		if (!is_kernel_address(stack_function(ending->stack, depth)->start))
			continue;
		if (IS_AMONG(ending, depth, watchdogs))
			watchdog = depth;
		if (IS_AMONG(ending, depth, verdicts))
			return blame_interrupted(ending, depth);
		if (IS_AMONG(ending, depth, panics))
			return watchdog ? blame_stuck(ending, watchdog) :
					  (struct blame){ true, depth, depth - !!depth, depth };
	}
	for (size_t depth = 1; depth <= count; depth++)
		if (IS_AMONG(ending, depth, stoppers))
			return (struct blame){ false, depth - 1, depth - 1 };
	return (struct blame){ false, count, count };
}

bool fault_is_on_stack(const struct ending *ending)
{
	for (size_t depth = 1; depth <= ending_depth(ending); depth++) {
		const struct frame *entry = ending_link(ending, depth - 1);

		if (entry->kind == FRAME_CALL &&
		    (IS_AMONG(ending, depth, verdicts) || IS_AMONG(ending, depth, panics)))
			return saved_on_stack(ending, entry->resume) == PRESENCE_FOUND;
	}
	return false;
}

/* One that waits or is idle runs little between two interrupts. */
const struct stream *fault_find_hung(const struct report *report)
{
	const struct account *first = report->accounts.items, *busiest = first;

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

static enum check check(const struct ending *ending, const struct frame *link)
{
	struct saved saved;

	if (link->kind == FRAME_CALL)
		return saved_on_stack(ending, link->resume) == PRESENCE_FOUND ? CHECK_STACK :
										CHECK_NONE;
	if (!ending->thread || link->kind == FRAME_JUMP)
		return CHECK_NONE;
	if (link == &ending->tip && ending->thread->cpu < 0)
		return is_at(link, ending->thread->ip) ? CHECK_REGISTERS : CHECK_DIFFERS;
	return saved_find(ending, link->resume, &saved) ? CHECK_REGISTERS : CHECK_NONE;
}

struct fault fault_describe(const struct ending *ending, size_t depth)
{
	const struct frame *link = ending_link(ending, depth);
	struct fault fault = { true, .place = ending_place(ending, depth),
			       .check = check(ending, link) };
	u8 code[MAX_INSTRUCTION_SIZE];
	size_t size;

	if (fault.check == CHECK_DIFFERS)
		fault.place = ending_look_up(ending, ending->thread->ip);
	else if (!link->site && !fault.place.function.start && !depth)
		return (struct fault){};
	size = image_read(ending->image, fault.place.address, code, sizeof(code));
	if (size && fault.place.function.is_code)
		disassemble((struct bytes){ code, size }, fault.place.address, ending->bits,
			    fault.instruction, sizeof(fault.instruction));
	return fault;
}

bool fault_find_handled(const struct ending *ending, size_t *depth)
{
	struct saved saved;

	for (*depth = 0; *depth < ending_depth(ending); ++*depth) {
		const struct frame *link = ending_link(ending, *depth);

		if (link->kind == FRAME_SIGNAL && link->asynchronous &&
		    saved_find(ending, link->resume, &saved) && saved.faulted)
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
