// SPDX-License-Identifier: GPL-2.0
/*
 * ELF files with more segments than e_phnum can count, through each reader that takes
 * one.  libelf judges that the files are well formed, and what their headers say.
 * The last test is of a table whose note segments overlap.
 */
#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>

#include "base/segments.h"
#include "make_dump.h"
#include "read/core.h"
#include "read/is_dump.h"
#include "read/perf/kcore.h"
#include "read/substitute_kernel.h"

#define LOADS 70000
#define USER_BASE UINT64_C(0x10000000)

/* Each PT_LOAD holds one word: its own index.  Only the last is executable. */
struct layout {
	bool is_32bit;
	u64 address; /* of the first; the others follow with no gap */
	bool is_physical; /* as in a vmcore: p_paddr counts from 0 */
	bool notes_last; /* the notes follow the loads, and so do not show where the table ends */
};

#define PUT(file, type, ...) fwrite(&(type){ __VA_ARGS__ }, sizeof(type), 1, file)
#define PUT_ELF(file, is_32bit, type, ...) \
	((is_32bit) ? PUT(file, Elf32_##type, __VA_ARGS__) : PUT(file, Elf64_##type, __VA_ARGS__))

/* As Linux writes a core: headers, notes, memory, and last the one section header. */
static struct text make_file(struct layout layout)
{
	const bool narrow = layout.is_32bit;
	const u64 table = narrow ? sizeof(Elf32_Ehdr) : sizeof(Elf64_Ehdr);
	const u64 entry_size = narrow ? sizeof(Elf32_Phdr) : sizeof(Elf64_Phdr);
	const u64 body = table + (LOADS + 1) * entry_size;
	const u64 notes_size = 64, loads_size = LOADS * sizeof(u64);
	const u64 notes = body + (layout.notes_last ? loads_size : 0);
	const u64 loads = body + (layout.notes_last ? 0 : notes_size);
	const u64 section = body + notes_size + loads_size;
	struct text text;
	FILE *file = text_open(&text);

	PUT_ELF(file, narrow, Ehdr,
		{ ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, narrow ? ELFCLASS32 : ELFCLASS64, ELFDATA2LSB,
		  EV_CURRENT },
		ET_CORE, narrow ? EM_386 : EM_X86_64, EV_CURRENT, .e_phoff = table,
		.e_shoff = section, .e_phentsize = entry_size, .e_phnum = PN_XNUM,
		.e_shentsize = narrow ? sizeof(Elf32_Shdr) : sizeof(Elf64_Shdr), .e_shnum = 1);
	PUT_ELF(file, narrow, Phdr, PT_NOTE, .p_offset = notes, .p_filesz = notes_size);
	for (u64 i = 0; i < LOADS; i++)
		PUT_ELF(file, narrow, Phdr, PT_LOAD, .p_flags = i == LOADS - 1 ? PF_X : PF_R,
			.p_offset = loads + i * sizeof(i),
			.p_vaddr = layout.address + i * sizeof(i),
			.p_paddr = layout.is_physical ? i * sizeof(i) : 0, .p_filesz = sizeof(i),
			.p_memsz = sizeof(i), .p_align = 1);
	if (!layout.notes_last)
		put_note(file, "VMCOREINFO", SMALLEST_VMCOREINFO, strlen(SMALLEST_VMCOREINFO));
	fseek(file, (long)loads, SEEK_SET);
	for (u64 i = 0; i < LOADS; i++)
		fwrite(&i, sizeof(i), 1, file);
	if (layout.notes_last)
		put_note(file, "VMCOREINFO", SMALLEST_VMCOREINFO, strlen(SMALLEST_VMCOREINFO));
	fseek(file, (long)section, SEEK_SET);
	PUT_ELF(file, narrow, Shdr, .sh_size = 1, .sh_info = LOADS + 1);
	text_close(&text);
	return text;
}

/* Returns a descriptor of the file, less its last @cut bytes. */
static int open_file(struct layout layout, size_t cut)
{
	struct text text = make_file(layout);
	int fd = file_of(text.data, text.size - cut);

	free(text.data);
	return fd;
}

/* Enough to lose the count in the section header, and none of the memory. */
#define CUT_SECTION 32

/* One read runs across two segments, both past those that e_phnum could count. */
static void assert_words(struct memory *memory, u64 base, u64 last)
{
	u64 words[2];

	assert_true(memory_read(memory, base + (last - 1) * sizeof(u64), words, sizeof(words)));
	assert_int_equal(words[0], last - 1);
	assert_int_equal(words[1], last);
}

static void assert_as_libelf_reads(struct layout layout, size_t cut)
{
	int whole = open_file(layout, 0), fd = open_file(layout, cut);
	struct segments segments = segments_read_fd(fd);
	Elf *elf = elf_begin(whole, ELF_C_READ, NULL);
	GElf_Phdr expected;
	size_t count;

	assert_int_equal(elf_getphdrnum(elf, &count), 0);
	assert_int_equal(count, LOADS + 1);
	assert_int_equal(segments.all.count, count);
	for (size_t i = 0; i < count; i++) {
		assert_non_null(gelf_getphdr(elf, (int)i, &expected));
		assert_memory_equal(&segments.all.items[i], &expected, sizeof(expected));
	}
	free(segments.all.items);
	elf_end(elf);
	close(whole);
	close(fd);
}

static void headers_of_both_classes_are_those_that_libelf_reads(void **state UNUSED)
{
	for (int narrow = 0; narrow <= 1; narrow++)
		assert_as_libelf_reads((struct layout){ narrow, USER_BASE, .notes_last = true }, 0);
}

static void a_core_cut_before_its_section_header_keeps_all_its_headers(void **state UNUSED)
{
	for (int narrow = 0; narrow <= 1; narrow++)
		assert_as_libelf_reads((struct layout){ narrow, USER_BASE }, CUT_SECTION);
}

static void a_false_count_does_not_carry_the_table_into_the_notes(void **state UNUSED)
{
	struct text text = make_file((struct layout){ false, USER_BASE });
	struct segments segments;
	int fd;

	memset(text.data + text.size - sizeof(Elf64_Shdr), 0xff, sizeof(Elf64_Shdr));
	fd = file_of(text.data, text.size);
	segments = segments_read_fd(fd);
	assert_int_equal(segments.all.count, LOADS + 1);
	free(segments.all.items);
	free(text.data);
	close(fd);
}

/* Such a core is refused, but only after its memory has been read. */
static void read_core_with_no_trace(struct recording *recording, int fd)
{
	FILE *real_stderr = stderr;
	struct text complaint;
	bool accepted;

	stderr = text_open(&complaint);
	accepted = core_read(recording, fd, &(struct input_options){});
	stderr = real_stderr;
	assert_false(accepted);
	assert_non_null(strstr(text_close(&complaint), "a core with no trace"));
	free(complaint.data);
}

static void a_core_has_the_memory_of_its_last_segment(void **state UNUSED)
{
	for (int variant = 0; variant < 4; variant++) {
		int fd = open_file((struct layout){ variant & 1, USER_BASE },
				   variant & 2 ? CUT_SECTION : 0);
		struct recording *recording = recording_create("test");

		assert_false(core_is_vmcore(fd));
		read_core_with_no_trace(recording, fd);
		assert_int_equal(recording->losses.count, 0);
		assert_words(recording->memory, USER_BASE, LOADS - 1);
		recording_destroy(recording);
		close(fd);
	}
}

static void a_vmcore_has_the_memory_of_its_last_whole_page(void **state UNUSED)
{
	const u64 words_in_page = PAGE_BYTES / sizeof(u64);

	for (int is_cut = 0; is_cut <= 1; is_cut++) {
		int fd = open_file((struct layout){ .is_physical = true, .notes_last = !is_cut },
				   is_cut ? CUT_SECTION : 0);
		struct dump *dump = dump_open("test", fd);

		assert_true(core_is_vmcore(fd));
		assert_non_null(dump);
		assert_words(dump_physical(dump), 0, LOADS / words_in_page * words_in_page - 1);
		close_dump(dump);
		close(fd);
	}
}

static void perfs_kcore_has_the_code_of_its_last_segment(void **state UNUSED)
{
	struct text text = make_file((struct layout){ false, KERNEL_IMAGE_BASE });
	struct recording *recording;
	char directory[] = "/tmp/segments-XXXXXX";
	int parent = open(mkdtemp(directory), O_RDONLY), fd;

	assert_int_equal(mkdirat(parent, "kcore_dir", 0700), 0);
	fd = openat(parent, "kcore_dir/kcore", O_WRONLY | O_CREAT, 0600);
	assert_int_equal(write(fd, text.data, text.size), text.size);
	recording = recording_create(directory);
	kcore_read(recording);
	unlinkat(parent, "kcore_dir/kcore", 0);
	unlinkat(parent, "kcore_dir", AT_REMOVEDIR);
	rmdir(directory);

	assert_words(recording->memory, KERNEL_IMAGE_BASE, LOADS - 1);
	recording_destroy(recording);
	free(text.data);
	close(parent);
	close(fd);
}

static void a_vmlinux_has_the_code_of_its_last_segment(void **state UNUSED)
{
	int fd = open_file((struct layout){ false, KERNEL_IMAGE_BASE }, 0);
	char *path = xasprintf("/proc/self/fd/%d", fd);
	const struct input_options options = { .vmlinux = path };
	struct recording *recording = recording_create("test");
	struct memory *code;
	u64 word;

	recording->machine.kernel_base = KERNEL_IMAGE_BASE + (32 << 20);
	assert_true(substitute_kernel_find(recording, &options, true, &code));
	assert_non_null(code);
	assert_true(memory_read(code, recording->machine.kernel_base, &word, sizeof(word)));
	assert_int_equal(word, LOADS - 1);
	code->destroy(code);
	recording_destroy(recording);
	free(path);
	close(fd);
}

/* A core of @count note segments, of which all but the last cover the same padding. */
static bool is_dump_with_notes(u16 count)
{
	const u64 padding = sizeof(Elf64_Ehdr) + count * sizeof(Elf64_Phdr), size = PAGE_BYTES;
	struct text text;
	FILE *file = text_open(&text);
	bool found;
	int fd;

	PUT(file, Elf64_Ehdr, ELFMAG "\2\1\1", ET_CORE, EM_X86_64, EV_CURRENT,
	    .e_phoff = sizeof(Elf64_Ehdr), .e_phnum = count);
	for (u16 i = 1; i <= count; i++)
		PUT(file, Elf64_Phdr, PT_NOTE, .p_offset = padding + (i == count ? size : 0),
		    .p_filesz = size);
	fprintf(file, "%*s", (int)(2 * size), PTSNAP_NOTE_OWNER);
	text_close(&text);
	fd = file_of(text.data, text.size);
	found = is_dump(fd);
	close(fd);
	free(text.data);
	return found;
}

static void overlapping_notes_are_searched_only_up_to_the_files_size(void **state UNUSED)
{
	assert_true(is_dump_with_notes(2));
	assert_false(is_dump_with_notes(3));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(headers_of_both_classes_are_those_that_libelf_reads),
		cmocka_unit_test(a_core_cut_before_its_section_header_keeps_all_its_headers),
		cmocka_unit_test(a_false_count_does_not_carry_the_table_into_the_notes),
		cmocka_unit_test(a_core_has_the_memory_of_its_last_segment),
		cmocka_unit_test(a_vmcore_has_the_memory_of_its_last_whole_page),
		cmocka_unit_test(perfs_kcore_has_the_code_of_its_last_segment),
		cmocka_unit_test(a_vmlinux_has_the_code_of_its_last_segment),
		cmocka_unit_test(overlapping_notes_are_searched_only_up_to_the_files_size),
	};

	elf_version(EV_CURRENT);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
