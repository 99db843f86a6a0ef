// SPDX-License-Identifier: GPL-2.0
/* Gathering the code that a trace ran, wherever our own decoder found it. */
#include <search.h>

#include "decode/flow.h"
#include "export/code.h"

/* A debugger shows the whole of a function, but a symbol's size may be anything. */
#define MAX_FUNCTION_SIZE (16 * PAGE_BYTES)

#define RECENT_PAGES 256

struct gatherer {
	struct code *code;
	struct recording *recording;
	const struct stream *stream;
	struct image *image;
	struct code_page *recent[RECENT_PAGES];
	struct code_function *function; /* of the last block */
};

static int compare_origins(const struct origin *a, const struct origin *b)
{
	return compare_u64((uintptr_t)a->space, (uintptr_t)b->space)	       ?:
		       compare_u64((uintptr_t)a->binary, (uintptr_t)b->binary) ?:
		       compare_u64(a->bias, b->bias);
}

static int compare_pages(const void *a, const void *b)
{
	const struct code_page *first = a, *second = b;

	return compare_u64(first->address, second->address) ?:
		       compare_origins(&first->origin, &second->origin);
}

static int compare_functions(const void *a, const void *b)
{
	const struct code_function *first = a, *second = b;

	return compare_u64(first->function.start, second->function.start) ?:
		       compare_origins(&first->origin, &second->origin);
}

static struct code_page *add_page(struct code *code, const struct code_page *page)
{
	struct code_page *copy = xmemdup(page, sizeof(*page));

	must(tsearch(copy, &code->known_pages, compare_pages));
	*array_push(&code->pages) = copy;
	return copy;
}

static bool is_in_file(const struct code_page *page, size_t size)
{
	struct bytes file = {};

	if (page->origin.binary)
		file = bytes_slice(page->origin.binary->contents, page->address - page->origin.bias,
				   size);
	return file.size && !memcmp(file.data, page->bytes, file.size);
}

/* NULL if its code is not known. */
static struct code_page *get_page(struct gatherer *gatherer, u64 address,
				  const struct origin *origin)
{
	struct code_page page, **found;
	size_t size;

	page.address = address & ~(PAGE_BYTES - 1);
	page.origin = *origin;
	found = &gatherer->recent[address / PAGE_BYTES % RECENT_PAGES];
	if (*found && !compare_pages(*found, &page))
		return *found;
	found = tfind(&page, &gatherer->code->known_pages, compare_pages);
	if (found)
		return gatherer->recent[address / PAGE_BYTES % RECENT_PAGES] = *found;

	memset(page.bytes, 0, sizeof(page.bytes));
	size = image_read(gatherer->image, page.address, page.bytes, sizeof(page.bytes));
	page.is_in_file = is_in_file(&page, size);
	page.last_tsc = 0;
	return size ? add_page(gatherer->code, &page) : NULL;
}

static struct code_function locate(struct gatherer *gatherer, u64 address)
{
	struct code_function found = { image_function(gatherer->image, address) };

	if (!is_kernel_address(address))
		found.origin.space = gatherer->stream->space;
	if (found.origin.space && found.function.binary) {
		found.origin.binary = found.function.binary;
		found.origin.bias = found.function.start - found.function.offset;
	}
	return found;
}

static void note_function(struct gatherer *gatherer, const struct code_function *found)
{
	const struct function *function = &found->function;
	u64 size = min_u64(function->end - function->start, MAX_FUNCTION_SIZE);
	struct code *code = gatherer->code;
	struct code_function **known;

	if (!function->name ||
	    (gatherer->function && !compare_functions(gatherer->function, found)))
		return;
	known = tfind(found, &code->known_functions, compare_functions);
	gatherer->function = known ? *known : xmemdup(found, sizeof(*found));
	if (known)
		return;
	must(tsearch(gatherer->function, &code->known_functions, compare_functions));
	*array_push(&code->functions) = gatherer->function;
	for (u64 done = 0; done < function->start % PAGE_BYTES + size; done += PAGE_BYTES)
		get_page(gatherer, function->start + done, &found->origin);
}

static void note_run(struct gatherer *gatherer, u64 address, u64 tsc)
{
	struct code_function found = locate(gatherer, address);
	struct code_page *page = get_page(gatherer, address, &found.origin);

	if (page)
		page->last_tsc = max_u64(page->last_tsc, max_u64(tsc, 1));
	note_function(gatherer, &found);
}

static void take_step(void *context, const struct flow_step *step)
{
	struct gatherer *gatherer = context;

	if (step->kind == FLOW_GAP) {
		*array_push(&gatherer->code->gaps) = step->tsc;
		if (step->is_loss)
			flow_miss(gatherer->recording, gatherer->stream, step->problem);
	}
	if (step->kind != FLOW_BLOCK)
		return;
	note_run(gatherer, step->address, step->tsc);
	for (u64 page = step->address / PAGE_BYTES + 1; page * PAGE_BYTES < step->block->end;
	     page++)
		note_run(gatherer, page * PAGE_BYTES, step->tsc);
}

void code_add_stream(struct code *code, struct recording *recording, const struct stream *stream)
{
	struct gatherer gatherer = { code, recording, stream, image_create(recording, stream) };

	flow_decode(recording, stream, 0, gatherer.image, take_step, &gatherer);
	image_destroy(gatherer.image);
}

void code_add_kernel(struct code *code, struct recording *recording, u64 start, u64 end)
{
	struct code_page page = { start & ~(PAGE_BYTES - 1) };

	for (; recording->memory && page.address < end; page.address += PAGE_BYTES)
		if (!tfind(&page, &code->known_pages, compare_pages) &&
		    memory_read(recording->memory, page.address, page.bytes, sizeof(page.bytes)))
			add_page(code, &page);
}

static int compare_runs(const void *a, const void *b)
{
	const struct code_page *first = *(struct code_page *const *)a;
	const struct code_page *second = *(struct code_page *const *)b;

	return compare_u64(first->address, second->address) ?:
		       compare_u64(first->last_tsc, second->last_tsc);
}

void code_finish(struct code *code)
{
	array_sort(&code->pages, compare_runs);
	array_sort(&code->gaps, compare_u64_at);
}

void code_release(struct code *code)
{
	tdestroy(code->known_pages, free);
	tdestroy(code->known_functions, free);
	free(code->pages.items);
	free(code->gaps.items);
	free(code->functions.items);
}
