// SPDX-License-Identifier: GPL-2.0
/*
 * The file has its headers, then the pages, then the symbols and their names.  Each run of pages
 * with consecutive addresses is both a section and a segment.
 */
#include <gelf.h>

#include "base/message.h"
#include "base/outfile.h"
#include "write/common/code_elf.h"

/* Section 1 is the one string table, and section 2 the symbols.  The runs' sections follow. */
#define NAMES_SECTION 1
#define FIRST_RUN_SECTION 3

struct writer {
	const struct code_elf *file;
	Elf *elf;
	u16 *sections; /* for each page, the index of its section */
	struct text names;
	ARRAY(GElf_Sym) symbols;
};

void code_elf_add(struct code_elf *file, const struct code_page *page)
{
	if (file->pages.count && file->pages.items[file->pages.count - 1]->address == page->address)
		file->pages.count--;
	*array_push(&file->pages) = page;
}

/* The pages follow the headers, which have room for the worst case of a segment for each. */
u64 code_elf_offset(const struct code_elf *file, size_t index)
{
	return align_up(sizeof(Elf64_Ehdr) + file->pages.count * sizeof(Elf64_Phdr), PAGE_BYTES) +
	       index * PAGE_BYTES;
}

static u32 add_name(struct writer *writer, const char *name)
{
	u32 offset = ftell(writer->names.file);

	put_text(name, writer->names.file);
	putc('\0', writer->names.file);
	return offset;
}

static Elf_Data *add_data(Elf_Scn *section, u64 offset, const void *bytes, size_t size)
{
	Elf_Data *data = must(elf_newdata(section));

	*data = (Elf_Data){ (void *)bytes, ELF_T_BYTE, EV_CURRENT, size, (int64_t)offset, 1 };
	return data;
}

static bool starts_run(const struct code_elf *file, size_t index)
{
	return !index || index == file->pages.count ||
	       file->pages.items[index]->address !=
		       file->pages.items[index - 1]->address + PAGE_BYTES;
}

/* Add the run that starts at page @first.  Returns the index of the page after the run. */
static size_t add_run(struct writer *writer, size_t first, u32 name)
{
	const struct code_elf *file = writer->file;
	Elf_Scn *section = must(elf_newscn(writer->elf));
	GElf_Shdr header = {
		.sh_name = name,
		.sh_type = SHT_PROGBITS,
		.sh_flags = SHF_ALLOC | SHF_EXECINSTR,
		.sh_addr = file->pages.items[first]->address,
		.sh_offset = code_elf_offset(file, first),
		.sh_addralign = PAGE_BYTES,
	};
	size_t next = first;

	do {
		add_data(section, header.sh_size, file->pages.items[next]->bytes, PAGE_BYTES);
		header.sh_size += PAGE_BYTES;
		writer->sections[next++] = elf_ndxscn(section);
	} while (!starts_run(file, next));
	gelf_update_shdr(section, &header);
	gelf_update_phdr(writer->elf, (int)elf_ndxscn(section) - FIRST_RUN_SECTION,
			 &(GElf_Phdr){ PT_LOAD, PF_R | PF_X, header.sh_offset, header.sh_addr,
				       header.sh_addr, header.sh_size, header.sh_size,
				       PAGE_BYTES });
	return next;
}

static int compare_address(const void *key, const void *item)
{
	return compare_u64(*(const u64 *)key & ~(PAGE_BYTES - 1),
			   (*(const struct code_page *const *)item)->address);
}

static void add_symbol(struct writer *writer, const struct code_function *known)
{
	const struct function *function = &known->function;
	const struct code_page **pages = writer->file->pages.items;
	const struct code_page **page = bsearch(&function->start, pages, writer->file->pages.count,
						sizeof(const struct code_page *), compare_address);

	if (page && code_source_equal(&(*page)->source, &known->source))
		*array_push(&writer->symbols) = (GElf_Sym){
			.st_name = add_name(writer, function->name),
			.st_info = GELF_ST_INFO(STB_GLOBAL, STT_FUNC),
			.st_shndx = writer->sections[page - pages],
			.st_value = function->start,
			.st_size = function->end - function->start,
		};
}

/*
 * Add the symbol and string tables after the code, and return the offset at which they end.  The
 * caller frees *@memory once the file is written.
 */
static u64 add_tables(struct writer *writer, void **memory)
{
	size_t entry = gelf_fsize(writer->elf, ELF_T_SYM, 1, EV_CURRENT);
	GElf_Shdr symbols = {
		.sh_name = add_name(writer, ".symtab"),
		.sh_type = SHT_SYMTAB,
		.sh_offset = code_elf_offset(writer->file, writer->file->pages.count),
		.sh_size = (writer->symbols.count + 1) * entry,
		.sh_link = NAMES_SECTION,
		.sh_info = 1,
		.sh_addralign = sizeof(u64),
		.sh_entsize = entry,
	};
	GElf_Shdr names = {
		.sh_name = add_name(writer, ".strtab"),
		.sh_type = SHT_STRTAB,
		.sh_offset = symbols.sh_offset + symbols.sh_size,
		.sh_addralign = 1,
	};
	Elf_Scn *section = elf_getscn(writer->elf, NAMES_SECTION + 1);
	Elf_Data *data;

	*memory = xzalloc(symbols.sh_size);
	data = add_data(section, 0, *memory, symbols.sh_size);
	data->d_type = ELF_T_SYM;
	for (size_t i = 0; i < writer->symbols.count; i++)
		gelf_update_sym(data, (int)i + 1, &writer->symbols.items[i]);
	gelf_update_shdr(section, &symbols);

	text_close(&writer->names);
	names.sh_size = writer->names.size;
	section = elf_getscn(writer->elf, NAMES_SECTION);
	add_data(section, 0, writer->names.data, writer->names.size);
	gelf_update_shdr(section, &names);
	return align_up(names.sh_offset + names.sh_size, sizeof(u64));
}

static bool write_elf(struct writer *writer, const struct executed_code *code, size_t runs)
{
	const struct code_elf *file = writer->file;
	void *symbols;
	GElf_Ehdr header;
	bool written;
	u32 name;

	must(gelf_newehdr(writer->elf, file->is_32bit ? ELFCLASS32 : ELFCLASS64));
	must(gelf_newphdr(writer->elf, runs));
	for (int i = NAMES_SECTION; i < FIRST_RUN_SECTION; i++)
		must(elf_newscn(writer->elf));
	text_open(&writer->names);
	add_name(writer, "");
	name = add_name(writer, ".text");
	for (size_t page = 0; page < file->pages.count;)
		page = add_run(writer, page, name);
	array_for_each(function, &code->functions)
		add_symbol(writer, *function);

	gelf_getehdr(writer->elf, &header);
	header.e_ident[EI_DATA] = ELFDATA2LSB;
	header.e_type = ET_EXEC;
	header.e_machine = file->is_32bit ? EM_386 : EM_X86_64;
	header.e_version = EV_CURRENT;
	header.e_phoff = sizeof(Elf64_Ehdr);
	header.e_shoff = add_tables(writer, &symbols);
	header.e_shstrndx = NAMES_SECTION;
	gelf_update_ehdr(writer->elf, &header);
	elf_flagelf(writer->elf, ELF_C_SET, ELF_F_LAYOUT);
	written = elf_update(writer->elf, ELF_C_WRITE) >= 0;
	free(symbols);
	free(writer->names.data);
	return written;
}

bool code_elf_write(const struct code_elf *file, const struct executed_code *code,
		    struct output *output, const char *name)
{
	struct writer writer = { .file = file };
	struct outfile out;
	size_t runs = 0;
	bool written;

	for (size_t i = 0; i < file->pages.count; i++)
		runs += starts_run(file, i);
	if (FIRST_RUN_SECTION + runs >= SHN_LORESERVE) {
		complain(
			"cannot write %s%s: the code is in too many pieces; choose a thread or CPU",
			output->prefix, name);
		return false;
	}
	if (!outfile_open(&out, output, name))
		return false;
	elf_version(EV_CURRENT);
	writer.elf = must(elf_begin(fileno(out.file), ELF_C_WRITE, NULL));
	writer.sections = xzalloc(file->pages.count * sizeof(u16));
	written = write_elf(&writer, code, runs);
	if (!written) {
		complain("cannot write %s%s: %s; free some space, or choose another place with -o",
			 output->prefix, name, elf_errmsg(-1));
		outfile_discard(&out);
	}
	elf_end(writer.elf);
	free(writer.sections);
	free(writer.symbols.items);
	return written && outfile_commit(&out);
}
