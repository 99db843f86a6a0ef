// SPDX-License-Identifier: GPL-2.0
/* The decoder on seeded random walks, against the walk that was taken and against libipt. */
#include "base/parallel.h"
#include "calls/calls.h"
#include "calls/count.h"
#include "make_walk.h"
#include "pt/config.h"
#include "pt/packets.h"

#define SEEDS 64
#define TRACE_SIZE 12000

struct test {
	struct random_walk walk;
	struct recording *recording;
	struct stream *stream;
	struct image *image;
	ARRAY(struct executed) decoded;
};

/* The seed's low bits choose the habits.  The longest period takes the scanner several pieces. */
static struct habits habits_of(u64 seed)
{
	static const size_t periods[] = { 100, 2048, 10000 };

	return (struct habits){
		seed & 1, seed & 2, seed & 4, seed & 8, seed & 16, periods[seed % 3]
	};
}

/* The recording has the code of only the first @functions. */
static struct test *begin(u64 seed, struct habits habits, size_t size, size_t functions)
{
	struct test *test = xzalloc(sizeof(*test));

	test->walk = (struct random_walk){ habits, seed };
	make_walk(&test->walk, size);
	test->recording = make_spaced(BYTES_OF(test->walk.code), test->walk.config, FUNCTION_SIZE);
	((struct program *)test->recording->memory)->code.size = functions * FUNCTION_SIZE;
	test->recording->machine.cpuid_15_eax = 1;
	test->recording->machine.cpuid_15_ebx = TICKS_PER_MTC;
	test->stream = test->recording->streams.items[0];
	test->stream->info.config = PT_CONFIG_MTC;
	test->stream->storage = test->walk.config.begin;
	recording_finish(test->recording);
	test->image = image_create(test->recording, test->stream);
	return test;
}

static void end(struct test *test)
{
	image_destroy(test->image);
	recording_destroy(test->recording);
	free(test->walk.truth.items);
	free(test->decoded.items);
	free(test);
}

static void note_step(void *context, const struct flow_step *step)
{
	struct test *test = context;
	u32 offset = step->address - BASE;

	for (size_t i = 0; i < step->count; offset += step->block->sizes[i++])
		*array_push(&test->decoded) = (struct executed){ offset, step->tsc };
	if (step->kind == FLOW_GAP)
		*array_push(&test->decoded) = (struct executed){ GAP };
}

static void decode(struct test *test)
{
	flow_decode(test->recording, test->stream, 0, test->image, note_step, test);
}

/* CYC packets add to the times in a way that the walk does not model. */
static void assert_decoded_truly(const struct test *test)
{
	const struct executed *truth = test->walk.truth.items, *decoded = test->decoded.items;

	for (size_t i = 0; i < min_u64(test->walk.truth.count, test->decoded.count); i++)
		if (decoded[i].offset != truth[i].offset ||
		    (decoded[i].tsc != truth[i].tsc && !test->walk.habits.counts_cycles))
			fail_msg("instruction %zu is %x at %" PRIu64 ", and not %x at %" PRIu64, i,
				 decoded[i].offset, decoded[i].tsc, truth[i].offset, truth[i].tsc);
	assert_int_equal(test->decoded.count, test->walk.truth.count);
}

static void every_instruction_is_listed_with_its_time(void **state UNUSED)
{
	for (u64 seed = 0; seed < SEEDS; seed++) {
		struct test *test = begin(seed, habits_of(seed), TRACE_SIZE, FUNCTIONS);
		u64 count = 0;

		decode(test);
		assert_decoded_truly(test);
		array_for_each(executed, &test->walk.truth)
			count += executed->offset != GAP;
		assert_int_equal(count_instructions(test->recording, test->stream, -1), count);
		end(test);
	}
}

static int read_for_libipt(u8 *buffer, size_t size, const struct pt_asid *asid UNUSED, u64 address,
			   void *memory)
{
	return (int)read_code(memory, address, buffer, size) ?: -pte_nomap;
}

static void assert_libipt_agrees(struct test *test)
{
	struct pt_insn_decoder *decoder = pt_insn_alloc_decoder(&test->walk.config);
	int status = pt_insn_sync_set(decoder, 0);
	struct pt_event event;
	struct pt_insn next;

	pt_image_set_callback(pt_insn_get_image(decoder), read_for_libipt, test->recording->memory);
	array_for_each(decoded, &test->decoded) {
		while (status >= 0 && (status & pts_event_pending))
			status = pt_insn_event(decoder, &event, sizeof(event));
		if (decoded->offset == GAP)
			continue;
		status = pt_insn_next(decoder, &next, sizeof(next));
		assert_true(status >= 0);
		assert_int_equal(next.ip, AT(decoded->offset));
	}
	pt_insn_free_decoder(decoder);
}

/* libipt cannot follow a processor that pops its stack at a return that it does not compress. */
static void libipt_lists_the_same_instructions(void **state UNUSED)
{
	for (u64 seed = 0; seed < 16; seed++) {
		struct test *test = begin(seed, habits_of(seed), TRACE_SIZE, FUNCTIONS);

		decode(test);
		assert_true(test->decoded.count > TRACE_SIZE);
		assert_libipt_agrees(test);
		end(test);
	}
}

/* Returns the index in the truth after the first place from @from on that has @piece. */
static size_t find_piece(const struct test *test, size_t from, const struct executed *piece,
			 size_t count)
{
	for (size_t same = 0; from + count <= test->walk.truth.count; from++, same = 0) {
		while (same < count && piece[same].tsc == test->walk.truth.items[from + same].tsc &&
		       piece[same].offset == test->walk.truth.items[from + same].offset)
			same++;
		if (same == count)
			return from + count;
	}
	fail_msg("%zu instructions from %x did not run", count, piece->offset);
	return 0;
}

static void between_visits_to_missing_code_only_what_ran_is_listed(void **state UNUSED)
{
	const size_t functions = FUNCTIONS - 3;
	u64 listed = 0, known = 0;

	for (u64 seed = 0; seed < SEEDS; seed++) {
		struct habits habits = habits_of(seed);
		size_t start = 0, found = 0;
		struct test *test;

		habits.counts_cycles = false;
		test = begin(seed, habits, TRACE_SIZE, functions);
		decode(test);
		*array_push(&test->decoded) = (struct executed){ GAP };
		for (size_t i = 0; i < test->decoded.count; i++) {
			if (test->decoded.items[i].offset != GAP)
				continue;
			found = find_piece(test, found, test->decoded.items + start, i - start);
			listed += i - start;
			start = i + 1;
		}
		array_for_each(executed, &test->walk.truth)
			known += executed->offset < functions * FUNCTION_SIZE;
		end(test);
	}
	/* The rest follows a compressed return from the gap, or a TIP that may be deferred. */
	assert_in_range(listed, known / 2, known);
}

static void note_batch(void *test, const struct flow_batch *batch)
{
	flow_batch_expand(batch, note_step, test);
}

static void reverse(struct executed *items, size_t count)
{
	for (size_t i = 0; i < count / 2; i++) {
		struct executed swapped = items[i];

		items[i] = items[count - 1 - i];
		items[count - 1 - i] = swapped;
	}
}

static void a_trace_can_be_decoded_backwards_by_period(void **state UNUSED)
{
	for (u64 seed = 0; seed < SEEDS; seed += 5) {
		struct test *test = begin(seed, habits_of(seed), TRACE_SIZE, FUNCTIONS);
		struct flow *flow = flow_create(test->recording, test->stream, test->image,
						FLOW_EVERY_BLOCK, note_batch, test);

		for (size_t last = test->stream->trace.size, first; last; last = first) {
			size_t before = test->decoded.count;

			first = packets_find_previous_psb(test->stream->trace, last);
			flow_run(flow, first, last);
			reverse(test->decoded.items + before, test->decoded.count - before);
		}
		reverse(test->decoded.items, test->decoded.count);
		assert_decoded_truly(test);
		flow_destroy(flow);
		end(test);
	}
}

struct digest {
	u64 hash;
	u64 count;
};

static void digest_call(void *context, const struct call *call)
{
	const u64 parts[] = { call->kind, call->depth, call->resumed, call->tsc,
			      call->function.start };
	struct digest *digest = context;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		digest->hash = (digest->hash ^ parts[i]) * 0x100000001b3;
	digest->count++;
}

/* The calls of calls_decode() are those of one decoder that lists every block. */
static void assert_same_calls(struct test *test)
{
	struct digest slow = {}, fast = {};
	struct walker *walker = walker_create(test->recording, test->stream, digest_call, &slow);
	struct flow *flow = flow_create(test->recording, test->stream, test->image,
					FLOW_EVERY_BLOCK, walker_take_batch, walker);

	flow_run(flow, 0, test->stream->trace.size);
	flow_destroy(flow);
	walker_destroy(walker);
	calls_decode(test->recording, test->stream, 0, digest_call, &fast);
	assert_true(slow.count > 100);
	assert_int_equal(fast.count, slow.count);
	assert_int_equal(fast.hash, slow.hash);
}

static void the_blocks_that_are_left_out_change_no_call(void **state UNUSED)
{
	for (u64 seed = 0; seed < SEEDS; seed += 3) {
		struct test *test = begin(seed, habits_of(seed), TRACE_SIZE, FUNCTIONS - seed % 2);

		assert_same_calls(test);
		end(test);
	}
}

static void the_calls_are_the_same_with_any_number_of_threads(void **state UNUSED)
{
	struct test *test = begin(1, (struct habits){ .overflows = true, .psb_period = 2048 },
				  600000, FUNCTIONS - 1);

	for (u64 threads = 1; threads <= 2; threads++) {
		parallel_set_limit(threads);
		assert_same_calls(test);
	}
	end(test);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_instruction_is_listed_with_its_time),
		cmocka_unit_test(libipt_lists_the_same_instructions),
		cmocka_unit_test(between_visits_to_missing_code_only_what_ran_is_listed),
		cmocka_unit_test(a_trace_can_be_decoded_backwards_by_period),
		cmocka_unit_test(the_blocks_that_are_left_out_change_no_call),
		cmocka_unit_test(the_calls_are_the_same_with_any_number_of_threads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
