// SPDX-License-Identifier: GPL-2.0
/*
 * The same kernel, running or as a file, standing in for the code and symbols that
 * a snapshot lacks.  It is known by its build-id, and moved to where it ran.
 */
#include <elf.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "base/elfnote.h"
#include "base/file.h"
#include "base/message.h"
#include "dump/paging.h"
#include "dump/spans.h"
#include "input/standin.h"
#include "linux/symfiles.h"
#include "linux/vmlinux.h"

/* No two boots are closer, and a clock that is stepped by more only makes us cautious. */
#define SAME_BOOT_NS (2 * NS_PER_SECOND)

#define CALL 0xe8
#define CALL_SIZE 5

struct standin {
	struct memory memory;
	struct recording *recording;
	int fd;
	struct spans code;
	u64 fentry; /* a file's calls to this were all patched out at boot; or 0 */
	const char *caveat; /* to be said when it is first read, or NULL */
};

static size_t read_span(struct standin *standin, u64 address, void *buffer, size_t size)
{
	const struct span *span = spans_from(&standin->code, address);
	ssize_t length;

	if (!span || span->start > address)
		return 0;
	length = pread(standin->fd, buffer, min_u64(size, span->end - address),
		       (off_t)(span->offset + address - span->start));
	return length > 0 ? length : 0;
}

/* A call may start just before @address, or end just after. */
static void remove_fentry_calls(struct standin *standin, u64 address, u8 *buffer, size_t size)
{
	static const u8 nop[CALL_SIZE] = { 0x0f, 0x1f, 0x44, 0x00, 0x00 };
	const size_t margin = CALL_SIZE - 1;
	u8 *wider = xzalloc(size + 2 * margin);
	size_t found = read_span(standin, address - margin, wider, size + 2 * margin);
	int32_t distance;

	for (size_t i = 0; i + CALL_SIZE <= found; i++) {
		memcpy(&distance, wider + i + 1, sizeof(distance));
		if (wider[i] == CALL &&
		    address - margin + i + CALL_SIZE + distance == standin->fentry)
			memcpy(wider + i, nop, sizeof(nop));
	}
	if (found >= margin + size)
		memcpy(buffer, wider + margin, size);
	free(wider);
}

static size_t read_standin(struct memory *memory, u64 address, void *buffer, size_t size)
{
	struct standin *standin = container_of(memory, struct standin, memory);

	size = read_span(standin, address, buffer, size);
	if (size && standin->fentry)
		remove_fentry_calls(standin, address, buffer, size);
	if (size && standin->caveat) {
		recording_miss(standin->recording, "%s", standin->caveat);
		standin->caveat = NULL;
		array_for_each(stream, &standin->recording->streams)
			(*stream)->code_in_doubt = true;
	}
	return size;
}

static void destroy_standin(struct memory *memory)
{
	struct standin *standin = container_of(memory, struct standin, memory);

	close(standin->fd);
	free(standin->code.all.items);
	free(standin);
}

/* What the ELF file @path has from @start to @end, moved by @shift.  NULL if it has none. */
static struct standin *open_code(struct recording *recording, const char *path, u64 start, u64 end,
				 u64 shift)
{
	struct standin *standin = xzalloc(sizeof(*standin));
	Elf64_Ehdr header = {};
	Elf64_Phdr segment;

	standin->memory = (struct memory){ read_standin, destroy_standin };
	standin->recording = recording;
	standin->fd = file_open_regular(path);
	if (!file_read_at(standin->fd, 0, &header, sizeof(header)) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		header.e_phnum = 0;
	for (u64 i = 0;
	     i < header.e_phnum && file_read_at(standin->fd, header.e_phoff + i * sizeof(segment),
						&segment, sizeof(segment));
	     i++) {
		u64 from = max_u64(start, segment.p_vaddr);
		u64 to = min_u64(end, segment.p_vaddr + segment.p_filesz);

		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) && from < to)
			spans_add(&standin->code, from + shift, to - from,
				  segment.p_offset + from - segment.p_vaddr);
	}
	spans_finish(&standin->code);
	if (standin->code.all.count)
		return standin;
	destroy_standin(&standin->memory);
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

static bool is_this_boot(const struct ptsnap_clock *clock)
{
	u64 apart = clock->tai_ns - clock->boot_ns - (now(CLOCK_TAI) - now(CLOCK_BOOTTIME));

	return apart + SAME_BOOT_NS < 2 * SAME_BOOT_NS;
}

static void take_symbols(struct recording *recording, struct symbols *from, bool with_modules)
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

/* Another boot has its modules elsewhere, so only the kernel's own text will do. */
static struct standin *use_running(struct recording *recording, bool *has_symbols)
{
	u64 base = recording->machine.kernel_base, start, end;
	FILE *file = fopen("/proc/kallsyms", "re");
	struct standin *standin = NULL;
	struct symbols symbols = {};
	bool same_boot;

	if (file) {
		symbols_parse(&symbols, file, true);
		fclose(file);
	}
	start = symbols_address(&symbols, "_stext");
	end = symbols_address(&symbols, "_etext");
	same_boot = start == base && is_this_boot(&recording->clock);
	if (start)
		standin = open_code(recording, "/proc/kcore", start, same_boot ? UINT64_MAX : end,
				    base - start);
	if (standin && same_boot)
		recording_remark(recording, "the kernel's code is read from the running kernel");
	else if (standin)
		standin->caveat =
			"code that it lacks is read from the running kernel, which may have patched itself differently; expect gaps, or reserve more memory";
	if (start && !*has_symbols) {
		symbols_relocate(&symbols, base);
		take_symbols(recording, &symbols, same_boot);
		recording_remark(recording,
				 "the kernel's symbols are read from the running kernel");
		*has_symbols = true;
	}
	symbols_release(&symbols);
	return standin;
}

static struct standin *use_vmlinux(struct recording *recording, const char *path)
{
	struct standin *standin = open_code(recording, path, KERNEL_IMAGE_BASE, UINT64_MAX, 0);
	u64 shift;

	if (!standin)
		return NULL;
	/* The text comes first. */
	shift = recording->machine.kernel_base - standin->code.all.items[0].start;
	standin->code.all.count = 1;
	standin->code.all.items[0].start += shift;
	standin->code.all.items[0].end += shift;
	standin->fentry = symbols_address(&recording->kernel_symbols, "__fentry__");
	standin->caveat =
		"code that it lacks is read from --vmlinux, which is not patched as the kernel was; expect gaps, or read it on the same kernel as root";
	return standin;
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

/* Complains and returns false if a file is not what it should be. */
static bool read_given_symbols(struct recording *recording, const struct input_options *options,
			       bool *has_symbols)
{
	const char *path = options->kallsyms ?: options->vmlinux;
	u64 base = recording->machine.kernel_base;
	struct symbols symbols = {};
	bool found = false;
	bool sound = !options->vmlinux || check_vmlinux(recording, options->vmlinux);

	if (sound && options->kallsyms)
		sound = found = symbols_from_listing(&symbols, path, base);
	else if (sound && path)
		found = vmlinux_read_symbols(path, &symbols, base);
	if (found) {
		*has_symbols = true;
		take_symbols(recording, &symbols, false);
		recording_remark(recording, "the kernel's symbols are read from %s", path);
	}
	symbols_release(&symbols);
	return sound;
}

bool standin_find(struct recording *recording, const struct input_options *options, bool needs_code,
		  struct memory **code)
{
	const struct ptsnap_machine *machine = &recording->machine;
	struct standin *standin = NULL;
	bool has_symbols = symbols_address(&recording->kernel_symbols, "_stext");

	if (!read_given_symbols(recording, options, &has_symbols))
		return false;
	if (is_running(recording))
		standin = use_running(recording, &has_symbols);
	if (!standin && options->vmlinux)
		standin = use_vmlinux(recording, options->vmlinux);
	*code = standin ? &standin->memory : NULL;

	if (!has_symbols || (needs_code && !standin))
		recording_miss(
			recording,
			"it lacks the kernel's %s; read it as root on Linux %.*s, where 'ptconvert extract' makes a file that needs nothing, or give --vmlinux",
			has_symbols	       ? "code" :
			needs_code && !standin ? "code and symbols" :
						 "symbols",
			(int)sizeof(machine->release), machine->release);
	return true;
}
