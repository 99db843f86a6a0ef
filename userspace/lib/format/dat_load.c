// SPDX-License-Identifier: GPL-2.0
/*
 * Only the kind of trace.dat that format/dat_save.c writes is read: version 7,
 * uncompressed, with one section of options.
 */
#include "base/set.h"
#include "binary/symbol_list.h"
#include "format/dat_load.h"
#include "format/dat_v7.h"

struct reader {
	struct recording *recording;
	struct bytes file;
	u64 page_bytes_left; /* a sound file names each page once, so its size bounds them */
	struct set sections; /* the ids of those read, so that none is read twice */
	bool damaged;
};

static u64 take_number(struct reader *reader, struct bytes *from, size_t size)
{
	u64 value = 0;

	reader->damaged |= !bytes_read(from, &value, size);
	return value;
}

/* This and the next two return a string that the caller frees. */
static char *take_chars(struct reader *reader, struct bytes *from, u64 size)
{
	struct bytes text = bytes_take(from, size);

	reader->damaged |= text.size < size;
	return bytes_to_text(text);
}

static char *take_string(struct reader *reader, struct bytes *from)
{
	return take_chars(reader, from,
			  (from->size ? strnlen((const char *)from->data, from->size) : 0) + 1);
}

static char *take_text(struct reader *reader, struct bytes *from, size_t length_size)
{
	return take_chars(reader, from, take_number(reader, from, length_size));
}

static struct bytes section_at(struct reader *reader, u64 offset)
{
	struct bytes rest = bytes_slice(reader->file, offset, SIZE_MAX);

	bytes_take(&rest, DAT_SECTION_HEADER_SIZE - sizeof(u64));
	return bytes_take(&rest, take_number(reader, &rest, sizeof(u64)));
}

static void read_system(struct reader *reader, struct bytes *from, const char *system)
{
	for (u64 count = take_number(reader, from, sizeof(u32)); count && from->size; count--) {
		char *text = take_text(reader, from, sizeof(u64));

		ftrace_add_format(&reader->recording->ftrace, system, text);
		free(text);
	}
}

static void read_systems(struct reader *reader, struct bytes from)
{
	for (u64 count = take_number(reader, &from, sizeof(u32)); count && from.size; count--) {
		char *system = take_string(reader, &from);

		read_system(reader, &from, system);
		free(system);
	}
}

static void read_symbols(struct recording *recording, char *text)
{
	FILE *file;

	if (!*text)
		return;
	file = must(fmemopen(text, strlen(text), "r"));
	symbol_list_parse(&recording->kernel_symbols, file, true);
	fclose(file);
}

static void read_table(struct reader *reader, enum dat_id id, struct bytes from)
{
	char *text = NULL;

	if (id >= DAT_KALLSYMS)
		text = take_text(reader, &from, id == DAT_CMDLINES ? sizeof(u64) : sizeof(u32));
	if (id == DAT_FTRACE_EVENTS)
		read_system(reader, &from, "ftrace");
	else if (id == DAT_EVENT_FORMATS)
		read_systems(reader, from);
	else if (id == DAT_KALLSYMS)
		read_symbols(reader->recording, text);
	else if (id == DAT_PRINTK)
		ftrace_add_strings(&reader->recording->ftrace, text);
	else if (id == DAT_CMDLINES)
		ftrace_add_names(&reader->recording->ftrace, text);
	free(text);
}

static void read_cpus(struct reader *reader, struct bytes from, struct ftrace_buffer *buffer)
{
	u64 used = 0;

	for (u64 count = take_number(reader, &from, sizeof(u32)); count && from.size; count--) {
		u64 cpu = take_number(reader, &from, sizeof(u32));
		u64 offset = take_number(reader, &from, sizeof(u64));
		u64 size = take_number(reader, &from, sizeof(u64));
		struct bytes pages = bytes_slice(reader->file, offset,
						 min_u64(size, reader->page_bytes_left));

		reader->damaged |= pages.size < size || cpu >= MAX_CPUS;
		if (!pages.size || cpu >= MAX_CPUS)
			continue;
		reader->page_bytes_left -= pages.size;
		buffer->storage = must(realloc(buffer->storage, used + pages.size));
		memcpy(buffer->storage + used, pages.data, pages.size);
		reader->damaged |= !ftrace_add_pages(buffer, cpu, used, used + pages.size);
		used += pages.size;
	}
}

/* trace.dat marks a snapshot buffer only by its name, which is made from its instance's. */
static void find_instance(const struct ftrace *ftrace, struct ftrace_buffer *buffer)
{
	array_for_each(other, &ftrace->buffers) {
		char *name = xasprintf("%s%ssnapshot", other->name, other->name[0] ? "_" : "");

		if (!buffer->snapshot_of && !strcmp(name, buffer->name))
			buffer->snapshot_of = xstrdup(other->name);
		free(name);
	}
}

static void read_buffer(struct reader *reader, struct bytes from)
{
	struct ftrace *ftrace = &reader->recording->ftrace;
	char *name = take_string(reader, &from), *clock = take_string(reader, &from);
	u64 page_size = take_number(reader, &from, sizeof(u32));
	struct ftrace_buffer *buffer;

	if (page_size < PAGE_BYTES || page_size > FTRACE_MAX_PAGE_SIZE ||
	    (page_size & (page_size - 1)) || ftrace->buffers.count >= FTRACE_MAX_BUFFERS) {
		reader->damaged = true;
	} else {
		buffer = ftrace_add_buffer(ftrace, name, clock, page_size);
		find_instance(ftrace, buffer);
		read_cpus(reader, from, buffer);
	}
	free(name);
	free(clock);
}

static void read_options(struct reader *reader, struct bytes options)
{
	enum dat_id id;

	while ((id = take_number(reader, &options, sizeof(u16))) != DAT_OPTIONS) {
		struct bytes option = bytes_take(&options,
						 take_number(reader, &options, sizeof(u32)));

		if (id == DAT_BUFFER)
			read_buffer(reader, bytes_slice(option, sizeof(u64), SIZE_MAX));
		else if (id >= DAT_FTRACE_EVENTS && id <= DAT_CMDLINES &&
			 set_add(&reader->sections, id))
			read_table(reader, id,
				   section_at(reader, take_number(reader, &option, sizeof(u64))));
	}
}

void dat_load(struct recording *recording, struct bytes file)
{
	/* After the magic: version, byte order and size of a long.  The size of a page follows. */
	static const char start[] = DAT_MAGIC "7\0\0\x08", compressor[] = "none\0";
	struct reader reader = { recording, file, file.size };
	struct bytes header = bytes_take(&file,
					 sizeof(start) - 1 + sizeof(u32) + sizeof(compressor));

	if (file.size && !memcmp(header.data, start, sizeof(start) - 1) &&
	    !memcmp(file.data - sizeof(compressor), compressor, sizeof(compressor)))
		read_options(&reader,
			     section_at(&reader, take_number(&reader, &file, sizeof(u64))));
	else
		reader.damaged = true;
	if (reader.damaged)
		recording_miss(recording,
			       "ftrace's events in it are cut short or corrupt; get a whole copy");
	set_release(&reader.sections);
}
