// SPDX-License-Identifier: GPL-2.0
/* Rebuilding each trace event's "format" file, as tracefs gives it, from the kernel's memory. */
#include "read/kernel/readers.h"

#define CALL "trace_event_call"
#define FIELD "ftrace_event_field"

struct formats {
	struct kernel *kernel;
	char *common_fields;
	u64 tracepoint_flag;
	u64 custom_flag;
	u64 dynamic_flag;
};

static void print_field(struct kernel *kernel, u64 field, FILE *file)
{
	char *type = kernel_text(kernel, field, FIELD, "type");
	char *name = kernel_text(kernel, field, FIELD, "name");
	const char *brackets = starts_with(type, "__data_loc") ? NULL : strchr(type, '[');

	/* C puts an array's brackets after its name. */
	fprintf(file, "\tfield:%.*s %s", (int)(brackets ? (size_t)(brackets - type) : strlen(type)),
		type, name);
	if (brackets && !kernel_has(kernel, FIELD, "len"))
		fputs(brackets, file);
	else if (brackets)
		fprintf(file, "[%.0d]", (int)kernel_field(kernel, field, FIELD, "len"));

	fprintf(file, ";\toffset:%u;", (u32)kernel_field(kernel, field, FIELD, "offset"));
	fprintf(file, "\tsize:%u;", (u32)kernel_field(kernel, field, FIELD, "size"));
	fprintf(file, "\tsigned:%d;\n", !!kernel_field(kernel, field, FIELD, "is_signed"));
	free(type);
	free(name);
}

/* The kernel adds each field at the front of its list. */
static char *describe_fields(struct kernel *kernel, u64 head)
{
	struct addresses fields = kernel_list(kernel, head, FIELD, "link");
	struct text text;

	text_open(&text);
	while (fields.all.count--)
		print_field(kernel, fields.all.items[fields.all.count], text.file);
	free(fields.all.items);
	return text_close(&text);
}

/*
 * The head of an event's list of fields.  Only the class for entering a system call has a
 * get_fields(), because each call has its own arguments.
 */
static u64 find_fields(struct kernel *kernel, u64 call, u64 class)
{
	if (!kernel_field(kernel, class, "trace_event_class", "get_fields"))
		return class + kernel_offset(kernel, "trace_event_class", "fields");
	return kernel_field(kernel, call, CALL, "data") +
	       kernel_offset(kernel, "syscall_metadata", "enter_fields");
}

static char *read_name(const struct formats *formats, u64 call)
{
	struct kernel *kernel = formats->kernel;
	u64 flags = kernel_field(kernel, call, CALL, "flags");

	if ((flags & formats->custom_flag) || !(flags & formats->tracepoint_flag))
		return kernel_text(kernel, call, CALL, "name");
	return kernel_text(kernel, kernel_field(kernel, call, CALL, "tp"), "tracepoint", "name");
}

/* A kernel with no such flag is too old to keep events across a reboot, so it does not matter. */
static bool is_transient(const struct formats *formats, u64 call)
{
	struct kernel *kernel = formats->kernel;

	return formats->dynamic_flag &&
	       ((kernel_field(kernel, call, CALL, "flags") & formats->dynamic_flag) ||
		kernel_field(kernel, call, CALL, "module"));
}

static void read_format(const struct formats *formats, u64 call)
{
	struct kernel *kernel = formats->kernel;
	u64 class = kernel_field(kernel, call, CALL, "class");
	char *fields = describe_fields(kernel, find_fields(kernel, call, class));
	char *print = kernel_text(kernel, call, CALL, "print_fmt");
	struct ftrace_format format = {
		.id = kernel_field(kernel, call, CALL, "event.type"),
		.system = kernel_text(kernel, class, "trace_event_class", "system"),
		.name = read_name(formats, call),
		.is_transient = is_transient(formats, call),
	};

	if (kernel_lost(kernel, "an event's format")) {
		free(format.system);
		free(format.name);
	} else {
		format.text = xasprintf("name: %s\nID: %u\nformat:\n%s\n%s\nprint fmt: %s\n",
					format.name, format.id, formats->common_fields, fields,
					print);
		*array_push(&kernel->recording->ftrace.formats) = format;
	}
	free(fields);
	free(print);
}

static u64 find_flag(const struct kernel *kernel, const char *name)
{
	u64 bit;

	return kernel_enumerator(kernel, name, &bit) && bit < 64 ? UINT64_C(1) << bit : 0;
}

void kernel_read_formats(struct kernel *kernel)
{
	struct formats formats = {
		.kernel = kernel,
		.common_fields =
			describe_fields(kernel, kernel_need_symbol(kernel, "ftrace_common_fields")),
		.tracepoint_flag = find_flag(kernel, "TRACE_EVENT_FL_TRACEPOINT_BIT"),
		.custom_flag = find_flag(kernel, "TRACE_EVENT_FL_CUSTOM_BIT"),
		.dynamic_flag = find_flag(kernel, "TRACE_EVENT_FL_DYNAMIC_BIT"),
	};
	struct addresses calls = {};

	if (!formats.tracepoint_flag)
		recording_miss(
			kernel->recording,
			"cannot read the events' formats: the kernel's types lack their flags; try a newer ptconvert");
	else if (!kernel->fault[0])
		calls = kernel_list(kernel, kernel_need_symbol(kernel, "ftrace_events"), CALL,
				    "list");
	kernel_lost(kernel, "every event's format");
	array_for_each(call, &calls.all)
		read_format(&formats, *call);
	free(calls.all.items);
	free(formats.common_fields);
}
