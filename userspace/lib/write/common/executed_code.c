// SPDX-License-Identifier: GPL-2.0
/* Our own decoder runs over each stream, and the bytes of each block are copied to pages. */
#include <search.h>

#include "decode/flow.h"
#include "write/common/executed_code.h"

/* Whole functions are kept, for a debugger to show, but a symbol's size is untrusted. */
#define MAX_FUNCTION_SIZE (16 * PAGE_BYTES)

/* The pages that a block lies in; both are the same unless it straddles two. */
struct block_pages {
	struct code_page *first;
	struct code_page *last;
	u8 count; /* how many of its instructions have been copied to them */
};

struct gatherer {
	struct executed_code *code;
	struct recording *recording;
	const struct stream *stream;
	ARRAY(struct block_pages) blocks; /* by the block's serial number */
};

static int compare_sources(const struct code_source *a, const struct code_source *b)
{
	return compare_u64((uintptr_t)a->space, (uintptr_t)b->space)	       ?:
		       compare_u64((uintptr_t)a->binary, (uintptr_t)b->binary) ?:
		       compare_u64(a->bias, b->bias);
}

static int compare_pages(const void *a, const void *b)
{
	const struct code_page *first = a, *second = b;

	return compare_u64(first->address, second->address) ?:
		       compare_sources(&first->source, &second->source);
}

static int compare_functions(const void *a, const void *b)
{
	const struct code_function *first = a, *second = b;

	return compare_u64(first->function.start, second->function.start) ?:
		       compare_sources(&first->source, &second->source);
}

static struct code_page *add_page(struct executed_code *code, const struct code_page *page)
{
	struct code_page *copy = xmemdup(page, sizeof(*page));

	must(tsearch(copy, &code->known_pages, compare_pages));
	*array_push(&code->pages) = copy;
	return copy;
}

/*
 * Find or add the page of @address.  A new one is filled from its binary, or else from the dump,
 * which supplies the bytes around the instructions that ran.
 */
static struct code_page *get_page(struct gatherer *gatherer, u64 address,
				  const struct code_source *source)
{
	struct code_page page = { address & ~(PAGE_BYTES - 1), *source };
	struct code_page **found = tfind(&page, &gatherer->code->known_pages, compare_pages);
	struct memory *memory = gatherer->recording->memory;
	struct bytes file = {};

	if (found)
		return *found;
	if (source->binary)
		file = bytes_slice(source->binary->contents, page.address - source->bias,
				   PAGE_BYTES);
	page.is_in_file = file.size;
	if (file.size)
		bytes_read(&file, page.bytes, PAGE_BYTES);
	else if (memory)
		memory_read_code(memory, page.address, page.bytes, PAGE_BYTES);
	return add_page(gatherer->code, &page);
}

static struct code_function locate(const struct block *block)
{
	struct code_function found = { *block->function, { block->space } };

	if (found.function.binary && !is_kernel_address(block->address)) {
		found.source.binary = found.function.binary;
		found.source.bias = found.function.start - found.function.offset;
	}
	return found;
}

static void note_function(struct gatherer *gatherer, const struct code_function *found)
{
	const struct function *function = &found->function;
	u64 size = min_u64(function->end - function->start, MAX_FUNCTION_SIZE);
	struct executed_code *code = gatherer->code;
	struct code_function *copy;

	if (!function->name || tfind(found, &code->known_functions, compare_functions))
		return;
	copy = xmemdup(found, sizeof(*found));
	must(tsearch(copy, &code->known_functions, compare_functions));
	*array_push(&code->functions) = copy;
	for (u64 done = 0; done < function->start % PAGE_BYTES + size; done += PAGE_BYTES)
		get_page(gatherer, function->start + done, &found->source);
}

/*
 * Note that @byte ran at @address.  A breakpoint or a patch may have made it differ from the
 * file, or from what ran there earlier.
 */
static void put_byte(struct executed_code *code, struct code_page *page, u64 address, u8 byte,
		     u64 tsc)
{
	size_t at = address % PAGE_BYTES;
	u8 bit = 1 << at % 8;

	if (page->bytes[at] != byte) {
		if (page->ran[at / 8] & bit)
			code->patched_tsc = max_u64(code->patched_tsc, tsc);
		page->bytes[at] = byte;
		page->is_in_file = false;
	}
	page->ran[at / 8] |= bit;
}

static void take_block(struct gatherer *gatherer, const struct flow_step *step)
{
	const struct block *block = step->block;
	u64 size = 0, tsc = max_u64(step->tsc, 1);
	struct block_pages *pages;

	while (gatherer->blocks.count <= block->serial)
		array_push(&gatherer->blocks);
	pages = &gatherer->blocks.items[block->serial];
	if (!pages->first) {
		struct code_function found = locate(block);

		pages->first = get_page(gatherer, block->address, &found.source);
		pages->last = get_page(gatherer, block->end - 1, &found.source);
		note_function(gatherer, &found);
	}
	pages->first->last_tsc = max_u64(pages->first->last_tsc, tsc);
	pages->last->last_tsc = max_u64(pages->last->last_tsc, tsc);
	if (step->count <= pages->count)
		return;

	pages->count = step->count;
	for (size_t i = 0; i < step->count; i++)
		size += block->sizes[i];
	for (u64 at = block->address; at - block->address < size; at++)
		put_byte(gatherer->code,
			 at - pages->first->address < PAGE_BYTES ? pages->first : pages->last, at,
			 block->code[at - block->address], tsc);
}

static void take_step(void *context, const struct flow_step *step)
{
	struct gatherer *gatherer = context;

	if (step->kind == FLOW_BLOCK)
		take_block(gatherer, step);
	if (step->kind == FLOW_GAP && step->is_loss)
		flow_miss(gatherer->recording, gatherer->stream, step->problem);
}

void executed_code_add_stream(struct executed_code *code, struct recording *recording,
			      const struct stream *stream)
{
	struct gatherer gatherer = { code, recording, stream };
	struct image *image = image_create(recording, stream);

	flow_decode(recording, stream, 0, image, take_step, &gatherer);
	image_destroy(image);
	free(gatherer.blocks.items);
}

void executed_code_add_kernel(struct executed_code *code, struct recording *recording, u64 start,
			      u64 end)
{
	struct code_page page = { start & ~(PAGE_BYTES - 1) };

	for (; recording->memory && page.address < end; page.address += PAGE_BYTES)
		if (!tfind(&page, &code->known_pages, compare_pages) &&
		    memory_read_code(recording->memory, page.address, page.bytes, PAGE_BYTES) ==
			    PAGE_BYTES)
			add_page(code, &page);
}

static int compare_last_run(const void *a, const void *b)
{
	const struct code_page *first = *(struct code_page *const *)a;
	const struct code_page *second = *(struct code_page *const *)b;

	return compare_u64(first->address, second->address) ?:
		       compare_u64(first->last_tsc, second->last_tsc);
}

void executed_code_finish(struct executed_code *code)
{
	array_sort(&code->pages, compare_last_run);
}

void executed_code_release(struct executed_code *code)
{
	tdestroy(code->known_pages, free);
	tdestroy(code->known_functions, free);
	free(code->pages.items);
	free(code->functions.items);
}
