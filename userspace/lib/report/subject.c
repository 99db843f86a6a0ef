// SPDX-License-Identifier: GPL-2.0
/*
 * A watchdog crashes the kernel because of another task or CPU, which its lines in the log name.
 * The report is then about that one.
 */
#include "base/set.h"
#include "recording/task_switches.h"
#include "report/log_stack.h"
#include "report/subject.h"

/* A watchdog's panic follows its complaint within this time. */
#define MAX_DELAY_NS (30 * NS_PER_SECOND)

/* A task or a CPU.  The other is -1, as both are if neither is known. */
struct wanted {
	int tid, cpu;
};

/* Returns the number after @marker in @text, or -1. */
static int number_after(const char *text, const char *marker)
{
	const char *at = strstr(text, marker);
	char *end;
	long number;

	if (!at)
		return -1;
	number = strtol(at + strlen(marker), &end, 10);
	return end == at + strlen(marker) || number > INT32_MAX ? -1 : (int)number;
}

/* "INFO: task NAME:TID blocked for more than ...", where the name may hold anything. */
static int hung_task_in(const char *text)
{
	const char *end = starts_with(text, "INFO: task ") ? strstr(text, " for more than ") : NULL;
	const char *colon = end ? memrchr(text, ':', end - text) : NULL;

	return colon ? number_after(colon, ":") : -1;
}

/* Returns what @line complains of, if the panic @panic is for such a complaint or is NULL. */
static struct wanted parse_complaint(const struct log_line *line, const char *panic, bool is_first)
{
	struct wanted wanted = { -1, -1 };

	if (!panic || strstr(panic, "hung_task"))
		wanted.tid = hung_task_in(line->text);
	if (!panic)
		wanted.cpu = number_after(line->text, "soft lockup - CPU#");
	if (wanted.cpu < 0 && (!panic || strstr(panic, "Hard LOCKUP")))
		wanted.cpu = number_after(line->text, "hard LOCKUP on cpu ");
	if (wanted.cpu < 0 && (!panic || strstr(panic, "RCU Stall")) && !is_first &&
	    starts_with(line[-1].text, "rcu: INFO: ") && strstr(line[-1].text, "stall"))
		wanted.cpu = number_after(line->text, "rcu: \t");
	return wanted;
}

/* Is the task @tid still asleep in the very calls that the log shows after @line? */
static bool still_hangs(struct recording *recording, const struct log_line *line, int tid)
{
	const struct stream none = {};
	const struct saved_stack *saved;
	const struct thread_state *thread;
	struct saved_stack logged = {};
	struct thread_state room;
	bool same;

	thread = subject_thread(recording, &(struct subject){ &none, tid }, &room);
	if (!thread)
		return false;
	saved = saved_stack_of(recording, &none, thread);
	log_stack_read(recording, line, &logged);
	same = logged.frames.count;
	for (size_t i = 0; i < min_u64(logged.frames.count, saved->frames.count); i++)
		same &= logged.frames.items[i].address == saved->frames.items[i].address;
	free(logged.frames.items);
	return same;
}

/* With no crash, the dump may have been made long after what @line complains of had ended. */
static bool is_still_true(struct recording *recording, const struct log_line *line,
			  struct wanted wanted)
{
	if (wanted.tid >= 0)
		return still_hangs(recording, line, wanted.tid);
	array_for_each(entry, &recording->streams) {
		const struct stream *stream = *entry;
		size_t count = stream->switches.count;
		u64 last = count ? stream->switches.items[count - 1].time : 0;

		if (last > line->time + (stream->info.cpu == wanted.cpu ? 0 : MAX_DELAY_NS))
			return false;
	}
	return true;
}

static struct wanted find_complaint(struct report *report)
{
	const struct log *log = &report->recording->log;
	const char *panic = report->panic ?: report->oops;

	if (!report->cause.reason)
		panic = NULL;
	else if (report->cause.reason != PTSNAP_REASON_PANIC || !panic)
		return (struct wanted){ -1, -1 };
	for (size_t i = log->lines.count; i--;) {
		const struct log_line *line = &log->lines.items[i];
		struct wanted wanted = parse_complaint(line, panic, !i);

		if (line->time + MAX_DELAY_NS < log->lines.items[log->lines.count - 1].time)
			break;
		if ((wanted.tid >= 0 || wanted.cpu >= 0) &&
		    (panic || is_still_true(report->recording, line, wanted))) {
			report->complaint = line;
			return wanted;
		}
	}
	return (struct wanted){ -1, -1 };
}

/* Make a stream with no trace, for a thread or CPU that was not recorded. */
static const struct stream *stand_in(struct report *report, struct wanted wanted)
{
	struct stream *stream = xzalloc(sizeof(*stream));

	stream->info.cpu = wanted.cpu;
	stream->info.tid = wanted.tid;
	snprintf(stream->name, sizeof(stream->name), wanted.cpu < 0 ? "tid%d" : "cpu%d",
		 wanted.cpu < 0 ? wanted.tid : wanted.cpu);
	array_for_each(other, &report->recording->streams)
		stream->space = wanted.cpu < 0 ? stream->space ?: (*other)->space : NULL;
	*array_push(&report->stand_ins) = stream;
	return stream;
}

static void list_all(struct report *report, struct subjects *subjects)
{
	struct set cpus = {}, tids = {};

	array_for_each(entry, &report->recording->streams) {
		const struct stream *stream = *entry;

		array_push(&subjects->all)->stream = stream;
		if (stream_is_cpu(stream))
			set_add(&cpus, stream->info.cpu);
		else if (!stream_has_exited(stream))
			set_add(&tids, stream->info.tid);
	}
	array_for_each(thread, &report->recording->threads)
		if (thread->cpu < 0 ? set_add(&tids, thread->tid) : set_add(&cpus, thread->cpu))
			array_push(&subjects->all)->stream =
				stand_in(report,
					 (struct wanted){ thread->cpu < 0 ? thread->tid : -1,
							  thread->cpu });
	set_release(&cpus);
	set_release(&tids);
}

/* Is @tid the thread of @stream, or the task that its CPU was running at the end? */
static bool ends_in(const struct recording *recording, const struct stream *stream, int tid)
{
	const struct thread_state *thread;

	if (!stream_is_cpu(stream))
		return stream->info.tid == tid;
	thread = recording_thread(recording, stream);
	if (thread && thread->tid == tid)
		return true;
	if (stream->stop.hook)
		return stream->stop.tid == tid;
	return !thread && task_running_at(stream, TIME_FINAL) == tid;
}

/* Returns the CPU that @tid last left, or NULL if no record of that is left. */
static const struct stream *find_last_cpu(const struct recording *recording, int tid)
{
	const struct stream *found = NULL;
	u64 latest = 0;

	array_for_each(stream, &recording->streams) {
		array_for_each(change, &(*stream)->switches) {
			if (change->from == tid && change->time >= latest) {
				latest = change->time;
				found = *stream;
			}
		}
	}
	return found;
}

static void move_to_front(struct subjects *subjects, const struct subject *subject)
{
	const struct subject moved = *subject;

	memmove(subjects->all.items + 1, subjects->all.items,
		(subject - subjects->all.items) * sizeof(moved));
	subjects->all.items[0] = moved;
}

/* Put @wanted first.  Returns false if nothing is known of it. */
static bool choose(struct report *report, struct subjects *subjects, struct wanted wanted)
{
	const struct recording *recording = report->recording;
	struct subject sleeper = { .task = wanted.tid };

	array_for_each(subject, &subjects->all) {
		if (wanted.cpu >= 0 ?
			    subject->stream->info.cpu == wanted.cpu :
			    wanted.tid >= 0 && ends_in(recording, subject->stream, wanted.tid)) {
			move_to_front(subjects, subject);
			return true;
		}
	}
	if (wanted.cpu >= 0 || wanted.tid <= 0)
		return false;
	sleeper.stream = find_last_cpu(recording, wanted.tid);
	if (!sleeper.stream && !recording_sleeper(recording, wanted.tid) &&
	    !(report->complaint && hung_task_in(report->complaint->text) == wanted.tid))
		return false;
	sleeper.stream = sleeper.stream ?: stand_in(report, wanted);
	*array_push(&subjects->all) = sleeper;
	move_to_front(subjects, &subjects->all.items[subjects->all.count - 1]);
	return true;
}

static bool choose_cause(struct report *report, struct subjects *subjects)
{
	const struct ptsnap_cause *cause = &report->cause;

	if (!cause->reason)
		return false;
	if (cause->reason >= PTSNAP_REASON_PANIC &&
	    choose(report, subjects, (struct wanted){ -1, cause->cpu }))
		return true;
	if (cause->reason == PTSNAP_REASON_SIGNAL)
		choose(report, subjects, (struct wanted){ cause->tid, -1 });
	return true;
}

bool subjects_list(struct report *report, const struct report_options *options,
		   struct subjects *subjects)
{
	struct wanted blamed = find_complaint(report);
	struct subject culprit;
	bool known;

	list_all(report, subjects);
	known = choose(report, subjects, blamed);
	if (!known) {
		report->complaint = NULL;
		known = choose_cause(report, subjects);
	}
	if (!options->has_choice || !subjects->all.count)
		return known;
	culprit = subjects->all.items[0];
	if ((culprit.task && culprit.task == options->tid) ||
	    !choose(report, subjects, (struct wanted){ options->tid, options->cpu }))
		return true;
	report->is_bystander = known && report->cause.reason != PTSNAP_REASON_SNAPSHOT &&
			       (culprit.stream != subjects->all.items->stream ||
				culprit.task != subjects->all.items->task);
	return true;
}

bool subject_exists(const struct recording *recording, int tid, int cpu)
{
	array_for_each(thread, &recording->threads)
		if (tid < 0 ? thread->cpu == cpu : thread->tid == tid)
			return true;
	return tid >= 0 && recording_sleeper(recording, tid);
}

const struct thread_state *subject_thread(const struct recording *recording,
					  const struct subject *subject, struct thread_state *room)
{
	const struct sleeper *sleeper;

	if (!subject->task)
		return recording_thread(recording, subject->stream);
	sleeper = recording_sleeper(recording, subject->task);
	if (!sleeper)
		return NULL;
	*room = (struct thread_state){ sleeper->tid, -1, .ip = sleeper->ip, .is_asleep = true };
	room->registers[REGISTER_SP] = sleeper->sp;
	room->registers[REGISTER_BP] = sleeper->bp;
	return room;
}
