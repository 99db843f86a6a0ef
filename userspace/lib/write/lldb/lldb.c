// SPDX-License-Identifier: GPL-2.0
/*
 * A bundle for lldb's "trace load": a directory with a description in JSON, raw PT and code.
 * lldb has only one layout of a process's memory for the whole trace, so it gets the last.  It
 * gets whole binaries, for their debug information, where they agree with that layout, and one
 * ELF file of our making for all other code.
 */
#include <gelf.h>

#include "base/json.h"
#include "base/outfile.h"
#include "base/set.h"
#include "pt/packets.h"
#include "recording/clock.h"
#include "write/common/code_elf.h"
#include "write/common/export.h"
#include "write/lldb/lldb_trace.h"

/* lldb is shown all CPUs as the threads of one process, which has this pid. */
#define MACHINE_PID 1

/* A CPU's tid is this plus its number, since lldb takes 0 for no thread. */
#define CPU_TID_BASE 1000000

/* A binary and the addresses at which it was loaded; lldb calls that a module. */
struct module {
	u64 last_tsc; /* when any of its code last ran */
	struct code_source source;
	u64 start;
	u64 end;
	bool fits;
};

struct bundle {
	const struct export *export;
	ARRAY(const struct binary *) copied;
	bool written;

	/* The rest describes the process that is being written. */
	struct executed_code code;
	struct code_elf pages; /* at each address, the page that ran last */
	ARRAY(struct module) modules;
	u64 replaced_tsc; /* until this time, code ran that is not in @pages; or 0 */
};

static void write_bytes(struct bundle *bundle, const char *name, struct bytes bytes)
{
	bundle->written = bundle->written && outfile_write(bundle->export->output, name, bytes);
}

/* Write @text as a file of the bundle, and close and free it. */
static void write_text(struct bundle *bundle, const char *name, struct text *text)
{
	text_close(text);
	write_bytes(bundle, name, (struct bytes){ (const u8 *)text->data, text->size });
	free(text->data);
}

static void choose_pages(struct bundle *bundle)
{
	struct code_page *const *pages = bundle->code.pages.items;

	bundle->replaced_tsc = bundle->code.patched_tsc;
	for (size_t i = 1; i < bundle->code.pages.count; i++)
		if (pages[i - 1]->address == pages[i]->address &&
		    memcmp(pages[i - 1]->bytes, pages[i]->bytes, PAGE_BYTES) != 0)
			bundle->replaced_tsc = max_u64(bundle->replaced_tsc,
						       pages[i - 1]->last_tsc);
	array_for_each(page, &bundle->code.pages)
		if ((*page)->last_tsc >= bundle->replaced_tsc)
			code_elf_add(&bundle->pages, *page);
}

/*
 * Work out the range of @module from where its @page is.  Returns false if the page is in no
 * executable segment.
 */
static bool place_module(struct module *module, const struct code_page *page)
{
	u64 offset = page->address - page->source.bias, slide = 0;
	bool found = false;
	GElf_Phdr segment;

	module->start = UINT64_MAX;
	for (int i = 0; gelf_getphdr(page->source.binary->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		module->start = min_u64(module->start, segment.p_vaddr);
		module->end = max_u64(module->end, segment.p_vaddr + segment.p_memsz);
		if ((segment.p_flags & PF_X) && offset + PAGE_BYTES > segment.p_offset &&
		    offset < segment.p_offset + segment.p_filesz) {
			slide = page->source.bias + segment.p_offset - segment.p_vaddr;
			found = true;
		}
	}
	module->start += slide;
	module->end += slide;
	return found;
}

/* The address space is not compared: processes may well share a binary at one address. */
static bool has_page(const struct module *module, const struct code_page *page)
{
	return page->is_in_file && page->source.binary == module->source.binary &&
	       page->source.bias == module->source.bias;
}

static void note_module(struct bundle *bundle, const struct code_page *page)
{
	struct module *module;

	array_for_each(known, &bundle->modules) {
		if (has_page(known, page)) {
			known->last_tsc = max_u64(known->last_tsc, page->last_tsc);
			return;
		}
	}
	module = array_push(&bundle->modules);
	*module = (struct module){ page->last_tsc, page->source };
	module->fits = place_module(module, page);
}

static bool is_32bit(const struct module *module)
{
	return gelf_getclass(module->source.binary->elf) == ELFCLASS32;
}

/*
 * Whether lldb can be given @module whole.  It must clash neither with a module that ran later,
 * and so follows it in the array, nor with any other page that ran.
 */
static bool fits(const struct bundle *bundle, const struct module *module)
{
	const struct module *end = bundle->modules.items + bundle->modules.count;

	for (const struct module *later = module + 1; later < end; later++)
		if (later->fits && (later->source.binary == module->source.binary ||
				    (later->start < module->end && module->start < later->end)))
			return false;
	array_for_each(page, &bundle->pages.pages)
		if ((*page)->address + PAGE_BYTES > module->start &&
		    (*page)->address < module->end && !has_page(module, *page))
			return false;
	return module->fits && is_32bit(module) == bundle->pages.is_32bit;
}

static int compare_last_run(const void *a, const void *b)
{
	const struct module *first = a, *second = b;

	return compare_u64(first->last_tsc, second->last_tsc);
}

static void choose_modules(struct bundle *bundle)
{
	const struct code_elf *pages = &bundle->pages;

	array_for_each(page, &pages->pages)
		if ((*page)->is_in_file)
			note_module(bundle, *page);
	array_sort(&bundle->modules, compare_last_run);
	bundle->pages.is_32bit = bundle->modules.count &&
				 is_32bit(&bundle->modules.items[bundle->modules.count - 1]) &&
				 pages->pages.items[pages->pages.count - 1]->address <= UINT32_MAX;
	for (size_t i = bundle->modules.count; i--;)
		bundle->modules.items[i].fits = fits(bundle, &bundle->modules.items[i]);
}

static void list_module(struct json_object *modules, const char *name, u64 address)
{
	struct json_object *module = json_add_object(modules, NULL);

	json_add_text(module, "systemPath", name);
	json_add_text(module, "file", name);
	json_add_address(module, "loadAddress", address);
}

/*
 * Copy @binary into the bundle, once, and return its path there, which the caller frees.  lldb
 * shows the file's name, so that is kept, and each gets a directory of its own.
 */
static char *copy_binary(struct bundle *bundle, const struct binary *binary)
{
	char *name, *base = outfile_safe_name(binary_name(binary));
	size_t number = 0;

	while (number < bundle->copied.count && bundle->copied.items[number] != binary)
		number++;
	name = xasprintf("module%zu/%s", number, base);
	free(base);
	if (number < bundle->copied.count)
		return name;
	*array_push(&bundle->copied) = binary;
	write_bytes(bundle, name, binary->contents);
	return name;
}

static bool is_in_module(const struct bundle *bundle, const struct code_page *page)
{
	array_for_each(module, &bundle->modules)
		if (module->fits && has_page(module, page))
			return true;
	return false;
}

static void write_modules(struct bundle *bundle, int pid, struct json_object *modules)
{
	struct code_elf rest = { .is_32bit = bundle->pages.is_32bit };
	char *name;

	array_for_each(module, &bundle->modules) {
		if (!module->fits)
			continue;
		name = copy_binary(bundle, module->source.binary);
		list_module(modules, name, module->start);
		free(name);
	}
	array_for_each(page, &bundle->pages.pages)
		if (!is_in_module(bundle, *page))
			code_elf_add(&rest, *page);
	if (!rest.pages.count)
		return;

	name = xasprintf("code%d.elf", pid);
	bundle->written = bundle->written &&
			  code_elf_write(&rest, &bundle->code, bundle->export->output, name);
	list_module(modules, name, rest.pages.items[0]->address);
	free(rest.pages.items);
	free(name);
}

/* The offset of the first PSB in @stream after which no code ran that was later replaced. */
static size_t safe_start(const struct bundle *bundle, const struct stream *stream)
{
	struct recording *recording = bundle->export->recording;
	size_t start = 0, next;

	if (!bundle->replaced_tsc)
		return 0;
	while (clock_whole_tsc(&recording->clock, packets_next_tsc(stream->trace, start)) <=
		       bundle->replaced_tsc &&
	       (next = packets_find_psb(stream->trace, start + PSB_SIZE)) < stream->trace.size)
		start = next;
	recording_miss(
		recording,
		"lldb cannot have different code at one address, so the start of the trace is left out or wrong; 'ptconvert insns' lists all of it");
	return start;
}

static int pid_of(const struct stream *stream)
{
	return stream_is_cpu(stream) || stream->info.pid <= 0 ? MACHINE_PID : stream->info.pid;
}

static void write_thread(struct bundle *bundle, const struct stream *stream,
			 struct json_object *thread)
{
	char *name = xasprintf("%s.pt", stream->name);
	struct text trace;

	lldb_write_trace(bundle->export->recording, stream, safe_start(bundle, stream),
			 text_open(&trace));
	write_text(bundle, name, &trace);
	json_add_number(thread, "tid",
			stream_is_cpu(stream) ? CPU_TID_BASE + (int64_t)stream->info.cpu :
						(u32)stream->info.tid);
	json_add_text(thread, "iptTrace", name);
	free(name);
}

static void write_process(struct bundle *bundle, int pid, struct json_object *process)
{
	const struct export *export = bundle->export;
	struct json_object *threads;

	array_for_each(stream, &export->streams)
		if (pid_of(*stream) == pid)
			executed_code_add_stream(&bundle->code, export->recording, *stream);
	executed_code_finish(&bundle->code);
	choose_pages(bundle);
	choose_modules(bundle);

	json_add_number(process, "pid", pid);
	json_add_text(process, "triple",
		      bundle->pages.is_32bit ? "i386-*-linux" : "x86_64-*-linux");
	threads = json_add_array(process, "threads");
	array_for_each(stream, &export->streams)
		if (pid_of(*stream) == pid)
			write_thread(bundle, *stream, json_add_object(threads, NULL));
	write_modules(bundle, pid, json_add_array(process, "modules"));

	executed_code_release(&bundle->code);
	free(bundle->pages.pages.items);
	free(bundle->modules.items);
	*bundle = (struct bundle){ export, bundle->copied, bundle->written };
}

static void describe_machine(const struct recording *recording, struct json_object *root)
{
	struct json_object *cpu;

	json_add_text(root, "type", "intel-pt");
	cpu = json_add_object(root, "cpuInfo");
	json_add_text(cpu, "vendor", "GenuineIntel");
	json_add_number(cpu, "family", recording->machine.family);
	json_add_number(cpu, "model", recording->machine.model);
	json_add_number(cpu, "stepping", recording->machine.stepping);
}

/* The description is written last, so that lldb cannot load a bundle that is incomplete. */
bool export_lldb(const struct export *export)
{
	struct json_object *root = must(json_object_new_object()), *processes;
	struct bundle bundle = { export, .written = true };
	struct set done = {};
	struct text text;

	describe_machine(export->recording, root);
	processes = json_add_array(root, "processes");
	array_for_each(stream, &export->streams)
		if (bundle.written && set_add(&done, pid_of(*stream)))
			write_process(&bundle, pid_of(*stream), json_add_object(processes, NULL));
	json_print(root, text_open(&text));
	write_text(&bundle, LLDB_DESCRIPTION, &text);
	set_release(&done);
	free(bundle.copied.items);
	return bundle.written;
}
