// SPDX-License-Identifier: GPL-2.0
/*
 * A call is written as the events of ftrace's function_graph tracer, which trace-cmd and
 * KernelShark know by name.  Their fields differ between kernels, and a trace.dat has only one
 * format for each name.  So if the dump has those formats, our events follow them.
 */
#include "base/worker.h"
#include "write/common/event_format.h"
#include "write/common/synthetic_events.h"

/* Depths are capped, or trace-cmd's indentation would be most of its output. */
#define MAX_DEPTH 100

struct common_fields {
	u16 id;
	u8 flags;
	u8 preempt_count;
	int32_t pid;
};

static const char common[] = FTRACE_COMMON_FIELDS;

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
	/*
	 * Search downwards from a high id, which an event whose format is lost is unlikely to
	 * have.
	 */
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

/* Give @format a text of our own, and an id if it has none. */
static void define_format(struct ftrace *ftrace, struct ftrace_format *format, const char *body)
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

/* Returns a zeroed field if there is none that we can write; else extends @event_size over it. */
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

/* Fill the event_layout @result from the ftrace_format @format; a worker can run this. */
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

/* A layout from a worker's child is untrusted, and must not lead outside an event. */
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
		define_format(&recording->ftrace, format, body);
		parse_layout(format, layout);
	}
	layout->id = format->id;
}

void synthetic_define_graph(struct graph_events *events, struct recording *recording)
{
	struct ftrace_format *note;

	define_graph_event(recording, "funcgraph_entry", entry_body, &events->entry);
	define_graph_event(recording, "funcgraph_exit", exit_body, &events->exit);
	note = find_or_add(&recording->ftrace, "ptsnap", "note");
	define_format(&recording->ftrace, note, note_body);
	events->note_id = note->id;
}

u32 synthetic_define_log(struct ftrace *ftrace)
{
	struct ftrace_format *format = find_or_add(ftrace, "ptsnap", "log");

	define_format(ftrace, format, log_body);
	return format->id;
}

static void set_field(u8 *event, struct event_field field, u64 value)
{
	memcpy(event + field.offset, &value, field.size);
}

static void set_common(u8 *event, u32 id, int tid)
{
	const struct common_fields fields = { .id = id, .pid = tid };

	memcpy(event, &fields, sizeof(fields));
}

size_t synthetic_encode_call(const struct graph_events *events, const struct call *call,
			     u64 address, u64 call_time, u64 time, u8 *out)
{
	const struct event_layout *layout = call->kind == CALL_ENTER ? &events->entry :
								       &events->exit;

	memset(out, 0, layout->size);
	set_common(out, layout->id, call->tid);
	set_field(out, layout->function, address);
	set_field(out, layout->depth, min_u64(call->depth, MAX_DEPTH));
	set_field(out, layout->call_time, call_time);
	set_field(out, layout->return_time, time);
	return layout->size;
}

/*
 * Put @text at @start in @event, which has @room bytes, and point the event's first field, a
 * __data_loc, to it.  Returns the event's size.
 */
static size_t set_text(u8 *event, size_t room, size_t start, const char *text)
{
	const struct event_field location = { sizeof(struct common_fields), sizeof(u32) };
	size_t length = strnlen(text, room - start - 1);

	set_field(event, location, (length + 1) << 16 | start);
	memcpy(event + start, text, length);
	event[start + length] = '\0';
	return start + length + 1;
}

size_t synthetic_encode_note(const struct graph_events *events, int tid, const char *text, u8 *out)
{
	set_common(out, events->note_id, tid);
	return set_text(out, MAX_EVENT_SIZE, sizeof(struct common_fields) + sizeof(u32), text);
}

size_t synthetic_encode_log(u32 id, const struct log_line *line, u8 *out)
{
	const struct event_field level = { sizeof(struct common_fields) + sizeof(u32),
					   sizeof(u32) };

	set_common(out, id, line->tid);
	set_field(out, level, line->level);
	return set_text(out, MAX_LOG_EVENT_SIZE, level.offset + level.size, line->text);
}
