// SPDX-License-Identifier: GPL-2.0
/* Helpers that the ELF and kdump containers share. */
#include <byteswap.h>
#include <elf.h>

#include "base/message.h"
#include "read/container/container.h"

/* This allows 2 KiB of notes for each of 8,192 CPUs, the most that Linux supports. */
#define MAX_NOTES_SIZE (UINT64_C(16) << 20)

void container_add_notes(struct container *container, u64 offset, u64 size)
{
	u64 room = MAX_NOTES_SIZE - ftello(container->notes.file);
	u64 left = container->file->size - min_u64(offset, container->file->size);
	u8 *notes;

	size = min_u64(size, min_u64(room, left));
	notes = xzalloc(size);
	if (dumpfile_read(container->file, offset, notes, size))
		fwrite(notes, 1, size, container->notes.file);
	free(notes);
}

struct container *container_refuse_foreign(const char *name, const char *architecture)
{
	complain("%s: a vmcore from %s; ptconvert reads those from x86_64 only, so use crash", name,
		 architecture);
	return NULL;
}

struct container *container_refuse_damaged(const char *name, const char *how)
{
	complain("%s: a damaged vmcore: %s; get a whole copy", name, how);
	return NULL;
}

const char *elf_architecture(const void *header)
{
	static const char *const names[] = {
		[EM_386] = "i386",	  [EM_X86_64] = "x86_64", [EM_ARM] = "arm",
		[EM_AARCH64] = "aarch64", [EM_PPC] = "ppc",	  [EM_PPC64] = "ppc64",
		[EM_S390] = "s390x",	  [EM_RISCV] = "riscv",	  [EM_MIPS] = "mips",
		[EM_SPARCV9] = "sparc64", [EM_IA_64] = "ia64",	  [258] = "loongarch",
	};
	const Elf64_Ehdr *elf = header;
	u16 machine = elf->e_ident[EI_DATA] == ELFDATA2MSB ? bswap_16(elf->e_machine) :
							     elf->e_machine;

	return machine < ARRAY_SIZE(names) && names[machine] ? names[machine] :
							       "an unknown architecture";
}
