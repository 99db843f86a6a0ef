// SPDX-License-Identifier: GPL-2.0
/*
 * libtraceevent interprets an event's print format, and trusts it: a corrupt one can make it
 * divide by zero, or read anywhere.  So formats are parsed and events printed in a worker's
 * child, a batch at a time.  The child counts the texts that it has finished.  If it dies,
 * the next event is to blame, and a new child goes on after that one.
 *
 * The parent's parser holds strings and task names, but never a format.  Each child inherits
 * a clean copy of it, and parses a format when it first needs that one.
 */
#include <sys/mman.h>

#include "base/table.h"
#include "base/worker.h"
#include "write/common/event_format.h"
#include "write/common/event_text.h"

#define MAX_BATCH 1024

/* Room for the texts of a batch.  An event whose text alone exceeds it counts as failed. */
#define TEXTS_SIZE (1 << 20)

/*
 * An event is printed from a copy that is followed by zeros, as far as a field's 16-bit offset
 * and size can reach.  A print format that reads further meets an unreadable page.
 */
#define FIELD_REACH (1 << 17)
#define SCRATCH_SIZE (FTRACE_MAX_PAGE_SIZE + FIELD_REACH)

/* After this many of its events have failed, a format is taken to be corrupt and not tried. */
#define MAX_FORMAT_FAILURES 16

/* After this many failures in all, no child is started again.  A timeout counts for many. */
#define MAX_FAILURES 256
#define TIMEOUT_FAILURES 64

/* Which of the dump's formats the child is to use. */
struct format_choice {
	size_t index; /* in ftrace.formats */
	bool fields_only;
};

struct print_request {
	bool is_wanted; /* else its text is left empty */
	struct format_choice format;
	u64 time;
	size_t offset; /* in the exchange's data */
	size_t size;
};

/* The memory that parent and child share. */
struct exchange {
	bool wants_names; /* each text is to be the format's name, and no event is printed */
	size_t count;
	struct print_request requests[MAX_BATCH];
	u8 data[FTRACE_MAX_PAGE_SIZE];

	/* The child's answer */
	volatile size_t finished;
	char texts[TEXTS_SIZE]; /* one after another, each with its NUL */
};

/* What the parent knows of the events with one id. */
struct event_type {
	u16 id;
	char *name; /* NULL if no format of theirs can be parsed */
	struct format_choice format;
	u32 failures;
};

struct queued_event {
	struct merged_event event;
	struct event_type *type;
	size_t offset; /* in the exchange's data */
};

struct event_printer {
	struct recording *recording;
	struct tep_handle *parser;

	/* Only the parent uses these. */
	event_text_fn *take;
	void *context;
	struct worker worker;
	u32 failures;
	struct table types; /* by id */
	struct queued_event queue[MAX_BATCH];
	size_t queued;
	size_t data_size;

	/* Only the child uses these. */
	struct table parsed; /* struct tep_event, by format_key() */
	struct trace_seq text;
	u8 *scratch;
};

static u64 format_key(struct format_choice format)
{
	return 2 * format.index + format.fields_only;
}

static struct tep_event *child_parse(struct event_printer *printer, struct format_choice format)
{
	struct tep_event *parsed = table_get(&printer->parsed, format_key(format));

	if (parsed)
		return parsed;
	parsed = event_format_parse(printer->parser,
				    &printer->recording->ftrace.formats.items[format.index],
				    format.fields_only);
	if (parsed)
		table_put(&printer->parsed, format_key(format), parsed);
	return parsed;
}

static void child_print(struct event_printer *printer, const struct print_request *request,
			const u8 *data)
{
	u8 *copy = printer->scratch + FTRACE_MAX_PAGE_SIZE - align_up(request->size, sizeof(u64));
	struct tep_record record = { .ts = request->time,
				     .size = (int)request->size,
				     .data = memcpy(copy, data, request->size) };
	struct trace_seq *text = &printer->text;

	tep_print_event(printer->parser, text, &record, "%s", TEP_PRINT_INFO);
	while (text->len && text->buffer[text->len - 1] == '\n')
		text->len--;
	memset(copy, 0, request->size);
}

/* Returns NULL if the request's format cannot be parsed. */
static const char *child_answer(struct event_printer *printer, const struct exchange *exchange,
				const struct print_request *request)
{
	const struct tep_event *format;

	if (!request->is_wanted)
		return "";
	format = child_parse(printer, request->format);
	if (!format)
		return NULL;
	if (exchange->wants_names)
		return format->name;
	trace_seq_reset(&printer->text);
	child_print(printer, request, exchange->data + request->offset);
	trace_seq_terminate(&printer->text);
	return printer->text.buffer;
}

/* Stops early at a format that cannot be parsed, or when the texts have no more room. */
static void child_serve(void *context, void *shared)
{
	struct exchange *exchange = shared;
	size_t used = 0;

	for (size_t i = 0; i < exchange->count; i++) {
		const char *text = child_answer(context, exchange, &exchange->requests[i]);

		if (!text || strlen(text) >= TEXTS_SIZE - used)
			return;
		used = stpcpy(exchange->texts + used, text) + 1 - exchange->texts;
		exchange->finished = i + 1;
	}
}

static bool has_given_up(const struct event_printer *printer)
{
	return printer->failures >= MAX_FAILURES;
}

static void count_failure(struct event_printer *printer, enum worker_result result)
{
	if (result == WORKER_NOT_STARTED) {
		recording_miss(
			printer->recording,
			"cannot start a process to print ftrace's events: %m; raise 'ulimit -u', or read trace.dat");
		printer->failures = MAX_FAILURES;
		return;
	}
	printer->failures += result == WORKER_TIMED_OUT ? TIMEOUT_FAILURES : 1;
	if (has_given_up(printer))
		recording_miss(
			printer->recording,
			"too many event formats fail, so later events have no text; 'trace-cmd report -R' gives their fields");
}

/* Have the child answer the first @count requests.  Returns how many it says it finished. */
static size_t run_child(struct event_printer *printer, size_t count, bool wants_names,
			enum worker_result *result)
{
	struct exchange *exchange = printer->worker.shared;

	exchange->wants_names = wants_names;
	exchange->count = count;
	exchange->finished = 0;
	*result = worker_run(&printer->worker);
	return min_u64(exchange->finished, count);
}

static struct bytes answered_texts(const struct event_printer *printer)
{
	const struct exchange *exchange = printer->worker.shared;

	return BYTES_OF(exchange->texts);
}

/* Take one of the child's texts, which need not end in a NUL.  The caller frees the copy. */
static char *take_text(struct bytes *texts)
{
	char *text = bytes_to_text(*texts);

	bytes_take(texts, strlen(text) + 1);
	return text;
}

/* Give @type the @format, if the child can parse it. */
static bool try_format(struct event_printer *printer, struct event_type *type,
		       struct format_choice format)
{
	struct exchange *exchange = printer->worker.shared;
	struct bytes texts = answered_texts(printer);
	enum worker_result result;

	if (!has_given_up(printer)) {
		exchange->requests[0] = (struct print_request){ true, format };
		if (run_child(printer, 1, true, &result) && result == WORKER_DONE) {
			type->name = take_text(&texts);
			type->format = format;
		} else if (result != WORKER_DONE) {
			count_failure(printer, result);
		}
	}
	/* With no child, nothing is printed, but the dump's reader knows the event's name. */
	if (has_given_up(printer))
		type->name = xstrdup(printer->recording->ftrace.formats.items[format.index].name);
	return type->name;
}

static void choose_format(struct event_printer *printer, struct event_type *type)
{
	const struct ftrace *ftrace = &printer->recording->ftrace;

	for (size_t i = 0; i < ftrace->formats.count && !type->name; i++) {
		if (ftrace->formats.items[i].id != type->id ||
		    try_format(printer, type, (struct format_choice){ i }))
			continue;
		recording_miss(
			printer->recording,
			"the format of the event %s is corrupt, so at most its fields are shown",
			ftrace->formats.items[i].name);
		try_format(printer, type, (struct format_choice){ i, .fields_only = true });
	}
}

static bool is_printable(const struct event_type *type)
{
	return type->name && type->failures < MAX_FORMAT_FAILURES;
}

/* The text of an event that the child did not print.  The caller frees it. */
static char *explain_no_text(struct event_printer *printer, const struct event_type *type)
{
	if (!type->name)
		return xasprintf("its format, number %u, is missing or corrupt", type->id);
	if (has_given_up(printer) && is_printable(type))
		return xstrdup("its text is left out");
	recording_miss(
		printer->recording,
		"the format of the event %s fails on some; 'trace-cmd report -R' gives their fields",
		type->name);
	return xstrdup("it or its print format is corrupt");
}

/* Pass an event to the callback.  @text is NULL if it was not printed, and is freed. */
static void deliver(struct event_printer *printer, const struct queued_event *queued, char *text)
{
	const struct event_text result = {
		.task = tep_data_comm_from_pid(printer->parser, queued->event.tid),
		.name = queued->type->name ?: "unknown",
		.text = text ?: explain_no_text(printer, queued->type),
	};

	printer->take(printer->context, &queued->event, &result);
	free(result.text);
}

/* Deliver as many of the @count events as one request gets through, and at least one. */
static size_t print_some(struct event_printer *printer, const struct queued_event *events,
			 size_t count)
{
	struct exchange *exchange = printer->worker.shared;
	struct bytes texts = answered_texts(printer);
	enum worker_result result;
	size_t finished;

	for (size_t i = 0; i < count; i++)
		exchange->requests[i] = (struct print_request){
			.is_wanted = is_printable(events[i].type),
			.format = events[i].type->format,
			.time = events[i].event.time,
			.offset = events[i].offset,
			.size = events[i].event.size,
		};
	finished = run_child(printer, count, false, &result);
	for (size_t i = 0; i < finished; i++) {
		char *text = take_text(&texts);

		if (!is_printable(events[i].type)) {
			free(text);
			text = NULL;
		}
		deliver(printer, &events[i], text);
	}
	/* A child that stopped for lack of room has more of it at the next request. */
	if (result == WORKER_DONE && finished)
		return finished;

	count_failure(printer, result);
	if (finished == count)
		return finished;
	events[finished].type->failures += result == WORKER_TIMED_OUT ? MAX_FORMAT_FAILURES : 1;
	deliver(printer, &events[finished], NULL);
	return finished + 1;
}

static void flush_queue(struct event_printer *printer)
{
	for (size_t done = 0; done < printer->queued;) {
		const struct queued_event *next = &printer->queue[done];

		if (is_printable(next->type) && !has_given_up(printer)) {
			done += print_some(printer, next, printer->queued - done);
		} else {
			deliver(printer, next, NULL);
			done++;
		}
	}
	printer->queued = 0;
	printer->data_size = 0;
}

/* A format is parsed at its first event, since most formats have none. */
static struct event_type *find_type(struct event_printer *printer, u16 id)
{
	struct event_type *type = table_get(&printer->types, id);

	if (type)
		return type;
	/* Earlier events go first, so that losses are listed in the order of their events. */
	flush_queue(printer);
	type = xmemdup(&(struct event_type){ id }, sizeof(*type));
	table_put(&printer->types, id, type);
	choose_format(printer, type);
	return type;
}

void event_printer_add(struct event_printer *printer, const struct merged_event *event)
{
	struct exchange *exchange = printer->worker.shared;
	struct queued_event queued = { *event };
	u16 id;

	memcpy(&id, event->data, sizeof(id));
	queued.type = find_type(printer, id);
	if (printer->queued == MAX_BATCH ||
	    event->size > sizeof(exchange->data) - printer->data_size)
		flush_queue(printer);
	queued.event.data = NULL;
	queued.offset = printer->data_size;
	memcpy(exchange->data + queued.offset, event->data, event->size);
	printer->data_size += event->size;
	printer->queue[printer->queued++] = queued;
}

static char *resolve_symbol(void *symbols, unsigned long long *address, char **module)
{
	const struct symbol *symbol = symbols_find(symbols, *address);

	if (!symbol)
		return NULL;
	*address = symbol->start;
	*module = (char *)symbol->module;
	return symbol->name;
}

/* libtraceevent wants a string in quotes, as in printk_formats, and with no final newline. */
static void register_string(struct tep_handle *parser, const struct ftrace_string *string)
{
	size_t length = strlen(string->text);
	char *quoted;

	length -= length && string->text[length - 1] == '\n';
	/* Padded, since libtraceevent reads the last three bytes even if there are fewer. */
	quoted = xasprintf("\"%-2.*s\"", (int)length, string->text);
	tep_register_print_string(parser, quoted, string->address);
	free(quoted);
}

struct event_printer *event_printer_create(struct recording *recording, event_text_fn *take,
					   void *context)
{
	struct event_printer *printer = xzalloc(sizeof(*printer));

	printer->recording = recording;
	printer->take = take;
	printer->context = context;
	worker_init(&printer->worker, child_serve, printer, sizeof(struct exchange));
	printer->scratch = mmap(NULL, SCRATCH_SIZE + PAGE_BYTES, PROT_NONE,
				MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (mprotect(printer->scratch, SCRATCH_SIZE, PROT_READ | PROT_WRITE))
		must(NULL);
	trace_seq_init(&printer->text);

	printer->parser = must(tep_alloc());
	tep_set_function_resolver(printer->parser, resolve_symbol, &recording->kernel_symbols);
	array_for_each(string, &recording->ftrace.strings)
		register_string(printer->parser, string);
	array_for_each(task, &recording->ftrace.names)
		tep_register_comm(printer->parser, task->name, task->tid);
	return printer;
}

static void free_type(void *value)
{
	struct event_type *type = value;

	free(type->name);
	free(type);
}

void event_printer_finish(struct event_printer *printer)
{
	flush_queue(printer);
	worker_release(&printer->worker);
	table_release(&printer->types, free_type);
	trace_seq_destroy(&printer->text);
	munmap(printer->scratch, SCRATCH_SIZE + PAGE_BYTES);
	tep_free(printer->parser);
	free(printer);
}
