// SPDX-License-Identifier: GPL-2.0
/* Putting a report's facts into words, for both its text and its JSON. */
#include <signal.h>

#include "base/number.h"
#include "recording/task_switches.h"
#include "report/earlier.h"
#include "report/own_code.h"
#include "report/wording.h"

/* Say what caused a @signal whose si_code is @code, if it is a bad access. */
static void put_access(u32 signal, int code, u64 address, FILE *file)
{
	if (signal != SIGSEGV && signal != SIGBUS)
		return;
	if (code == SI_KERNEL)
		fputs(", for a general protection fault", file);
	else if (code > 0)
		fprintf(file, ", for an access to 0x%" PRIx64, address);
}

static void put_signal(const struct report *report, FILE *file)
{
	const struct ptsnap_cause *cause = &report->cause;
	const struct thread_state *thread = NULL;

	array_for_each(each, &report->recording->threads)
		if (each->tid == cause->tid)
			thread = each;
	fprintf(file, "%s (tid %d) was killed by SIG%s",
		task_find_name(report->recording, cause->tid) ?: "a thread with no trace",
		cause->tid, sigabbrev_np((int)cause->signal) ?: "?");
	if (thread && thread->has_siginfo)
		put_access(cause->signal, thread->signal_code, thread->signal_address, file);
}

char *word_kept_signal(const struct ptsnap_kept *signal)
{
	struct text text;
	FILE *file = text_open(&text);

	fprintf(file, "SIG%s", sigabbrev_np((int)signal->signal) ?: "?");
	put_access(signal->signal, signal->code, signal->address, file);
	return text_close(&text);
}

static char *word_stall(const struct report *report)
{
	const struct ptsnap_kept *info = &report->kept->info;
	char length[UNITS_SIZE];

	return xasprintf("CPU %d stayed in the kernel for at least %s, in task %d (%s); %s",
			 info->cpu,
			 units_time(info->until - min_u64(info->until, info->time), length),
			 info->tid, info->comm,
			 earlier_has_start(report) ?
				 "this is how that began" :
				 "this is from early on, but may lack the start");
}

char *word_cause(const struct report *report)
{
	static const char *const verbs[] = {
		[PTSNAP_REASON_PANIC] = "panicked",
		[PTSNAP_REASON_OOPS] = "oopsed",
		[PTSNAP_REASON_WARN] = "warned",
	};
	const struct ptsnap_cause *cause = &report->cause;
	const char *name = report->kept ? report->kept->info.comm :
					  task_find_name(report->recording, cause->tid);
	struct text text;
	FILE *file;

	if (report->kept && report->kept->info.reason == PTSNAP_KEPT_STALL)
		return word_stall(report);
	if (cause->reason == PTSNAP_REASON_SNAPSHOT)
		return xstrdup("This is a snapshot, not a crash");
	if (!cause->reason || cause->reason >= ARRAY_SIZE(verbs))
		return report->oops ? xstrdup("The kernel crashed") : NULL;
	file = text_open(&text);
	if (cause->reason == PTSNAP_REASON_SIGNAL) {
		put_signal(report, file);
		return text_close(&text);
	}
	fprintf(file, "The kernel %s on CPU %d, in task %d", verbs[cause->reason], cause->cpu,
		cause->tid);
	if (name)
		fprintf(file, " (%s)", name);
	return text_close(&text);
}

char *word_abort(const struct abort_message *message)
{
	if (message->exception && message->text)
		return xasprintf("%s: %s", message->exception, message->text);
	return message->exception || message->text ? xstrdup(message->exception ?: message->text) :
						     NULL;
}

char *word_place(struct recording *recording, const struct place *place)
{
	struct source_line line;
	char *text, *name = own_function_at(recording, place, &line);

	if (!line.file)
		return name;
	text = xasprintf("%s at %s:%d", name, basename(line.file), line.line);
	free(name);
	return text;
}

/* Returns the place in the program's own code that the crash is about, or NULL. */
static const struct place *find_own_place(const struct report *report)
{
	const struct backtrace *backtrace;
	size_t first = 0, own;

	if (!report->streams.count || !report->streams.items->backtrace.frames.count)
		return NULL;
	backtrace = &report->streams.items->backtrace;
	while (first + 1 < backtrace->frames.count && backtrace->frames.items[first].is_aftermath)
		first++;
	own = own_frame_from(report->recording, backtrace, first);
	return &backtrace->frames.items[own < backtrace->frames.count ? own : first].place;
}

char *word_summary(const struct report *report)
{
	const struct finding *finding = signature_finding(report);
	const struct place *place = finding && finding->place.address ? &finding->place :
									find_own_place(report);
	u32 signal = report->first_fault.signal ? report->first_fault.signal->signal :
						  report->cause.signal;
	char *where, *message = report->aborted ? word_abort(&report->recording->abort) : NULL;
	struct text text;
	FILE *file = text_open(&text);

	if (finding)
		fputs(finding_name(finding->kind), file);
	else if (signal)
		fprintf(file, "SIG%s", sigabbrev_np((int)signal) ?: "?");
	else
		fputs(report->oops ?: "no crash", file);
	if (place) {
		where = word_place(report->recording, place);
		fprintf(file, "%s in %s", finding || signal ? "" : ",", where);
		free(where);
	}
	if (message)
		fprintf(file, ": %s", message);
	free(message);
	return text_close(&text);
}

const char *word_source(enum frame_source source)
{
	static const char *const words[] = {
		[FROM_TRACE] = "trace",
		[FROM_STACK] = "stack",
		[FROM_LOG] = "log",
	};

	return words[source];
}

const char *word_check(enum check check)
{
	static const char *const words[] = {
		[CHECK_NONE] = "no saved registers to check it against",
		[CHECK_REGISTERS] = "the saved registers agree",
		[CHECK_STACK] = "the saved stack agrees",
		[CHECK_DIFFERS] = "by the saved registers; the trace does not reach it",
		[CHECK_LOG] = "by the kernel's log; the trace does not show it",
	};

	return words[check];
}

const char *word_left_by(enum frame_kind left_by)
{
	static const char *const words[] = {
		[FRAME_JUMP] = "tail-call",
		[FRAME_INTERRUPT] = "interrupt",
		[FRAME_SIGNAL] = "signal",
		[FRAME_BAD_RETURN] = "corrupt-return",
	};

	return words[left_by];
}

const char *word_stop_key(const struct stream *stream)
{
	static const char *const words[] = {
		[PTSNAP_HOOK_PROBE] = "probe", [PTSNAP_HOOK_NOTIFIER] = "notifier",
		[PTSNAP_HOOK_NMI] = "nmi",     [PTSNAP_HOOK_HALT] = "halt",
		[PTSNAP_HOOK_KDUMP] = "kdump",
	};

	return stream->stop.hook < ARRAY_SIZE(words) ? words[stream->stop.hook] : "other";
}

const char *word_stop_phrase(const struct stream *stream)
{
	static const char *const words[] = {
		[PTSNAP_HOOK_PROBE] = "our probe",
		[PTSNAP_HOOK_NOTIFIER] = "our notifier",
		[PTSNAP_HOOK_NMI] = "our NMI",
		[PTSNAP_HOOK_HALT] = "our probe, as the CPU was halted",
		[PTSNAP_HOOK_KDUMP] = "kdump",
	};

	return stream->stop.hook < ARRAY_SIZE(words) ? words[stream->stop.hook] : "another hook";
}
