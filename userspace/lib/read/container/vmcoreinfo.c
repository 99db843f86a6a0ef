// SPDX-License-Identifier: GPL-2.0
/*
 * Finding and parsing vmcoreinfo.  kdump puts it among the vmcore's notes.  A dump that
 * a hypervisor made may lack that note, or have a placeholder, and then its memory is
 * searched for the kernel's own copy.
 */
#include <elf.h>

#include "base/elfnote.h"
#include "read/container/paging.h"
#include "read/container/vmcoreinfo.h"

/* A saved page takes at least a kdump descriptor's bytes.  This bounds the search of memory. */
#define MIN_PAGE_COST 24

/* A kernel's code ends within this many bytes of its start. */
#define MAX_CODE_SIZE (UINT64_C(64) << 20)

/* The offset of CR3 in the note that QEMU writes for each CPU. */
#define QEMU_CR3_OFFSET 416
/* With page-table isolation, user mode runs on the page after the kernel's table. */
#define CR3_USER_TABLE UINT64_C(0x1000)

struct bytes vmcoreinfo_value(const char *text, const char *key)
{
	size_t length = strlen(key);

	while (*text) {
		size_t size = strcspn(text, "\n");

		if (starts_with(text, key) && text[length] == '=')
			return (struct bytes){ (const u8 *)text + length + 1, size - length - 1 };
		text += size + !!text[size];
	}
	return (struct bytes){};
}

bool vmcoreinfo_number(const char *text, const char *key, int base, u64 *value)
{
	const char *start = (const char *)vmcoreinfo_value(text, key).data;
	char *end;

	if (!start)
		return false;
	*value = strtoull(start, &end, base);
	return end != start;
}

u64 vmcoreinfo_number_or(const char *text, const char *key, int base, u64 fallback)
{
	u64 value;

	return vmcoreinfo_number(text, key, base, &value) ? value : fallback;
}

const struct arch *vmcoreinfo_arch(const char *text)
{
	if (vmcoreinfo_value(text, arch_arm64.sign).size)
		return &arch_arm64;
	return vmcoreinfo_value(text, arch_ppc64.sign).size ? &arch_ppc64 : &arch_x86;
}

const char *vmcoreinfo_foreign_architecture(const char *text)
{
	/* Each key is one that only that architecture's kernel writes. */
	static const char *const signs[][2] = {
		{ "NUMBER(va_kernel_pa_offset)", "riscv" },
		{ "NUMBER(phys_ram_base)", "riscv" },
		{ "SYMBOL(lowcore_ptr)", "s390x" },
	};
	u64 number;

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (vmcoreinfo_value(text, signs[i][0]).size)
			return signs[i][1];
	if (vmcoreinfo_number(text, "SYMBOL(_stext)", 16, &number) && number <= UINT32_MAX)
		return "a 32-bit architecture";
	if (vmcoreinfo_arch(text) == &arch_x86 &&
	    vmcoreinfo_number_or(text, "PAGESIZE", 10, 0) > PAGE_BYTES)
		return "an architecture with larger pages";
	return NULL;
}

/* Every kernel gives this address.  Without it, a text is a placeholder or is cut short. */
static bool is_complete(const char *text)
{
	return vmcoreinfo_value(text, "SYMBOL(init_uts_ns)").size;
}

char *vmcoreinfo_in_notes(struct bytes notes)
{
	char *best = NULL, *text;
	struct note note;

	while (!(best && is_complete(best)) && note_next(&notes, &note)) {
		if (!note_is_from(&note, VMCOREINFO_OWNER))
			continue;
		text = bytes_to_text(note.descriptor);
		if (vmcoreinfo_value(text, "OSRELEASE").size &&
		    (!best || strlen(text) > strlen(best) || is_complete(text))) {
			free(best);
			best = text;
		} else {
			free(text);
		}
	}
	return best;
}

/* The kernel keeps its note at the start of a page. */
static char *find_at(struct memory *physical, u64 address)
{
	u8 pages[2 * PAGE_BYTES];

	if (!memory_read(physical, address + sizeof(Elf64_Nhdr), pages, sizeof(VMCOREINFO_OWNER)) ||
	    memcmp(pages, VMCOREINFO_OWNER, sizeof(VMCOREINFO_OWNER)) != 0)
		return NULL;
	return vmcoreinfo_in_notes(
		(struct bytes){ pages, physical->read(physical, address, pages, sizeof(pages)) });
}

/*
 * Whether the kernel that @text describes is really in memory: its utsname must have the
 * release that @text gives.  A note may also be just part of a cached file.
 */
static bool is_in_memory(const char *text, const struct paging *paging)
{
	struct bytes release = vmcoreinfo_value(text, "OSRELEASE");
	char names[256];
	u64 address;

	return release.size && vmcoreinfo_number(text, "SYMBOL(init_uts_ns)", 16, &address) &&
	       paging_translate(paging, address, &address) == TRANSLATED &&
	       memory_read(paging->physical, address, names, sizeof(names)) &&
	       memmem(names, sizeof(names), release.data, release.size);
}

/*
 * Whether some CPU's page tables map the kernel that @text describes.  Memory outlasts a
 * reboot, so an earlier kernel may be there too.  True if the notes give no CPU's CR3.
 */
static bool was_mapped(const char *text, const struct paging *paging, struct bytes notes)
{
	u64 code, expected, found, cr3;
	bool has_cr3 = false;
	struct note note;

	if (!vmcoreinfo_number(text, "SYMBOL(_stext)", 16, &code) ||
	    paging_translate(paging, code, &expected) != TRANSLATED)
		return false;
	while (note_next(&notes, &note)) {
		bytes_take(&note.descriptor, QEMU_CR3_OFFSET);
		if (!note_is_from(&note, "QEMU") ||
		    !bytes_read(&note.descriptor, &cr3, sizeof(cr3)))
			continue;
		has_cr3 = true;
		if ((paging_walk_x86(paging, cr3, code, &found) == TRANSLATED ||
		     paging_walk_x86(paging, cr3 & ~CR3_USER_TABLE, code, &found) == TRANSLATED) &&
		    found == expected)
			return true;
	}
	return !has_cr3;
}

/* Where the notes do not give the page tables, some CPU must have been in the kernel's code. */
static bool was_running(const char *text, const struct paging *paging, struct bytes notes)
{
	u64 code = vmcoreinfo_number_or(text, "SYMBOL(_stext)", 16, 0);
	const struct arch *arch = vmcoreinfo_arch(text);
	struct note note;

	if (arch == &arch_x86)
		return was_mapped(text, paging, notes);
	while (note_next(&notes, &note))
		if (note_is_from(&note, "CORE") &&
		    arch_register(note.descriptor, arch->ip) - code < MAX_CODE_SIZE)
			return true;
	return false;
}

char *vmcoreinfo_find(struct container *container, struct memory *physical, u64 stored)
{
	struct bytes notes = container_notes(container);
	char *best = vmcoreinfo_in_notes(notes), *text;
	u64 pages = stored / MIN_PAGE_COST;
	struct paging paging;

	if (best && is_complete(best))
		return best;
	for (u64 page = container->next_page(container, 0); page < NO_PAGE - PAGE_BYTES && pages--;
	     page = container->next_page(container, page + PAGE_BYTES)) {
		text = find_at(physical, page);
		if (!text)
			continue;
		if (!paging_init(&paging, vmcoreinfo_arch(text), physical, text) ||
		    !is_in_memory(text, &paging)) {
			/* Another architecture's kernel cannot be checked, but can be named. */
			if (!best && vmcoreinfo_foreign_architecture(text))
				best = text;
			else
				free(text);
			continue;
		}
		free(best);
		best = text;
		if (was_running(text, &paging, notes))
			break;
	}
	return best;
}
