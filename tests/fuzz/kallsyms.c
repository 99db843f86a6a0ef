// SPDX-License-Identifier: GPL-2.0
/*
 * Fuzz the reader of kallsyms.  The input is a kernel's image, which is wrapped in a
 * vmcore.  If its size is even, vmcoreinfo gives the tables' addresses.  If it is odd, the
 * reader has to search for them.
 */
#include <elf.h>

#include "fuzz.h"
#include "read/kernel/kallsyms.h"

#define BASICS "OSRELEASE=fuzz\nSYMBOL(_stext)=ffffffff80000000\nNUMBER(KERNEL_IMAGE_SIZE)=65536\n"

/* The tables' addresses, as tests/tools/make-kallsyms.c lays them out. */
#define TABLE_ADDRESSES                                     \
	"SYMBOL(kallsyms_offsets)=ffffffff80000000\n"       \
	"SYMBOL(kallsyms_relative_base)=ffffffff80000020\n" \
	"SYMBOL(kallsyms_num_syms)=ffffffff80000028\n"      \
	"SYMBOL(kallsyms_names)=ffffffff80000030\n"         \
	"SYMBOL(kallsyms_token_table)=ffffffff80000100\n"   \
	"SYMBOL(kallsyms_token_index)=ffffffff80000300\n"

struct head {
	Elf64_Ehdr elf;
	Elf64_Phdr segments[2];
	Elf64_Nhdr note;
	char owner[12];
	char text[512];
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	size_t pages = align_up(size, PAGE_BYTES);
	struct head *head = xzalloc(sizeof(*head) + pages);
	struct symbols symbols = {};
	struct dump *dump;
	int fd;

	*head = (struct head){
		.elf = { { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB },
			 ET_CORE,
			 EM_X86_64,
			 .e_phoff = sizeof(head->elf),
			 .e_phnum = 2 },
		.segments = { { PT_NOTE, .p_offset = offsetof(struct head, note),
				.p_filesz = sizeof(*head) - offsetof(struct head, note) },
			      { PT_LOAD, .p_offset = sizeof(*head), .p_filesz = pages,
				.p_memsz = pages } },
		.note = { sizeof("VMCOREINFO"), sizeof(head->text) },
		.owner = "VMCOREINFO",
	};
	stpcpy(head->text, size % 2 ? BASICS : BASICS TABLE_ADDRESSES);
	memcpy(head + 1, data, size);
	as_file(head, sizeof(*head) + pages, &fd);
	free(head);

	dump = must(dump_open("input", fd));
	kallsyms_read(dump, &symbols);
	symbols_finish(&symbols);
	symbols_release(&symbols);
	dump_virtual(dump)->destroy(dump_virtual(dump));
	return 0;
}
