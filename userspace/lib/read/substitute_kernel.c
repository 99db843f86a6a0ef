// SPDX-License-Identifier: GPL-2.0
/*
 * A substitute for the kernel code and symbols that a snapshot lacks: the same kernel,
 * either running on this machine or given as a vmlinux.  It is recognized by its build-id,
 * and its addresses are shifted to those at which the recorded kernel ran.
 */
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "base/elfnote.h"
#include "base/file.h"
#include "base/message.h"
#include "base/segments.h"
#include "binary/symbol_list.h"
#include "read/kernel/vmlinux.h"
#include "read/substitute_kernel.h"

/*
 * Two boot times that differ by less than this are the same boot.  If the clock was
 * stepped by more, one boot is taken for two, which only makes us more cautious.
 */
#define SAME_BOOT_NS (2 * NS_PER_SECOND)

#define CALL 0xe8
#define CALL_SIZE 5

struct substitute {
	struct memory memory;
	struct recording *recording;
	struct segment_memory *code;
	u64 fentry; /* the address of __fentry__, if calls to it must become NOPs; or 0 */
	const char *caveat; /* a loss to record when the code is first read, or NULL */
};

static size_t read_unpatched(struct substitute *substitute, u64 address, void *buffer, size_t size)
{
	struct memory *code = &substitute->code->memory;

	return code->read(code, address, buffer, size);
}

/*
 * At boot, ftrace turns every call to __fentry__ into a NOP, so do the same to the code
 * from a vmlinux.  A call may straddle either end of @buffer, hence the margins.
 */
static void remove_fentry_calls(struct substitute *substitute, u64 address, u8 *buffer, size_t size)
{
	static const u8 nop[CALL_SIZE] = { 0x0f, 0x1f, 0x44, 0x00, 0x00 };
	const size_t margin = CALL_SIZE - 1;
	u8 *wider = xzalloc(size + 2 * margin);
	size_t found = read_unpatched(substitute, address - margin, wider, size + 2 * margin);
	int32_t distance;

	for (size_t i = 0; i + CALL_SIZE <= found; i++) {
		memcpy(&distance, wider + i + 1, sizeof(distance));
		if (wider[i] == CALL &&
		    address - margin + i + CALL_SIZE + distance == substitute->fentry)
			memcpy(wider + i, nop, sizeof(nop));
	}
	if (found >= margin + size)
		memcpy(buffer, wider + margin, size);
	free(wider);
}

static size_t read_substitute(struct memory *memory, u64 address, void *buffer, size_t size)
{
	struct substitute *substitute = container_of(memory, struct substitute, memory);

	size = read_unpatched(substitute, address, buffer, size);
	if (size && substitute->fentry)
		remove_fentry_calls(substitute, address, buffer, size);
	if (size && substitute->caveat) {
		recording_miss(substitute->recording, "%s", substitute->caveat);
		substitute->caveat = NULL;
		array_for_each(stream, &substitute->recording->streams)
			(*stream)->code_in_doubt = true;
	}
	return size;
}

static void destroy_substitute(struct memory *memory)
{
	struct substitute *substitute = container_of(memory, struct substitute, memory);

	substitute->code->memory.destroy(&substitute->code->memory);
	free(substitute);
}

/*
 * Open the code that the ELF file @path has between the addresses @start and @end, and
 * move it by @shift.  Returns NULL if there is none.
 */
static struct substitute *open_code(struct recording *recording, const char *path, u64 start,
				    u64 end, u64 shift)
{
	struct substitute *substitute = xzalloc(sizeof(*substitute));
	int fd = file_open_regular(path);
	struct segments segments = segments_read_fd(fd);

	substitute->memory = (struct memory){ .read = read_substitute,
					      .destroy = destroy_substitute };
	substitute->recording = recording;
	substitute->code = segment_memory_of_fd(fd);
	array_for_each(segment, &segments.all) {
		u64 from = max_u64(start, segment->p_vaddr);
		u64 to = min_u64(end, segment->p_vaddr + segment->p_filesz);

		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) && from < to)
			spans_add(&substitute->code->spans, from + shift, to - from,
				  segment->p_offset + from - segment->p_vaddr);
	}
	free(segments.all.items);
	spans_finish(&substitute->code->spans);
	if (substitute->code->spans.all.count)
		return substitute;
	destroy_substitute(&substitute->memory);
	return NULL;
}

static bool is_running(const struct recording *recording)
{
	struct build_id own = {}, wanted = recording_kernel_id(recording);
	int fd = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);
	u8 buffer[PAGE_BYTES];
	ssize_t size = read(fd, buffer, sizeof(buffer));
	struct bytes notes = { buffer, size > 0 ? size : 0 };
	struct note note;

	if (fd >= 0)
		close(fd);
	while (note_next(&notes, &note))
		if (note.type == NT_GNU_BUILD_ID && note_is_from(&note, "GNU"))
			own = build_id_of_bytes(note.descriptor);
	return build_id_matches(&own, &wanted);
}

static u64 now(clockid_t clock)
{
	struct timespec time = {};

	clock_gettime(clock, &time);
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

/* TAI less CLOCK_BOOTTIME is the time at which the machine booted. */
static bool is_this_boot(const struct ptsnap_clock *clock)
{
	u64 apart = clock->tai_ns - clock->boot_ns - (now(CLOCK_TAI) - now(CLOCK_BOOTTIME));

	return apart + SAME_BOOT_NS < 2 * SAME_BOOT_NS;
}

static void copy_symbols(struct recording *recording, struct symbols *from, bool with_modules)
{
	struct symbols *to = &recording->kernel_symbols;
	const char *last = NULL, *module = NULL;

	array_for_each(symbol, &from->table) {
		if (symbol->module && !with_modules)
			continue;
		if (symbol->module != last)
			module = symbol->module ? symbols_module(to, symbol->module) : NULL;
		last = symbol->module;
		symbols_add(to, symbol->start, symbol->type, symbol->name)->module = module;
	}
}

/* Modules move from boot to boot, so on another boot only the kernel's own text is used. */
static struct substitute *use_running(struct recording *recording, bool *has_symbols)
{
	u64 base = recording->machine.kernel_base, start, end;
	FILE *file = fopen("/proc/kallsyms", "re");
	struct substitute *substitute = NULL;
	struct symbols symbols = {};
	bool same_boot;

	if (file) {
		symbol_list_parse(&symbols, file, true);
		fclose(file);
	}
	start = symbols_address(&symbols, "_stext");
	end = symbols_address(&symbols, "_etext");
	same_boot = start == base && is_this_boot(&recording->clock);
	if (start)
		substitute = open_code(recording, "/proc/kcore", start,
				       same_boot ? UINT64_MAX : end, base - start);
	if (substitute && same_boot)
		recording_remark(recording, "the kernel's code is read from the running kernel");
	else if (substitute)
		substitute->caveat =
			"code that it lacks is read from the running kernel, which may have patched itself differently; expect gaps, or reserve more memory";
	if (start && !*has_symbols) {
		symbols_relocate(&symbols, base);
		copy_symbols(recording, &symbols, same_boot);
		recording_remark(recording,
				 "the kernel's symbols are read from the running kernel");
		*has_symbols = true;
	}
	symbols_release(&symbols);
	return substitute;
}

static struct substitute *use_vmlinux(struct recording *recording, const char *path)
{
	struct substitute *substitute = open_code(recording, path, KERNEL_IMAGE_BASE, UINT64_MAX,
						  0);
	struct span *text;

	if (!substitute)
		return NULL;
	/* The lowest executable segment is the kernel's text.  Keep only that. */
	substitute->code->spans.all.count = 1;
	text = substitute->code->spans.all.items;
	text->end += recording->machine.kernel_base - text->start;
	text->start = recording->machine.kernel_base;
	substitute->fentry = symbols_address(&recording->kernel_symbols, "__fentry__");
	substitute->caveat =
		"code that it lacks is read from --vmlinux, which is not patched as the kernel was; expect gaps, or read it on the same kernel as root";
	return substitute;
}

static bool check_vmlinux(const struct recording *recording, const char *path)
{
	const struct ptsnap_machine *machine = &recording->machine;
	struct build_id id = recording_kernel_id(recording);
	char text[BUILD_ID_TEXT_SIZE];

	if (access(path, R_OK))
		complain("%s: %m; check its name and permissions", path);
	else if (vmlinux_id_differs(path, id))
		complain("%s: it is another kernel; give that of %.*s, with build-id %s", path,
			 (int)sizeof(machine->release), machine->release, build_id_text(&id, text));
	else
		return true;
	return false;
}

/* Read symbols from --kallsyms or --vmlinux.  Complains and returns false if either is unusable. */
static bool read_given_symbols(struct recording *recording, const struct input_options *options,
			       bool *has_symbols)
{
	const char *path = options->kallsyms ?: options->vmlinux;
	u64 base = recording->machine.kernel_base;
	struct symbols symbols = {};
	bool found = false;
	bool sound = !options->vmlinux || check_vmlinux(recording, options->vmlinux);

	if (sound && options->kallsyms)
		sound = found = symbol_list_load(&symbols, path, base);
	else if (sound && path)
		found = vmlinux_read_symbols(path, &symbols, base);
	if (found) {
		*has_symbols = true;
		copy_symbols(recording, &symbols, false);
		recording_remark(recording, "the kernel's symbols are read from %s", path);
	}
	symbols_release(&symbols);
	return sound;
}

bool substitute_kernel_find(struct recording *recording, const struct input_options *options,
			    bool needs_code, struct memory **code)
{
	const struct ptsnap_machine *machine = &recording->machine;
	struct substitute *substitute = NULL;
	bool has_symbols = symbols_address(&recording->kernel_symbols, "_stext");

	if (!read_given_symbols(recording, options, &has_symbols))
		return false;
	if (is_running(recording))
		substitute = use_running(recording, &has_symbols);
	if (!substitute && options->vmlinux)
		substitute = use_vmlinux(recording, options->vmlinux);
	*code = substitute ? &substitute->memory : NULL;

	if (!has_symbols || (needs_code && !substitute))
		recording_miss(
			recording,
			"it lacks the kernel's %s; read it as root on Linux %.*s, where 'ptconvert extract' makes a file that needs nothing, or give --vmlinux",
			has_symbols		  ? "code" :
			needs_code && !substitute ? "code and symbols" :
						    "symbols",
			(int)sizeof(machine->release), machine->release);
	return true;
}
