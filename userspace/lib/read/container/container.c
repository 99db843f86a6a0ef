// SPDX-License-Identifier: GPL-2.0
/* Helpers that the ELF and kdump containers share. */
#include <byteswap.h>
#include <elf.h>

#include "base/message.h"
#include "read/container/container.h"

/* This allows 2 KiB of notes for each of 8,192 CPUs, the most that Linux supports. */
#define MAX_NOTES_SIZE (UINT64_C(16) << 20)
#define MAX_NOTES_SEEN (1 << 20)

/* The largest note of use is vmcoreinfo, which is at most a page, of up to 64 KiB. */
#define MAX_KEPT_SIZE (64 << 10)

/* Of NT_PRSTATUS in a hypervisor's dump, only the registers are used. */
static void swap_words(u8 *data, size_t size)
{
	u64 word;

	for (size_t at = 0; at + sizeof(word) <= size; at += sizeof(word)) {
		memcpy(&word, data + at, sizeof(word));
		word = bswap_64(word);
		memcpy(data + at, &word, sizeof(word));
	}
}

static bool read_note_header(const struct container *container, u64 offset, Elf64_Nhdr *header)
{
	if (!dumpfile_read(container->file, offset, header, sizeof(*header)))
		return false;
	if (container->is_swapped)
		*header = (Elf64_Nhdr){ bswap_32(header->n_namesz), bswap_32(header->n_descsz),
					bswap_32(header->n_type) };
	return true;
}

static void keep_note(struct container *container, const char *owner, u32 type, u64 offset,
		      u64 size)
{
	const Elf64_Nhdr header = { strlen(owner) + 1, min_u64(size, MAX_KEPT_SIZE), type };
	size_t start = sizeof(header) + align_up(header.n_namesz, 4);
	size_t length = start + align_up(header.n_descsz, 4);
	u8 *note;

	container->has_swapped_vmcoreinfo |= container->is_swapped &&
					     !strcmp(owner, VMCOREINFO_OWNER);
	if (ftello(container->notes.file) + length > MAX_NOTES_SIZE)
		return;
	note = xzalloc(length);
	memcpy(note, &header, sizeof(header));
	memcpy(note + sizeof(header), owner, header.n_namesz);
	if (dumpfile_read(container->file, offset, note + start, header.n_descsz)) {
		if (container->is_swapped)
			swap_words(note + start, header.n_descsz);
		fwrite(note, 1, length, container->notes.file);
	}
	free(note);
}

/* Other notes are stepped over unread.  Drivers add dumps of their devices, of any size. */
void container_add_notes(struct container *container, u64 offset, u64 size)
{
	u64 end = offset +
		  min_u64(size, container->file->size - min_u64(offset, container->file->size));
	Elf64_Nhdr header;

	while (offset + sizeof(header) <= end && container->notes_seen++ < MAX_NOTES_SEEN &&
	       read_note_header(container, offset, &header)) {
		u64 descriptor = offset + sizeof(header) + align_up(header.n_namesz, 4);
		char owner[sizeof(VMCOREINFO_OWNER) + 1] = "";

		if ((!header.n_namesz && !header.n_descsz) || descriptor > end)
			break;
		dumpfile_read(container->file, offset + sizeof(header), owner,
			      min_u64(header.n_namesz, sizeof(owner) - 1));
		if (!strcmp(owner, VMCOREINFO_OWNER) || !strcmp(owner, "QEMU") ||
		    (!strcmp(owner, "CORE") && header.n_type == NT_PRSTATUS))
			keep_note(container, owner, header.n_type, descriptor,
				  min_u64(header.n_descsz, end - descriptor));
		offset = descriptor + align_up(header.n_descsz, 4);
	}
}

void container_add_vmcoreinfo(struct container *container, u64 offset, u64 size)
{
	if (size)
		keep_note(container, VMCOREINFO_OWNER, 0, offset, size);
}

struct container *container_refuse_foreign(const char *name, const char *architecture)
{
	complain("%s: a vmcore from %s; ptconvert reads those from " ARCH_NAMES
		 " only, so use crash",
		 name, architecture);
	return NULL;
}

struct container *container_refuse_damaged(const char *name, const char *how)
{
	complain("%s: a damaged vmcore: %s; get a whole copy", name, how);
	return NULL;
}

const struct arch *elf_arch(const void *header)
{
	const Elf64_Ehdr *elf = header;

	if (elf->e_ident[EI_DATA] != ELFDATA2LSB)
		return NULL;
	/* QEMU writes i386 if the first CPU was not in long mode.  vmcoreinfo tells the truth. */
	return arch_by_machine(elf->e_machine == EM_386 ? EM_X86_64 : elf->e_machine);
}

bool elf_may_be_mislabelled(const void *header)
{
	const Elf64_Ehdr *elf = header;

	return elf->e_ident[EI_DATA] == ELFDATA2MSB && bswap_16(elf->e_machine) == EM_PPC64 &&
	       bswap_16(elf->e_type) == ET_CORE;
}

const char *elf_architecture(const void *header)
{
	static const char *const names[] = {
		[EM_386] = "i386",	     [EM_X86_64] = "x86_64", [EM_ARM] = "arm",
		[EM_AARCH64] = "aarch64_be", [EM_PPC] = "ppc",	     [EM_PPC64] = "ppc64",
		[EM_S390] = "s390x",	     [EM_RISCV] = "riscv",   [EM_MIPS] = "mips",
		[EM_SPARCV9] = "sparc64",    [EM_IA_64] = "ia64",    [258] = "loongarch",
	};
	const Elf64_Ehdr *elf = header;
	u16 machine = elf->e_ident[EI_DATA] == ELFDATA2MSB ? bswap_16(elf->e_machine) :
							     elf->e_machine;

	if (machine != EM_386 && elf_arch(header))
		return elf_arch(header)->name;
	return machine < ARRAY_SIZE(names) && names[machine] ? names[machine] :
							       "an unknown architecture";
}
