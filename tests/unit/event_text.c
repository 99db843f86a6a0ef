// SPDX-License-Identifier: GPL-2.0
/* Printing ftrace's events, among them some whose formats make libtraceevent fault. */
#include <sys/resource.h>

#include "unit.h"
#include "write/common/event_text.h"
#include "write/common/synthetic_events.h"

#define CORRUPT "it or its print format is corrupt"

/* It faults on an event whose value is 0. */
#define DIVIDING "\"%d\", 100 / REC->value"
#define SOUND "\"value=%d\", REC->value"

struct event {
	u16 id;
	u16 flags;
	int pid;
	int value;
};

static struct recording *recording;
static struct event_printer *printer;
static ARRAY(char *) lines;
static u64 added; /* events so far; each has its number as its time */

static void take_line(void *context UNUSED, const struct merged_event *event,
		      const struct event_text *text)
{
	assert_int_equal(event->time, lines.count);
	*array_push(&lines) = xasprintf("%s: %s", text->name, text->text);
}

static void add_format(const char *name, u16 id, const char *field, const char *print)
{
	char *text =
		xasprintf("name: %s\nID: %u\nformat:\n"
			  "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
			  "\tfield:int %s;\toffset:8;\tsize:4;\tsigned:1;\n\nprint fmt: %s\n",
			  name, id, field, print);

	ftrace_add_format(&recording->ftrace, "ftrace", text);
	free(text);
}

static void add_event(u16 id, int value)
{
	struct event event = { id, .value = value };

	event_printer_add(printer, &(struct merged_event){ .time = added++,
							   .data = &event,
							   .size = sizeof(event) });
}

static void finish(void)
{
	event_printer_finish(printer);
	assert_int_equal(lines.count, added);
}

static u64 count_losses(const char *text)
{
	u64 count = 0;

	array_for_each(loss, &recording->losses)
		count += strstr(loss->text, text) ? loss->count : 0;
	return count;
}

static int set_up(void **state UNUSED)
{
	recording = recording_create("test");
	add_format("sound", 1, "value", SOUND);
	add_format("dividing", 2, "value", DIVIDING);
	printer = event_printer_create(recording, take_line, NULL);
	added = 0;
	return 0;
}

static int tear_down(void **state UNUSED)
{
	array_for_each(line, &lines)
		free(*line);
	free(lines.items);
	memset(&lines, 0, sizeof(lines));
	recording_destroy(recording);
	return 0;
}

static void a_fault_costs_only_the_text_of_its_event(void **state UNUSED)
{
	static const char *const expected[] = {
		"sound: value=1",	"dividing: 50",
		("dividing: " CORRUPT), "sound: value=2",
		"dividing: 25",		"unknown: its format, number 9, is missing or corrupt",
		"sound: value=3",
	};

	add_event(1, 1);
	add_event(2, 2);
	add_event(2, 0);
	add_event(1, 2);
	add_event(2, 4);
	add_event(9, 0);
	add_event(1, 3);
	finish();
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		assert_string_equal(lines.items[i], expected[i]);
	assert_int_equal(count_losses(""), 1);
}

static void a_format_that_always_faults_costs_no_sound_event(void **state UNUSED)
{
	char expected[32];

	for (int i = 0; i < 3000; i++) {
		add_event(2, 0);
		add_event(1, i);
	}
	finish();
	for (size_t i = 0; i < 3000; i++) {
		snprintf(expected, sizeof(expected), "sound: value=%zu", i);
		assert_string_equal(lines.items[2 * i], "dividing: " CORRUPT);
		assert_string_equal(lines.items[2 * i + 1], expected);
	}
	assert_int_equal(count_losses("dividing fails"), 3000);
	assert_int_equal(count_losses("too many"), 0);
}

/* The parser recurses at each parenthesis, until its stack overflows. */
static void a_fault_in_parsing_leaves_the_fields(void **state UNUSED)
{
	static char print[1 << 18] = "\"%d\", ";
	struct rlimit stack;

	memset(print + strlen(print), '(', sizeof(print) - strlen(print) - 1);
	add_format("unparsable", 3, "value", print);
	getrlimit(RLIMIT_STACK, &stack);
	setrlimit(RLIMIT_STACK, &(struct rlimit){ 1 << 20, stack.rlim_max });
	add_event(3, 7);
	setrlimit(RLIMIT_STACK, &stack);
	add_event(1, 1);
	finish();
	assert_non_null(strstr(lines.items[0], "value=7"));
	assert_string_equal(lines.items[1], "sound: value=1");
	assert_int_equal(count_losses("unparsable is corrupt"), 1);
}

/* Together the long ones overflow the room for a batch's texts, and the huge one does alone. */
static void long_texts_are_whole_up_to_a_limit(void **state UNUSED)
{
	add_format("long", 3, "value", "\"%9999d\", REC->value");
	add_format("huge", 4, "value", "\"%1100000d\", REC->value");
	for (int i = 0; i < 1000; i++)
		add_event(3, i);
	add_event(4, 0);
	add_event(1, 1);
	finish();
	for (int i = 0; i < 1000; i++) {
		assert_int_equal(strlen(lines.items[i]), strlen("long: ") + 9999);
		assert_int_equal(strtol(lines.items[i] + strlen("long: "), NULL, 10), i);
	}
	assert_string_equal(lines.items[1000], "huge: " CORRUPT);
	assert_string_equal(lines.items[1001], "sound: value=1");
}

static void restarts_are_bounded(void **state UNUSED)
{
	for (u16 id = 100; id < 400; id++)
		add_format("bad", id, "value", DIVIDING);
	for (u16 id = 100; id < 400; id++)
		add_event(id, 0);
	finish();
	assert_string_equal(lines.items[0], "bad: " CORRUPT);
	assert_string_equal(lines.items[299], "bad: its text is left out");
	assert_int_equal(count_losses("too many"), 1);
}

static void events_are_listed_even_with_no_child(void **state UNUSED)
{
	struct rlimit files;

	getrlimit(RLIMIT_NOFILE, &files);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, files.rlim_max });
	add_event(1, 1);
	setrlimit(RLIMIT_NOFILE, &files);
	finish();
	assert_string_equal(lines.items[0], "sound: its text is left out");
	assert_int_equal(count_losses("cannot start a process"), 1);
}

static void calls_use_the_kernels_layout_unless_it_is_corrupt(void **state UNUSED)
{
	struct graph_events events;

	add_format("funcgraph_entry", 10, "func", SOUND);
	add_format("funcgraph_exit", 11, "[", SOUND);
	synthetic_define_graph(&events, recording);
	finish();
	assert_int_equal(events.entry.id, 10);
	assert_int_equal(events.entry.function.size, sizeof(int));
	assert_int_equal(events.exit.id, 11);
	assert_int_equal(events.exit.function.size, sizeof(u64));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_fault_costs_only_the_text_of_its_event),
		TEST(a_format_that_always_faults_costs_no_sound_event),
		TEST(a_fault_in_parsing_leaves_the_fields),
		TEST(long_texts_are_whole_up_to_a_limit),
		TEST(restarts_are_bounded),
		TEST(events_are_listed_even_with_no_child),
		TEST(calls_use_the_kernels_layout_unless_it_is_corrupt),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
