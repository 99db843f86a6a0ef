// SPDX-License-Identifier: GPL-2.0
/*
 * The events that we make ourselves.  Calls are those of ftrace's function_graph
 * tracer, which trace-cmd and KernelShark know by name.  Their fields differ between
 * kernels, and a file has one format for each name, so a vmcore's own are used.
 */
#include "base/worker.h"
#include "write/common/event_format.h"
#include "write/common/synthetic_events.h"

/* Deeper than this, trace-cmd's indentation would be most of its output. */
#define MAX_DEPTH 100

struct common_fields {
	u16 id;
	u8 flags;
	u8 preempt_count;
	int32_t pid;
};

static const char common[] =
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n";

static const char entry_body[] =
	"\tfield:unsigned long func;\toffset:8;\tsize:8;\tsigned:0;\n"
	"\tfield:int depth;\toffset:16;\tsize:4;\tsigned:1;\n"
	"\nprint fmt: \"call %ps depth=%d\", (void *)REC->func, REC->depth\n";

static const char exit_body[] =
	"\tfield:unsigned long func;\toffset:8;\tsize:8;\tsigned:0;\n"
	"\tfield:int depth;\toffset:16;\tsize:4;\tsigned:1;\n"
	"\tfield:unsigned int overrun;\toffset:20;\tsize:4;\tsigned:0;\n"
	"\tfield:unsigned long long calltime;\toffset:24;\tsize:8;\tsigned:0;\n"
	"\tfield:unsigned long long rettime;\toffset:32;\tsize:8;\tsigned:0;\n"
	"\nprint fmt: \"return %ps depth=%d\", (void *)REC->func, REC->depth\n";

static const char note_body[] = "\tfield:__data_loc char[] text;\toffset:8;\tsize:4;\tsigned:0;\n"
				"\nprint fmt: \"%s\", __get_str(text)\n";

static const char log_body[] = "\tfield:__data_loc char[] text;\toffset:8;\tsize:4;\tsigned:0;\n"
			       "\tfield:unsigned int level;\toffset:12;\tsize:4;\tsigned:0;\n"
			       "\nprint fmt: \"<%u> %s\", REC->level, __get_str(text)\n";

static u32 unused_id(const struct ftrace *ftrace)
{
	/* From the top, where no event of a lost format is likely to be. */
	u32 id = UINT16_MAX / 2;
	bool taken;

	do {
		id--;
		taken = false;
		array_for_each(format, &ftrace->formats)
			taken |= format->id == id;
	} while (taken && id);
	return id;
}

static void define(struct ftrace *ftrace, struct ftrace_format *format, const char *body)
{
	format->id = format->id ? format->id : unused_id(ftrace);
	free(format->text);
	format->text = xasprintf("name: %s\nID: %u\nformat:\n%s\n%s", format->name, format->id,
				 common, body);
}

static struct ftrace_format *find_or_add(struct ftrace *ftrace, const char *system,
					 const char *name)
{
	struct ftrace_format *added;

	array_for_each(format, &ftrace->formats)
		if (!strcmp(format->system, system) && !strcmp(format->name, name))
			return format;
	added = array_push(&ftrace->formats);
	added->system = xstrdup(system);
	added->name = xstrdup(name);
	return added;
}

/* Whether we can write a number into @field.  It must not overlap the common fields. */
static bool is_writable(struct event_field field, u32 event_size)
{
	return field.offset >= sizeof(struct common_fields) && field.size &&
	       field.size <= sizeof(u64) && (u64)field.offset + field.size <= event_size;
}

/* Also raises @event_size to the field's end. */
static struct event_field locate_field(struct tep_event *event, const char *name, u32 *event_size)
{
	const struct tep_format_field *found = tep_find_field(event, name);
	struct event_field field = {};

	if (found)
		field = (struct event_field){ found->offset, found->size };
	if (!is_writable(field, MAX_EVENT_SIZE))
		return (struct event_field){};
	*event_size = max_u64(*event_size, field.offset + field.size);
	return field;
}

/* Fill a struct event_layout from a struct ftrace_format.  The types are those of a worker. */
static void parse_layout(void *format, void *result)
{
	struct tep_handle *parser = must(tep_alloc());
	struct tep_event *event = event_format_parse(parser, format, true);
	struct event_layout layout = {};

	if (event) {
		for (const struct tep_format_field *field = event->format.fields; field;
		     field = field->next)
			locate_field(event, field->name, &layout.size);
		layout.function = locate_field(event, "func", &layout.size);
		layout.depth = locate_field(event, "depth", &layout.size);
		layout.call_time = locate_field(event, "calltime", &layout.size);
		layout.return_time = locate_field(event, "rettime", &layout.size);
	}
	tep_free(parser);
	memcpy(result, &layout, sizeof(layout));
}

static bool is_usable(const struct event_layout *layout)
{
	const struct event_field optional[] = { layout->depth, layout->call_time,
						layout->return_time };

	for (size_t i = 0; i < ARRAY_SIZE(optional); i++)
		if ((optional[i].offset || optional[i].size) &&
		    !is_writable(optional[i], layout->size))
			return false;
	return layout->size <= MAX_EVENT_SIZE && is_writable(layout->function, layout->size);
}

/* Returns false if the dump's @format is corrupt, or has no place for a function. */
static bool parse_dump_layout(struct recording *recording, struct ftrace_format *format,
			      struct event_layout *layout)
{
	enum worker_result result;
	struct worker worker;

	worker_init(&worker, parse_layout, format, sizeof(*layout));
	result = worker_run(&worker);
	if (result == WORKER_NOT_STARTED)
		recording_miss(
			recording,
			"cannot start a process to read the format of %s: %m; the kernel's own such events may print wrongly, so raise 'ulimit -u'",
			format->name);
	memcpy(layout, worker.shared, sizeof(*layout));
	worker_release(&worker);
	return result == WORKER_DONE && is_usable(layout);
}

static void define_graph_event(struct recording *recording, const char *name, const char *body,
			       struct event_layout *layout)
{
	struct ftrace_format *format = find_or_add(&recording->ftrace, "ftrace", name);

	if (!format->text || !parse_dump_layout(recording, format, layout)) {
		/* This text is all ours, so it is safe to parse in this process. */
		define(&recording->ftrace, format, body);
		parse_layout(format, layout);
	}
	layout->id = format->id;
}

void events_define(struct events *events, struct recording *recording)
{
	struct ftrace_format *note;

	define_graph_event(recording, "funcgraph_entry", entry_body, &events->entry);
	define_graph_event(recording, "funcgraph_exit", exit_body, &events->exit);
	note = find_or_add(&recording->ftrace, "ptsnap", "note");
	define(&recording->ftrace, note, note_body);
	events->note_id = note->id;
}

u32 events_define_log(struct ftrace *ftrace)
{
	struct ftrace_format *format = find_or_add(ftrace, "ptsnap", "log");

	define(ftrace, format, log_body);
	return format->id;
}

static void set(u8 *event, struct event_field field, u64 value)
{
	memcpy(event + field.offset, &value, field.size);
}

static void set_common(u8 *event, u32 id, int tid)
{
	const struct common_fields fields = { .id = id, .pid = tid };

	memcpy(event, &fields, sizeof(fields));
}

size_t events_encode_call(const struct events *events, const struct call *call, u64 address,
			  u64 call_time, u64 time, u8 *out)
{
	const struct event_layout *layout = call->kind == CALL_ENTER ? &events->entry :
								       &events->exit;

	memset(out, 0, layout->size);
	set_common(out, layout->id, call->tid);
	set(out, layout->function, address);
	set(out, layout->depth, min_u64(call->depth, MAX_DEPTH));
	set(out, layout->call_time, call_time);
	set(out, layout->return_time, time);
	return layout->size;
}

/* The first field leads to the text, which goes at @start.  Returns the event's size. */
static size_t set_text(u8 *event, size_t room, size_t start, const char *text)
{
	const struct event_field location = { sizeof(struct common_fields), sizeof(u32) };
	size_t length = strnlen(text, room - start - 1);

	set(event, location, (length + 1) << 16 | start);
	memcpy(event + start, text, length);
	event[start + length] = '\0';
	return start + length + 1;
}

size_t events_encode_note(const struct events *events, int tid, const char *text, u8 *out)
{
	set_common(out, events->note_id, tid);
	return set_text(out, MAX_EVENT_SIZE, sizeof(struct common_fields) + sizeof(u32), text);
}

size_t events_encode_log(u32 id, const struct log_line *line, u8 *out)
{
	const struct event_field level = { sizeof(struct common_fields) + sizeof(u32),
					   sizeof(u32) };

	set_common(out, id, line->tid);
	set(out, level, line->level);
	return set_text(out, MAX_LOG_EVENT_SIZE, level.offset + level.size, line->text);
}
