// SPDX-License-Identifier: GPL-2.0
/* Code and function names for the decoder: from the dump if it has them, else from files. */
#include "base/parallel.h"
#include "binary/ehframe.h"
#include "binary/locate.h"
#include "recording/image.h"

#define CACHED_PAGES 256

struct cached_page {
	const struct space *space; /* NULL while the entry is unused */
	u64 page;
	struct placement placement;
};

struct image {
	struct recording *recording;
	const struct space *space; /* for user addresses, or NULL */
	const struct space *kernel; /* maps the kernel's addresses to files, or NULL */
	bool misses_cpus; /* a process may have changed its code on a CPU that was not recorded */
	u64 time;
	const char *problem;
	struct cached_page cache[CACHED_PAGES];
};

/* The module, whose streams have a start time, sees a CPU's mappings only if it traces that CPU. */
static bool misses_cpus(const struct recording *recording, const struct stream *stream)
{
	u32 count = 0;

	if (!stream_is_cpu(stream) || !stream->info.start_time ||
	    (stream->info.flags & PTSNAP_STREAM_MACHINE))
		return false;
	array_for_each(other, &recording->streams)
		count += stream_is_cpu(*other);
	return count < recording->machine.nr_cpus;
}

struct image *image_create(struct recording *recording, const struct stream *stream)
{
	struct image *image = xzalloc(sizeof(*image));

	image->recording = recording;
	image->space = stream->space;
	image->misses_cpus = misses_cpus(recording, stream);
	array_for_each(space, &recording->spaces)
		if ((*space)->pid == KERNEL_PID)
			image->kernel = *space;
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

void image_rewind(struct image *image)
{
	image->time = 0;
	memset(image->cache, 0, sizeof(image->cache));
}

void image_set_space(struct image *image, const struct space *space)
{
	image->space = space;
}

const char *image_problem(const struct image *image)
{
	return image->problem;
}

static struct placement find_placement(struct image *image, u64 address)
{
	const struct space *space = is_kernel_address(address) ? image->kernel : image->space;
	u64 page = address / PAGE_BYTES;
	struct cached_page *cached = &image->cache[page % CACHED_PAGES];
	struct placement placement = { .until = TIME_FINAL };

	if (space) {
		if (cached->space != space || cached->page != page ||
		    image->time >= cached->placement.until)
			*cached = (struct cached_page){ space, page,
							space_find(space, address, image->time) };
		placement = cached->placement;
	}
	if (!placement.mapping || !placement.mapping->binary)
		placement.mapping = binaries_find_placed(&image->recording->binaries, address) ?:
					    placement.mapping;
	return placement;
}

static size_t read_dump(struct image *image, u64 address, void *buffer, size_t size)
{
	struct memory *memory = image->recording->memory;

	return memory ? memory_read_code(memory, address, buffer, size) : 0;
}

static const char *explain_absence(const struct image *image, const struct placement *placement,
				   u64 address)
{
	if (is_kernel_address(address))
		return "it ran kernel code that the file does not hold";
	if (placement->is_in_doubt)
		return "it ran code where other code was mapped before or after, and no record tells which";
	if (placement->mapping)
		return "it ran generated code that was since replaced, or that the file does not hold";
	return image->space ? "it ran code whose mapping is not known" :
			      "it ran user code of a task whose mappings are not known";
}

/* The range lies within one page, and so within one mapping. */
static size_t read_page(struct image *image, u64 address, void *buffer, size_t size)
{
	const struct placement placement = find_placement(image, address);
	const struct mapping *mapping = placement.mapping;
	struct read_observer *observer = image->recording->binaries.observer;
	size_t found = 0;
	struct bytes code;

	if (placement.lasted || is_kernel_address(address))
		found = read_dump(image, address, buffer, size);
	if (found)
		return found;
	if (!mapping || !mapping->binary) {
		image->problem = explain_absence(image, &placement, address);
		return 0;
	}
	if (!binary_load(&image->recording->binaries, mapping->binary)) {
		image->problem = mapping->binary->problem;
		return 0;
	}
	image->problem = "it ran past the end of a mapped file";
	code = bytes_slice(mapping->binary->contents, address - mapping->start + mapping->offset,
			   size);
	if (code.size && observer)
		observer->code(observer, mapping->binary,
			       code.data - mapping->binary->contents.data);
	if (code.size)
		memcpy(buffer, code.data, code.size);
	return code.size;
}

size_t image_read(struct image *image, u64 address, void *buffer, size_t size)
{
	size_t first = min_u64(size, PAGE_BYTES - address % PAGE_BYTES);
	size_t found;

	/* Whoever reads code takes it for x86's. */
	if (image->recording->machine.architecture) {
		image->problem = "its code is not x86's";
		return 0;
	}
	parallel_lock();
	found = read_page(image, address, buffer, first);
	if (found == first && first < size)
		found += read_page(image, address + first, (u8 *)buffer + first, size - first);
	parallel_unlock();
	if (!is_kernel_address(address))
		return found;
	return patches_apply(&image->recording->patches, image->time, address, buffer, size, found);
}

u64 image_next_change(struct image *image, u64 address, size_t size)
{
	return min_u64(min_u64(find_placement(image, address).until,
			       find_placement(image, address + size - 1).until),
		       patches_next(&image->recording->patches, image->time, address, size));
}

static bool is_in_file(const struct mapping *mapping)
{
	return mapping && mapping->binary && !binary_is_memory(mapping->binary);
}

bool image_is_presumed(struct image *image, u64 address)
{
	struct placement placement = find_placement(image, address);

	return !is_kernel_address(address) &&
	       (!is_in_file(placement.mapping) || placement.is_undated || image->misses_cpus);
}

static void take_symbol(struct function *function, const struct symbol *symbol, u64 bias)
{
	function->start = symbol->start + bias;
	function->end = symbol->end + bias;
	function->name = symbol->name;
	function->role = symbol->name ? function_role(symbol->name) : ROLE_PLAIN;
}

static void find_in_file(struct image *image, const struct mapping *mapping, u64 address,
			 struct function *function)
{
	struct binaries *binaries = &image->recording->binaries;
	u64 bias = mapping->start - mapping->offset;
	const struct symbol *symbol = NULL;
	struct symbol bounds = {};

	function->binary = mapping->binary;
	parallel_lock();
	if (binary_load(binaries, mapping->binary)) {
		symbol = symbols_find(binary_symbols(binaries, mapping->binary), address - bias);
		if (!symbol && ehframe_find(mapping->binary->elf, address - bias, &bounds))
			symbol = &bounds;
	}
	if (symbol && binaries->observer)
		binaries->observer->symbol(binaries->observer, mapping->binary, symbol);
	parallel_unlock();
	if (symbol)
		take_symbol(function, symbol, bias);
	function->offset = function->start - bias;
}

static void find_in_perf_map(struct image *image, u64 address, struct function *function)
{
	const struct symbol *symbol = symbols_find(&image->space->jit_symbols, address);
	struct read_observer *observer = image->recording->binaries.observer;

	if (!symbol)
		return;
	function->start = function->offset = symbol->start;
	function->end = symbol->end;
	function->name = symbol->name;
	if (observer) {
		parallel_lock();
		observer->symbol(observer, NULL, symbol);
		parallel_unlock();
	}
}

struct function image_function(struct image *image, u64 address)
{
	struct function function = { .start = address, .end = address, .offset = address };
	const struct symbol *symbol = NULL;
	const struct mapping *mapping;

	if (is_kernel_address(address))
		symbol = symbols_find(&image->recording->kernel_symbols, address);
	if (symbol && symbol_is_code(symbol)) {
		take_symbol(&function, symbol, 0);
		function.offset = function.start;
		function.is_code = true;
		return function;
	}

	mapping = find_placement(image, address).mapping;
	function.is_code = mapping;
	function.presumed = mapping && image_is_presumed(image, address);
	function.generated = (function.presumed && !is_in_file(mapping)) ||
			     (mapping && !mapping->binary);
	if (mapping && mapping->binary)
		find_in_file(image, mapping, address, &function);
	else if (mapping && image->space)
		find_in_perf_map(image, address, &function);
	return function;
}
