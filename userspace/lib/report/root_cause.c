// SPDX-License-Identifier: GPL-2.0
#include "report/printer.h"

void root_cause_release(struct root_cause *cause)
{
	array_for_each(hop, &cause->hops) {
		free(hop->function);
		free(hop->place);
		free(hop->action);
	}
	free(cause->hops.items);
	free(cause->ending);
	*cause = (struct root_cause){};
}

static void add_where(struct json_object *object, const struct hop *hop)
{
	json_add_text(object, "function", hop->function);
	json_add_text(object, "place", hop->place);
	json_add_text(object, "file", hop->line.file);
	if (hop->line.file)
		json_add_number(object, "line", hop->line.line);
	if (hop->tid >= 0)
		json_add_number(object, "tid", hop->tid);
	if (hop->cpu >= 0)
		json_add_number(object, "cpu", hop->cpu);
}

void root_cause_add_json(const struct root_cause *cause, struct json_object *parent)
{
	struct json_object *object, *chain;

	if (!cause->kind && !cause->ending)
		return;
	object = json_add_object(parent, cause->kind ? "root_cause" : "no_root_cause");
	if (cause->kind) {
		json_add_text(object, "kind", cause->kind);
		add_where(object, &cause->hops.items[cause->hops.count - 1]);
		json_add_text(object, "confidence", cause->confidence);
	}
	json_add_text(object, "reason", cause->ending);
	chain = json_add_array(object, "chain");
	array_for_each(hop, &cause->hops) {
		struct json_object *item = json_add_object(chain, NULL);

		add_where(item, hop);
		json_add_text(item, "action", hop->action);
		json_add_text(item, "confidence", hop->confidence);
		if (hop->has_value)
			json_add_address(item, "value", hop->value);
	}
}

static void put_who(const struct printer *printer, const struct hop *hop)
{
	put_styled(printer, BOLD, hop->line.file ? hop->function : hop->place);
}

static void put_thread(const struct printer *printer, const struct hop *hop)
{
	if (hop->is_elsewhere && hop->cpu >= 0)
		fprintf(printer->file, ", on CPU %d", hop->cpu);
	else if (hop->is_elsewhere)
		fprintf(printer->file, ", in thread %d", hop->tid);
}

void root_cause_print(const struct root_cause *cause, const struct printer *printer)
{
	size_t left = cause->hops.count;
	FILE *file = printer->file;

	if (cause->kind) {
		const struct hop *hop = &cause->hops.items[--left];

		put_and_free(printer, ALARM, xasprintf("Root cause (%s): ", cause->confidence));
		put_who(printer, hop);
		put_line(printer, &hop->line);
		putc(' ', file);
		put_text(hop->action, file);
		put_thread(printer, hop);
	} else if (cause->ending) {
		fputs("No root cause: ", file);
		put_text(cause->ending, file);
	} else {
		return;
	}
	fputs(".\n", file);
	while (left--) {
		const struct hop *hop = &cause->hops.items[left];

		fputs("  ", file);
		put_who(printer, hop);
		putc(' ', file);
		put_text(hop->action, file);
		put_line(printer, &hop->line);
		put_thread(printer, hop);
		fputs(left ? ";\n" : ".\n", file);
	}
	putc('\n', file);
}
