// SPDX-License-Identifier: GPL-2.0
/* Telling what kind of file an input is, and handing it to the reader for that kind. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"
#include "binary/locate.h"
#include "format/dat_v7.h"
#include "read/container/container.h"
#include "read/core.h"
#include "read/input.h"
#include "read/perf/perf_read.h"
#include "read/unpack.h"
#include "read/vmcore.h"

#define MAGIC(text) text, sizeof(text) - 1

int input_open(struct recording *recording, const char *path)
{
	int copy, fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
	struct stat info;

	if (fd < 0 || fstat(fd, &info)) {
		complain("%s: %m; check its name and permissions", recording->name);
		return -1;
	}
	recording->is_public = S_ISREG(info.st_mode) && (info.st_mode & S_IROTH);
	/* A perffs file has a size of 0 until it is read, so it is copied like a pipe. */
	if (S_ISREG(info.st_mode) && info.st_size && !is_compressed(fd))
		return fd;
	if (S_ISREG(info.st_mode) || S_ISFIFO(info.st_mode) || S_ISSOCK(info.st_mode)) {
		copy = unpack(recording, fd, info.st_size);
	} else {
		complain("%s: a %s, not a dump; give a core or a vmcore", recording->name,
			 S_ISDIR(info.st_mode) ? "directory" : "device");
		copy = -1;
	}
	close(fd);
	return copy;
}

static bool is_x86_core(const char *name, const Elf64_Ehdr *header, size_t size)
{
	if (size < sizeof(*header))
		complain("%s: cut short inside its ELF header; get a whole copy", name);
	else if (header->e_ident[EI_DATA] != ELFDATA2LSB ||
		 (header->e_machine != EM_X86_64 && header->e_machine != EM_386))
		complain(
			"%s: an ELF file for another architecture (%s); ptconvert reads dumps from x86 only",
			name, elf_architecture(header));
	else if (header->e_type != ET_CORE)
		complain("%s: a program or library, not a dump; give the core that it left", name);
	else
		return true;
	return false;
}

static bool read_by_kind(struct recording *recording, int fd, const struct input_options *options)
{
	Elf64_Ehdr start = {};
	ssize_t size = pread(fd, &start, sizeof(start), 0);
	struct stat info;

	if (size <= 0) {
		complain("%s: %s; give a core or a vmcore", recording->name,
			 size ? strerror(errno) : "an empty file, not a dump");
		return false;
	}
	if (!fstat(fd, &info))
		recording_set_budget(recording, info.st_size);
	if (!memcmp(&start, ELFMAG, SELFMAG))
		return is_x86_core(recording->name, &start, size) &&
		       (core_is_vmcore(fd) ? vmcore_read(recording, fd, options) :
					     core_read(recording, fd, options));
	if (!memcmp(&start, MAGIC(KDUMP_MAGIC)) || !memcmp(&start, MAGIC(FLATTENED_MAGIC)))
		return vmcore_read(recording, fd, options);
	if (perf_is_data(&start, size))
		return perf_read(recording, fd);

	if (!memcmp(&start, MAGIC(DAT_MAGIC)))
		complain("%s: a trace.dat file already; read it with 'trace-cmd report'",
			 recording->name);
	else
		complain("%s: not a dump; give a core, a vmcore, a file from perffs or perf.data",
			 recording->name);
	return false;
}

static bool add_given_binaries(struct binaries *binaries, const struct input_options *options)
{
	binaries->sysroot = options->sysroot;
	array_for_each(file, &options->elf_files)
		if (!binaries_add_elf_option(binaries, *file))
			return false;
	binaries->vmlinux = options->vmlinux ? binaries_add_file(binaries, options->vmlinux) : NULL;
	return true;
}

/* If the traces were lost, the kernel's log alone is still worth converting. */
static bool has_content(const struct recording *recording)
{
	return recording_has_trace(recording) || ftrace_has_events(&recording->ftrace) ||
	       (recording->losses.count && recording->log.lines.count);
}

struct recording *input_read(const char *path, const struct input_options *options)
{
	struct recording *recording = recording_create(strcmp(path, "-") ? path : "standard input");
	char *copy = perf_data_in(path) ?: xstrdup(path);
	int fd = input_open(recording, copy);
	bool found;

	recording->binaries.dump_directory = xstrdup(dirname(copy));
	free(copy);
	found = fd >= 0 && add_given_binaries(&recording->binaries, options) &&
		read_by_kind(recording, fd, options);
	if (fd >= 0)
		close(fd);

	if (found) {
		known_ids_override(&options->known_build_ids, recording);
		recording_finish(recording);
		if (has_content(recording))
			return recording;
	}
	recording_print_losses(recording);
	if (found)
		complain("%s: %s", recording->name,
			 recording->losses.count ?
				 "no trace can be read from it, for the reasons above" :
				 "it was recorded, but ran no traced instruction");
	recording_destroy(recording);
	return NULL;
}
