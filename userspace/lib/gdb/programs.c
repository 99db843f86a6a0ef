// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <unistd.h>

#include "base/message.h"
#include "base/set.h"
#include "binary/debuginfo.h"
#include "binary/elfsymbols.h"
#include "binary/locate.h"
#include "binary/module_file.h"
#include "gdb/programs.h"
#include "recording/lines.h"

/* No code can be here, so this is where gdb is told that something is whose place is unknown. */
#define NOWHERE (UINT64_C(1) << 62)

static bool find_segment(Elf *elf, u32 type, GElf_Phdr *segment)
{
	for (int i = 0; gelf_getphdr(elf, i, segment); i++)
		if (segment->p_type == type)
			return true;
	return false;
}

/* A program has no name as a library, and has a fixed address or says that it is one. */
static bool is_program(Elf *elf)
{
	GElf_Phdr segment;
	GElf_Ehdr header;
	struct bytes entries;
	bool is_marked;
	Elf64_Dyn entry;

	if (gelf_getehdr(elf, &header) && header.e_type == ET_EXEC)
		return true;
	is_marked = find_segment(elf, PT_INTERP, &segment);
	if (!find_segment(elf, PT_DYNAMIC, &segment))
		return false;
	entries = bytes_slice(elf_contents(elf), segment.p_offset, segment.p_filesz);
	while (bytes_read(&entries, &entry, sizeof(entry))) {
		if (entry.d_tag == DT_SONAME)
			return false;
		is_marked |= entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE);
	}
	return is_marked;
}

static bool find_bias(Elf *elf, const struct mapping *code, u64 *bias)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
		    code->offset + PAGE_BYTES > segment.p_offset &&
		    code->offset < segment.p_offset + segment.p_filesz) {
			*bias = code->start - code->offset + segment.p_offset - segment.p_vaddr;
			return true;
		}
	}
	return false;
}

/* A file from an archive is open in this process, under a name that only this one can use. */
static char *path_for_others(const char *path)
{
	static const char own[] = "/proc/self/";

	return starts_with(path, own) ? xasprintf("/proc/%d/%s", getpid(), path + strlen(own)) :
					realpath(path, NULL);
}

static void add_file(struct programs *programs, struct recording *recording,
		     const struct mapping *code)
{
	/* An extract has only parts of a binary, and gdb needs all of it. */
	struct binary whole = { code->binary->path, code->binary->id };
	struct binary *binary = code->binary->excerpt ? &whole : code->binary;
	struct loaded_file file = { .owns_elf = binary == &whole };

	if (!strcmp(binary->path, VDSO_NAME))
		return;
	if (!binary_load(&recording->binaries, binary)) {
		recording_miss(recording, "gdb will lack symbols: %s", binary->problem);
		return;
	}
	file.elf = binary->elf;
	file.path = binary->found_path ? path_for_others(binary->found_path) : NULL;
	if (file.path && find_bias(file.elf, code, &file.bias))
		*array_push(&programs->files) = file;
	else
		free(file.path);
	free(whole.found_path);
}

/*
 * The linker may give a module's sections addresses, which the kernel ignores.  gdb adds them to
 * the true ones, and then takes each variable for part of the code.  So it gets a copy with none,
 * which stays open for as long as this process runs.  Returns its path, or NULL.
 */
static char *copy_without_addresses(Elf *elf)
{
	struct bytes contents = elf_contents(elf);
	int fd = memfd_create("module", MFD_CLOEXEC);
	const Elf64_Addr zero = 0;
	GElf_Ehdr header;
	bool is_whole = fd >= 0 && gelf_getehdr(elf, &header) &&
			write(fd, contents.data, contents.size) == (ssize_t)contents.size;

	for (size_t i = 0; is_whole && i < header.e_shnum; i++)
		is_whole = pwrite(fd, &zero, sizeof(zero),
				  (off_t)(header.e_shoff + i * sizeof(Elf64_Shdr) +
					  offsetof(Elf64_Shdr, sh_addr))) == sizeof(zero);
	if (is_whole)
		return xasprintf("/proc/%d/fd/%d", getpid(), fd);
	if (fd >= 0)
		close(fd);
	return NULL;
}

static void add_module(struct programs *programs, struct recording *recording,
		       struct binary *binary)
{
	const struct module_file *module = binary_module_file(binary);
	struct loaded_file file = { .elf = binary->elf };

	if (!module)
		return;
	file.sections = module_file_place(module, &recording->kernel_symbols);
	file.path = file.sections ? copy_without_addresses(file.elf) : NULL;
	if (file.path) {
		*array_push(&programs->files) = file;
		return;
	}
	recording_miss(recording, "gdb will lack the symbols of %s: %s", binary->path,
		       file.sections ? "it cannot be copied; " MEMORY_ADVICE :
				       "the kernel had not loaded that build of it");
	free(file.sections);
}

static void add_kernel(struct programs *programs, struct recording *recording)
{
	bool has_vmlinux;

	array_for_each(symbol, &recording->kernel_symbols.table) {
		struct function function = { symbol->start, symbol->end };
		u64 linked = symbol->start;
		struct binary *binary = strcmp(symbol->name, "schedule") ?
						NULL :
						lines_binary(recording, &function, &linked);
		char *path = binary ? path_for_others(binary->found_path) : NULL;

		if (path)
			*array_push(&programs->files) = (struct loaded_file){
				path, binary->elf, false, symbol->start - linked
			};
	}
	has_vmlinux = programs->files.count;
	if (!has_vmlinux)
		recording_miss(recording, "gdb will lack the kernel's symbols; give --vmlinux");
	array_for_each(binary, &recording->binaries.given)
		add_module(programs, recording, *binary);
	programs->main = has_vmlinux ? programs->files.items : NULL;
}

void programs_find(struct programs *programs, struct recording *recording,
		   const struct stream *stream)
{
	const struct space *space = stream->space;
	struct set seen = {};

	*programs = (struct programs){ .is_kernel = stream_is_cpu(stream) };
	if (programs->is_kernel) {
		add_kernel(programs, recording);
		return;
	}
	for (size_t i = 0; space && i < space->mappings.count; i++) {
		const struct mapping *code = &space->mappings.items[i];
		const struct mapping *last = space_find(space, code->start, TIME_FINAL - 1).mapping;

		/* perf's record lacks the build-id if the file's first page was not in memory. */
		if (code->binary && last && binary_may_equal(last->binary, code->binary) &&
		    set_add(&seen, code->start - code->offset))
			add_file(programs, recording, code->binary->id.size ? code : last);
	}
	array_for_each(file, &programs->files)
		if (!programs->main && is_program(file->elf))
			programs->main = file;
	set_release(&seen);
}

void programs_release(struct programs *programs)
{
	array_for_each(file, &programs->files) {
		free(file->path);
		free(file->sections);
		if (file->owns_elf)
			elf_end(file->elf);
	}
	free(programs->files.items);
}

/*
 * gdb steps through the loader's code without stopping.  If it is not told where that is, it
 * guesses the place of the crash, so a loader that is missing is put where no code is.
 */
static u64 loader_bias(const struct programs *programs)
{
	array_for_each(file, &programs->files)
		if (starts_with(basename(file->path), "ld-"))
			return file->bias;
	return NOWHERE;
}

void programs_put_auxv(const struct programs *programs, FILE *file)
{
	const struct loaded_file *program = programs->main;
	GElf_Ehdr header;

	if (program && gelf_getehdr(program->elf, &header)) {
		const u64 entries[] = { AT_ENTRY, program->bias + header.e_entry,
					AT_BASE,  loader_bias(programs),
					AT_NULL,  0 };

		fwrite(entries, sizeof(entries), 1, file);
	}
}

u64 programs_first_address(const struct loaded_file *file)
{
	GElf_Phdr segment;

	return file->bias + (find_segment(file->elf, PT_LOAD, &segment) ? segment.p_vaddr : 0);
}

void put_xml(const char *text, FILE *file)
{
	struct text plain;

	put_text(text, text_open(&plain));
	for (const char *at = text_close(&plain); *at; at++)
		if (strchr("<>&\"", *at))
			fprintf(file, "&#%d;", *at);
		else
			putc(*at, file);
	free(plain.data);
}

void programs_put_libraries(const struct programs *programs, FILE *file)
{
	fprintf(file, "<library-list-svr4 version=\"1.0\" main-lm=\"0x%" PRIx64 "\">",
		programs->main ? programs_handle(programs, programs->main) : 0);
	array_for_each(library, &programs->files) {
		GElf_Phdr dynamic;

		if (library == programs->main || !find_segment(library->elf, PT_DYNAMIC, &dynamic))
			continue;
		fputs("<library lmid=\"0x0\" name=\"", file);
		put_xml(library->path, file);
		fprintf(file,
			"\" lm=\"0x%" PRIx64 "\" l_addr=\"0x%" PRIx64 "\" l_ld=\"0x%" PRIx64 "\"/>",
			programs_handle(programs, library), library->bias,
			library->bias + dynamic.p_vaddr);
	}
	fputs("</library-list-svr4>", file);
}

/* gdb wants an address for each section that is loaded, even for one that was freed since. */
static void put_sections(const struct loaded_file *module, u64 *unplaced, FILE *file)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(module->elf, section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC))
			continue;
		fprintf(file, "<section address=\"0x%" PRIx64 "\"/>",
			module->sections[elf_ndxscn(section)] ?: *unplaced);
		*unplaced += align_up(header.sh_size, PAGE_BYTES);
	}
}

void programs_put_modules(const struct programs *programs, FILE *file)
{
	u64 unplaced = NOWHERE;

	fputs("<library-list>", file);
	array_for_each(module, &programs->files) {
		if (!module->sections)
			continue;
		fputs("<library name=\"", file);
		put_xml(module->path, file);
		fputs("\">", file);
		put_sections(module, &unplaced, file);
		fputs("</library>", file);
	}
	fputs("</library-list>", file);
}

/* The loader has put that offset, plus an addend, wherever such a relocation asked for it. */
static bool find_tls_by_relocation(const struct loaded_file *file, struct memory *memory,
				   u64 *offset)
{
	struct bytes relocations;
	Elf64_Rela entry;

	if (!memory || !elf_find_section(file->elf, ".rela.dyn", SHT_RELA, &relocations))
		return false;
	while (bytes_read(&relocations, &entry, sizeof(entry))) {
		if (entry.r_info == R_X86_64_TPOFF64 &&
		    memory_read(memory, file->bias + entry.r_offset, offset, sizeof(*offset))) {
			*offset -= entry.r_addend;
			return true;
		}
	}
	return false;
}

bool programs_find_tls(const struct programs *programs, struct memory *memory, u64 handle,
		       u64 *offset)
{
	GElf_Phdr segment;

	array_for_each(file, &programs->files) {
		if (handle != programs_handle(programs, file) && (handle || file != programs->main))
			continue;
		if (file != programs->main)
			return find_tls_by_relocation(file, memory, offset);
		if (!find_segment(file->elf, PT_TLS, &segment))
			return false;
		/* The ABI puts the program's own just below the thread pointer. */
		*offset = -align_up(segment.p_memsz, segment.p_align ?: 1);
		return true;
	}
	return false;
}
