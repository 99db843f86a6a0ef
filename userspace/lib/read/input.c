// SPDX-License-Identifier: GPL-2.0
/* Telling what kind of file an input is, and handing it to the reader for that kind. */
#include <elf.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"
#include "binary/locate.h"
#include "read/choose.h"
#include "read/container/container.h"
#include "read/core.h"
#include "read/input.h"
#include "read/is_dump.h"
#include "read/other_kinds.h"
#include "read/perf/perf_read.h"
#include "read/perf_map.h"
#include "read/unpack.h"
#include "read/vmcore.h"
#include "recording/handlers.h"

int input_open(struct recording *recording, const char *path)
{
	int plain, fd = unpack_open(recording, path, recording->name);

	if (fd < 0)
		return -1;
	plain = unpack(recording, fd);
	close(fd);
	return plain;
}

/* Another architecture's kernel may have left a vmcore, but its processes have no PT. */
static bool is_readable_core(const char *name, const Elf64_Ehdr *header, size_t size,
			     bool is_vmcore)
{
	if (is_vmcore && elf_may_be_mislabelled(header))
		return true;
	if (size < sizeof(*header))
		complain("%s: cut short inside its ELF header; get a whole copy", name);
	else if (!elf_arch(header) ||
		 (elf_arch(header) != &arch_x86 && !(is_vmcore && header->e_type == ET_CORE)))
		complain(
			"%s: an ELF file for another architecture (%s); ptconvert reads cores from x86, and vmcores from " ARCH_NAMES,
			name, elf_architecture(header));
	else if (header->e_type != ET_CORE)
		complain("%s: a program or library, not a dump; give the core that it left", name);
	else
		return true;
	return false;
}

/* @fds has the @count parts of a split vmcore, or one file of any kind. */
static bool read_by_kind(struct recording *recording, const int *fds, size_t count,
			 const struct input_options *options)
{
	Elf64_Ehdr start = {};
	ssize_t size = pread(fds[0], &start, sizeof(start), 0);

	if (size <= 0) {
		complain("%s: %s; give a core or a vmcore", recording->name,
			 size ? strerror(errno) : "an empty file, not a dump");
		return false;
	}
	if (HAS_MAGIC(BYTES_OF(start), 0, ELFMAG)) {
		bool is_vmcore = core_is_vmcore(fds[0]);

		return is_readable_core(recording->name, &start, size, is_vmcore) &&
		       (is_vmcore ? vmcore_read(recording, fds, count, options) :
				    core_read(recording, fds[0], options));
	}
	if (HAS_MAGIC(BYTES_OF(start), 0, KDUMP_MAGIC) ||
	    HAS_MAGIC(BYTES_OF(start), 0, FLATTENED_MAGIC))
		return vmcore_read(recording, fds, count, options);
	if (perf_is_data(&start, size))
		return perf_read(recording, fds[0]);
	complain("%s: %s", recording->name, other_kind_of_file(fds[0]));
	return false;
}

static bool read_chosen(struct recording *recording, const struct search *chosen,
			const struct input_options *options)
{
	int fds[SEARCH_MAX_DUMPS] = {};
	size_t count = 0;
	struct stat info;
	u64 size = 0;

	array_for_each(dump, &chosen->found) {
		fds[count++] = dump->fd;
		size += fstat(dump->fd, &info) ? 0 : info.st_size;
	}
	recording_set_budget(recording, size);
	return read_by_kind(recording, fds, count, options);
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
	       recording->previous_boot || (recording->losses.count && recording->log.lines.count);
}

struct recording *input_read(const char *path, const struct input_options *options)
{
	struct recording *recording = recording_create(strcmp(path, "-") ? path : "standard input");
	char *data = perf_data_in(path);
	struct search chosen;
	bool found = choose_dump(recording, data && path_is_dump(data) ? data : path, &chosen) &&
		     add_given_binaries(&recording->binaries, options) &&
		     read_chosen(recording, &chosen, options);

	search_release(&chosen);
	free(data);
	if (found) {
		known_ids_override(&options->known_build_ids, recording);
		recording_finish(recording);
		found = perf_map_load(recording, options->perf_map);
	}
	if (found && has_content(recording)) {
		handlers_check(recording);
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
