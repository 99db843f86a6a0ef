// SPDX-License-Identifier: GPL-2.0
/* Telling what a file is, and handing it to its reader. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"
#include "input/core.h"
#include "input/input.h"
#include "input/vmcore.h"

#define MAGIC(text) text, sizeof(text) - 1

/* Files that hold a dump, or are often taken for one. */
static const struct {
	const char *magic;
	size_t size;
	const char *advice;
} unreadable[] = {
	{ MAGIC("makedumpfile\0"),
	  "a flattened kdump file; reassemble it first: makedumpfile -R vmcore < FILE" },
	{ MAGIC("\x1f\x8b"), "compressed with gzip; run: zcat FILE | ptconvert -" },
	{ MAGIC("\xfd\x37zXZ"), "compressed with xz; run: xzcat FILE | ptconvert -" },
	{ MAGIC("\x28\xb5\x2f\xfd"), "compressed with zstd; run: zstdcat FILE | ptconvert -" },
	{ MAGIC("\x04\x22\x4d\x18"), "compressed with lz4; run: lz4cat FILE | ptconvert -" },
	{ MAGIC("BZh"), "compressed with bzip2; run: bzcat FILE | ptconvert -" },
	{ MAGIC("PERFILE2"), "a perf.data file, not a dump; read it with 'perf script'" },
	{ MAGIC("\x17\x08\x44tracing"),
	  "a trace.dat file already; read it with 'trace-cmd report'" },
};

static bool is_zero(const u8 *data, size_t size)
{
	return !data[0] && !memcmp(data, data + 1, size - 1);
}

/* The readers seek and map, so a pipe goes to a file, with its holes restored. */
static int spool(const char *name, int input)
{
	const char *directory = getenv("TMPDIR") ?: access("/var/tmp", W_OK) ? "/tmp" : "/var/tmp";
	char *path = xasprintf("%s/ptconvert-XXXXXX", directory);
	int fd = mkostemp(path, O_CLOEXEC);
	ssize_t size = -1;
	u8 buffer[1 << 16];
	off_t offset = 0;

	if (fd >= 0 && !unlink(path)) {
		while ((size = read(input, buffer, sizeof(buffer))) > 0) {
			/* What a short write means. */
			errno = ENOSPC;
			if (!is_zero(buffer, size) && pwrite(fd, buffer, size, offset) != size)
				break;
			offset += size;
		}
	}
	free(path);
	if (!size && !ftruncate(fd, offset))
		return fd;
	complain("%s: cannot copy it to %s: %m; set TMPDIR to a place with room", name, directory);
	if (fd >= 0)
		close(fd);
	return -1;
}

static int open_input(const char *path, const char *name, bool *is_public)
{
	int spooled, fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
	struct stat info;

	if (fd < 0 || fstat(fd, &info)) {
		complain("%s: %m; check its name and permissions", name);
		return -1;
	}
	*is_public = S_ISREG(info.st_mode) && (info.st_mode & S_IROTH);
	/* A perffs file does not know its size until it is read. */
	if (S_ISREG(info.st_mode) && info.st_size)
		return fd;
	if (S_ISREG(info.st_mode) || S_ISFIFO(info.st_mode) || S_ISSOCK(info.st_mode)) {
		spooled = spool(name, fd);
	} else {
		complain("%s: a %s, not a dump; give a core or a vmcore", name,
			 S_ISDIR(info.st_mode) ? "directory" : "device");
		spooled = -1;
	}
	close(fd);
	return spooled;
}

static bool read_elf(struct recording *recording, int fd, const Elf64_Ehdr *header, size_t size)
{
	const char *problem = NULL;

	if (size < sizeof(*header))
		problem = "cut short inside its ELF header; get a whole copy";
	else if (header->e_ident[EI_DATA] != ELFDATA2LSB ||
		 (header->e_machine != EM_X86_64 && header->e_machine != EM_386))
		problem =
			"an ELF file for another architecture; ptconvert reads dumps from x86 only";
	else if (header->e_type != ET_CORE)
		problem = "a program or library, not a dump; give the core that it left";
	if (problem) {
		complain("%s: %s", recording->name, problem);
		return false;
	}
	return core_is_vmcore(fd) ? vmcore_read(recording, fd) : core_read(recording, fd);
}

static bool read_by_kind(struct recording *recording, int fd)
{
	Elf64_Ehdr start = {};
	ssize_t size = pread(fd, &start, sizeof(start), 0);

	if (size <= 0) {
		complain("%s: %s; give a core or a vmcore", recording->name,
			 size ? strerror(errno) : "an empty file, not a dump");
		return false;
	}
	if (!memcmp(&start, ELFMAG, SELFMAG))
		return read_elf(recording, fd, &start, size);
	if (!memcmp(&start, MAGIC("KDUMP   ")))
		return vmcore_read(recording, fd);

	for (size_t i = 0; i < ARRAY_SIZE(unreadable); i++) {
		if (!memcmp(&start, unreadable[i].magic, unreadable[i].size)) {
			complain("%s: %s", recording->name, unreadable[i].advice);
			return false;
		}
	}
	complain("%s: not a dump; give a core, a vmcore or a file from perffs", recording->name);
	return false;
}

static void explain_no_trace(const struct recording *recording)
{
	const struct ptsnap_machine *machine = &recording->machine;
	const char *advice;

	recording_print_losses(recording);
	if (recording->losses.count)
		advice = "no trace can be read from it, for the reasons above";
	else if (recording->streams.count)
		advice = "it was recorded, but ran no traced instruction";
	else if (!machine->note.size)
		advice =
			"a vmcore with no trace: ftrace was idle, and ptsnap was not loaded; before the next crash, run 'modprobe ptsnap cpus=all'";
	else if (machine->flags & PTSNAP_MACHINE_HAS_PT)
		advice =
			"a vmcore with no trace: ftrace was idle, and ptsnap was recording nothing; before the next crash, run 'ptsnap record -a'";
	else
		advice =
			"a vmcore with no trace: the processor had no PT, and ftrace was idle; before the next crash, run 'trace-cmd start -e sched'";
	complain("%s: %s", recording->name, advice);
}

struct recording *input_read(const char *path, const struct input_options *options)
{
	struct recording *recording = recording_create(strcmp(path, "-") ? path : "standard input");
	int fd = open_input(path, recording->name, &recording->is_public);
	char *copy = xstrdup(path);
	bool found;

	recording->binaries.sysroot = options->sysroot;
	recording->binaries.dump_directory = xstrdup(dirname(copy));
	free(copy);
	found = fd >= 0 && read_by_kind(recording, fd);
	if (fd >= 0)
		close(fd);

	if (found) {
		recording_finish(recording);
		if (recording_has_trace(recording) || ftrace_has_events(&recording->ftrace))
			return recording;
		explain_no_trace(recording);
	}
	recording_destroy(recording);
	return NULL;
}
