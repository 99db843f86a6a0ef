// SPDX-License-Identifier: GPL-2.0
#include "base/json.h"
#include "base/message.h"
#include "report/groups.h"
#include "report/wording.h"

#define MAX_FILES 5

void groups_add(struct groups *groups, const char *file, const struct report *report)
{
	struct group *group = table_get(&groups->by_signature, report->signature);

	if (!group) {
		group = xzalloc(sizeof(*group));
		*group = (struct group){ report->signature, groups->all.count,
					 word_summary(report) };
		table_put(&groups->by_signature, report->signature, group);
		*array_push(&groups->all) = group;
	}
	*array_push(&group->files) = file;
}

static int compare_groups(const void *a, const void *b)
{
	const struct group *first = *(struct group *const *)a, *second = *(struct group *const *)b;

	return compare_u64(second->files.count, first->files.count) ?:
		       compare_u64(first->order, second->order);
}

static void print_json(const struct groups *groups, FILE *file)
{
	struct json_object *root = must(json_object_new_object());
	struct json_object *array = json_add_array(root, "groups");

	array_for_each(group, &groups->all) {
		struct json_object *files, *object = json_add_object(array, NULL);

		json_take_text(object, "signature", xasprintf("%016" PRIx64, (*group)->signature));
		json_add_number(object, "count", (int64_t)(*group)->files.count);
		json_add_text(object, "summary", (*group)->summary);
		files = json_add_array(object, "files");
		array_for_each(name, &(*group)->files)
			json_add_text(files, NULL, *name);
	}
	array = json_add_array(root, "unread");
	array_for_each(name, &groups->unread)
		json_add_text(array, NULL, *name);
	json_print(root, file);
}

static void print_group(const struct group *group, FILE *file)
{
	size_t count = group->files.count, shown = count > MAX_FILES + 1 ? MAX_FILES : count;

	fprintf(file, "%zu dump%s with the signature %016" PRIx64 ": ", count,
		count == 1 ? "" : "s", group->signature);
	put_text(group->summary, file);
	for (size_t i = 0; i < shown; i++) {
		fputs("\n  ", file);
		put_text(group->files.items[i], file);
	}
	if (shown < count)
		fprintf(file, "\n  and %zu more, which --json lists", count - shown);
	putc('\n', file);
}

void groups_print(struct groups *groups, bool as_json, FILE *file)
{
	array_sort(&groups->all, compare_groups);
	if (as_json) {
		print_json(groups, file);
		return;
	}
	array_for_each(group, &groups->all)
		print_group(*group, file);
	if (groups->unread.count)
		fprintf(file, "%zu could not be read.\n", groups->unread.count);
}

static void destroy_group(void *data)
{
	struct group *group = data;

	free(group->summary);
	free(group->files.items);
	free(group);
}

void groups_release(struct groups *groups)
{
	table_release(&groups->by_signature, destroy_group);
	free(groups->all.items);
	free(groups->unread.items);
}
