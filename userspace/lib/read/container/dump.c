// SPDX-License-Identifier: GPL-2.0
/* A vmcore's memory.  Pages are cached, since the readers take many small things from few pages. */
#include <elf.h>

#include "base/message.h"
#include "read/container/dump.h"
#include "read/container/paging_x86.h"
#include "read/container/vmcoreinfo.h"

#define CACHED_PAGES 1021

#define CACHED_TRANSLATIONS 256

struct translated_page {
	u64 virtual; /* 0 in an unused entry */
	u64 physical;
};

struct dump {
	struct memory virtual;
	struct memory physical;
	ARRAY(struct dumpfile) files; /* one, unless the vmcore is split */
	struct container *container;
	char *vmcoreinfo;
	struct paging paging;
	struct translated_page translations[CACHED_TRANSLATIONS];
	enum page_state failure; /* why the last failed read failed */
	bool is_cached[CACHED_PAGES];
	struct page_copy *cache[CACHED_PAGES]; /* direct-mapped, by slot_of() */
	struct team *team; /* the threads that are reading @batch, or NULL */
	size_t batch_size;
	struct page_copy *batch[MAX_PREFETCH];
	/* What @cache and @batch point to.  The two swap pointers, so no page is copied. */
	struct page_copy pages[CACHED_PAGES + MAX_PREFETCH];
};

static size_t slot_of(u64 address)
{
	return address / PAGE_BYTES % CACHED_PAGES;
}

static bool is_cached(const struct dump *dump, u64 address)
{
	return dump->is_cached[slot_of(address)] &&
	       dump->cache[slot_of(address)]->address == address;
}

static const u8 *get_page(struct dump *dump, u64 address)
{
	struct page_copy *page = dump->cache[slot_of(address)];

	if (!is_cached(dump, address)) {
		dump->is_cached[slot_of(address)] = true;
		page->address = address;
		page->state = dump->container->read_page(dump->container, address, page->data);
	}
	if (page->state == PAGE_PRESENT)
		return page->data;
	dump->failure = page->state;
	return NULL;
}

bool dump_translate(struct dump *dump, u64 address, u64 *physical)
{
	struct translated_page *cached =
		&dump->translations[address / PAGE_BYTES % CACHED_TRANSLATIONS];
	u64 page = address & -PAGE_BYTES;

	if (!page || cached->virtual != page) {
		enum translation result = paging_translate(&dump->paging, page, physical);

		if (result == NOT_MAPPED)
			dump->failure = PAGE_NOT_MEMORY;
		if (result != TRANSLATED)
			return false;
		*cached = (struct translated_page){ page, *physical };
	}
	*physical = cached->physical + address % PAGE_BYTES;
	return true;
}

static size_t read_pages(struct dump *dump, bool is_virtual, u64 address, u8 *buffer, size_t size)
{
	size_t done = 0;

	while (done < size) {
		u64 offset = (address + done) % PAGE_BYTES, start = address + done - offset;
		size_t piece = min_u64(size - done, PAGE_BYTES - offset);
		const u8 *page;

		if (is_virtual && !dump_translate(dump, start, &start))
			break;
		page = get_page(dump, start & -PAGE_BYTES);
		if (!page)
			break;
		/* gcc would make a memcpy() of this size a REP MOVS, which is slow to start. */
		memmove(buffer + done, page + offset, piece);
		done += piece;
	}
	return done;
}

static size_t read_virtual(struct memory *memory, u64 address, void *buffer, size_t size)
{
	return read_pages(container_of(memory, struct dump, virtual), true, address, buffer, size);
}

static size_t read_physical(struct memory *memory, u64 address, void *buffer, size_t size)
{
	return read_pages(container_of(memory, struct dump, physical), false, address, buffer,
			  size);
}

/* Wait for the batch that is being prefetched, and move its pages into the cache. */
static void finish_prefetch(struct dump *dump)
{
	if (dump->team)
		parallel_end(dump->team, true);
	dump->team = NULL;
	while (dump->batch_size) {
		struct page_copy *page = dump->batch[--dump->batch_size];
		size_t slot = slot_of(page->address);

		dump->batch[dump->batch_size] = dump->cache[slot];
		dump->cache[slot] = page;
		dump->is_cached[slot] = true;
	}
}

static void prefetch_virtual(struct memory *memory, const u64 *addresses, size_t count)
{
	struct dump *dump = container_of(memory, struct dump, virtual);
	u64 physical;

	if (!dump->container->begin_pages)
		return;
	finish_prefetch(dump);
	for (size_t i = 0; i < min_u64(count, MAX_PREFETCH); i++)
		if (dump_translate(dump, addresses[i] & -PAGE_BYTES, &physical) &&
		    !is_cached(dump, physical & -PAGE_BYTES))
			dump->batch[dump->batch_size++]->address = physical & -PAGE_BYTES;
	if (dump->batch_size)
		dump->team = dump->container->begin_pages(dump->container, dump->batch,
							  dump->batch_size);
}

static void close_dump(struct memory *memory)
{
	struct dump *dump = container_of(memory, struct dump, virtual);

	finish_prefetch(dump);
	if (dump->container)
		dump->container->destroy(dump->container);
	array_for_each(file, &dump->files)
		dumpfile_close(file);
	free(dump->files.items);
	free(dump->vmcoreinfo);
	free(dump);
}

static struct container *open_container(const char *name, const struct dumpfile *file)
{
	char magic[sizeof(KDUMP_MAGIC)] = "";

	dumpfile_read(file, 0, magic, sizeof(magic) - 1);
	if (starts_with(magic, ELFMAG))
		return container_open_elf(name, file);
	if (starts_with(magic, KDUMP_MAGIC))
		return container_open_kdump(name, file);
	return container_refuse_damaged(name, "it is flattened, and cut short before its header");
}

static struct container *open_containers(const char *name, const struct dump *dump)
{
	ARRAY(struct container *) parts = {};
	struct container *container = NULL;

	array_for_each(file, &dump->files) {
		container = open_container(name, file);
		if (!container)
			break;
		*array_push(&parts) = container;
	}
	if (!container) {
		array_for_each(part, &parts)
			(*part)->destroy(*part);
	} else if (container->is_part) {
		container = container_join(parts.items, parts.count);
	}
	free(parts.items);
	return container;
}

/* Complains and returns false unless the dump has the vmcoreinfo of an x86-64 kernel. */
static bool find_kernel(const char *name, struct dump *dump)
{
	const char *architecture;
	u64 stored = 0;

	array_for_each(file, &dump->files)
		stored += file->stored;
	dump->vmcoreinfo = vmcoreinfo_find(dump->container, &dump->physical, stored);
	if (!dump->vmcoreinfo) {
		complain(
			"%s: a vmcore with no vmcoreinfo, in its notes or its memory: it is cut short, or its kernel is not Linux, had not finished booting or was built without kdump support",
			name);
		return false;
	}
	architecture = vmcoreinfo_foreign_architecture(dump->vmcoreinfo);
	if (architecture)
		return container_refuse_foreign(name, architecture);
	paging_init(&dump->paging, &dump->physical, dump->vmcoreinfo);
	return true;
}

struct dump *dump_open_parts(const char *name, const int *fds, size_t count)
{
	struct dump *dump = xzalloc(sizeof(*dump));

	dump->virtual = (struct memory){ .read = read_virtual,
					 .destroy = close_dump,
					 .prefetch = prefetch_virtual };
	dump->physical.read = read_physical;
	for (size_t i = 0; i < CACHED_PAGES; i++)
		dump->cache[i] = &dump->pages[i];
	for (size_t i = 0; i < MAX_PREFETCH; i++)
		dump->batch[i] = &dump->pages[CACHED_PAGES + i];
	for (size_t i = 0; i < count; i++)
		dumpfile_open(array_push(&dump->files), fds[i]);
	dump->container = open_containers(name, dump);
	if (dump->container && find_kernel(name, dump))
		return dump;
	close_dump(&dump->virtual);
	return NULL;
}

struct dump *dump_open(const char *name, int fd)
{
	return dump_open_parts(name, &fd, 1);
}

bool dump_lacks_parts(const struct dump *dump)
{
	return dump->container->lacks_parts;
}

struct memory *dump_virtual(struct dump *dump)
{
	return &dump->virtual;
}

struct memory *dump_physical(struct dump *dump)
{
	return &dump->physical;
}

const char *dump_failure_reason(const struct dump *dump)
{
	switch (dump->failure) {
	case PAGE_FILTERED:
		return "its memory was filtered out, most likely by a makedumpfile older than the kernel; use a newer one, or -d 1";
	case PAGE_CUT_OFF:
		return "the dump is cut short; get a whole copy";
	case PAGE_IN_MISSING_PART:
		return "a part of the split dump is missing; " MISSING_PART_ADVICE;
	case PAGE_CORRUPT:
		return "a page of the file is corrupt; get a sound copy";
	default:
		return "the kernel's memory is corrupt there, or was being changed";
	}
}

void dump_set_direct_map(struct dump *dump, u64 address)
{
	dump->paging.direct_map = address;
}

struct bytes dump_notes(const struct dump *dump)
{
	return container_notes(dump->container);
}

bool dump_info(struct dump *dump, const char *key, int base, u64 *value)
{
	return vmcoreinfo_number(dump->vmcoreinfo, key, base, value);
}

struct bytes dump_info_text(struct dump *dump, const char *key)
{
	return vmcoreinfo_value(dump->vmcoreinfo, key);
}
