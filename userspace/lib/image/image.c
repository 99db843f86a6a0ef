// SPDX-License-Identifier: GPL-2.0
/* Code and names for the decoder: from the dump if it has them, else from files. */
#include "image/elfsymbols.h"
#include "image/image.h"

#define CACHED_PAGES 256

struct cached_page {
	bool valid;
	u64 page;
	struct placement placement;
};

struct image {
	struct recording *recording;
	const struct space *space;
	u64 time;
	const char *problem;
	struct cached_page cache[CACHED_PAGES];
};

struct image *image_create(struct recording *recording, const struct stream *stream)
{
	struct image *image = xzalloc(sizeof(*image));

	image->recording = recording;
	image->space = stream->space;
	return image;
}

void image_destroy(struct image *image)
{
	free(image);
}

void image_set_time(struct image *image, u64 time)
{
	image->time = max_u64(image->time, time);
}

const char *image_problem(const struct image *image)
{
	return image->problem;
}

static const struct placement *place(struct image *image, u64 address)
{
	u64 page = address / PAGE_BYTES;
	struct cached_page *cached = &image->cache[page % CACHED_PAGES];

	if (!cached->valid || cached->page != page || image->time >= cached->placement.until)
		*cached = (struct cached_page){ true, page,
						space_find(image->space, address, image->time) };
	return &cached->placement;
}

static size_t read_dump(struct image *image, u64 address, void *buffer, size_t size)
{
	struct memory *memory = image->recording->memory;

	return memory ? memory->read(memory, address, buffer, size) : 0;
}

/* Within one page, and so within one mapping. */
static size_t read_user(struct image *image, u64 address, void *buffer, size_t size)
{
	const struct placement *placement = place(image, address);
	const struct mapping *mapping = placement->mapping;
	size_t found = placement->lasted ? read_dump(image, address, buffer, size) : 0;
	struct bytes code;

	if (found)
		return found;
	if (!mapping || !mapping->binary) {
		image->problem = mapping ? "it ran generated code that the dump does not hold" :
					   "it ran code whose mapping is not known";
		return 0;
	}
	if (!binary_load(&image->recording->binaries, mapping->binary)) {
		image->problem = mapping->binary->problem;
		return 0;
	}
	image->problem = "it ran past the end of a mapped file";
	code = bytes_slice(mapping->binary->contents, address - mapping->start + mapping->offset,
			   size);
	if (code.size)
		memcpy(buffer, code.data, code.size);
	return code.size;
}

size_t image_read(struct image *image, u64 address, void *buffer, size_t size)
{
	size_t first = min_u64(size, PAGE_BYTES - address % PAGE_BYTES), found;

	if (is_kernel_address(address)) {
		image->problem = "it ran kernel code that the file does not hold";
		return read_dump(image, address, buffer, size);
	}
	if (!image->space) {
		image->problem = "it ran user code, which is decoded only in a thread's own trace";
		return 0;
	}
	found = read_user(image, address, buffer, first);
	if (found == first && first < size)
		found += read_user(image, address + first, (u8 *)buffer + first, size - first);
	return found;
}

static enum role find_role(const char *name)
{
	if (!strcmp(name, PLT_SYMBOL) || strstr(name, "__x86_indirect_") ||
	    starts_with(name, "__SCT__"))
		return ROLE_JUMP_THUNK;
	if (strstr(name, "return_thunk"))
		return ROLE_RETURN_THUNK;
	return strcmp(name, "__switch_to") ? ROLE_PLAIN : ROLE_TASK_SWITCH;
}

struct function image_function(struct image *image, u64 address)
{
	struct function function = { .start = address, .end = address };
	const struct mapping *mapping = NULL;
	const struct symbol *symbol = NULL;
	u64 bias = 0;

	if (is_kernel_address(address))
		symbol = symbols_find(&image->recording->kernel_symbols, address);
	else if (image->space)
		mapping = place(image, address)->mapping;

	if (mapping && mapping->binary) {
		bias = mapping->start - mapping->offset;
		function.binary = mapping->binary;
		if (binary_load(&image->recording->binaries, mapping->binary))
			symbol = symbols_find(&mapping->binary->symbols, address - bias);
	}
	if (symbol) {
		function.start = symbol->start + bias;
		function.end = symbol->end + bias;
		function.name = symbol->name;
		function.role = find_role(symbol->name);
	}
	function.offset = function.start - bias;
	return function;
}

char *function_label(const struct function *function)
{
	if (function->name)
		return xstrdup(function->name);
	if (function->binary)
		return xasprintf("%s+0x%" PRIx64, binary_name(function->binary), function->offset);
	return xasprintf("0x%" PRIx64, function->start);
}
