// SPDX-License-Identifier: GPL-2.0
/* Printing a report as JSON.  Documentation/report.md lists the members. */
#include <signal.h>

#include "base/json.h"
#include "recording/lines.h"
#include "recording/task_switches.h"
#include "report/earlier.h"
#include "report/own_code.h"
#include "report/print_json.h"
#include "report/wording.h"

static void add_function(struct json_object *object, const char *key,
			 const struct function *function)
{
	if (function->name || function->binary)
		json_take_text(object, key, function_label(function));
}

static void add_line(struct json_object *object, const struct source_line *line)
{
	json_add_text(object, "file", line->file);
	if (line->file)
		json_add_number(object, "line", line->line);
}

static void add_presumed(struct json_object *object, bool is_presumed)
{
	if (is_presumed)
		json_add_flag(object, "presumed", true);
}

static void add_place(struct json_object *object, const struct report *report,
		      const struct place *place)
{
	struct source_line line = lines_find_one(report->recording, &place->function,
						 place->address);

	if (place_has_address(place))
		json_add_address(object, "address", place->address);
	add_function(object, "function", &place->function);
	add_line(object, &line);
	add_presumed(object, place->function.presumed);
}

static void add_cause(struct json_object *object, const struct report *report)
{
	static const char *const reasons[] = {
		"none", "signal", "snapshot", "panic", "oops", "warn"
	};
	const struct ptsnap_cause *cause = &report->cause;
	bool is_stall = report->kept && report->kept->info.reason == PTSNAP_KEPT_STALL;

	json_add_text(object, "kind",
		      is_stall				  ? "stall" :
		      cause->reason < ARRAY_SIZE(reasons) ? reasons[cause->reason] :
							    "other");
	if (is_stall)
		json_add_flag(object, "has_start", earlier_has_start(report));
	if (cause->reason == PTSNAP_REASON_SIGNAL)
		json_take_text(object, "signal",
			       xasprintf("SIG%s", sigabbrev_np((int)cause->signal) ?: "?"));
	if ((cause->reason || is_stall) && cause->tid >= 0)
		json_add_number(object, "tid", cause->tid);
	if ((cause->reason || is_stall) && cause->cpu >= 0)
		json_add_number(object, "cpu", cause->cpu);
	json_take_text(object, "message", word_cause(report));
	json_add_text(object, "hung", report->complaint ? report->complaint->text : NULL);
	json_add_text(object, "oops", report->oops);
	json_add_text(object, "panic", report->panic);
}

static void add_registers(struct json_object *object, const struct ptsnap_kept *signal)
{
	static const char *const names[] = {
		"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
		"r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"
	};

	json_add_address(object, "rip", signal->ip);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		json_add_address(object, names[i], signal->registers[i]);
}

static void add_fault(struct json_object *root, const char *key, const struct report *report,
		      const struct fault *fault)
{
	static const char *const checks[] = { "none", "registers", "stack", "differs", "log" };
	struct json_object *object;

	if (!fault->known)
		return;
	object = json_add_object(root, key);
	add_place(object, report, &fault->place);
	json_add_text(object, "instruction", *fault->instruction ? fault->instruction : NULL);
	json_add_text(object, "check", checks[fault->check]);
	if (!fault->signal)
		return;
	json_take_text(object, "signal",
		       xasprintf("SIG%s", sigabbrev_np((int)fault->signal->signal) ?: "?"));
	json_add_number(object, "code", fault->signal->code);
	if (fault->signal->code > 0)
		json_add_address(object, "access", fault->signal->address);
	add_registers(json_add_object(object, "registers"), fault->signal);
}

/* As add_place(), but for the innermost of the program's own functions there, if it is known. */
static void add_own_place(struct json_object *object, const struct report *report,
			  const struct place *place)
{
	struct source_line line;

	if (!place->address)
		return;
	json_add_address(object, "address", place->address);
	json_take_text(object, "function", own_function_at(report->recording, place, &line));
	add_line(object, &line);
	add_presumed(object, place->function.presumed);
}

static void add_abort(struct json_object *object, const struct report *report)
{
	add_own_place(object, report, &report->abort_place);
	json_add_text(object, "exception", report->recording->abort.exception);
	json_add_text(object, "message", report->recording->abort.text);
}

static void add_branch(struct json_object *object, const struct report *report,
		       const struct finding *finding)
{
	add_place(object, report, &finding->place);
	if (!finding->place.function.name && !finding->place.function.binary)
		json_take_text(object, "function", function_label(&finding->place.function));
	json_add_text(object, "branch",
		      finding->branch == BRANCH_RETURN ? "return" :
		      finding->branch == BRANCH_CALL   ? "call" :
							 "jump");
	json_add_flag(object, "taken", finding->taken);
	if (finding->expected.address)
		json_add_address(object, "expected", finding->expected.address);
	add_function(object, "expected_function", &finding->expected.function);
	if (finding->has_actual)
		json_add_address(object, "actual", finding->actual.address);
	add_function(object, "actual_function", &finding->actual.function);
}

/* Add an object for each function that is inlined at @frame, and then one for the frame itself. */
static void add_frame(struct json_object *array, const struct report *report,
		      const struct backtrace_frame *frame, bool is_first)
{
	const struct function *function = &frame->place.function;
	struct source_line lines[MAX_INLINED];
	size_t count = lines_find(report->recording, function, frame->place.address, lines);
	struct json_object *object = NULL;

	for (size_t i = 0; i < count; i++) {
		object = json_add_object(array, NULL);
		if (frame->address || place_has_address(&frame->place))
			json_add_address(object, "address", frame->address);
		if (lines[i].function)
			json_take_text(object, "function", demangle(lines[i].function));
		else
			add_function(object, "function", function);
		add_line(object, &lines[i]);
		if (lines[i].function)
			json_add_flag(object, "inlined", true);
		json_add_text(object, "binary", function->binary ? function->binary->path : NULL);
		add_presumed(object, function->presumed);
		json_add_text(object, "from", word_source(frame->source));
		if (frame->is_aftermath)
			json_add_flag(object, "aftermath", true);
	}
	json_add_text(object, "left_by", is_first ? NULL : word_left_by(frame->left_by));
	if (frame->repeats > 1)
		json_add_number(object, "repeats", (int64_t)frame->repeats);
	if (frame->cycle > 1)
		json_add_number(object, "cycle", frame->cycle);
	if (frame->omitted)
		json_add_number(object, "omitted_after", (int64_t)frame->omitted);
}

static void add_backtrace(struct json_object *array, const struct report *report,
			  const struct backtrace *backtrace)
{
	array_for_each(frame, &backtrace->frames)
		add_frame(array, report, frame, frame == backtrace->frames.items);
}

static void add_recursion(struct json_object *object, const struct report *report,
			  const struct finding *finding)
{
	struct json_object *cycle = json_add_array(object, "cycle");

	array_for_each(place, &finding->cycle)
		json_take_text(cycle, NULL, function_source_name(&place->function));
	json_add_number(object, "frames", (int64_t)finding->depth);
	if (finding->origin.address)
		add_own_place(json_add_object(object, "began"), report, &finding->origin);
}

static void add_waits(struct json_object *array, const struct report *report,
		      const struct finding *finding)
{
	array_for_each(wait, &finding->waits) {
		struct json_object *object = json_add_object(array, NULL);
		const struct waiter *waiter = wait->waiter;

		json_add_number(object, "tid", waiter->tid);
		add_own_place(object, report, &wait->place);
		json_add_address(object, "mutex", waiter->mutex);
		if (waiter->name)
			json_take_text(object, "name", demangle(waiter->name));
		if (waiter->owner >= 0)
			json_add_number(object, "owner", waiter->owner);
		json_add_flag(object, "owner_exited", waiter->owner_is_gone);
		if (wait->taken_at.address)
			add_own_place(json_add_object(object, "locked"), report, &wait->taken_at);
	}
}

static void add_finding(struct json_object *object, const struct report *report,
			const struct finding *finding)
{
	json_add_text(object, "kind", finding_name(finding->kind));
	if (finding->branch)
		add_branch(object, report, finding);
	else
		add_own_place(object, report, &finding->place);
	if (finding->tid > 0 && finding->place.address)
		json_add_number(object, "tid", finding->tid);
	if (finding->cycle.count)
		add_recursion(object, report, finding);
	if (finding->thrown.frames.count)
		add_backtrace(json_add_array(object, "backtrace"), report, &finding->thrown);
	if (finding->waits.count)
		add_waits(json_add_array(object, "waits"), report, finding);
	json_take_text(object, "message", word_finding(report, finding));
}

static void add_recent(struct json_object *array, const struct recent_calls *recent)
{
	array_for_each(line, &recent->lines) {
		struct json_object *object, *functions;
		bool is_presumed = false;

		if (!line->count)
			continue;
		object = json_add_object(array, NULL);
		functions = json_add_array(object, "functions");
		for (size_t i = 0; i < line->count; i++) {
			json_take_text(functions, NULL, function_label(&line->functions[i]));
			is_presumed |= line->functions[i].presumed;
		}
		add_presumed(object, is_presumed);
		json_add_number(object, "depth", line->depth);
		json_add_number(object, "repeats", (int64_t)line->repeats);
		json_add_flag(object, "returned", !line->open);
	}
}

static void add_reach(struct json_object *object, const struct report *report,
		      const struct stream_report *summary)
{
	struct json_object *gaps;

	json_add_number(object, "bytes", (int64_t)summary->size);
	json_add_number(object, "bytes_skipped", (int64_t)summary->skipped);
	json_add_number(object, "instructions", (int64_t)stream_report_instructions(summary));
	json_add_number(object, "nanoseconds",
			(int64_t)stream_report_age(report, summary, summary->first_tsc));
	gaps = json_add_array(object, "gaps");
	array_for_each(gap, &summary->gaps) {
		object = json_add_object(gaps, NULL);
		json_add_number(object, "instructions_after",
				(int64_t)(summary->instructions - gap->instructions));
		json_add_number(object, "nanoseconds_after",
				(int64_t)stream_report_age(report, summary, gap->tsc));
		json_add_text(object, "reason", gap->problem);
	}
}

static void add_stream(struct json_object *object, const struct report *report,
		       const struct stream_report *summary)
{
	const struct stream *stream = summary->stream;

	if (stream_is_cpu(stream)) {
		json_add_number(object, "cpu", stream->info.cpu);
		json_add_text(object, "stop", word_stop_key(stream) ?: "none");
	}
	if (summary->tid >= 0)
		json_add_number(object, stream_is_cpu(stream) || summary->task ? "task" : "tid",
				summary->tid);
	json_add_text(object, "comm", task_find_name(report->recording, summary->tid));
	if (summary->task)
		json_add_flag(object, "asleep", true);
	else if (!stream_is_cpu(stream))
		json_add_flag(object, "exited", stream_has_exited(stream));
	json_add_flag(object, "in_system_call", summary->in_system_call);
	add_backtrace(json_add_array(object, "backtrace"), report, &summary->backtrace);
	json_add_flag(object, "older_frames_unknown", !summary->backtrace.complete);
	add_recent(json_add_array(object, "last_calls"), &summary->recent);
	add_reach(object, report, summary);
}

static void add_crash(struct json_object *root, const struct report *report)
{
	struct json_object *array;

	json_take_text(root, "signature", xasprintf("%016" PRIx64, report->signature));
	add_cause(json_add_object(root, "cause"), report);
	if (!report->is_bystander)
		add_fault(root, "fault", report, &report->fault);
	add_fault(root, "first_fault", report, &report->first_fault);
	if (report->aborted)
		add_abort(json_add_object(root, "abort"), report);
	array = json_add_array(root, "findings");
	array_for_each(finding, &report->findings)
		add_finding(json_add_object(array, NULL), report, finding);
	array = json_add_array(root, "streams");
	array_for_each(summary, &report->streams)
		add_stream(json_add_object(array, NULL), report, summary);
}

void report_print_json(const struct report *report, FILE *file)
{
	struct json_object *array, *root = must(json_object_new_object());

	root_cause_add_json(&report->root_cause, root);
	add_crash(root, report);
	array = json_add_array(root, "earlier");
	array_for_each(earlier, &report->earlier)
		add_crash(json_add_object(array, NULL), earlier);
	array = json_add_array(root, "missing");
	array_for_each(loss, &report->recording->losses)
		json_add_text(array, NULL, loss->text);
	array = json_add_array(root, "remarks");
	array_for_each(remark, &report->recording->remarks)
		json_add_text(array, NULL, *remark);
	json_print(root, file);
}
