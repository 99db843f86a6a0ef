// SPDX-License-Identifier: GPL-2.0
/*
 * An extract is a file of notes: those that the module writes, and tables for all else.
 * read/notes/extract_tables.c reads the tables, and Documentation/format.md lists them.
 */
#include <sys/mman.h>

#include "base/file.h"
#include "base/message.h"
#include "base/outfile.h"
#include "decode/flow.h"
#include "format/dat_load.h"
#include "format/dat_save.h"
#include "format/notefile.h"
#include "recording/lines.h"
#include "recording/previous_boot.h"
#include "recording/saved_stack.h"
#include "write/extract/extract.h"
#include "write/extract/dependencies.h"

/* A note's size has 32 bits. */
#define MAX_TRACE_SIZE (UINT32_MAX - PAGE_BYTES)

#define SIGNED(number) ((u64)(int64_t)(number))

struct writer {
	struct notefile out;
	struct recording *recording;
	struct dependencies deps;
};

/* Write a note of fixed size, unless it is all zero, which means that the dump lacked it. */
static void put_fixed(struct writer *writer, u32 type, const void *fixed, size_t size)
{
	if (!bytes_are_zero((struct bytes){ fixed, size }))
		notefile_add(&writer->out, type, fixed, size, (struct bytes){});
}

static void put_stream_notes(struct writer *writer, const struct stream *stream)
{
	const struct ptsnap_data data = { .note.stream = stream->id };
	struct ptsnap_stream info = stream->info;
	struct ptsnap_stop stop = stream->stop;

	info.note.stream = stream->id;
	/* The tables have all that its process's notes said. */
	info.process = 0;
	memcpy(info.comm, stream->comm, sizeof(info.comm));
	if (stream->described)
		put_fixed(writer, NT_PTSNAP_STREAM, &info, sizeof(info));
	array_for_each(given, &stream->filters) {
		struct ptsnap_filter filter = *given;

		filter.note.stream = stream->id;
		put_fixed(writer, NT_PTSNAP_FILTER, &filter, sizeof(filter));
	}
	stop.cpu = stream->info.cpu;
	stop.output = 0;
	stop.rtit_output_base = 0;
	if (stop.hook)
		put_fixed(writer, NT_PTSNAP_STOP, &stop, sizeof(stop));
	if (writer->deps.has_values)
		put_fixed(writer, NT_PTSNAP_REGISTERS, &stream->at_stop, sizeof(stream->at_stop));
	if (stream->trace.size)
		notefile_add(&writer->out, NT_PTSNAP_DATA, &data, sizeof(data), stream->trace);
}

static void put_stream(struct writer *writer, const struct stream *stream)
{
	struct notefile *out = &writer->out;

	put_stream_notes(writer, stream);
	notefile_numbers(out, stream->id, STREAM,
			 NUMBERS(!!stream->space, SIGNED(stream->space ? stream->space->pid : 0),
				 stream->switches_wrapped, stream->timeless,
				 stream->stale_tail_bytes, stream->code_in_doubt,
				 stream->latest_start));
	array_for_each(kept, &stream->kept)
		notefile_row(out, stream->id, KEPT, NUMBERS(kept->begin, kept->end),
			     TEXTS(BYTES_OF(kept->info)));
	array_for_each(change, &stream->switches)
		notefile_numbers(out, stream->id, SWITCHES,
				 NUMBERS(change->time, SIGNED(change->from), SIGNED(change->to)));
	array_for_each(cut, &stream->cuts)
		notefile_row(out, stream->id, CUTS, NUMBERS(cut->offset, cut->is_loss),
			     TEXTS(bytes_of_text(cut->problem)));
	array_for_each(sample, &stream->samples)
		notefile_row(out, stream->id, SAMPLES,
			     NUMBERS(sample->offset, sample->time, sample->address,
				     SIGNED(sample->tid)),
			     TEXTS(bytes_of_text(sample->event)));
}

/*
 * The number by which tables refer to @binary, or 0 for none.  Those that the recording names
 * come first, from 1, and then those that the user gave.
 */
static u64 number_of(const struct binaries *binaries, const struct binary *binary)
{
	for (size_t i = 0; binary && i < binaries->all.count; i++)
		if (binaries->all.items[i] == binary)
			return i + 1;
	for (size_t i = 0; binary && i < binaries->given.count; i++)
		if (binaries->given.items[i] == binary)
			return binaries->all.count + i + 1;
	return 0;
}

static void put_binary(struct writer *writer, const struct binary *binary)
{
	u64 size = 0;

	array_for_each(used, &writer->deps.binaries)
		if (used->binary == binary)
			size = binary->contents.size;
	notefile_row(&writer->out, 0, BINARIES,
		     NUMBERS(number_of(&writer->recording->binaries, binary), size),
		     TEXTS(bytes_of_text(binary->path), { binary->id.bytes, binary->id.size }));
}

static void put_excerpt(struct writer *writer, const struct used_binary *used)
{
	u64 number = number_of(&writer->recording->binaries, used->binary);

	array_for_each(offset, &used->pages)
		notefile_row(&writer->out, 0, BINARY_BYTES, NUMBERS(number, *offset),
			     TEXTS(bytes_slice(used->binary->contents, *offset, PAGE_BYTES)));
	array_for_each(symbol, &used->symbols)
		notefile_row(&writer->out, 0, BINARY_SYMBOLS,
			     NUMBERS(number, symbol->start, symbol->end),
			     TEXTS(bytes_of_text(symbol->name)));
}

static u64 offset_of(const struct used_line *line)
{
	return line->function.offset + line->address - line->function.start;
}

static int compare_lines(const void *a, const void *b)
{
	const struct used_line *first = a, *second = b;
	const struct binary *one = first->function.binary, *other = second->function.binary;

	return compare_u64(offset_of(first), offset_of(second)) ?:
		       strcmp(one ? one->path : "", other ? other->path : "") ?:
		       compare_u64((uintptr_t)one, (uintptr_t)other);
}

static void put_lines(struct writer *writer)
{
	struct recording *recording = writer->recording;
	struct source_line lines[MAX_INLINED];

	array_sort(&writer->deps.lines, compare_lines);
	array_for_each(used, &writer->deps.lines) {
		size_t count = 0;

		if (used == writer->deps.lines.items || compare_lines(used - 1, used))
			count = lines_find(recording, &used->function, used->address, lines);
		for (size_t depth = 0; depth < count && (count > 1 || lines[0].file); depth++)
			notefile_row(&writer->out, 0, LINES,
				     NUMBERS(number_of(&recording->binaries, used->function.binary),
					     offset_of(used), depth, lines[depth].line),
				     TEXTS(bytes_of_text(lines[depth].file),
					   bytes_of_text(lines[depth].function)));
	}
}

/* @space is NULL for a mapping that the user placed, which applies to every process. */
static void put_mapping(struct writer *writer, const struct space *space,
			const struct mapping *mapping)
{
	notefile_numbers(&writer->out, 0, MAPPINGS,
			 NUMBERS(!!space, SIGNED(space ? space->pid : 0), mapping->start,
				 mapping->end, mapping->offset, mapping->time,
				 number_of(&writer->recording->binaries, mapping->binary)));
}

static void put_programs(struct writer *writer)
{
	const struct binaries *binaries = &writer->recording->binaries;

	array_for_each(binary, &binaries->all)
		put_binary(writer, *binary);
	array_for_each(binary, &binaries->given)
		put_binary(writer, *binary);
	array_for_each(used, &writer->deps.binaries)
		put_excerpt(writer, used);
	put_lines(writer);

	array_for_each(entry, &writer->recording->spaces) {
		const struct space *space = *entry;

		notefile_numbers(&writer->out, 0, PROCESSES,
				 NUMBERS(SIGNED(space->pid), space->complete_from,
					 space->is_well_timed, space->dropped_threads,
					 space->has_first_mappings));
		array_for_each(range, &space->forgotten)
			notefile_numbers(&writer->out, 0, FORGOTTEN,
					 NUMBERS(SIGNED(space->pid), range->start, range->end,
						 range->first, range->last));
		array_for_each(time, &space->execs)
			notefile_numbers(&writer->out, 0, EXECS,
					 NUMBERS(SIGNED(space->pid), *time));
		array_for_each(mapping, &space->mappings)
			put_mapping(writer, space, mapping);
		array_for_each(symbol, &space->jit_symbols.table)
			if (set_has(&writer->deps.jit_symbols, symbol->start))
				notefile_row(&writer->out, 0, JIT_SYMBOLS,
					     NUMBERS(SIGNED(space->pid), symbol->start,
						     symbol->end),
					     TEXTS(bytes_of_text(symbol->name)));
	}
	array_for_each(mapping, &binaries->placed)
		put_mapping(writer, NULL, mapping);
}

static void put_task(struct writer *writer, struct set *seen, int tid)
{
	const struct space *space;
	u64 time;

	if (!set_add(seen, tid))
		return;
	for (size_t i = 0; (space = recording_tid_owner(writer->recording, tid, i, &time)); i++)
		notefile_numbers(&writer->out, 0, TASKS,
				 NUMBERS(SIGNED(tid), SIGNED(space->pid), time));
}

/* Write what was worked out from memory that the extract does not hold. */
static void put_deductions(struct writer *writer)
{
	const struct recording *recording = writer->recording;
	const struct abort_message *abort = &recording->abort;

	array_for_each(entry, &recording->saved_stacks) {
		const struct saved_stack *stack = *entry;

		for (size_t i = 0; i < stack->frames.count; i++)
			notefile_numbers(&writer->out, 0, STACKS,
					 NUMBERS(i, stack->frames.items[i].address,
						 stack->frames.items[i].sp,
						 stack->frames.items[i].kind,
						 stack->complete && i + 1 == stack->frames.count));
	}
	array_for_each(sleeper, &recording->sleepers)
		if (table_get(&recording->saved_stacks_by_sp, sleeper->sp))
			notefile_numbers(&writer->out, 0, SLEEPERS,
					 NUMBERS(SIGNED(sleeper->tid), sleeper->ip, sleeper->sp));
	array_for_each(waiter, &recording->waiters)
		notefile_row(&writer->out, 0, WAITERS,
			     NUMBERS(SIGNED((*waiter)->tid), SIGNED((*waiter)->owner),
				     (*waiter)->owner_is_gone, (*waiter)->mutex),
			     TEXTS(bytes_of_text((*waiter)->name)));
	if (abort->exception || (abort->text && writer->deps.has_values))
		notefile_row(&writer->out, 0, ABORT, NUMBERS(SIGNED(recording->cause.tid)),
			     TEXTS(bytes_of_text(abort->exception),
				   bytes_of_text(writer->deps.has_values ? abort->text : NULL)));
}

/* Write the tasks that the traces, the log or the crash involve, and the saved registers. */
static void put_tasks(struct writer *writer)
{
	const struct recording *recording = writer->recording;
	struct set seen = {};

	put_task(writer, &seen, recording->cause.tid);
	array_for_each(thread, &recording->threads)
		put_task(writer, &seen, thread->tid);
	array_for_each(sleeper, &recording->sleepers)
		if (table_get(&recording->saved_stacks_by_sp, sleeper->sp))
			put_task(writer, &seen, sleeper->tid);
	array_for_each(waiter, &recording->waiters)
		put_task(writer, &seen, (*waiter)->owner);
	array_for_each(line, &recording->log.lines)
		put_task(writer, &seen, line->tid);
	array_for_each(stream, &recording->streams) {
		put_task(writer, &seen, (*stream)->info.tid);
		put_task(writer, &seen, (*stream)->stop.tid);
		array_for_each(change, &(*stream)->switches) {
			put_task(writer, &seen, change->from);
			put_task(writer, &seen, change->to);
		}
		array_for_each(sample, &(*stream)->samples)
			put_task(writer, &seen, sample->tid);
	}
	array_for_each(task, &recording->tasks)
		if (set_has(&seen, task->tid))
			notefile_row(&writer->out, 0, TASKS, NUMBERS(SIGNED(task->tid), 0, 0),
				     TEXTS(bytes_of_text(task->name)));
	set_release(&seen);

	array_for_each(thread, &recording->threads)
		notefile_row(&writer->out, 0, REGISTERS,
			     NUMBERS(SIGNED(thread->tid), SIGNED(thread->cpu), thread->is_32bit,
				     thread->ip, thread->has_siginfo, SIGNED(thread->signal_code),
				     thread->signal_address, thread->fs_base),
			     TEXTS({ (const u8 *)thread->registers, sizeof(thread->registers) }));
}

/*
 * Write @size bytes of memory as one note, with zeros for those that need not be kept.  Returns
 * how many of them the dump has.
 */
static size_t put_piece(struct writer *writer, u64 address, size_t size)
{
	const struct ptsnap_code code = { .address = address };
	struct memory *memory = writer->recording->memory;
	u8 *bytes = xzalloc(size);

	size = memory->read(memory, address, bytes, size);
	for (size_t at = 0; at < size;) {
		const struct span *kept = spans_from(&writer->deps.reads.kept, address + at);
		size_t end = kept ? min_u64(max_u64(kept->start, address + at) - address, size) :
				    size;

		memset(bytes + at, 0, end - at);
		at = kept ? min_u64(kept->end - address, size) : size;
	}
	if (size)
		notefile_add(&writer->out, NT_PTSNAP_CODE, &code, sizeof(code),
			     (struct bytes){ bytes, size });
	free(bytes);
	return size;
}

static void put_memory(struct writer *writer)
{
	const struct spans *spans = &writer->deps.reads.readable;

	for (size_t i = 0; i < spans->all.count; i++) {
		u64 start = spans->all.items[i].start;

		while (i + 1 < spans->all.count &&
		       spans->all.items[i + 1].start == spans->all.items[i].end)
			i++;
		for (u64 end = spans->all.items[i].end; start < end;)
			start += put_piece(writer, start, min_u64(end - start, NOTE_PIECE_SIZE)) ?:
					 min_u64(end - start, PAGE_BYTES - start % PAGE_BYTES);
	}
	array_for_each(patch, &writer->recording->patches.all)
		notefile_row(&writer->out, 0, PATCHES, NUMBERS(patch->time, patch->address),
			     TEXTS(patch->before, patch->after));
}

/* Write what the recovery of values needs, beside the dump's own memory. */
static void put_regions(struct writer *writer)
{
	notefile_numbers(&writer->out, 0, REGIONS, NUMBERS(0, 0, 0));
	array_for_each(region, &writer->recording->regions)
		notefile_numbers(&writer->out, 0, REGIONS,
				 NUMBERS(region->start, region->end, region->flags));
	array_for_each(page, &writer->deps.file_pages)
		notefile_add(&writer->out, NT_PTSNAP_CODE,
			     &(struct ptsnap_code){ .address = page->address },
			     sizeof(struct ptsnap_code), page->contents);
}

static bool same_module(const struct symbol *a, const struct symbol *b)
{
	return !strcmp(a->module ?: "", b->module ?: "");
}

/* Write every symbol of the kernel's, since an event or a line of the log may refer to any. */
static void put_kernel_symbols(struct writer *writer)
{
	const struct symbols *symbols = &writer->recording->kernel_symbols;
	const struct symbol *symbol = symbols->table.items;

	for (size_t left = symbols->table.count; left;) {
		const struct symbol *first = symbol;
		struct ptsnap_symbols info = {};
		struct text entries;
		FILE *file = text_open(&entries);

		for (; left && same_module(first, symbol) && (u64)ftell(file) < NOTE_PIECE_SIZE;
		     left--, symbol++) {
			const struct ptsnap_symbol entry = { symbol->start, symbol->end,
							     strlen(symbol->name), symbol->type };

			fwrite(&entry, sizeof(entry), 1, file);
			fputs(symbol->name, file);
		}
		snprintf(info.module, sizeof(info.module), "%s", first->module ?: "");
		text_close(&entries);
		notefile_add(&writer->out, NT_PTSNAP_SYMBOLS, &info, sizeof(info),
			     (struct bytes){ (u8 *)entries.data, entries.size });
		free(entries.data);
	}
}

/* Embed @recording's buffers as a trace.dat called @name.  Complains and returns false on failure. */
static bool put_ftrace(struct writer *writer, struct recording *recording, const char *name,
		       const struct symbols *symbols)
{
	void *map = MAP_FAILED;
	FILE *draft;
	long size = 0;

	if (!recording->ftrace.buffers.count)
		return true;
	draft = fdopen(scratch_open(), "w+");
	if (draft) {
		dat_save(draft, &recording->ftrace, recording->memory, symbols);
		if (!fseek(draft, 0, SEEK_END) && !ferror(draft))
			size = ftell(draft);
		if (size > 0)
			map = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(draft), 0);
	}
	if (map != MAP_FAILED) {
		notefile_add_file(&writer->out, name, (struct bytes){ map, size });
		munmap(map, size);
	} else {
		complain("cannot draft ftrace's events in %s: %m; set TMPDIR to a place with room",
			 scratch_directory());
	}
	if (draft)
		fclose(draft);
	return map != MAP_FAILED;
}

static void put_texts(struct writer *writer)
{
	const struct recording *recording = writer->recording;

	array_for_each(line, &recording->log.lines)
		notefile_row(&writer->out, 0, LOG,
			     NUMBERS(line->time, line->level, SIGNED(line->tid)),
			     TEXTS(bytes_of_text(line->text)));
	array_for_each(remark, &recording->remarks)
		notefile_row(&writer->out, 0, MESSAGES, NUMBERS(0), TEXTS(bytes_of_text(*remark)));
	array_for_each(loss, &recording->losses)
		notefile_row(&writer->out, 0, MESSAGES, NUMBERS(loss->count),
			     TEXTS(bytes_of_text(loss->text)));
}

static bool put_all(struct writer *writer)
{
	struct recording *recording = writer->recording;

	put_fixed(writer, NT_PTSNAP_MACHINE, &recording->machine, sizeof(recording->machine));
	put_fixed(writer, NT_PTSNAP_CLOCK, &recording->clock, sizeof(recording->clock));
	put_fixed(writer, NT_PTSNAP_CAUSE, &recording->cause, sizeof(recording->cause));
	array_for_each(stream, &recording->streams) {
		if ((*stream)->trace.size > MAX_TRACE_SIZE) {
			complain(
				"%s: the trace of %s is over 4 GiB, which no extract can hold; send the file itself",
				recording->name, (*stream)->name);
			return false;
		}
		put_stream(writer, *stream);
	}
	put_programs(writer);
	put_tasks(writer);
	put_deductions(writer);
	put_memory(writer);
	if (writer->deps.has_values)
		put_regions(writer);
	put_kernel_symbols(writer);
	if (!put_ftrace(writer, recording, TRACEDAT_NAME, &(struct symbols){}) ||
	    (recording->previous_boot &&
	     !put_ftrace(writer, recording->previous_boot, PREVIOUS_BOOT_FILE,
			 &recording->previous_boot->kernel_symbols)))
		return false;
	put_texts(writer);
	return true;
}

bool extract_write(struct recording *recording, struct output *output, bool has_values)
{
	struct writer writer = { .recording = recording };
	struct outfile file;
	bool whole;

	if (!outfile_open(&file, output, output->name))
		return false;
	dependencies_find(&writer.deps, recording, has_values);
	notefile_begin(&writer.out, file.file);
	whole = put_all(&writer);
	notefile_end(&writer.out);

	/*
	 * Gaps become losses only after the extract's own are written.  Its reader will meet the
	 * same gaps by itself, or else has the files that fill them.
	 */
	array_for_each(gap, &writer.deps.gaps)
		flow_miss(recording, gap->stream, gap->problem);
	dependencies_release(&writer.deps);
	if (!whole)
		outfile_discard(&file);
	return whole && outfile_commit(&file);
}
