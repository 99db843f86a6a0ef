// SPDX-License-Identifier: GPL-2.0
#include "base/elfnote.h"
#include "binary/symbol_list.h"
#include "format/ftrace_pages.h"
#include "read/notes/next_boot.h"

/* More than any kernel has loaded.  Each costs a pass over the symbols. */
#define MAX_MODULES 4096

/* An event after a loss, or this long after the last, starts a new page, so a small file could claim many. */
#define FAR_APART (UINT64_C(1) << 58)

static const char *const names[NR_NEXT_BOOT_FILES] = {
	[SAVED_FORMATS] = PTSNAP_FILE_FORMATS,
	[SAVED_TASKS] = PTSNAP_FILE_TASKS,
	[NEXT_EVENTS] = PTSNAP_FILE_NEXT_BOOT "events",
	[NEXT_FORMATS] = PTSNAP_FILE_NEXT_BOOT "formats",
	[NEXT_BOOT_INFO] = PTSNAP_FILE_NEXT_BOOT "last_boot_info",
	[NEXT_CLOCK] = PTSNAP_FILE_NEXT_BOOT "trace_clock",
	[NEXT_STRINGS] = PTSNAP_FILE_NEXT_BOOT "printk_formats",
	[NEXT_MODULES] = PTSNAP_FILE_NEXT_BOOT "modules",
	[NEXT_NOTES] = PTSNAP_FILE_NEXT_BOOT "notes",
	[NEXT_SYMBOLS] = PTSNAP_FILE_NEXT_BOOT "kallsyms",
};

void next_boot_add_file(struct next_boot *next, const char *name, struct bytes contents)
{
	for (size_t i = 0; i < NR_NEXT_BOOT_FILES; i++) {
		if (next->files[i].data || strcmp(name, names[i]) != 0)
			continue;
		next->files[i].data = memcpy(xzalloc(contents.size + 1), contents.data,
					     contents.size);
		next->files[i].size = contents.size;
	}
}

static struct bytes contents_of(const struct next_boot *next, enum next_boot_file file)
{
	return (struct bytes){ (const u8 *)next->files[file].data, next->files[file].size };
}

static const char *text_of(const struct next_boot *next, enum next_boot_file file)
{
	return next->files[file].data ?: "";
}

/* Each format is two strings: the event's system, and its "format" file. */
static void add_formats(struct ftrace *ftrace, struct bytes rest)
{
	while (rest.size) {
		const char *system = (const char *)rest.data;

		bytes_take(&rest, strlen(system) + 1);
		if (rest.size) {
			ftrace_add_format(ftrace, system, (const char *)rest.data);
			bytes_take(&rest, strlen((const char *)rest.data) + 1);
		}
	}
}

struct cpu_pages {
	u32 cpu;
	u64 start;
};

/* The events come CPU by CPU.  Returns false if some are corrupt. */
static bool add_events(struct ftrace_buffer *buffer, struct bytes rest, struct recording *losses)
{
	ARRAY(struct cpu_pages) cpus = {};
	struct ptsnap_ftrace_event event;
	struct page_writer writer = {};
	struct text pages;
	bool whole = true;

	writer.file = text_open(&pages);
	while (rest.size) {
		whole = bytes_read(&rest, &event, sizeof(event)) && event.size <= rest.size &&
			event.size <= MAX_WRITTEN_EVENT && event.cpu < MAX_CPUS &&
			(!cpus.count || event.cpu >= cpus.items[cpus.count - 1].cpu) &&
			recording_afford(losses,
					 PAGE_BYTES * (event.flags ||
						       event.time - writer.time >= FAR_APART),
					 "ftrace's pages");
		if (!whole)
			break;
		if (!cpus.count || event.cpu != cpus.items[cpus.count - 1].cpu) {
			ftrace_pages_flush(&writer);
			writer.time = 0;
			*array_push(&cpus) = (struct cpu_pages){ event.cpu, ftello(writer.file) };
		}
		if (event.flags & PTSNAP_FTRACE_EVENT_LOST)
			ftrace_pages_lose(&writer, FTRACE_LOST_UNCOUNTED);
		ftrace_pages_add_event(&writer, event.time, rest.data, event.size);
		bytes_take(&rest, event.size);
	}
	ftrace_pages_flush(&writer);
	buffer->storage = (u8 *)text_close(&pages);
	for (size_t i = 0; i < cpus.count; i++)
		whole &= ftrace_add_pages(buffer, cpus.items[i].cpu, cpus.items[i].start,
					  i + 1 < cpus.count ? cpus.items[i + 1].start :
							       pages.size);
	free(cpus.items);
	return whole;
}

/* trace_clock lists every clock, with brackets around the one in use. */
static void add_buffer(struct recording *then, const struct next_boot *next,
		       struct recording *losses)
{
	char clock[32];

	if (sscanf(strchr(text_of(next, NEXT_CLOCK), '[') ?: "", "[%31[a-z0-9_-]]", clock) != 1)
		snprintf(clock, sizeof(clock), "local");
	if (!add_events(ftrace_add_buffer(&then->ftrace, "", clock, PAGE_BYTES),
			contents_of(next, NEXT_EVENTS), losses))
		recording_miss(losses,
			       "ftrace's events in it are cut short or corrupt; get a whole copy");
}

static void read_tables(struct recording *now, struct next_boot *next)
{
	FILE *file;

	add_formats(&now->ftrace, contents_of(next, NEXT_FORMATS));
	ftrace_add_strings(&now->ftrace, next->files[NEXT_STRINGS].data);
	if (!next->files[NEXT_SYMBOLS].size)
		return;
	file = must(fmemopen(next->files[NEXT_SYMBOLS].data, next->files[NEXT_SYMBOLS].size, "r"));
	symbol_list_parse(&now->kernel_symbols, file, true);
	fclose(file);
}

/*
 * Linux 6.12 gives the "text delta" and the "data delta".  Later kernels give the address of the
 * "[kernel]" then, and a line like that for each module.  Returns that address, or 0 if unknown.
 */
static u64 read_boot_info(struct boot_move *move, char *info, u64 text)
{
	u64 then = 0;

	for (char *line, *name; (line = strsep(&info, "\n"));) {
		u64 address = strtoull(line, &name, 16);

		if (starts_with(line, "text delta:")) {
			move->distance = strtoll(line + strlen("text delta:"), NULL, 10);
			move->is_other_kernel |= move->distance % PAGE_BYTES != 0;
			move->is_known = true;
			then = text ? text - move->distance : 0;
		} else if (starts_with(line, "data delta:")) {
			move->is_other_kernel |= move->distance !=
						 (u64)strtoll(line + strlen("data delta:"), NULL,
							      10);
		} else if (!strcmp(name, "\t[kernel]")) {
			move->distance = text - address;
			move->is_known = address;
			then = address;
		} else if (address && *name == '\t') {
			*array_push(&move->modules) = (struct moved_module){ xstrdup(name + 1),
									     address };
		}
	}
	return then;
}

/* A line of /proc/modules starts with the name, and has the address of the code after " 0x". */
static u64 find_module(const char *modules, const char *name)
{
	for (const char *line = modules; *line; line += strcspn(line, "\n"), line += !!*line) {
		const char *address = memmem(line, strcspn(line, "\n"), " 0x", strlen(" 0x"));

		if (address && starts_with(line, name) && line[strlen(name)] == ' ')
			return strtoull(address, NULL, 16);
	}
	return 0;
}

static bool has_symbols_of(const struct symbols *symbols, const char *module)
{
	array_for_each(name, &symbols->modules)
		if (!strcmp(*name, module))
			return true;
	return false;
}

/* A module may have been built anew, so the symbols that the panic saved are the better ones. */
static void place_modules(struct boot_move *move, const char *modules, const struct symbols *saved)
{
	while (move->modules.count > MAX_MODULES)
		free(move->modules.items[--move->modules.count].name);
	array_for_each(module, &move->modules)
		if (!has_symbols_of(saved, module->name))
			module->now = find_module(modules, module->name);
}

static bool is_other_build(const struct recording *crashed, struct bytes notes)
{
	struct build_id then = recording_kernel_id(crashed), now;
	struct note note;

	while (then.size && note_next(&notes, &note)) {
		if (note.type != NT_GNU_BUILD_ID || !note_is_from(&note, "GNU"))
			continue;
		now = build_id_of_bytes(note.descriptor);
		return !build_id_matches(&now, &then);
	}
	return false;
}

static void read_all(struct next_boot *next, struct recording *recording)
{
	struct recording *now = recording_create(recording->name), *then = recording;
	u64 crashed = recording->machine.kernel_base, text, base;
	struct boot_move own = {}, *move = &own;
	bool is_rebuilt = is_other_build(recording, contents_of(next, NEXT_NOTES));

	read_tables(now, next);
	text = symbols_address(&now->kernel_symbols, "_stext");
	base = read_boot_info(&own, next->files[NEXT_BOOT_INFO].data, text);
	/* Reserved memory keeps a panic until it is removed, so later boots may have written these. */
	if (crashed && base && base != crashed && !own.is_other_kernel && !is_rebuilt) {
		then = previous_boot_of(recording);
	} else if (crashed) {
		move = &next->move;
		move->is_known = true;
		move->distance = text - crashed;
		move->is_other_kernel = own.is_other_kernel || is_rebuilt;
		add_formats(&then->ftrace, contents_of(next, SAVED_FORMATS));
		ftrace_add_names(&then->ftrace, next->files[SAVED_TASKS].data);
	}
	place_modules(move, text_of(next, NEXT_MODULES), &then->kernel_symbols);
	add_buffer(then, next, recording);
	previous_boot_add_tables(then, now, move, recording);
	boot_move_release(&own);
	recording_destroy(now);
}

void next_boot_finish(struct next_boot *next, struct recording *recording)
{
	if (next->files[NEXT_EVENTS].data && !recording->ftrace.buffers.count)
		read_all(next, recording);
	else if (next->files[SAVED_FORMATS].data)
		recording_remark(recording,
				 "it has none of the events of the ftrace instance " PTSNAP_INSTANCE
				 ", which was empty or in use when this was read");
	for (size_t i = 0; i < NR_NEXT_BOOT_FILES; i++)
		free(next->files[i].data);
	boot_move_release(&next->move);
	*next = (struct next_boot){};
}
