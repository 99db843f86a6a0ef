// SPDX-License-Identifier: GPL-2.0
#include "base/set.h"
#include "binary/symbol_list.h"
#include "recording/previous_boot.h"

/* A kernel's image, and a module's code, end within this many bytes. */
#define MAX_IMAGE_SIZE (UINT64_C(256) << 20)
#define MAX_MODULE_SIZE (UINT64_C(64) << 20)

/* The function tracer's address is this near to the start of a function, with few exceptions. */
#define MAX_ENTRY_OFFSET 16

/* If more than one event in this many does not fit the next boot's tables, they are another kernel's. */
#define MISFIT_RATIO 10

/* Events are padded to at most this. */
#define EVENT_ALIGNMENT 8

/* The offset of an event's own fields */
#define COMMON_SIZE 8

#define TASK_NAME_SIZE 16

/* What is needed to check the events of one format, and to take names from them. */
struct shape {
	size_t size; /* where its last field ends */
	bool may_grow; /* data follows the fields */
	bool is_tracers; /* its events may be of any size */
	bool is_function;
	size_t names[2], pids[2]; /* offsets in a sched_switch; else 0 */
};

/* The latest name that a task switch gave a task */
struct seen_task {
	struct task_name task;
	u64 time;
};

/* What one pass over the events finds. */
struct survey {
	struct memory *memory;
	const struct symbols *symbols; /* the next boot's */
	u64 distance;
	u64 time; /* of the page that is being read */
	struct table shapes; /* by id */
	struct table tasks_by_tid;
	ARRAY(struct seen_task *) tasks;
	struct set ids; /* of all the events */
	ARRAY(u32) found_ids;
	u64 checked, misfits, unknown;
};

void boot_move_release(struct boot_move *move)
{
	array_for_each(module, &move->modules)
		free(module->name);
	free(move->modules.items);
}

struct recording *previous_boot_of(struct recording *recording)
{
	if (!recording->previous_boot) {
		recording->previous_boot = recording_create(recording->name);
		recording->previous_boot->memory = recording->memory;
		recording->previous_boot->is_public = recording->is_public;
	}
	return recording->previous_boot;
}

static size_t number_after(const char *text, const char *marker)
{
	const char *at = text ? strstr(text, marker) : NULL;

	return at ? strtoul(at + strlen(marker), NULL, 10) : 0;
}

static struct shape shape_of(const struct ftrace_format *format)
{
	const char *text = format->text;
	struct shape shape = {
		.may_grow = strstr(text, "_loc ") || strstr(text, "size:0;"),
		.is_tracers = !strcmp(format->system, "ftrace"),
		.is_function = !strcmp(format->system, "ftrace") &&
			       !strcmp(format->name, "function"),
	};

	for (const char *at = text; (at = strstr(at, ";\toffset:")); at++)
		shape.size = number_after(at, "offset:") + number_after(at, "size:");
	if (!strcmp(format->name, "sched_switch")) {
		shape.names[0] = number_after(strstr(text, " prev_comm["), "offset:");
		shape.names[1] = number_after(strstr(text, " next_comm["), "offset:");
		shape.pids[0] = number_after(strstr(text, " prev_pid;"), "offset:");
		shape.pids[1] = number_after(strstr(text, " next_pid;"), "offset:");
	}
	return shape;
}

static void take_name(struct survey *survey, struct bytes event, size_t name_at, size_t pid_at)
{
	struct seen_task *known,
		seen = { { (int)bytes_number_at(event, pid_at, sizeof(u32)) }, survey->time };

	bytes_take(&event, name_at);
	if (!name_at || !pid_at || seen.task.tid <= 0 ||
	    !bytes_read(&event, seen.task.name, TASK_NAME_SIZE))
		return;
	known = table_get(&survey->tasks_by_tid, seen.task.tid);
	if (!known) {
		known = xzalloc(sizeof(*known));
		*array_push(&survey->tasks) = known;
		table_put(&survey->tasks_by_tid, seen.task.tid, known);
	}
	if (seen.time >= known->time)
		*known = seen;
}

static void survey_event(struct survey *survey, u32 id, struct bytes event)
{
	const struct shape *shape = table_get(&survey->shapes, id);
	const struct symbol *symbol;
	u64 ip;

	if (set_add(&survey->ids, id))
		*array_push(&survey->found_ids) = id;
	if (!shape) {
		survey->unknown++;
	} else if (shape->is_function) {
		ip = bytes_number_at(event, COMMON_SIZE, sizeof(ip)) + survey->distance;
		symbol = symbols_find(survey->symbols, ip);
		survey->checked += symbol && !symbol->module;
		survey->misfits += symbol && !symbol->module &&
				   ip - symbol->start > MAX_ENTRY_OFFSET;
	} else if (!shape->is_tracers) {
		survey->checked++;
		survey->misfits += event.size < shape->size ||
				   (!shape->may_grow &&
				    event.size >= shape->size + 2 * EVENT_ALIGNMENT);
		for (size_t i = 0; i < ARRAY_SIZE(shape->names); i++)
			take_name(survey, event, shape->names[i], shape->pids[i]);
	}
}

static void survey_page(struct survey *survey, const struct ftrace_buffer *buffer,
			const struct ftrace_page *page, u8 *scratch)
{
	struct bytes events = { buffer->storage ? buffer->storage + page->address : scratch,
				page->size };
	size_t length;
	u32 id;

	if (!buffer->storage && !memory_read(survey->memory, page->address, scratch, page->size))
		return;
	survey->time = page->time;
	while ((length = ftrace_next_event(events, &id))) {
		struct bytes event = bytes_take(&events, length);
		bool is_long = !(event.data[0] % (1 << FTRACE_TYPE_BITS));

		bytes_take(&event, is_long ? 2 * sizeof(u32) : sizeof(u32));
		if (id != FTRACE_NO_EVENT)
			survey_event(survey, id, event);
	}
}

static void add_shapes(struct survey *survey, const struct ftrace *ftrace)
{
	array_for_each(format, &ftrace->formats) {
		struct shape shape;

		if (format->is_transient || table_get(&survey->shapes, format->id))
			continue;
		shape = shape_of(format);
		table_put(&survey->shapes, format->id, xmemdup(&shape, sizeof(shape)));
	}
}

static void survey_events(struct survey *survey, const struct ftrace *ftrace)
{
	array_for_each(buffer, &ftrace->buffers) {
		u8 *scratch = xzalloc(buffer->page_size);

		array_for_each(cpu, &buffer->cpus)
			array_for_each(page, &cpu->pages)
				survey_page(survey, buffer, page, scratch);
		free(scratch);
	}
}

/* Add the names that task switches gave, of the tasks that have none. */
static void add_names(struct ftrace *ftrace, const struct survey *survey)
{
	struct set named = {};

	array_for_each(task, &ftrace->names)
		set_add(&named, task->tid);
	array_for_each(seen, &survey->tasks)
		if (set_add(&named, (*seen)->task.tid))
			*array_push(&ftrace->names) = (*seen)->task;
	set_release(&named);
}

/* With this, a viewer still shows when such an event came, and in which task. */
static void add_blank_format(struct ftrace *ftrace, u32 id)
{
	char *text = xasprintf("name: event_%u\nID: %u\nformat:\n" FTRACE_COMMON_FIELDS
			       "\n\nprint fmt: \"its format is unknown\"\n",
			       id, id);

	ftrace_add_format(ftrace, "unknown", text);
	free(text);
}

/* Only the formats of the tracers' own events have the same ids in every kernel. */
static void add_formats(struct ftrace *then, const struct ftrace *now, bool is_same_kernel,
			const struct survey *survey)
{
	struct set ids = {};

	array_for_each(format, &then->formats)
		set_add(&ids, format->id);
	array_for_each(format, &now->formats)
		if (!format->is_transient &&
		    (is_same_kernel || !strcmp(format->system, "ftrace")) &&
		    set_add(&ids, format->id))
			ftrace_add_format(then, format->system, format->text);
	array_for_each(id, &survey->found_ids)
		if (!set_has(&ids, *id))
			add_blank_format(then, *id);
	set_release(&ids);
}

static void add_moved(struct symbols *then, const struct symbol *symbol, u64 distance,
		      const char *module)
{
	struct symbol *moved = symbols_add(then, symbol->start - distance, symbol->type,
					   symbol->name);

	moved->end = symbol->end ? symbol->end - distance : 0;
	moved->module = module;
}

static void add_image(struct recording *then, const struct recording *now, u64 text, u64 distance)
{
	array_for_each(symbol, &now->kernel_symbols.table)
		if (!symbol->module && symbol->start - text < MAX_IMAGE_SIZE)
			add_moved(&then->kernel_symbols, symbol, distance, NULL);
	/* Sorting may have left another name at that address. */
	symbols_add(&then->kernel_symbols, text - distance, 'T', "_stext");
	array_for_each(string, &now->ftrace.strings)
		if (string->address - text < MAX_IMAGE_SIZE)
			*array_push(&then->ftrace.strings) = (struct ftrace_string){
				string->address - distance, xstrdup(string->text)
			};
}

/* A module's data moves apart from its code, so only its functions can be placed. */
static void add_module(struct symbols *then, const struct symbols *now,
		       const struct moved_module *module)
{
	const char *name = symbols_module(then, module->name);
	char *label = xasprintf("[%s]", name);

	array_for_each(symbol, &now->table)
		if (module->now && symbol->start - module->now < MAX_MODULE_SIZE &&
		    symbol->module && symbol_is_code(symbol) && !strcmp(symbol->module, name))
			add_moved(then, symbol, module->now - module->then, name);
	/* Without this, a viewer would give its code the name of whatever lies below. */
	symbols_add(then, module->then, 't', label)->module = name;
	free(label);
}

void previous_boot_add_tables(struct recording *then, struct recording *now,
			      const struct boot_move *move, struct recording *losses)
{
	u64 text = move->is_known ? symbols_address(&now->kernel_symbols, "_stext") : 0;
	struct survey survey = { then->memory, text ? &now->kernel_symbols : &(struct symbols){},
				 move->distance };
	bool is_same_kernel;

	symbols_finish(&now->kernel_symbols);
	add_shapes(&survey, &then->ftrace);
	if (!move->is_other_kernel)
		add_shapes(&survey, &now->ftrace);
	survey_events(&survey, &then->ftrace);
	is_same_kernel = !move->is_other_kernel && survey.misfits <= survey.checked / MISFIT_RATIO;

	if (is_same_kernel || then->ftrace.formats.count)
		add_names(&then->ftrace, &survey);
	add_formats(&then->ftrace, &now->ftrace, is_same_kernel, &survey);
	if (is_same_kernel && text) {
		add_image(then, now, text, move->distance);
		array_for_each(module, &move->modules)
			add_module(&then->kernel_symbols, &now->kernel_symbols, module);
	}
	if (!is_same_kernel)
		recording_miss(
			losses,
			"ftrace's events from before a reboot are of another kernel than the next boot's, so its names are not used for them; boot that kernel again to read them");
	else if (!text)
		recording_miss(
			losses,
			"ftrace's events from before a reboot have no symbols: the kernel hid them, or did not note where it was; keep kernel.kptr_restrict below 2, and set current_tracer before recording");
	if (is_same_kernel && survey.unknown)
		recording_miss(
			losses,
			"%" PRIu64
			" of ftrace's events from before a reboot have no format, since modules and probes number theirs anew at each boot; reserve memory for ptsnap, so that a panic saves those",
			survey.unknown);
	table_release(&survey.shapes, free);
	table_release(&survey.tasks_by_tid, free);
	free(survey.tasks.items);
	set_release(&survey.ids);
	free(survey.found_ids.items);
}
