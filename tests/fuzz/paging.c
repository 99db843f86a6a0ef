// SPDX-License-Identifier: GPL-2.0
/*
 * Fuzz each architecture's page tables.  The input is a vmcoreinfo, a NUL, an address to translate,
 * and then the entries that the walk is to read.  Memory ends where they do.
 */
#include "fuzz.h"
#include "read/container/paging.h"
#include "read/container/vmcoreinfo.h"

/* 52 bits in pages of 4 KiB */
#define MAX_LEVELS 5

struct entries {
	struct memory memory;
	struct bytes rest;
	size_t reads;
};

static size_t read_entry(struct memory *memory, u64 address UNUSED, void *buffer, size_t size)
{
	struct entries *entries = container_of(memory, struct entries, memory);

	entries->reads++;
	return bytes_read(&entries->rest, buffer, size) ? size : 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct entries entries = { { read_entry }, { data, size } };
	char *vmcoreinfo = bytes_to_text(entries.rest);
	u64 address, physical;
	struct paging paging;

	bytes_take(&entries.rest, strlen(vmcoreinfo) + 1);
	address = bytes_take_number(&entries.rest, sizeof(address));
	if (paging_init(&paging, vmcoreinfo_arch(vmcoreinfo), &entries.memory, vmcoreinfo)) {
		entries.reads = 0;
		paging_translate(&paging, address, &physical);
		if (entries.reads > MAX_LEVELS)
			abort();
	}
	free(vmcoreinfo);
	return 0;
}
