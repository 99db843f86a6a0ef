// SPDX-License-Identifier: GPL-2.0
/* "ptconvert insns": a line for each instruction.  A block's lines are made only once. */
#include "base/message.h"
#include "calls/count.h"
#include "decode/disasm.h"
#include "decode/flow.h"
#include "pt/packets.h"
#include "recording/lines.h"
#include "write/text/listing.h"

#define PLACE_WIDTH 32
#define INSTRUCTION_WIDTH 40

#define FIRST_WINDOW (UINT64_C(4) << 10)
#define WINDOW_GROWTH 4

struct block_text {
	char *data;
	u32 starts[]; /* the offset in @data of each line, and of the end */
};

struct lister {
	struct listing *listing;
	ARRAY(struct block_text *) texts; /* by the block's serial number */
	u64 to_skip;
	const char *problem; /* of the current gap, so that it is noted once; or NULL */
};

static void put_padded(const char *text, long width, FILE *file)
{
	long start = ftell(file);

	put_text(text, file);
	fprintf(file, "%*s", (int)max_u64(width + start, ftell(file)) - (int)ftell(file), "");
}

void listing_describe_instruction(struct recording *recording, const struct function *function,
				  struct bytes code, u64 address, int bits, FILE *file)
{
	struct source_line line = lines_find_one(recording, function, address);
	char *place = function_place(function, address), text[DISASM_TEXT_SIZE];

	disassemble(code, address, bits, text, sizeof(text));
	fprintf(file, "%016" PRIx64 "  ", address);
	put_padded(place, PLACE_WIDTH, file);
	free(place);
	fprintf(file, "  %-*s", line.file || function->presumed ? INSTRUCTION_WIDTH : 0, text);
	if (line.file) {
		fputs("  ", file);
		put_text(basename(line.file), file);
		fprintf(file, ":%d", line.line);
	} else if (function->presumed) {
		fputs("  (presumed)", file);
	}
}

static const struct block_text *text_of(struct lister *lister, const struct block *block)
{
	u64 address = block->address;
	struct block_text *made;
	struct text text;

	while (lister->texts.count <= block->serial)
		array_push(&lister->texts);
	if (lister->texts.items[block->serial])
		return lister->texts.items[block->serial];

	made = xzalloc(sizeof(*made) + (block->count + 1) * sizeof(u32));
	text_open(&text);
	for (int i = 0; i < block->count; address += block->sizes[i++]) {
		listing_describe_instruction(
			lister->listing->recording, block->function,
			(struct bytes){ block->code + (address - block->address), block->sizes[i] },
			address, block->bits, text.file);
		putc('\n', text.file);
		made->starts[i + 1] = ftell(text.file);
	}
	made->data = text_close(&text);
	lister->texts.items[block->serial] = made;
	return made;
}

static void print_block(struct lister *lister, const struct flow_step *step)
{
	u64 first = min_u64(lister->to_skip, step->count);
	const struct block_text *text;

	lister->to_skip -= first;
	if (first == step->count)
		return;
	text = text_of(lister, step->block);
	listing_switch(lister->listing, step->tid);
	listing_put(lister->listing, text->data + text->starts[first],
		    text->starts[step->count] - text->starts[first]);
	lister->problem = NULL;
}

static void print_step(void *context, const struct flow_step *step)
{
	struct lister *lister = context;

	if (step->kind == FLOW_BLOCK && listing_wants(lister->listing, step->tid)) {
		print_block(lister, step);
	} else if (step->kind == FLOW_GAP && !lister->to_skip && step->problem != lister->problem) {
		listing_gap(lister->listing, step->problem, step->is_loss);
		lister->problem = step->problem;
	} else if (step->kind == FLOW_SAMPLE && !lister->to_skip) {
		listing_sample(lister->listing, step->sample);
	}
}

/*
 * Returns the offset from which to decode for the last @limit instructions, and sets to_skip.
 * Decoding can start at any PSB, so this counts ever more of the trace's end until it has
 * enough.
 */
static size_t find_start(struct lister *lister, u64 limit)
{
	const struct listing *listing = lister->listing;
	size_t start, end = listing->stream->trace.size;
	u64 count = 0;

	for (u64 window = FIRST_WINDOW; end && count < limit;
	     window *= WINDOW_GROWTH, end = start) {
		start = min_u64(packets_find_end(listing->stream->trace, window), end);
		count += count_part(listing->recording, listing->stream, listing->tid, start, end);
	}
	lister->to_skip = count - min_u64(count, limit);
	return end;
}

void listing_instructions(struct listing *listing, u64 limit)
{
	struct image *image = image_create(listing->recording, listing->stream);
	struct lister lister = { listing };
	size_t start = limit ? find_start(&lister, limit) : 0;

	flow_decode(listing->recording, listing->stream, start, image, print_step, &lister);
	listing_flush(listing);
	array_for_each(text, &lister.texts) {
		if (*text)
			free((*text)->data);
		free(*text);
	}
	free(lister.texts.items);
	image_destroy(image);
}
