// SPDX-License-Identifier: GPL-2.0
/* Vmcore containers and compressed input, in states that no real dumper produces on demand. */
#include <endian.h>
#include <snappy-c.h>
#include <sys/stat.h>
#include <zstd.h>

#include "make_dump.h"
#include "read/unpack.h"

#define PAGES 4
#define DESCRIPTORS (4 * PAGE_BYTES)

struct descriptor {
	u64 offset;
	u32 size, flags;
	u64 unused;
};

static u8 memory[PAGES][PAGE_BYTES];

static int fill_memory(void **state UNUSED)
{
	u64 seed = 1;

	for (size_t i = 0; i < sizeof(memory); i++)
		memory[i / PAGE_BYTES][i % PAGE_BYTES] = 1 + next_random(&seed) % 4;
	return 0;
}

static void put_at(FILE *file, long offset, u64 value, size_t size)
{
	fseek(file, offset, SEEK_SET);
	fwrite(&value, size, 1, file);
}

/* Make a kdump file: page 0 is compressed with snappy, 1 is filtered out, and 2 and 3 are plain. */
static void make_kdump(struct text *out)
{
	char packed[2 * PAGE_BYTES];
	size_t size = sizeof(packed);
	FILE *file = text_open(out);
	const u64 data = DESCRIPTORS + 3 * sizeof(struct descriptor);

	snappy_compress((char *)memory[0], PAGE_BYTES, packed, &size);
	fputs("KDUMP   ", file);
	put_at(file, 428, PAGE_BYTES, 4);
	put_at(file, 432, 1, 4);
	put_at(file, 436, 2, 4);
	put_at(file, PAGE_BYTES + 48, PAGE_BYTES + 128, 8);
	put_at(file, PAGE_BYTES + 56, 128, 8);
	fseek(file, PAGE_BYTES + 128, SEEK_SET);
	put_note(file, "VMCOREINFO", SMALLEST_VMCOREINFO, strlen(SMALLEST_VMCOREINFO));
	put_at(file, 2 * PAGE_BYTES, 0xf, 1);
	put_at(file, 3 * PAGE_BYTES, 0xd, 1);
	fseek(file, DESCRIPTORS, SEEK_SET);
	fwrite((struct descriptor[]){ { data, size, 4 },
				      { data + size, PAGE_BYTES },
				      { data + size + PAGE_BYTES, PAGE_BYTES } },
	       sizeof(struct descriptor), 3, file);
	fwrite(packed, 1, size, file);
	fwrite(memory[2], PAGE_BYTES, 2, file);
	text_close(out);
}

/* Each of @expected is NULL if that page must be readable, or else part of why it is not. */
static void assert_dump(struct dump *dump, const char *const expected[PAGES + 1])
{
	u8 page[PAGE_BYTES];

	for (size_t i = 0; i <= PAGES; i++) {
		assert_int_equal(memory_read(dump_physical(dump), i * PAGE_BYTES, page, PAGE_BYTES),
				 !expected[i]);
		if (expected[i])
			assert_non_null(strstr(dump_failure_reason(dump), expected[i]));
		else
			assert_memory_equal(page, memory[i], PAGE_BYTES);
	}
}

/* Check the pages three ways: with no prefetch, during a prefetch, and after one. */
static void assert_pages(const char *data, size_t size, const char *const expected[PAGES + 1])
{
	u64 addresses[PAGES + 1];

	for (size_t i = 0; i <= PAGES; i++)
		addresses[i] = KERNEL_IMAGE_BASE + i * PAGE_BYTES;
	for (int prefetches = 0; prefetches <= 2; prefetches++) {
		struct dump *dump = open_bytes(data, size);

		assert_non_null(dump);
		for (int i = 0; i < prefetches; i++)
			memory_prefetch(dump_virtual(dump), addresses, i ? 0 : PAGES + 1);
		assert_dump(dump, expected);
		close_dump(dump);
	}
}

#define ASSERT_PAGES(data, size, ...) \
	assert_pages(data, size, (const char *const[]){ __VA_ARGS__, "kernel's memory" })

static void snappy_is_read_and_a_filtered_page_is_not_zeros(void **state UNUSED)
{
	struct text file;

	make_kdump(&file);
	ASSERT_PAGES(file.data, file.size, NULL, "filtered", NULL, NULL);
	free(file.data);
}

static void a_page_that_is_cut_off_is_not_zeros(void **state UNUSED)
{
	struct text file;

	make_kdump(&file);
	ASSERT_PAGES(file.data, file.size - 1, NULL, "filtered", NULL, "cut short");
	free(file.data);
	make_elf(&file, (struct bytes){ memory[0], sizeof(memory) }, PAGE_BYTES, "VMCOREINFO",
		 bytes_of_text(SMALLEST_VMCOREINFO));
	ASSERT_PAGES(file.data, file.size - 1, NULL, "filtered", NULL, "cut short");
	free(file.data);
}

static void a_corrupt_descriptor_costs_one_page(void **state UNUSED)
{
	struct descriptor *descriptors;
	struct text file;

	make_kdump(&file);
	descriptors = (struct descriptor *)(file.data + DESCRIPTORS);
	descriptors[0].size = 2 * PAGE_BYTES;
	descriptors[1].flags = 1;
	ASSERT_PAGES(file.data, file.size, "file is corrupt", "filtered", "file is corrupt", NULL);
	free(file.data);
}

static void put_record(FILE *file, u64 offset, u64 size, const char *data)
{
	const u64 header[] = { htobe64(offset), htobe64(size) };

	fwrite(header, sizeof(header), 1, file);
	if (data)
		fwrite(data, 1, size, file);
}

static void flattened_records_come_in_any_order(void **state UNUSED)
{
	struct text file, flat;

	make_kdump(&file);
	fputs("makedumpfile", text_open(&flat));
	fseek(flat.file, PAGE_BYTES, SEEK_SET);
	/* This garbage is overwritten by a later record, which must win. */
	put_record(flat.file, 0, 100, (char *)memory[0]);
	for (size_t start = file.size / 100 * 100;; start -= 100) {
		put_record(flat.file, start, min_u64(100, file.size - start), file.data + start);
		if (!start)
			break;
	}
	put_record(flat.file, UINT64_MAX, UINT64_MAX, NULL);
	text_close(&flat);
	ASSERT_PAGES(flat.data, flat.size, NULL, "filtered", NULL, NULL);
	free(file.data);
	free(flat.data);
}

/* Put a kernel at @physical: its release at the start, and its vmcoreinfo note a page later. */
static void put_kernel(u8 *image, u64 physical, const char *release)
{
	FILE *note = fmemopen(image + physical + PAGE_BYTES, PAGE_BYTES, "w");
	char *text = xasprintf("OSRELEASE=%s\nSYMBOL(init_uts_ns)=%" PRIx64
			       "\nSYMBOL(_stext)=%" PRIx64 "\nNUMBER(phys_base)=%" PRIu64 "\n",
			       release, KERNEL_IMAGE_BASE, KERNEL_IMAGE_BASE, physical);

	memcpy(image + physical, release, strlen(release) + 1);
	put_note(note, "VMCOREINFO", text, strlen(text));
	fclose(note);
	free(text);
}

static void the_scan_finds_the_kernel_that_was_running(void **state UNUSED)
{
	static u64 image[12][PAGE_BYTES / sizeof(u64)];
	u64 registers[55] = { [52] = 8 * PAGE_BYTES };
	struct dump *dump;
	struct text file;

	put_kernel((u8 *)image, 0, "earlier boot");
	put_kernel((u8 *)image, 2 * PAGE_BYTES, "running");
	put_kernel((u8 *)image, 4 * PAGE_BYTES, "another boot");
	image[8][511] = 9 * PAGE_BYTES | 1;
	image[9][510] = 10 * PAGE_BYTES | 1;
	image[10][0] = 11 * PAGE_BYTES | 1;
	image[11][0] = 2 * PAGE_BYTES | 1;
	make_elf(&file, (struct bytes){ (u8 *)image, sizeof(image) }, sizeof(image), "QEMU",
		 (struct bytes){ (u8 *)registers, sizeof(registers) });
	dump = open_bytes(file.data, file.size);
	assert_non_null(dump);
	assert_memory_equal(dump_info_text(dump, "OSRELEASE").data, "running\n", 8);
	close_dump(dump);
	free(file.data);
}

static void an_unpacked_core_takes_room_only_for_its_data(void **state UNUSED)
{
	const size_t size = 32 << 20, room = 1 << 20;
	struct recording *recording = recording_create("test");
	u8 *core = xzalloc(size), *packed = xzalloc(room), *copy;
	struct stat info;
	int input, output;

	for (size_t at = 5; at < size; at += room)
		core[at] = 1;
	input = file_of(packed, ZSTD_compress(packed, room, core, size, 1));
	lseek(input, 0, SEEK_SET);
	output = unpack(recording, input);
	assert_int_equal(fstat(output, &info), 0);
	assert_int_equal(info.st_size, size);
	assert_in_range(info.st_blocks * 512, 0, room);
	copy = mmap(NULL, size, PROT_READ, MAP_PRIVATE, output, 0);
	assert_int_equal(memcmp(copy, core, size), 0);
	munmap(copy, size);
	close(input);
	close(output);
	free(core);
	free(packed);
	recording_destroy(recording);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(snappy_is_read_and_a_filtered_page_is_not_zeros),
		cmocka_unit_test(a_page_that_is_cut_off_is_not_zeros),
		cmocka_unit_test(a_corrupt_descriptor_costs_one_page),
		cmocka_unit_test(flattened_records_come_in_any_order),
		cmocka_unit_test(the_scan_finds_the_kernel_that_was_running),
		cmocka_unit_test(an_unpacked_core_takes_room_only_for_its_data),
	};

	return cmocka_run_group_tests(tests, fill_memory, NULL);
}
