// SPDX-License-Identifier: GPL-2.0
/* The tables that write/extract/extract.c writes.  Documentation/format.md lists their columns. */
#include <elf.h>

#include "read/notes/extract_tables.h"
#include "recording/saved_stack.h"

#define MAX_NUMBERS 8
#define MAX_TEXTS 2

/*
 * Each binary gets memory for its whole file, but only the pages that the extract holds are
 * ever touched.  So this limits address space.
 */
#define MAX_EXCERPTS_SIZE (UINT64_C(1) << 36)

/* One row of a table.  Columns that the file lacks are zero or empty. */
struct row {
	struct extract_tables *extract;
	struct recording *recording;
	u64 stream;
	u64 number[MAX_NUMBERS];
	struct bytes text[MAX_TEXTS];
};

/* Returns NULL for an empty text, or else a copy that the caller frees. */
static char *copy_text_or_null(struct bytes text)
{
	return text.size ? bytes_to_text(text) : NULL;
}

/* The same, but the recording frees the copy. */
static const char *keep_text_or_null(const struct row *row, size_t column)
{
	return row->text[column].size ? recording_keep(row->recording, row->text[column]) : NULL;
}

static struct stream *stream_of(const struct row *row)
{
	return recording_stream(row->recording, row->stream);
}

static struct space *space_of(const struct row *row, size_t column)
{
	return recording_space(row->recording, (int)row->number[column]);
}

static struct binary *binary_of(const struct row *row, size_t column)
{
	return table_get(&row->extract->binaries, row->number[column]);
}

static void read_stream(const struct row *row)
{
	struct stream *stream = stream_of(row);

	stream->space = row->number[0] ? space_of(row, 1) : NULL;
	stream->switches_wrapped = row->number[2];
	stream->timeless = row->number[3];
	stream->stale_tail_bytes = row->number[4];
	stream->code_in_doubt = row->number[5];
	stream->latest_start = min_u64(row->number[6], stream->trace.size);
}

static void read_kept(const struct row *row)
{
	struct kept kept = { .begin = row->number[0], .end = row->number[1] };
	struct stream *stream = stream_of(row);
	struct bytes info = row->text[0];

	bytes_read(&info, &kept.info, sizeof(kept.info));
	kept.info.comm[sizeof(kept.info.comm) - 1] = '\0';
	if (kept.begin <= kept.end && kept.end <= stream->trace.size &&
	    stream->kept.count < MAX_KEPT)
		*array_push(&stream->kept) = kept;
}

static void read_forgotten(const struct row *row)
{
	*array_push(&space_of(row, 0)->forgotten) = (struct ptsnap_forgotten){
		row->number[1], row->number[2], row->number[3], row->number[4]
	};
}

static void read_switch(const struct row *row)
{
	struct stream *stream = stream_of(row);

	*array_push(&stream->switches) = (struct task_switch){ row->number[0], (int)row->number[1],
							       (int)row->number[2] };
}

static void read_cut(const struct row *row)
{
	struct stream *stream = stream_of(row);

	if (row->number[0] <= stream->trace.size)
		*array_push(&stream->cuts) = (struct cut){
			row->number[0], recording_keep(row->recording, row->text[0]), row->number[1]
		};
}

static void read_sample(const struct row *row)
{
	struct stream *stream = stream_of(row);

	if (row->number[0] <= stream->trace.size)
		*array_push(&stream->samples) =
			(struct sample){ row->number[0], row->number[1], row->number[2],
					 (int)row->number[3],
					 recording_keep(row->recording, row->text[0]) };
}

static void read_binary(const struct row *row)
{
	struct extract_tables *extract = row->extract;
	struct binary *binary;
	u64 size = row->number[1];

	if (binary_of(row, 0))
		return;
	binary = xzalloc(sizeof(*binary));
	binary->path = bytes_to_text(row->text[0]);
	binary->id = build_id_of_bytes(row->text[1]);
	if (size >= sizeof(Elf64_Ehdr) && size <= MAX_EXCERPTS_SIZE - extract->excerpt_size)
		binary->excerpt = calloc(1, size);
	if (binary->excerpt) {
		binary->contents = (struct bytes){ binary->excerpt, size };
		extract->excerpt_size += size;
	}
	*array_push(&row->recording->binaries.all) = binary;
	table_put(&extract->binaries, row->number[0], binary);
}

static void read_binary_bytes(const struct row *row)
{
	struct binary *binary = binary_of(row, 0);
	size_t size =
		binary ? bytes_slice(binary->contents, row->number[1], row->text[0].size).size : 0;

	if (size)
		memcpy(binary->excerpt + row->number[1], row->text[0].data, size);
}

static void read_binary_symbol(const struct row *row)
{
	struct binary *binary = binary_of(row, 0);
	struct symbol *symbol;

	if (!binary || !binary->excerpt)
		return;
	symbol = symbols_add(&binary->symbols, row->number[1], 't', "");
	symbol->end = row->number[2];
	free(symbol->name);
	symbol->name = copy_text_or_null(row->text[0]);
}

static void read_line(const struct row *row)
{
	*array_push(&row->recording->binaries.lines) = (struct known_line){
		.offset = row->number[1],
		.binary = binary_of(row, 0),
		.depth = row->number[2],
		.line = (int)row->number[3],
		.file = copy_text_or_null(row->text[0]),
		.function = copy_text_or_null(row->text[1]),
	};
}

static void read_process(const struct row *row)
{
	space_of(row, 0)->complete_from = row->number[1];
	space_of(row, 0)->is_well_timed = row->number[2];
	space_of(row, 0)->dropped_threads = row->number[3];
	space_of(row, 0)->has_first_mappings = row->number[4];
}

static void read_mapping(const struct row *row)
{
	const struct mapping mapping = { row->number[2], row->number[3], row->number[4],
					 row->number[5], binary_of(row, 6) };
	struct space *space = row->number[0] ? space_of(row, 1) : NULL;

	if (space)
		*array_push(&space->mappings) = mapping;
	else if (mapping.binary)
		*array_push(&row->recording->binaries.placed) = mapping;
}

static void read_exec(const struct row *row)
{
	struct space *space = space_of(row, 0);

	*array_push(&space->execs) = row->number[1];
}

static void read_task(const struct row *row)
{
	recording_place_thread(row->recording, (int)row->number[0], (int)row->number[1],
			       row->number[2]);
	if (row->text[0].size)
		recording_name_task(row->recording, (int)row->number[0],
				    (const char *)row->text[0].data, row->text[0].size);
}

static void read_registers(const struct row *row)
{
	struct thread_state *thread = array_push(&row->recording->threads);
	struct bytes registers = row->text[0];

	*thread = (struct thread_state){
		.tid = (int)row->number[0],
		.cpu = (int)row->number[1],
		.is_32bit = row->number[2],
		.ip = row->number[3],
		.has_siginfo = row->number[4],
		.signal_code = (int)row->number[5],
		.signal_address = row->number[6],
		.fs_base = row->number[7],
	};
	bytes_read(&registers, thread->registers, sizeof(thread->registers));
}

static void read_frame(const struct row *row)
{
	const struct saved_frame frame = { row->number[1], row->number[2],
					   min_u64(row->number[3], SAVED_SIGRETURN) };
	struct extract_tables *extract = row->extract;

	if (!row->number[0])
		extract->stack = saved_stack_add(row->recording, &frame);
	else if (extract->stack)
		*array_push(&extract->stack->frames) = frame;
	if (extract->stack)
		extract->stack->complete = row->number[4];
}

static void read_sleeper(const struct row *row)
{
	*array_push(&row->recording->sleepers) = (struct sleeper){ (int)row->number[0],
								   row->number[1], row->number[2] };
}

static void read_waiter(const struct row *row)
{
	recording_add_waiter(row->recording,
			     &(struct waiter){ (int)row->number[0], (int)row->number[1],
					       row->number[2], row->number[3],
					       keep_text_or_null(row, 0) });
}

static void read_abort(const struct row *row)
{
	row->recording->abort.exception = keep_text_or_null(row, 0);
	row->recording->abort.text = keep_text_or_null(row, 1);
}

static void read_jit_symbol(const struct row *row)
{
	char *name = bytes_to_text(row->text[0]);

	symbols_add(&space_of(row, 0)->jit_symbols, row->number[1], 't', name)->end =
		row->number[2];
	free(name);
}

/* An extract with values has at least one row, which may be of no region. */
static void read_region(const struct row *row)
{
	struct recording *recording = row->recording;
	size_t count = recording->regions.count;

	recording->has_values = true;
	if (row->number[0] < row->number[1] &&
	    (!count || recording->regions.items[count - 1].end <= row->number[0]))
		*array_push(&recording->regions) = (struct region){ row->number[0], row->number[1],
								    (u32)row->number[2] };
}

static void read_patch(const struct row *row)
{
	patches_add(&row->recording->patches,
		    &(struct patch){ row->number[0], row->number[1], row->text[0], row->text[1] });
}

static void read_log_line(const struct row *row)
{
	*array_push(&row->recording->log.lines) = (struct log_line){
		row->number[0], row->number[1] & 7, bytes_to_text(row->text[0]), (int)row->number[2]
	};
}

static void read_message(const struct row *row)
{
	struct recording *recording = row->recording;
	char *text = bytes_to_text(row->text[0]);

	if (!row->number[0])
		recording_remark(recording, "%s", text);
	else
		recording_miss(recording, "%s", text);
	array_for_each(loss, &recording->losses)
		if (row->number[0] && !strcmp(loss->text, text))
			loss->count = row->number[0];
	free(text);
}

static bool take_row(struct row *row, const struct ptsnap_table *table, struct bytes *rows)
{
	struct bytes numbers = bytes_take(rows, table->nr_numbers * sizeof(u64));
	bool whole = numbers.size == table->nr_numbers * sizeof(u64);

	bytes_read(&numbers, row->number, sizeof(row->number));
	for (size_t i = 0; i < table->nr_texts && whole; i++) {
		struct bytes text;
		u32 size;

		whole = bytes_read(rows, &size, sizeof(size)) && size <= rows->size;
		text = bytes_take(rows, size);
		if (i < MAX_TEXTS)
			row->text[i] = text;
	}
	return whole;
}

void extract_tables_read(struct extract_tables *extract, struct recording *recording,
			 const struct ptsnap_table *table, struct bytes rows)
{
	static void (*const readers[])(const struct row *row) = {
		[PTSNAP_TABLE_STREAM] = read_stream,
		[PTSNAP_TABLE_SWITCHES] = read_switch,
		[PTSNAP_TABLE_CUTS] = read_cut,
		[PTSNAP_TABLE_SAMPLES] = read_sample,
		[PTSNAP_TABLE_BINARIES] = read_binary,
		[PTSNAP_TABLE_BINARY_BYTES] = read_binary_bytes,
		[PTSNAP_TABLE_BINARY_SYMBOLS] = read_binary_symbol,
		[PTSNAP_TABLE_LINES] = read_line,
		[PTSNAP_TABLE_PROCESSES] = read_process,
		[PTSNAP_TABLE_MAPPINGS] = read_mapping,
		[PTSNAP_TABLE_EXECS] = read_exec,
		[PTSNAP_TABLE_TASKS] = read_task,
		[PTSNAP_TABLE_REGISTERS] = read_registers,
		[PTSNAP_TABLE_PATCHES] = read_patch,
		[PTSNAP_TABLE_LOG] = read_log_line,
		[PTSNAP_TABLE_MESSAGES] = read_message,
		[PTSNAP_TABLE_KEPT] = read_kept,
		[PTSNAP_TABLE_FORGOTTEN] = read_forgotten,
		[PTSNAP_TABLE_STACKS] = read_frame,
		[PTSNAP_TABLE_SLEEPERS] = read_sleeper,
		[PTSNAP_TABLE_WAITERS] = read_waiter,
		[PTSNAP_TABLE_ABORT] = read_abort,
		[PTSNAP_TABLE_JIT_SYMBOLS] = read_jit_symbol,
		[PTSNAP_TABLE_REGIONS] = read_region,
	};
	struct row row = { extract, recording, table->note.stream };

	recording->is_extract = true;
	if (table->kind >= ARRAY_SIZE(readers) || !readers[table->kind] || !table->nr_numbers)
		return;
	while (rows.size && take_row(&row, table, &rows))
		readers[table->kind](&row);
}

/*
 * Open the parts of a binary that the extract holds.  Its section headers are not among
 * them, so libelf must not look for any.
 */
static void open_excerpt(void *data)
{
	struct binary *binary = data;
	union {
		Elf64_Ehdr wide;
		Elf32_Ehdr narrow;
	} *header = (void *)binary->excerpt;

	if (!header)
		return;
	if (header->wide.e_ident[EI_CLASS] == ELFCLASS32)
		header->narrow.e_shoff = header->narrow.e_shnum = header->narrow.e_shstrndx = 0;
	else
		header->wide.e_shoff = header->wide.e_shnum = header->wide.e_shstrndx = 0;
	elf_version(EV_CURRENT);
	binary->elf = elf_memory((char *)binary->excerpt, binary->contents.size);
	binary->searched = true;
	binary->symbols_read = true;
	if (!binary->elf)
		binary->problem = xasprintf("the extract's part of %s is damaged", binary->path);
	symbols_finish(&binary->symbols);
}

static int compare_lines(const void *a, const void *b)
{
	const struct known_line *first = a, *second = b;

	if (first->offset != second->offset)
		return compare_u64(first->offset, second->offset);
	return compare_u64(first->depth, second->depth);
}

void extract_tables_finish(struct extract_tables *extract, struct recording *recording)
{
	table_for_each(&extract->binaries, open_excerpt);
	table_release(&extract->binaries, NULL);
	array_sort(&recording->binaries.lines, compare_lines);
}
