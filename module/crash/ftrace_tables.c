// SPDX-License-Identifier: GPL-2.0
/*
 * The formats of ftrace's events and the names of tasks.  Both lists are walked with no lock, so
 * only while the other CPUs are stopped.
 */
#include <linux/sched/signal.h>
#include <linux/seq_buf.h>
#include <linux/stop_machine.h>
#include <linux/trace_events.h>
#include <linux/uaccess.h>

#include "crash/ftrace_instance.h"
#include "crash/reserved_writer.h"

#ifdef HAVE_EVENT_ORIGINS

/* These end the walk of a list that the crash has turned into a loop. */
#define MAX_EVENTS SZ_64K
#define MAX_FIELDS 1024
#define MAX_TASKS SZ_4M

/* All of a distribution's formats take about 2 MiB. */
#define MAX_FORMATS_SIZE SZ_4M

#define read_nofault(to, from) (!copy_from_kernel_nofault(&(to), &(from), sizeof(to)))

/* Relies on this layout of struct ftrace_event_field, which is private to the kernel. */
struct event_field {
	struct list_head link;
	const char *name;
	const char *type;
	int filter_type;
	int offset;
	int size;
	unsigned int is_signed : 1;
	int len;
};

struct choice {
	struct seq_buf text;
	const unsigned long *ids; /* a bitmap of those wanted; if NULL, all that were enabled */
	bool built_in; /* else those of modules and probes, whose ids differ in the next boot */
};

#define put(choice, ...) seq_buf_printf(&(choice)->text, __VA_ARGS__)

static void put_field(struct choice *choice, const struct event_field *field)
{
	const char *brackets = str_has_prefix(field->type, "__data_loc") ?
				       field->type + strlen(field->type) :
				       strchrnul(field->type, '[');

	put(choice, "\tfield:%.*s %s", (int)(brackets - field->type), field->type, field->name);
	if (*brackets && field->len)
		put(choice, "[%d]", field->len);
	else if (*brackets)
		put(choice, "[]");
	put(choice, ";\toffset:%u;\tsize:%u;\tsigned:%d;\n", field->offset, field->size,
	    field->is_signed);
}

/* Put the event's system and its "format" file, each with a NUL; or nothing, if they do not fit. */
static void put_format(struct choice *choice, struct trace_event_call *call)
{
	struct list_head *fields = call->class->get_fields ? call->class->get_fields(call) :
							     &call->class->fields;
	size_t start = choice->text.len, count = 0;
	const struct event_field *field;

	put(choice, "%s%cname: %s\nID: %d\nformat:\n", call->class->system, 0,
	    trace_event_name(call), call->event.type);
	put(choice, "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
		    "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
		    "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
		    "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n");
	list_for_each_entry_reverse(field, fields, link) {
		if (++count > MAX_FIELDS)
			break;
		put_field(choice, field);
	}
	put(choice, "\nprint fmt: %s\n%c", call->print_fmt, 0);
	if (seq_buf_has_overflowed(&choice->text))
		choice->text.len = start;
}

static bool is_chosen(const struct choice *choice, const struct trace_event_file *file)
{
	const struct trace_event_call *call = file->event_call;

	if (choice->built_in != (!(call->flags & TRACE_EVENT_FL_DYNAMIC) && !call->module))
		return false;
	if (choice->ids)
		return test_bit((u16)call->event.type, choice->ids);
	/* The tracers' own events are never enabled. */
	return (file->flags & (EVENT_FILE_FL_ENABLED | EVENT_FILE_FL_WAS_ENABLED)) ||
	       !strcmp(call->class->system, "ftrace");
}

/*
 * Relies on the instance's events being on one list.  The walk goes round from the one that we
 * hold, and steps over the list's head, which is inside the instance and does not point to it.
 */
static int put_formats(void *data)
{
	struct trace_event_file *first = pts_ftrace_event_file(), *file = first;
	struct choice *choice = data;
	unsigned int count = 0;

	do {
		if (file->tr == first->tr && is_chosen(choice, file))
			put_format(choice, file->event_call);
		file = list_next_entry(file, list);
	} while (file != first && ++count < MAX_EVENTS);
	return 0;
}

/* Append the formats of the built-in events in the bitmap @ids.  May sleep. */
int pts_ftrace_add_formats(struct pts_bytes *out, const unsigned long *ids)
{
	char *text = pts_bytes_extend(out, MAX_FORMATS_SIZE);
	struct choice choice = { .ids = ids, .built_in = true };

	if (!text)
		return -ENOMEM;
	seq_buf_init(&choice.text, text, MAX_FORMATS_SIZE);
	/* The lock of the list of events is not exported. */
	stop_machine(put_formats, &choice, NULL);
	out->size -= MAX_FORMATS_SIZE - seq_buf_used(&choice.text);
	return 0;
}

static bool put_task(struct seq_buf *text, const struct task_struct *task)
{
	char name[TASK_COMM_LEN + 1] = "";
	size_t start = text->len;
	pid_t pid;

	if (!read_nofault(pid, task->pid) ||
	    copy_from_kernel_nofault(name, task->comm, TASK_COMM_LEN))
		return false;
	strreplace(name, '\n', ' ');
	if (!seq_buf_printf(text, "%d %s\n", pid, name))
		return true;
	text->len = start;
	return false;
}

/* Put a line of saved_cmdlines for each live task.  A bad pointer only ends the walk. */
static void put_tasks(struct seq_buf *text)
{
	const struct list_head *process = &init_task.tasks, *thread;
	const struct signal_struct *signal;
	unsigned int count = 0;

	while (read_nofault(process, process->next) && process != &init_task.tasks &&
	       read_nofault(signal, list_entry(process, struct task_struct, tasks)->signal) &&
	       ++count < MAX_TASKS) {
		thread = &signal->thread_head;
		while (read_nofault(thread, thread->next) && thread != &signal->thread_head)
			if (!put_task(text, list_entry(thread, struct task_struct, thread_node)))
				return;
	}
}

static void save_text(struct pts_reserved_writer *writer, const char *name, struct seq_buf *text)
{
	struct ptsnap_file file = { .size = seq_buf_used(text) };

	strscpy(file.name, name, sizeof(file.name));
	pts_reserved_writer_note(writer, NT_PTSNAP_FILE, &file.note, sizeof(file), text->buffer,
				 file.size);
}

/*
 * Save the formats of the enabled events, and the tasks' names, each in at most the @size bytes
 * of @scratch.  The formats that the next boot cannot supply go first.  Only for a panic.
 */
void pts_ftrace_save_tables(struct pts_reserved_writer *writer, char *scratch, size_t size)
{
	struct choice choice = {};

	seq_buf_init(&choice.text, scratch, size);
	put_formats(&choice);
	choice.built_in = true;
	put_formats(&choice);
	save_text(writer, PTSNAP_FILE_FORMATS, &choice.text);

	seq_buf_init(&choice.text, scratch, size);
	put_tasks(&choice.text);
	save_text(writer, PTSNAP_FILE_TASKS, &choice.text);
}

#endif
