// SPDX-License-Identifier: GPL-2.0
/* libkdumpfile, behind a cache: we read many small things from few pages. */
#include <fcntl.h>
#include <libkdumpfile/kdumpfile.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "linux/dump.h"

#define CACHED_PAGES 2048

struct cached_page {
	u64 address;
	kdump_addrspace_t space;
	enum {
		PAGE_UNREAD,
		PAGE_PRESENT,
		PAGE_ABSENT
	} state;
	u8 data[PAGE_BYTES];
};

struct dump {
	struct memory virtual;
	struct memory physical;
	kdump_ctx_t *context;
	int fd;
	struct cached_page cache[CACHED_PAGES];
};

static const u8 *get_page(struct dump *dump, kdump_addrspace_t space, u64 address)
{
	struct cached_page *page = &dump->cache[address / PAGE_BYTES % CACHED_PAGES];
	size_t size = PAGE_BYTES;

	if (page->state == PAGE_UNREAD || page->address != address || page->space != space) {
		page->address = address;
		page->space = space;
		page->state = kdump_read(dump->context, space, address, page->data, &size) ==
					      KDUMP_OK ?
				      PAGE_PRESENT :
				      PAGE_ABSENT;
	}
	return page->state == PAGE_PRESENT ? page->data : NULL;
}

static size_t read_space(struct dump *dump, kdump_addrspace_t space, u64 address, u8 *buffer,
			 size_t size)
{
	size_t done = 0;

	while (done < size) {
		u64 offset = (address + done) % PAGE_BYTES;
		size_t piece = min_u64(size - done, PAGE_BYTES - offset);
		const u8 *page = get_page(dump, space, address + done - offset);

		if (!page)
			break;
		memcpy(buffer + done, page + offset, piece);
		done += piece;
	}
	return done;
}

static size_t read_virtual(struct memory *memory, u64 address, void *buffer, size_t size)
{
	/* User addresses would be read in whichever process happened to crash. */
	if (!is_kernel_address(address))
		return 0;
	return read_space(container_of(memory, struct dump, virtual), KDUMP_KVADDR, address, buffer,
			  size);
}

static size_t read_physical(struct memory *memory, u64 address, void *buffer, size_t size)
{
	return read_space(container_of(memory, struct dump, physical), KDUMP_MACHPHYSADDR, address,
			  buffer, size);
}

static void close_dump(struct memory *memory)
{
	struct dump *dump = container_of(memory, struct dump, virtual);

	if (dump->context)
		kdump_free(dump->context);
	close(dump->fd);
	free(dump);
}

static bool start_reading(struct dump *dump, const char *name)
{
	kdump_ctx_t *context = dump->context;
	const char *architecture;
	char *info;

	/* Its maps would raise SIGBUS past the end of a dump that is cut short. */
	kdump_set_number_attr(context, KDUMP_ATTR_FILE_MMAP_POLICY, KDUMP_MMAP_NEVER);
	if (kdump_open_fd(context, dump->fd) != KDUMP_OK) {
		complain("%s: a damaged vmcore: %s; get a whole copy", name,
			 kdump_get_err(context));
		/* libkdumpfile 0.5.1 crashes in freeing what it failed to open. */
		dump->context = NULL;
		return false;
	}
	if (kdump_get_string_attr(context, KDUMP_ATTR_ARCH_NAME, &architecture) == KDUMP_OK &&
	    strcmp(architecture, KDUMP_ARCH_X86_64) != 0) {
		complain("%s: a vmcore from %s; ptconvert reads those from x86_64 only", name,
			 architecture);
		return false;
	}
	/* If the page tables are lost, so are virtual reads; PT needs none. */
	kdump_set_string_attr(context, KDUMP_ATTR_OSTYPE, "linux");
	if (kdump_vmcoreinfo_raw(context, &info) != KDUMP_OK) {
		complain(
			"%s: a vmcore with no vmcoreinfo note; use kdump, or give QEMU '-device vmcoreinfo'",
			name);
		return false;
	}
	free(info);
	return true;
}

struct dump *dump_open(const char *name, int fd)
{
	struct dump *dump = xzalloc(sizeof(*dump));

	dump->virtual = (struct memory){ read_virtual, close_dump };
	dump->physical.read = read_physical;
	dump->context = must(kdump_new());
	dump->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (start_reading(dump, name))
		return dump;
	close_dump(&dump->virtual);
	return NULL;
}

struct memory *dump_virtual(struct dump *dump)
{
	return &dump->virtual;
}

struct memory *dump_physical(struct dump *dump)
{
	return &dump->physical;
}

bool dump_info(struct dump *dump, const char *key, int base, u64 *value)
{
	char *text, *end;
	bool valid;

	if (kdump_vmcoreinfo_line(dump->context, key, &text) != KDUMP_OK)
		return false;
	*value = strtoull(text, &end, base);
	valid = end != text;
	free(text);
	return valid;
}
