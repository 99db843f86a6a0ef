// SPDX-License-Identifier: GPL-2.0
/* A vmcore's memory.  Pages are cached, since the readers take many small things from few pages. */
#include <elf.h>

#include "base/message.h"
#include "read/container/dump.h"
#include "read/container/paging.h"
#include "read/container/vmcoreinfo.h"

/* Primes, so that pages at a fixed stride spread out.  Larger pages get the smaller count. */
#define CACHED_PAGES 1021
#define CACHED_LARGE_PAGES 127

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
	const struct arch *arch;
	struct paging paging;
	struct translated_page translations[CACHED_TRANSLATIONS];
	enum page_state failure; /* why the last failed read failed */
	u64 page_size; /* the container's */
	size_t cache_size, batch_limit; /* how many of @cache and @batch are in use */
	bool is_cached[CACHED_PAGES];
	struct page_copy *cache[CACHED_PAGES]; /* direct-mapped, by slot_of() */
	struct team *team; /* the threads that are reading @batch, or NULL */
	size_t batch_size;
	struct page_copy *batch[MAX_PREFETCH];
	/* What @cache and @batch point to.  The two swap pointers, so no page is copied. */
	struct page_copy pages[CACHED_PAGES + MAX_PREFETCH];
	u8 *storage; /* for the data of @pages */
};

static size_t slot_of(const struct dump *dump, u64 address)
{
	return (address >> __builtin_ctzll(dump->page_size)) % dump->cache_size;
}

static bool is_cached(const struct dump *dump, u64 address)
{
	size_t slot = slot_of(dump, address);

	return dump->is_cached[slot] && dump->cache[slot]->address == address;
}

/* Returns the data from @address to the end of its page, or NULL. */
static const u8 *get_data(struct dump *dump, u64 address)
{
	size_t slot = slot_of(dump, address), offset = address & (dump->page_size - 1);
	struct page_copy *page = dump->cache[slot];

	address -= offset;
	if (!dump->is_cached[slot] || page->address != address) {
		dump->is_cached[slot] = true;
		page->address = address;
		page->state = dump->container->read_page(dump->container, address, page->data);
	}
	if (page->state == PAGE_PRESENT)
		return page->data + offset;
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
		page = get_data(dump, start & -PAGE_BYTES);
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
		size_t slot = slot_of(dump, page->address);

		dump->batch[dump->batch_size] = dump->cache[slot];
		dump->cache[slot] = page;
		dump->is_cached[slot] = true;
	}
}

/* A dumper's pages may be larger than the kernel's, and then neighbours share one. */
static bool is_in_batch(const struct dump *dump, u64 address)
{
	return dump->batch_size && dump->batch[dump->batch_size - 1]->address == address;
}

static void prefetch_virtual(struct memory *memory, const u64 *addresses, size_t count)
{
	struct dump *dump = container_of(memory, struct dump, virtual);
	u64 physical;

	if (!dump->container->begin_pages)
		return;
	finish_prefetch(dump);
	for (size_t i = 0; i < count && dump->batch_size < dump->batch_limit; i++) {
		if (!dump_translate(dump, addresses[i], &physical))
			continue;
		physical &= -dump->page_size;
		if (!is_cached(dump, physical) && !is_in_batch(dump, physical))
			dump->batch[dump->batch_size++]->address = physical;
	}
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
	free(dump->storage);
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

static void create_cache(struct dump *dump)
{
	dump->page_size = dump->container->page_size;
	dump->cache_size = dump->page_size == PAGE_BYTES ? CACHED_PAGES : CACHED_LARGE_PAGES;
	dump->batch_limit = MAX_PREFETCH * PAGE_BYTES / dump->page_size;
	dump->storage = xzalloc((dump->cache_size + dump->batch_limit) * dump->page_size);
	for (size_t i = 0; i < dump->cache_size + dump->batch_limit; i++) {
		dump->pages[i].data = dump->storage + i * dump->page_size;
		if (i < dump->cache_size)
			dump->cache[i] = &dump->pages[i];
		else
			dump->batch[i - dump->cache_size] = &dump->pages[i];
	}
}

/* Complains and returns false unless the dump has the vmcoreinfo of a kernel that can be read. */
static bool find_kernel(const char *name, struct dump *dump)
{
	const char *architecture;
	u64 stored = 0;

	array_for_each(file, &dump->files)
		stored += file->stored;
	if (!dump->container->has_swapped_vmcoreinfo)
		dump->vmcoreinfo = vmcoreinfo_find(dump->container, &dump->physical, stored);
	if (!dump->vmcoreinfo && dump->container->is_swapped)
		return container_refuse_foreign(name, "ppc64 or another big-endian architecture");
	if (!dump->vmcoreinfo) {
		complain(
			"%s: a vmcore with no vmcoreinfo, in its notes or its memory: it is cut short, or its kernel is not Linux, had not finished booting or was built without kdump support",
			name);
		return false;
	}
	architecture = vmcoreinfo_foreign_architecture(dump->vmcoreinfo);
	if (architecture)
		return container_refuse_foreign(name, architecture);
	dump->arch = vmcoreinfo_arch(dump->vmcoreinfo);
	if (dump->container->arch && dump->container->arch != dump->arch)
		return container_refuse_damaged(
			name, "its header and its vmcoreinfo are of different architectures");
	if (!paging_init(&dump->paging, dump->arch, &dump->physical, dump->vmcoreinfo))
		return container_refuse_damaged(
			name, "its vmcoreinfo has impossible sizes of pages or addresses");
	return true;
}

struct dump *dump_open_parts(const char *name, const int *fds, size_t count)
{
	struct dump *dump = xzalloc(sizeof(*dump));

	dump->virtual = (struct memory){ .read = read_virtual,
					 .destroy = close_dump,
					 .prefetch = prefetch_virtual };
	dump->physical.read = read_physical;
	for (size_t i = 0; i < count; i++)
		dumpfile_open(array_push(&dump->files), fds[i]);
	dump->container = open_containers(name, dump);
	if (dump->container)
		create_cache(dump);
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

const struct arch *dump_arch(const struct dump *dump)
{
	return dump->arch;
}

u32 dump_page_size(const struct dump *dump)
{
	return UINT32_C(1) << dump->paging.page_shift;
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
	if (dump->arch == &arch_x86)
		dump->paging.x86.direct_map = address;
}

void dump_set_image_end(struct dump *dump, u64 address)
{
	if (dump->arch == &arch_arm64)
		dump->paging.image.end = max_u64(dump->paging.image.end, address);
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
