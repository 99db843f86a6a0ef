// SPDX-License-Identifier: GPL-2.0
/* Compressed DWARF, in a copy of this program.  The judge is libdw, inflating it unaided. */
#include <fcntl.h>
#include <gelf.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "binary/debuginfo.h"
#include "binary/locate.h"
#include "read/kernel/vmlinux.h"
#include "unit.h"

static char path[32];

/* The state is objcopy's option. */
static int make_compressed_copy(void **state)
{
	char self[32], *command[] = { "objcopy", *state, self, path, NULL };
	int status = -1;
	pid_t child;

	snprintf(self, sizeof(self), "/proc/%d/exe", getpid());
	snprintf(path, sizeof(path), "/tmp/debuginfo-XXXXXX");
	close(mkstemp(path));
	if (!posix_spawnp(&child, command[0], NULL, NULL, command, environ))
		waitpid(child, &status, 0);
	return status;
}

static int remove_copy(void **state UNUSED)
{
	return unlink(path);
}

static GElf_Shdr header_of(Elf *elf, const char *name)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	assert_int_equal(elf_getshdrstrndx(elf, &names), 0);
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header))
		if (!strcmp(elf_strptr(elf, names, header.sh_name), name))
			return header;
	fail_msg("there is no section %s", name);
	return (GElf_Shdr){};
}

/* The name of each unit, and every row of its line table.  The caller frees it. */
static char *list_lines(Dwarf *dwarf)
{
	Dwarf_CU *next = NULL;
	struct text text;
	Dwarf_Die unit;

	text_open(&text);
	while (!dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit, NULL)) {
		Dwarf_Lines *lines = NULL;
		size_t count = 0;

		fprintf(text.file, "%s\n", dwarf_diename(&unit));
		dwarf_getsrclines(&unit, &lines, &count);
		for (size_t i = 0; i < count; i++) {
			Dwarf_Line *line = dwarf_onesrcline(lines, i);
			Dwarf_Addr address;
			int number;

			dwarf_lineaddr(line, &address);
			dwarf_lineno(line, &number);
			fprintf(text.file, "%" PRIx64 " %s:%d\n", address,
				dwarf_linesrc(line, NULL, NULL), number);
		}
	}
	return text_close(&text);
}

/* Both list @expected, and the binary's own sections stay as its file has them. */
static void assert_same_as_libdw(const char *expected)
{
	struct binaries binaries = {};
	struct binary *binary = binaries_add_file(&binaries, path);
	int fd = open(path, O_RDONLY);
	Dwarf *dwarf = dwarf_begin(fd, DWARF_C_READ);
	char *theirs = list_lines(dwarf), *ours;

	binary_prepare_dwarf(binary);
	ours = list_lines(binary_dwarf(&binaries, binary));
	assert_non_null(strstr(theirs, expected));
	assert_int_equal(strcmp(ours, theirs), 0);
	assert_true(header_of(binary->elf, ".debug_info").sh_flags & SHF_COMPRESSED);
	free(ours);
	free(theirs);
	dwarf_end(dwarf);
	close(fd);
	binaries_release(&binaries);
}

static void inflated_dwarf_has_the_lines_that_libdw_finds(void **state UNUSED)
{
	assert_same_as_libdw("unit/debuginfo.c:");
}

static void a_corrupt_section_does_not_cost_the_others(void **state UNUSED)
{
	int fd = open(path, O_RDWR);
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	GElf_Shdr lines = header_of(elf, ".debug_line");

	assert_true(lines.sh_flags & SHF_COMPRESSED);
	assert_int_equal(pwrite(fd, "junk", 4, (off_t)(lines.sh_offset + sizeof(Elf64_Chdr))), 4);
	elf_end(elf);
	close(fd);
	assert_same_as_libdw("unit/debuginfo.c\n");
}

static void a_kernel_has_its_types_in_zstd(void **state UNUSED)
{
	struct binaries binaries = {};
	struct types *types;

	binaries.vmlinux = binaries_add_file(&binaries, path);
	assert_true(header_of(binaries.vmlinux->elf, ".debug_info").sh_flags & SHF_COMPRESSED);
	types = vmlinux_read_types(&binaries, path);
	assert_non_null(types);
	assert_int_equal(types_member(types, "binary", "elf").offset, offsetof(struct binary, elf));
	types_destroy(types);
	binaries_release(&binaries);
}

#define WITH_COPY(test, method)                                                           \
	cmocka_unit_test_prestate_setup_teardown(test, make_compressed_copy, remove_copy, \
						 "--compress-debug-sections=" method)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_COPY(inflated_dwarf_has_the_lines_that_libdw_finds, "zlib"),
		WITH_COPY(a_corrupt_section_does_not_cost_the_others, "zlib"),
		WITH_COPY(a_kernel_has_its_types_in_zstd, "zstd"),
	};

	elf_version(EV_CURRENT);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
