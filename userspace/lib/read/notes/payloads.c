// SPDX-License-Identifier: GPL-2.0
/* Reading the files, code and symbols that notes hold. */
#include "format/dat_load.h"
#include "read/notes/payloads.h"

/*
 * Parse "<6>[   12.345678] text".  The time is optional, and with CONFIG_PRINTK_CALLER "[
 * T12]" follows it.
 */
static void read_log_line(struct log *log, const char *text)
{
	struct log_line line = { .level = 6 };
	char *end;

	if (*text == '<') {
		line.level = strtoul(text + 1, &end, 10) & 7;
		text = end + (*end == '>');
	}
	if (*text == '[') {
		u64 seconds = strtoull(text + 1, &end, 10), micro = 0;

		if (*end == '.')
			micro = strtoull(end + 1, &end, 10);
		if (*end == ']') {
			line.time = seconds * NS_PER_SECOND + micro * 1000;
			text = end + 1;
		}
	}
	if (*text == '[' && strchr(text, ']')) {
		text += 1 + strspn(text + 1, " ");
		line.tid = *text == 'T' ? (int)strtol(text + 1, NULL, 10) : 0;
		text = strchr(text, ']') + 1;
	}
	line.text = xstrdup(text + (*text == ' '));
	*array_push(&log->lines) = line;
}

void payloads_read_log(struct log *log, struct bytes contents)
{
	char *text = bytes_to_text(contents), *rest = text, *line;

	while ((line = strtok_r(rest, "\n", &rest)))
		read_log_line(log, line);
	free(text);
}

static void read_previous_boot(struct recording *recording, struct bytes contents)
{
	dat_load(previous_boot_of(recording), contents);
	recording_take_losses(recording, recording->previous_boot);
}

/* A snapshot joins several perffs files, each of which may have the log; the first counts. */
static void read_file(struct payloads *payloads, struct recording *recording, const char *name,
		      struct bytes contents)
{
	if (!contents.size)
		return;
	if (!strcmp(name, VDSO_NAME))
		binaries_add_vdso(&recording->binaries, contents);
	else if (!strcmp(name, LOG_NAME) && !recording->log.lines.count)
		payloads_read_log(&recording->log, contents);
	else if (!strcmp(name, TRACEDAT_NAME) && !recording->ftrace.buffers.count)
		dat_load(recording, contents);
	else if (!strcmp(name, PREVIOUS_BOOT_FILE) && !recording->previous_boot)
		read_previous_boot(recording, contents);
	else
		next_boot_add_file(&payloads->next_boot, name, contents);
}

static void close_file(struct payloads *payloads, struct recording *recording)
{
	struct text *pieces = &payloads->pieces;

	if (!pieces->file)
		return;
	text_close(pieces);
	if (payloads->file_offset < payloads->file_size)
		recording_miss(recording, "the end of its %s is missing", payloads->file_name);
	read_file(payloads, recording, payloads->file_name,
		  (struct bytes){ (u8 *)pieces->data, pieces->size });
	free(pieces->data);
	memset(pieces, 0, sizeof(*pieces));
}

/* The pieces of one file follow each other. */
void payloads_add_file(struct payloads *payloads, struct recording *recording,
		       const struct ptsnap_file *file, struct bytes piece)
{
	if (!file->offset) {
		close_file(payloads, recording);
		snprintf(payloads->file_name, sizeof(payloads->file_name), "%.*s",
			 (int)sizeof(file->name), file->name);
		payloads->file_size = file->size;
		payloads->file_offset = 0;
		text_open(&payloads->pieces);
	}
	if (!payloads->pieces.file || file->offset != payloads->file_offset || !piece.size ||
	    strncmp(file->name, payloads->file_name, sizeof(file->name)) != 0)
		return;
	payloads->file_offset += fwrite(piece.data, 1, piece.size, payloads->pieces.file);
	if (payloads->file_offset >= payloads->file_size)
		close_file(payloads, recording);
}

void payloads_add_code(struct payloads *payloads, const struct recording *recording,
		       const struct ptsnap_code *code, struct bytes payload)
{
	u64 offset = (uintptr_t)payload.data - (uintptr_t)recording->map.data;

	/* Code is not copied, so it must be in the map, which a vmcore's notes are not. */
	if (offset < recording->map.size && !code->note.stream)
		spans_add(&payloads->code, code->address, payload.size, offset);
}

static void read_symbols(struct symbols *symbols, const char *module, struct bytes entries)
{
	struct ptsnap_symbol entry;

	while (bytes_read(&entries, &entry, sizeof(entry)) && entry.name_size <= entries.size) {
		char *name = xstrndup((const char *)entries.data, entry.name_size);
		struct symbol *symbol = symbols_add(symbols, entry.start, (char)entry.type, name);

		symbol->end = entry.end;
		symbol->module = module;
		bytes_take(&entries, entry.name_size);
		free(name);
	}
}

void payloads_add_symbols(struct recording *recording, const struct ptsnap_symbols *info,
			  struct bytes entries)
{
	struct symbols *symbols = &recording->kernel_symbols;
	char *module = xstrndup(info->module, sizeof(info->module));

	read_symbols(symbols, *module ? symbols_module(symbols, module) : NULL, entries);
	free(module);
}

void payloads_add_module(struct payloads *payloads, const struct ptsnap_mapping *info,
			 struct bytes name)
{
	*array_push(&payloads->modules) = (struct payloads_module){ info->start, info->end,
								    bytes_to_text(name) };
	*array_push(&payloads->next_boot.move.modules) = (struct moved_module){ bytes_to_text(name),
										info->start };
}

/* Give each module one symbol that spans it, in case its own did not fit in the notes. */
static void name_modules(struct payloads *payloads, struct symbols *symbols)
{
	array_for_each(module, &payloads->modules) {
		char *name = xasprintf("[%s]", module->name);
		struct symbol *symbol = symbols_add(symbols, module->start, 't', name);

		symbol->end = module->end;
		symbol->module = symbols_module(symbols, module->name);
		free(module->name);
		free(name);
	}
	free(payloads->modules.items);
}

static void check_contents(const struct payloads *payloads, struct recording *recording)
{
	const struct ptsnap_contents *contents = &payloads->contents;

	if (contents->flags & PTSNAP_CONTENTS_UNFINISHED)
		recording_miss(
			recording,
			"the machine was reset while it was being written, so it lacks its end; allow a watchdog more time");
	else if (contents->size > payloads->size)
		recording_miss(recording, "its last %" PRIu64 " bytes are missing",
			       (u64)contents->size - payloads->size);
	if (contents->flags & PTSNAP_CONTENTS_FEWER_STREAMS)
		recording_miss(
			recording,
			"some threads or CPUs did not fit in the reserved memory; reserve more");
}

void payloads_finish(struct payloads *payloads, struct recording *recording)
{
	close_file(payloads, recording);
	next_boot_finish(&payloads->next_boot, recording);
	name_modules(payloads, &recording->kernel_symbols);
	check_contents(payloads, recording);
	free(payloads->code.all.items);
}
