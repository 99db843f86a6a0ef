// SPDX-License-Identifier: GPL-2.0
/* Reading the module's notes and a PT ring from a made-up physical memory. */
#include <linux/perf_event.h>

#include "make_notes.h"
#include "pt/packets.h"
#include "read/notes/physical_rings.h"

#define RING_PAGES 4
#define RING_SIZE (RING_PAGES * PAGE_BYTES)
#define PAGES 32

/* The page that holds each thing.  The ring's pages lie apart, and in reverse order. */
enum {
	ROOT = 1,
	CONTROL,
	STREAM_NOTE,
	SPARE_NOTE,
	RING_NOTE,
	STOP_NOTE,
	END_OF_NOTES
};
#define RING_PAGE(n) (30 - 3 * (n))

static u8 ram[PAGES][PAGE_BYTES];
static bool absent[PAGES];
static u8 *trace;

static size_t read_ram(struct memory *memory UNUSED, u64 address, void *buffer, size_t size)
{
	u64 page = address / PAGE_BYTES;

	if (page >= PAGES || absent[page] || address % PAGE_BYTES + size > PAGE_BYTES)
		return 0;
	memcpy(buffer, &ram[page][address % PAGE_BYTES], size);
	return size;
}

static void link_note(int page, u32 type, void *fixed, size_t size, struct bytes payload)
{
	const struct ptsnap_link link = {
		(page + 1 == END_OF_NOTES ? ROOT : page + 1) * PAGE_BYTES,
		(page == STREAM_NOTE ? ROOT : page - 1) * PAGE_BYTES,
	};
	FILE *file = fmemopen(ram[page], PAGE_BYTES, "r+");

	fwrite(&link, sizeof(link), 1, file);
	put_note(file, type, fixed, size, payload);
	fclose(file);
}

/*
 * Fill memory as for a CPU that wrote @written bytes.  If it was @stopped, its head is in
 * its saved registers, and otherwise in the control page.
 */
static void make_machine(size_t written, bool stopped)
{
	struct ptsnap_root root = { { STREAM_NOTE * PAGE_BYTES, STOP_NOTE * PAGE_BYTES },
				    .self = ROOT * PAGE_BYTES };
	struct ptsnap_ring ring = { .note.stream = 1,
				    .control = CONTROL * PAGE_BYTES,
				    .size = RING_SIZE };
	struct ptsnap_stop stop = { .cpu = 3, .hook = stopped ? PTSNAP_HOOK_NMI : 0, .tsc = 1 };
	struct ptsnap_stream stream = { .note.stream = 1, .cpu = 3 };
	struct perf_event_mmap_page control = { .aux_head = stopped ? 0 : written % RING_SIZE };
	struct ptsnap_extent extents[RING_PAGES];
	struct ptsnap_ftrace spare = {};

	memset(ram, 0, sizeof(ram));
	memset(absent, 0, sizeof(absent));
	for (size_t i = 0; i < written; i++)
		ram[RING_PAGE(i % RING_SIZE / PAGE_BYTES)][i % PAGE_BYTES] = trace[i];
	for (int i = 0; i < RING_PAGES; i++)
		extents[i] = (struct ptsnap_extent){ RING_PAGE(i) * PAGE_BYTES, PAGE_BYTES };
	if (stopped)
		stop.output = extents[written % RING_SIZE / PAGE_BYTES].address +
			      written % PAGE_BYTES;

	memcpy(root.magic, PTSNAP_ROOT_MAGIC, sizeof(root.magic));
	memcpy(ram[ROOT], &root, sizeof(root));
	memcpy(ram[CONTROL], &control, sizeof(control));
	link_note(STREAM_NOTE, NT_PTSNAP_STREAM, &stream, sizeof(stream), (struct bytes){});
	link_note(SPARE_NOTE, NT_PTSNAP_FTRACE, &spare, sizeof(spare), (struct bytes){});
	link_note(RING_NOTE, NT_PTSNAP_RING, &ring, sizeof(ring),
		  (struct bytes){ (u8 *)extents, sizeof(extents) });
	link_note(STOP_NOTE, NT_PTSNAP_STOP, &stop, sizeof(stop), (struct bytes){});
}

static struct recording *read_machine(bool by_kdump)
{
	struct notes notes = { .recording = recording_create("test"), .by_kdump = by_kdump };
	struct memory physical = { .read = read_ram };

	physical_rings_read(&notes, &physical, ROOT * PAGE_BYTES);
	notes_finish(&notes);
	return notes.recording;
}

/* Check that the stream is what was written, from the first PSB that was not overwritten. */
static void assert_stream(struct recording *recording, size_t written)
{
	static const u8 psb[] = "\2\202\2\202\2\202\2\202\2\202\2\202\2\202\2\202";
	size_t oldest = written - min_u64(written, RING_SIZE);
	const u8 *start = memmem(trace + oldest, written - oldest, psb, 16);
	const struct stream *stream = recording->streams.items[0];

	assert_string_equal(stream->name, "cpu3");
	assert_int_equal(stream->trace.size, trace + written - start);
	assert_memory_equal(stream->trace.data, start, stream->trace.size);
	recording_destroy(recording);
}

static void any_head_gives_the_same_stream(void **state UNUSED)
{
	/* Try every offset across a page's end and a whole PSB period, and then a sample. */
	for (size_t written = RING_SIZE - 20; written < 3 * RING_SIZE;
	     written += written < RING_SIZE + PSB_PERIOD + 20 ? 1 : 97) {
		struct recording *recording;

		make_machine(written, written % 2);
		recording = read_machine(true);
		assert_int_equal(recording->losses.count, 0);
		assert_stream(recording, written);
	}
}

static void a_ring_that_has_not_wrapped_gives_only_what_was_written(void **state UNUSED)
{
	make_machine(100, true);
	assert_stream(read_machine(false), 100);
}

static void a_head_that_nothing_stopped_is_reported(void **state UNUSED)
{
	struct recording *recording;

	make_machine(5000, false);
	recording = read_machine(false);
	assert_lost(recording, "nothing stopped the trace of cpu3");
	assert_stream(recording, 5000);
}

/* The repaired trace lacks at most its last packets, and any stale end is reported. */
static void a_stale_head_is_repaired(void **state UNUSED)
{
	const struct perf_event_mmap_page stale = {};
	u8 *untimed = trace;

	trace = make_trace(3 * RING_SIZE, true);
	for (size_t written = 100; written < 3 * RING_SIZE; written += 53) {
		struct recording *recording;
		const struct stream *stream;
		size_t start, sure;

		make_machine(written, false);
		memcpy(ram[CONTROL], &stale, sizeof(stale));
		recording = read_machine(false);
		stream = recording->streams.items[0];
		/* Each PSB's timestamp is where it was written, plus one. */
		start = packets_next_tsc(stream->trace, 0) - 1;
		sure = stream->trace.size - stream->stale_tail_bytes;

		assert_in_range(start, written - min_u64(written, RING_SIZE),
				written - min_u64(written, RING_SIZE) + PSB_PERIOD + 32);
		assert_memory_equal(stream->trace.data, trace + start, sure);
		assert_true(start + stream->trace.size + 32 >= written);
		assert_in_range(stream->stale_tail_bytes, 0, 3 * PSB_PERIOD);
		if (stream->stale_tail_bytes)
			assert_lost(recording, "its end was found by its timestamps");
		else
			assert_int_equal(recording->remarks.count, 1);
		assert_true(written + 512 >= RING_SIZE || !stream->stale_tail_bytes);
		recording_destroy(recording);
	}
	free(trace);
	trace = untimed;
}

/* libipt must find only whole packets, and one overflow for the missing page. */
static void a_missing_page_is_a_gap(void **state UNUSED)
{
	struct pt_config config = { .size = sizeof(config) };
	struct pt_packet_decoder *decoder;
	struct recording *recording;
	struct pt_packet packet;
	int status, overflows = 0;

	make_machine(RING_SIZE + 2000, true);
	absent[RING_PAGE(2)] = true;
	recording = read_machine(true);
	assert_lost(recording, "pages of the trace of cpu3 are missing");

	config.begin = (u8 *)recording->streams.items[0]->trace.data;
	config.end = config.begin + recording->streams.items[0]->trace.size;
	assert_in_range(config.end - config.begin, 3 * PAGE_BYTES - 2UL * (PSB_PERIOD + 20),
			3 * PAGE_BYTES);
	decoder = pt_pkt_alloc_decoder(&config);
	assert_int_equal(pt_pkt_sync_set(decoder, 0), 0);
	while ((status = pt_pkt_next(decoder, &packet, sizeof(packet))) > 0) {
		overflows += packet.type == ppt_ovf;
		assert_int_not_equal(packet.type, ppt_pad);
	}
	assert_int_equal(status, -pte_eos);
	assert_int_equal(overflows, 1);
	pt_pkt_free_decoder(decoder);
	recording_destroy(recording);
}

static void a_lost_or_looping_note_costs_only_itself(void **state UNUSED)
{
	const u64 loop = STREAM_NOTE * PAGE_BYTES;

	for (int loops = 0; loops < 2; loops++) {
		struct recording *recording;

		make_machine(5000, true);
		if (loops)
			memcpy(ram[SPARE_NOTE], &loop, sizeof(loop));
		else
			absent[SPARE_NOTE] = true;
		recording = read_machine(false);
		assert_int_equal(recording->losses.count, 1);
		assert_stream(recording, 5000);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_head_gives_the_same_stream),
		cmocka_unit_test(a_ring_that_has_not_wrapped_gives_only_what_was_written),
		cmocka_unit_test(a_head_that_nothing_stopped_is_reported),
		cmocka_unit_test(a_stale_head_is_repaired),
		cmocka_unit_test(a_missing_page_is_a_gap),
		cmocka_unit_test(a_lost_or_looping_note_costs_only_itself),
	};

	trace = make_trace(3 * RING_SIZE, false);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
