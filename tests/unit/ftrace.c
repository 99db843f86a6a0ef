// SPDX-License-Identifier: GPL-2.0
/*
 * Reading ftrace's ring buffers out of a small kernel that is made up here.  Its types come from
 * this program's own DWARF, and it has no snapshot buffers and no sub-buffers.
 */
#include <fcntl.h>

#include "format/dat_load.h"
#include "make_dump.h"
#include "read/kernel/readers.h"

#define RING_PAGES 6
#define PAGE_ALIGNED __attribute__((aligned(4096)))
#define AT(member) (KERNEL_IMAGE_BASE + ((u8 *)&image.member - (u8 *)&image))
#define HEAD_FLAG 1
#define OVERRUN 7

static Dwarf *own_dwarf;

typedef struct {
	u64 next, prev;
} list_t;

struct buffer_page {
	list_t list;
	u32 order : 5, read : 20;
	u64 write, page;
} PAGE_ALIGNED;

struct ring_buffer_per_cpu {
	u64 head_page, commit_page, reader_page, overrun, last_overrun, read_stamp;
};

struct trace_buffer {
	u64 buffers;
};

struct trace_array {
	list_t list;
	union {
		struct {
			const u64 buffer;
		} array_buffer;
		u64 writable;
	};
	int clock_id;
};

enum {
	AN_ENUMERATOR = 41,
	THE_NEXT
} enumerated;

static struct {
	struct trace_array top;
	list_t instances;
	struct trace_buffer buffer;
	u64 rings[1];
	struct ring_buffer_per_cpu ring;
	u64 clocks[3];
	u64 formats[4];
	char clock[8], first[8], last[8];
	u64 many[100000];
	char long_text[1 << 18];
	struct buffer_page pages[RING_PAGES + 1];
	struct {
		struct ftrace_page_header header;
		u32 events[6];
	} PAGE_ALIGNED data[RING_PAGES + 1];
} image;

/* Make a ring that has wrapped: page 3 is the oldest, with time 1, and page 2 the newest. */
static int make_image(void **state UNUSED)
{
	memset(&image, 0, sizeof(image));
	image.top.writable = AT(buffer);
	image.instances = (list_t){ AT(instances), AT(instances) };
	image.buffer.buffers = AT(rings);
	image.rings[0] = AT(ring);
	image.ring = (struct ring_buffer_per_cpu){ AT(pages[5]), AT(pages[2]),
						   AT(pages[RING_PAGES]), OVERRUN };
	image.clocks[1] = AT(clock);
	strcpy(image.clock, "mono");
	for (int i = 0; i <= RING_PAGES; i++)
		image.pages[i].page = AT(data[i]);
	for (int i = 0; i < RING_PAGES; i++) {
		image.pages[i].list = (list_t){ AT(pages[(i + 1) % RING_PAGES]),
						AT(pages[(i + RING_PAGES - 1) % RING_PAGES]) };
		image.data[i].header = (struct ftrace_page_header){ (i + 3) % RING_PAGES + 1, 24 };
		image.pages[i].write = 24;
		/* Two events of two words each */
		image.data[i].events[0] = 2;
		image.data[i].events[3] = 2;
	}
	image.pages[2].list.next |= HEAD_FLAG;
	return 0;
}

/* Read the image as a vmcore that lacks the page at @filtered, unless that is 0. */
static struct recording *read_image(u64 filtered)
{
	struct recording *recording = recording_create("test");
	struct symbols *symbols = &recording->kernel_symbols;
	struct kernel kernel = { recording, .nr_cpus = 1 };
	struct text file;

	make_elf(&file, (struct bytes){ (u8 *)&image, sizeof(image) },
		 filtered ? filtered - KERNEL_IMAGE_BASE : sizeof(image), "VMCOREINFO",
		 bytes_of_text(SMALLEST_VMCOREINFO));
	kernel.dump = open_bytes(file.data, file.size);
	recording->memory = dump_virtual(kernel.dump);
	kernel.memory = recording->memory;
	kernel.types = types_from_dwarf(own_dwarf);
	symbols_add(symbols, AT(clocks), 'd', "trace_clocks");
	symbols_add(symbols, AT(instances), 'd', "ftrace_trace_arrays");
	symbols_add(symbols, AT(formats[0]), 'd', "__start___tracepoint_str");
	symbols_add(symbols, AT(formats[4]), 'd', "__stop___tracepoint_str");
	if (image.many[0]) {
		symbols_add(symbols, AT(many), 'd', "__start___trace_bprintk_fmt");
		symbols_add(symbols, AT(long_text), 'd', "__stop___trace_bprintk_fmt");
	}
	kernel_read_instances(&kernel, AT(top));
	kernel_read_strings(&kernel);
	kernel_close(&kernel);
	free(file.data);
	return recording;
}

/*
 * Check the pages that were read, and destroy @recording.  @expected has each page's time, after
 * a '!' if events were lost before it, or a '#' if those were counted.  Every loss must mention
 * @cause; NULL means that there is none.
 */
static void assert_ring(struct recording *recording, const char *expected, const char *cause)
{
	struct text found;

	text_open(&found);
	assert_int_equal(recording->ftrace.buffers.count, 1);
	assert_string_equal(recording->ftrace.buffers.items[0].clock, "mono");
	array_for_each(cpu, &recording->ftrace.buffers.items[0].cpus)
		array_for_each(page, &cpu->pages)
			fprintf(found.file, "%s%" PRIu64,
				page->lost == OVERRUN ? "#" :
				page->lost	      ? "!" :
							"",
				page->time);
	assert_string_equal(text_close(&found), expected);
	assert_int_equal(!recording->losses.count, !cause);
	array_for_each(loss, &recording->losses)
		assert_true(cause && strstr(loss->text, cause));
	free(found.data);
	recording_destroy(recording);
}

static void a_wrapped_ring_starts_at_its_flag(void **state UNUSED)
{
	assert_ring(read_image(0), "#123456", NULL);
}

static void a_partly_read_page_starts_where_the_reader_stopped(void **state UNUSED)
{
	image.data[RING_PAGES] = image.data[0];
	image.pages[RING_PAGES].write = 24;
	image.pages[RING_PAGES].read = 12;
	image.ring.read_stamp = 9;
	assert_ring(read_image(0), "9#123456", NULL);
}

static void a_missing_page_costs_only_itself(void **state UNUSED)
{
	assert_ring(read_image(AT(data[0])), "#123!56", "filtered out");
}

static void an_empty_page_is_not_missed(void **state UNUSED)
{
	assert_ring(read_image(AT(data[RING_PAGES])), "#123456", NULL);
}

static void a_page_with_missing_links_costs_only_itself(void **state UNUSED)
{
	assert_ring(read_image(AT(pages[0])), "#123!56", "filtered out");
}

static void pages_between_two_breaks_are_reached_from_the_old_head(void **state UNUSED)
{
	image.pages[4].list.prev = 0;
	image.pages[5].list.prev = 0;
	image.pages[1].list.prev = AT(pages[1]);
	assert_ring(read_image(0), "#1!34!56", "corrupt");
}

static void a_ring_with_no_flag_ends(void **state UNUSED)
{
	image.pages[2].list.next &= ~HEAD_FLAG;
	assert_ring(read_image(0), "!123456", "broken");
}

static void a_corrupt_page_costs_only_itself(void **state UNUSED)
{
	image.data[4].header.commit = PAGE_BYTES;
	image.data[0].events[0] = 28;
	assert_ring(read_image(0), "#1!3!56", "it is corrupt");
}

static void bad_strings_cost_no_good_one(void **state UNUSED)
{
	struct recording *recording;

	strcpy(image.first, "first");
	strcpy(image.last, "last");
	memcpy(image.formats, (u64[]){ AT(first), 0, 1, AT(last) }, sizeof(image.formats));
	recording = read_image(0);
	assert_int_equal(recording->ftrace.strings.count, 2);
	assert_string_equal(recording->ftrace.strings.items[0].text, "first");
	assert_string_equal(recording->ftrace.strings.items[1].text, "last");
	assert_ring(recording, "#123456", "trace_printk");
}

/* Copying one string for each of 100,000 pointers to it would take 26 GB. */
static void shared_strings_meet_a_limit(void **state UNUSED)
{
	struct recording *recording;

	memset(image.long_text, 'x', sizeof(image.long_text) - 1);
	for (size_t i = 0; i < ARRAY_SIZE(image.many); i++)
		image.many[i] = AT(long_text);
	recording = read_image(0);
	assert_in_range(recording->ftrace.strings.count, 1000, 1100);
	assert_ring(recording, "#123456", "over 256 MiB");
}

static void a_list_that_loops_costs_no_instance(void **state UNUSED)
{
	image.instances.next = AT(top);
	image.top.list = (list_t){ AT(top), AT(instances) };
	assert_ring(read_image(0), "#123456", "its list is broken");
}

/* With any one pointer of a page made bad, no page is invented or read twice. */
static void no_bad_pointer_invents_a_page(void **state)
{
	u64 seed = 1;

	for (int round = 0; round < 150; round++) {
		struct buffer_page *page = &image.pages[next_random(&seed) % RING_PAGES];
		u64 *const words[] = { &page->list.next, &page->list.prev, &page->page };
		const u64 values[] = { 0, 1, UINT64_MAX, AT(ring) + (UINT64_C(1) << 28) };
		struct recording *recording;
		u32 seen = 0;

		make_image(state);
		*words[next_random(&seed) % ARRAY_SIZE(words)] =
			values[next_random(&seed) % ARRAY_SIZE(values)];
		recording = read_image(0);
		array_for_each(found, &recording->ftrace.buffers.items[0].cpus.items[0].pages) {
			assert_in_range(found->time, 1, RING_PAGES);
			assert_false(seen >> found->time & 1);
			seen |= 1 << found->time;
		}
		assert_in_range(__builtin_popcount(seen),
				recording->losses.count ? RING_PAGES - 1 : RING_PAGES, RING_PAGES);
		recording_destroy(recording);
	}
}

static void a_saved_trace_reads_back_and_any_cut_is_a_loss(void **state UNUSED)
{
	struct recording *original, *copy;
	FILE *file = tmpfile();
	struct bytes saved;

	strcpy(image.first, "\"a\"\t\n");
	image.formats[0] = AT(first);
	original = read_image(0);
	dat_save(file, &original->ftrace, original->memory, &original->kernel_symbols);
	fflush(file);
	saved.size = ftell(file);
	saved.data = mmap(NULL, saved.size, PROT_READ, MAP_PRIVATE, fileno(file), 0);

	copy = recording_create("copy");
	dat_load(copy, saved);
	assert_string_equal(copy->ftrace.strings.items[0].text, image.first);
	assert_int_equal(copy->kernel_symbols.table.count, 4);
	assert_ring(copy, "#123456", NULL);
	/* The last 40 bytes follow the id of the last option, and are never read. */
	for (size_t size = 0; size < saved.size - 40; size += 7) {
		copy = recording_create("copy");
		dat_load(copy, bytes_slice(saved, 0, size));
		assert_int_equal(copy->losses.count, 1);
		recording_destroy(copy);
	}
	munmap((void *)saved.data, saved.size);
	fclose(file);
	recording_destroy(original);
}

static void dwarf_has_enumerators_and_says_what_is_not_there(void **state UNUSED)
{
	struct types *types = types_from_dwarf(own_dwarf);
	u64 value = 0;

	assert_true(types->enumerator(types, "THE_NEXT", &value));
	assert_int_equal(value, THE_NEXT);
	assert_false(types_member(types, "trace_array", "clock").exists);
	assert_false(types_member(types, "trace_array", "list.nex").exists);
	assert_true(types_member(types, "ftrace_page_header", "commit").exists);
	types_destroy(types);
}

#define TEST(name) cmocka_unit_test_setup(name, make_image)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_wrapped_ring_starts_at_its_flag),
		TEST(a_partly_read_page_starts_where_the_reader_stopped),
		TEST(a_missing_page_costs_only_itself),
		TEST(an_empty_page_is_not_missed),
		TEST(a_page_with_missing_links_costs_only_itself),
		TEST(pages_between_two_breaks_are_reached_from_the_old_head),
		TEST(a_ring_with_no_flag_ends),
		TEST(a_corrupt_page_costs_only_itself),
		TEST(bad_strings_cost_no_good_one),
		TEST(shared_strings_meet_a_limit),
		TEST(a_list_that_loops_costs_no_instance),
		TEST(no_bad_pointer_invents_a_page),
		TEST(a_saved_trace_reads_back_and_any_cut_is_a_loss),
		TEST(dwarf_has_enumerators_and_says_what_is_not_there),
	};

	own_dwarf = dwarf_begin(open("/proc/self/exe", O_RDONLY), DWARF_C_READ);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
