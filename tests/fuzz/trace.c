// SPDX-License-Identifier: GPL-2.0
/*
 * Fuzz the scanner and the decoder.  The input is a processor's model, CODE_SIZE bytes of code
 * and then a trace.  The code is at address 0, where it counts as generated, and again in the next
 * page, as a file's.  Each detail must count the same instructions.
 */
#include "calls/calls.h"
#include "fuzz.h"
#include "pt/packets.h"

#define CODE_SIZE 255

struct code {
	struct memory memory;
	struct bytes bytes;
};

struct totals {
	struct walker *walker;
	u64 instructions;
	u64 listed;
	u64 tsc;
};

static size_t read_code(struct memory *memory, u64 address, void *buffer, size_t size)
{
	struct bytes code = bytes_slice(container_of(memory, struct code, memory)->bytes,
					address & ~PAGE_BYTES, size);

	bytes_read(&(struct bytes){ code.data, code.size }, buffer, code.size);
	return code.size;
}

static void ignore_call(void *context UNUSED, const struct call *call UNUSED)
{
}

static void count_listed(void *totals, const struct flow_step *step)
{
	((struct totals *)totals)->listed += step->count;
}

static void take_batch(void *context, const struct flow_batch *batch)
{
	struct totals *totals = context;

	array_for_each(step, &batch->steps) {
		if (step->tsc < totals->tsc)
			abort();
		totals->tsc = step->tsc;
		totals->instructions += step->count;
	}
	flow_batch_expand(batch, count_listed, totals);
	if (totals->walker)
		walker_take_batch(totals->walker, batch);
}

static struct totals decode(struct recording *recording, enum flow_detail detail)
{
	const struct stream *stream = recording->streams.items[0];
	struct image *image = image_create(recording, stream);
	struct totals totals = {};
	struct flow *flow = flow_create(recording, stream, image, detail, take_batch, &totals);

	if (detail == FLOW_CALLS)
		totals.walker = walker_create(recording, stream, ignore_call, NULL);
	flow_run(flow, 0, stream->trace.size);
	if (totals.walker)
		walker_destroy(totals.walker);
	flow_destroy(flow);
	image_destroy(image);
	return totals;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct recording *recording = recording_create("trace");
	struct stream *stream = recording_stream(recording, 1);
	struct bytes input = { data, size };
	struct code code = { { read_code } };
	struct binary file = { "/program", .searched = true };
	struct totals every;

	recording->machine = (struct ptsnap_machine){ .family = 6,
						      .model = bytes_take_number(&input, 1),
						      .nominal_ratio = 24,
						      .cpuid_15_eax = 2,
						      .cpuid_15_ebx = 200 };
	code.bytes = bytes_take(&input, CODE_SIZE);
	recording->memory = &code.memory;
	stream->space = recording_space(recording, 1);
	*array_push(&stream->space->mappings) = (struct mapping){ PAGE_BYTES, 2 * PAGE_BYTES, 0,
								  TIME_FINAL, &file };
	stream->trace = bytes_slice(input, packets_find_psb(input, 0), SIZE_MAX);
	recording_finish(recording);

	every = decode(recording, FLOW_EVERY_BLOCK);
	if (every.listed != every.instructions ||
	    decode(recording, FLOW_CALLS).instructions != every.instructions ||
	    decode(recording, FLOW_COUNTS).instructions != every.instructions)
		abort();
	recording->memory = NULL;
	recording_destroy(recording);
	return 0;
}
