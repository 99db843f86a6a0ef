// SPDX-License-Identifier: GPL-2.0
/* Crashes in C++, and in the use of real libraries. */
#include <json-c/json.h>
#include <zlib.h>

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "causes.h"

struct Shape {
	virtual ~Shape() = default;
	virtual long area() const = 0;
};

struct Square : Shape {
	long side = 3;
	long area() const override
	{
		return side * side;
	}
};

struct Document {
	std::unique_ptr<Shape> selected;
	std::vector<Shape *> shapes;
	std::map<std::string, Shape *> named;
	Shape *hovered = nullptr;
	json_object *settings = nullptr;
	const char *title = "untitled";
	int columns = 4;
	size_t cursor = 0;
};

static std::unique_ptr<Shape> clipboard;
static Document *volatile shared;

static APART Document *open_document()
{
	auto *document = new Document;

	document->selected = std::make_unique<Square>();
	document->named["first"] = document->hovered = new Square;
	document->shapes.push_back(document->hovered);
	return shared = document;
}

static APART long measure(const Shape *shape)
{
	return shape->area() + 1;
}

static APART void cut(Document *document)
{
	clipboard = std::move(document->selected); /* guilty: moved_from, moved_by_thread */
}

SCENE(moved_from)
{
	Document *document = open_document();

	cut(document);
	chores(8);
	sink = measure(document->selected.get());
}

SCENE(moved_by_thread)
{
	Document *document = open_document();

	in_thread([] { cut(shared); }, 0);
	chores(3);
	sink = measure(document->selected.get());
}

static APART void erase_all(Document *document)
{
	for (Shape *shape : document->shapes)
		delete shape; /* guilty: deleted_object, deleted_by_thread */
	document->shapes.clear();
}

SCENE(deleted_object)
{
	Document *document = open_document();

	erase_all(document);
	chores(1);
	sink = measure(document->hovered);
}

SCENE(deleted_by_thread)
{
	Document *document = open_document();

	in_thread([] { erase_all(shared); }, 0);
	sink = measure(document->hovered);
}

static APART Shape *find_shape(Document *document, const std::string &name)
{
	auto found = document->named.find(name); /* guilty: missing_key */

	return found == document->named.end() ? nullptr : found->second; /* guilty: missing_key */
}

SCENE(missing_key)
{
	Document *document = open_document();

	document->hovered = find_shape(document, "second");
	chores(30);
	sink = measure(document->hovered);
}

static APART void add_shapes(std::vector<Shape *> &shapes)
{
	for (int i = 0; i < 8; i++)
		shapes.push_back(shapes[0]); /* guilty: stale_iterator */
}

SCENE(stale_iterator)
{
	Document *document = open_document();
	auto first = document->shapes.begin();

	add_shapes(document->shapes);
	sink = measure(*first);
}

static APART void step_back(Document *document, size_t by)
{
	document->cursor -= by * 100000000; /* guilty: wrapped_cursor */
}

SCENE(wrapped_cursor)
{
	Document *document = open_document();

	step_back(document, 3);
	chores(4);
	sink = measure(document->shapes[document->cursor]);
}

static APART void load_settings(Document *document)
{
	json_object *columns, *title;

	document->settings = json_tokener_parse("{\"columns\": \"wide\", \"rows\": [1, 2, 3]}");
	columns = json_object_object_get(document->settings, "columns");
	document->columns = json_object_get_int(columns); /* guilty: json_zero */
	title = json_object_object_get(document->settings, "title"); /* guilty: json_null */
	document->title = json_object_get_string(title); /* guilty: json_null */
}

SCENE(json_zero)
{
	Document *document = open_document();

	load_settings(document);
	chores(2);
	sink = 80 / document->columns;
}

SCENE(json_null)
{
	Document *document = open_document();

	load_settings(document);
	chores(2);
	sink = (long)std::string_view(document->title).size();
}

static APART void unpack(char *to, uLongf room)
{
	static const char text[] =
		"The quick brown fox jumps over the lazy dog, and then does so again.";
	Bytef packed[128];
	uLongf size = sizeof(packed);

	compress(packed, &size, (const Bytef *)text, sizeof(text));
	uncompress((Bytef *)to, &room, packed, size); /* guilty: inflated_over */
	sink = 0;
}

SCENE(inflated_over)
{
	struct Record {
		char text[32];
		Shape *shape;
		char spare[64];
	} *record = new Record{ {}, new Square, {} };

	unpack(record->text, 128);
	sink = measure(record->shape);
}

static APART void format_id(char *to, long id)
{
	sprintf(to, "document-%ld-revision-%ld-of-the-draft", id, id); /* guilty: formatted_over */
	sink = 0;
}

static APART long label(long id)
{
	char text[16];

	format_id(text, id);
	return text[0];
}

SCENE(formatted_over)
{
	sink = label(123456789);
}

struct Job {
	Document *document;
	long priority;
};

static APART void submit(std::deque<Job> &jobs, Document *document)
{
	jobs.push_back({ document, 1 });
}

static APART Document *document_of(int id)
{
	if (id > 2) /* guilty: through_a_queue */
		return nullptr; /* guilty: through_a_queue */
	return shared;
}

SCENE(through_a_queue)
{
	static std::deque<Job> jobs;

	open_document();
	in_thread(
		[] {
			for (int id = 0; id < 5; id++)
				submit(jobs, document_of(id));
		},
		1);
	for (; !jobs.empty(); jobs.pop_front())
		sink = measure(jobs.front().document->hovered);
}

static APART void close_file(FILE *file)
{
	fclose(file); /* guilty: closed_twice */
	sink = 0;
}

SCENE(closed_twice)
{
	FILE *file = fopen("/dev/null", "w");

	close_file(file);
	chores(0);
	fclose(file);
	sink = 1;
}

static APART char *name_from_environment()
{
	return getenv("NO_SUCH_VARIABLE"); /* guilty: unset_variable */
}

SCENE(unset_variable)
{
	Document *document = open_document();

	document->title = name_from_environment();
	chores(60);
	sink = document->title[0];
}
