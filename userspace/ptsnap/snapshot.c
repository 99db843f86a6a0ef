// SPDX-License-Identifier: GPL-2.0
/* ptsnap snapshot: the notes of several perffs files, joined in one file. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/message.h"
#include "base/outfile.h"
#include "command.h"
#include "perffs.h"

/* A perffs file is these, and then its one note segment. */
struct headers {
	Elf64_Ehdr file;
	Elf64_Phdr notes;
};

static bool is_wanted(const struct perffs_file *file, int pid)
{
	char path[64];

	if (file->is_cpu || !pid)
		return file->is_cpu && !pid;
	snprintf(path, sizeof(path), "/proc/%d/task/%d", pid, file->number);
	return !access(path, F_OK);
}

/* Returns 0 or an errno.  @joined is zero before the first file. */
static int append(int perffs, const char *name, struct headers *joined, FILE *out)
{
	int fd = openat(perffs, name, O_RDONLY | O_CLOEXEC);
	struct headers headers;
	char buffer[1 << 16];
	ssize_t size;

	if (fd < 0)
		return errno;
	if (read(fd, &headers, sizeof(headers)) != sizeof(headers) ||
	    lseek(fd, (off_t)headers.notes.p_offset, SEEK_SET) < 0) {
		close(fd);
		return EPROTO;
	}
	headers.notes.p_offset = sizeof(headers);
	headers.notes.p_filesz = joined->notes.p_filesz;
	*joined = headers;
	while ((size = read(fd, buffer, sizeof(buffer))) > 0)
		joined->notes.p_filesz += fwrite(buffer, 1, size, out);
	close(fd);
	return size ? EIO : 0;
}

static bool save(int perffs, int pid, FILE *out)
{
	struct perffs_list list = perffs_list();
	struct headers joined = {};
	int error = 0;

	fwrite(&joined, sizeof(joined), 1, out);
	array_for_each(file, &list.files) {
		error = is_wanted(file, pid) ? append(perffs, file->name, &joined, out) : 0;
		/* The thread has exited since it was listed. */
		if (error == ENOENT)
			error = 0;
		if (error) {
			complain("cannot read " PERFFS_PATH
				 "/%s: %s; only its creator and root may",
				 file->name, strerror(error));
			break;
		}
	}
	free(list.files.items);
	if (error)
		return false;

	if (!joined.notes.p_filesz) {
		if (pid)
			complain("process %d is not recorded; run 'ptsnap record -p %d' first", pid,
				 pid);
		else
			complain("no CPU is recorded; run 'ptsnap record -a' first");
		return false;
	}
	/* Not rewind(), which would forget a write that failed. */
	if (!fseek(out, 0, SEEK_SET))
		fwrite(&joined, sizeof(joined), 1, out);
	return true;
}

int command_snapshot(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "pid", required_argument, NULL, 'p' },
		{ "all", no_argument, NULL, 'a' },
		{},
	};
	const char *path = "ptsnap.snapshot";
	int option, perffs, pid = 0, targets = 0;
	struct outfile out;

	while ((option = next_option(argc, argv, ":o:p:a", options)) != -1) {
		if (option == 'o')
			path = optarg;
		else if (option == 'p')
			pid = parse_pid(optarg);
		targets += option != 'o';
	}
	if (targets + argc - optind != 1)
		usage_error("snapshot takes either one process id or -a");
	if (optind < argc)
		pid = parse_pid(argv[optind]);

	perffs = perffs_open();
	if (!outfile_open(&out, path, 0600))
		return STATUS_FAILED;
	if (!save(perffs, pid, out.file)) {
		outfile_discard(&out);
		return STATUS_FAILED;
	}
	return outfile_commit(&out) ? STATUS_WHOLE : STATUS_FAILED;
}
