// SPDX-License-Identifier: GPL-2.0
/*
 * Opening the files that a trace ran through.  PT records only which way each branch went,
 * so decoding with the wrong code gives a plausible but false path.  A file whose build-id
 * differs from the recorded one is therefore refused.
 */
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "binary/debuginfo.h"
#include "binary/elfsymbols.h"
#include "binary/locate.h"
#include "binary/search_path.h"

/* The state of a search for one file. */
struct attempt {
	struct build_id id; /* the one wanted; any file will do if it is unknown */
	char *refused; /* the first path that exists but is another file */
	char *path; /* of the file that was accepted, which is open as @elf and @fd */
	Elf *elf;
	int fd;
};

static bool is_wanted(Elf *elf, const struct build_id *wanted)
{
	struct build_id id = build_id_of_elf(elf);

	return elf_kind(elf) == ELF_K_ELF && (!wanted->size || build_id_matches(&id, wanted));
}

static bool has_section(Elf *elf, const char *name, u32 type)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return false;
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header))
		if (header.sh_type == type &&
		    !strcmp(elf_strptr(elf, names, header.sh_name) ?: "", name))
			return true;
	return false;
}

static void drop_file(struct attempt *attempt)
{
	elf_end(attempt->elf);
	close(attempt->fd);
	attempt->elf = NULL;
}

/* Open @path in @attempt, if it is an ELF file with the wanted build-id. */
static bool try_file(struct attempt *attempt, const char *path)
{
	attempt->fd = file_open_regular(path);
	if (attempt->fd < 0)
		return false;
	elf_version(EV_CURRENT);
	attempt->elf = elf_begin(attempt->fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	if (is_wanted(attempt->elf, &attempt->id))
		return true;
	attempt->refused = attempt->refused ?: xstrdup(path);
	drop_file(attempt);
	return false;
}

static bool accept_unless(struct attempt *attempt, const char *path, bool useless)
{
	if (useless)
		drop_file(attempt);
	else
		attempt->path = xstrdup(path);
	return !useless;
}

/* A separate debug file has the right build-id too, but holds no code. */
static bool try_code(void *context, const char *path)
{
	struct attempt *attempt = context;

	return try_file(attempt, path) &&
	       accept_unless(attempt, path, has_section(attempt->elf, ".text", SHT_NOBITS));
}

static bool try_debug_file(void *context, const char *path)
{
	struct attempt *attempt = context;

	return try_file(attempt, path) &&
	       accept_unless(attempt, path,
			     !has_section(attempt->elf, ".symtab", SHT_SYMTAB) &&
				     !has_section(attempt->elf, ".debug_str", SHT_PROGBITS));
}

static void set_elf(struct binary *binary, Elf *elf)
{
	binary->elf = elf;
	binary->contents.data = (const u8 *)elf_rawfile(elf, &binary->contents.size);
}

/* The file is mapped, so its descriptor can be closed.  A recording may name thousands. */
static Elf *keep_file(const struct attempt *attempt)
{
	elf_cntl(attempt->elf, ELF_C_FDDONE);
	close(attempt->fd);
	return attempt->elf;
}

static void set_found_file(struct binary *binary, const struct attempt *attempt)
{
	set_elf(binary, keep_file(attempt));
	binary->found_path = attempt->path;
}

static bool search_vdsos(const struct binaries *binaries, struct binary *binary)
{
	elf_version(EV_CURRENT);
	array_for_each(vdso, &binaries->vdsos) {
		Elf *elf = elf_memory((char *)vdso->data, vdso->size);

		if (is_wanted(elf, &binary->id)) {
			set_elf(binary, elf);
			return true;
		}
		elf_end(elf);
	}
	return false;
}

static char *describe_problem(const struct binary *binary, const char *refused)
{
	char id[BUILD_ID_TEXT_SIZE];
	struct text text;
	FILE *file = text_open(&text);

	fputs(binary->path, file);
	if (binary->id.size)
		fprintf(file, " (build-id %s)", build_id_text(&binary->id, id));
	fputs(" was not found", file);
	if (refused)
		fprintf(file, ", and %s is a different file", refused);
	if (binary->path[0] == '/')
		fputs("; give --sysroot a directory that has it, or --elf the file", file);
	return text_close(&text);
}

bool binary_load(const struct binaries *binaries, struct binary *binary)
{
	struct attempt attempt = { binary->id };

	if (binary->searched)
		return binary->elf;
	binary->searched = true;
	if (!strcmp(binary->path, VDSO_NAME) && search_vdsos(binaries, binary))
		return true;
	if (search_path_find_binary(binaries, binary, try_code, &attempt))
		set_found_file(binary, &attempt);
	else
		binary->problem = describe_problem(binary, attempt.refused);
	free(attempt.refused);
	return binary->elf;
}

static void find_debug_file(const struct binaries *binaries, struct binary *binary)
{
	struct attempt attempt = { build_id_of_elf(binary->elf) };
	GElf_Word sum;

	if (attempt.id.size && !has_section(binary->elf, ".debug_info", SHT_PROGBITS) &&
	    search_path_find_debug_file(binaries, binary, &attempt.id,
					dwelf_elf_gnu_debuglink(binary->elf, &sum), try_debug_file,
					&attempt)) {
		binary->debug_elf = keep_file(&attempt);
		binary->debug_path = attempt.path;
	}
	free(attempt.refused);
}

const struct symbols *binary_symbols(const struct binaries *binaries, struct binary *binary)
{
	if (!binary->symbols_read) {
		find_debug_file(binaries, binary);
		if (binaries->wants_lines)
			binary_prepare_dwarf(binary);
		elf_read_symbols(binary);
	}
	binary->symbols_read = true;
	return &binary->symbols;
}

static void place_binary(struct binaries *binaries, struct binary *binary, u64 base)
{
	u64 bias = base - elf_first_address(binary->elf);
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
			*array_push(&binaries->placed) = (struct mapping){
				.start = segment.p_vaddr + bias,
				.end = segment.p_vaddr + bias + segment.p_filesz,
				.offset = segment.p_offset,
				.binary = binary,
			};
}

/* Cut ":BASE" off @argument and parse it, unless the whole of @argument names a file. */
static bool split_base(char *argument, u64 *base)
{
	char *end, *colon = strrchr(argument, ':');

	if (!colon || !colon[1] || !access(argument, F_OK))
		return false;
	*base = strtoull(colon + 1, &end, 0);
	if (!*end)
		*colon = '\0';
	return !*end;
}

struct binary *binaries_add_file(struct binaries *binaries, const char *path)
{
	struct attempt attempt = {};
	struct binary *binary;

	if (!try_file(&attempt, path)) {
		free(attempt.refused);
		return NULL;
	}
	binary = xzalloc(sizeof(*binary));
	*binary = (struct binary){ .path = xstrdup(path),
				   .id = build_id_of_elf(attempt.elf),
				   .searched = true };
	attempt.path = xstrdup(path);
	set_found_file(binary, &attempt);
	*array_push(&binaries->given) = binary;
	return binary;
}

bool binaries_add_elf_option(struct binaries *binaries, const char *argument)
{
	char *path = xstrdup(argument);
	struct binary *binary;
	bool has_base;
	u64 base;

	has_base = split_base(path, &base);
	binary = binaries_add_file(binaries, path);
	if (!binary)
		complain("%s: %s; give --elf a program or a library", path,
			 access(path, R_OK) ? strerror(errno) : "not an ELF file");
	else if (has_base)
		place_binary(binaries, binary, base);
	free(path);
	return binary;
}
