/* SPDX-License-Identifier: GPL-2.0 */
/* A recording of one CPU, in a kernel of a few instructions. */
#ifndef TESTS_MAKE_KERNEL_H
#define TESTS_MAKE_KERNEL_H

#define BASE UINT64_C(0xffffffff81000000)

#include "encode.h"
#include "recording/recording.h"

#define TNT(count, bits) WITH(tnt_8, tnt, count, bits)
#define AT(offset) (BASE + (offset))
#define TIME(ticks) WITH(tsc, tsc, ticks)
/* A PSB+ at @offset in the code, with a timestamp. */
#define START(offset, ticks) \
	BARE(psb), TIME(ticks), MODE(exec, .csl = 1), TO(fup, AT(offset)), BARE(psbend)
/* An interrupt, just before the instruction at @offset, that ends tracing. */
#define STOP(offset) TO(fup, AT(offset)), DISABLE

struct program {
	struct memory memory;
	struct bytes code;
};

static size_t read_code(struct memory *memory, u64 address, void *buffer, size_t size)
{
	struct bytes code = bytes_slice(((struct program *)memory)->code, address - BASE, size);

	if (code.size)
		memcpy(buffer, code.data, code.size);
	return code.size;
}

static void destroy_code(struct memory *memory)
{
	free(memory);
}

/*
 * Make a recording of the trace in @config, with @code at BASE.  A function starts
 * every @spacing bytes: "f0", "f1" and so on.  The caller finishes and destroys it.
 */
static struct recording *make_spaced(struct bytes code, struct pt_config config, size_t spacing)
{
	struct recording *recording = recording_create("test");
	struct program program = { { .read = read_code, .destroy = destroy_code }, code };
	struct stream *stream = recording_stream(recording, 1);
	char name[] = "f0";

	recording->memory = xmemdup(&program, sizeof(program));
	stream->trace = (struct bytes){ config.begin, config.end - config.begin };
	stream->info.cpu = 0;
	for (u64 offset = 0; offset < code.size + spacing; offset += spacing, name[1]++)
		symbols_add(&recording->kernel_symbols, AT(offset), 't', name);
	return recording;
}

static inline struct recording *make(struct bytes code, struct pt_config config)
{
	return make_spaced(code, config, 16);
}

#endif
