// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/message.h"
#include "diagnose.h"
#include "perffs.h"
#include "sysfile.h"

bool perffs_is_loaded(void)
{
	return !access("/sys/module/ptsnap", F_OK);
}

bool perffs_is_mounted(void)
{
	struct statfs filesystem;

	return !statfs(PERFFS_PATH, &filesystem) && filesystem.f_type == PERFFS_MAGIC;
}

bool perffs_is_frozen(void)
{
	return sysfile_matches(PARAMETERS_PATH "/frozen", "Y");
}

/*
 * The module lists its memory in /proc/iomem, unless mem_name chose it.  An unset mem_name reads
 * as "(null)".
 */
bool perffs_has_reserved_memory(void)
{
	return sysfile_matches("/proc/iomem", "* : ptsnap") ||
	       sysfile_matches(PARAMETERS_PATH "/mem_name", "[!(]*");
}

int perffs_open(void)
{
	const char *problem;
	int fd;

	/* If the mount fails, diagnose_module() says why. */
	if (!perffs_is_mounted())
		mount("none", PERFFS_PATH, "perffs", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL);
	problem = diagnose_module();
	if (problem) {
		complain("%s", problem);
		exit(STATUS_FAILED);
	}
	fd = open(PERFFS_PATH, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0) {
		complain("cannot open " PERFFS_PATH ": %m; check its permissions");
		exit(STATUS_FAILED);
	}
	return fd;
}

struct ptsnap_status perffs_status(int perffs)
{
	struct ptsnap_status status;

	if (ioctl(perffs, PTSNAP_IOC_STATUS, &status)) {
		complain("the module gives no status: %m; load the one that came with this ptsnap");
		exit(STATUS_FAILED);
	}
	return status;
}

unsigned int perffs_state(int perffs)
{
	int state = ioctl(perffs, PTSNAP_IOC_STATE);

	return state < 0 ? 0 : state;
}

int perffs_open_proof(int pid)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = pid >= 0,
	};

	return (int)syscall(SYS_perf_event_open, &attr, pid, pid < 0 ? sched_getcpu() : -1, -1,
			    PERF_FLAG_FD_CLOEXEC);
}

static bool parse_name(const char *name, struct perffs_file *file)
{
	const char *dash = strchr(name, '-');

	file->is_cpu = starts_with(name, "intel_pt:cpu-");
	if (!dash || (!file->is_cpu && !starts_with(name, "intel_pt:task-")))
		return false;
	file->number = (int)strtol(dash + 1, NULL, 10);
	file->id = strtoull(strrchr(name, ':') + 1, NULL, 16);
	return snprintf(file->name, sizeof(file->name), "%s", name) < (int)sizeof(file->name);
}

struct perffs_list perffs_list(void)
{
	DIR *directory = opendir(PERFFS_PATH);
	struct perffs_list list = {};
	struct perffs_file file;
	struct dirent *entry;
	struct stat info;

	if (!directory)
		return list;
	while ((entry = readdir(directory))) {
		if (!parse_name(entry->d_name, &file) ||
		    fstatat(dirfd(directory), file.name, &info, 0))
			continue;
		file.owner = info.st_uid;
		*array_push(&list.files) = file;
	}
	closedir(directory);
	return list;
}

/* A perffs file has these headers, and then its one note segment. */
struct headers {
	Elf64_Ehdr file;
	Elf64_Phdr notes;
};

/* Closes @fd.  If that is negative, it returns errno. */
static int copy_notes(int fd, FILE *out)
{
	struct headers headers;
	char buffer[1 << 16];
	ssize_t size;

	if (fd < 0)
		return errno;
	if (read(fd, &headers, sizeof(headers)) != sizeof(headers) ||
	    headers.notes.p_offset != sizeof(headers)) {
		close(fd);
		return EPROTO;
	}
	while ((size = read(fd, buffer, sizeof(buffer))) > 0)
		fwrite(buffer, 1, size, out);
	close(fd);
	return size ? EIO : 0;
}

int perffs_copy_notes(int perffs, const char *name, FILE *out)
{
	return copy_notes(openat(perffs, name, O_RDONLY | O_CLOEXEC), out);
}

int perffs_copy_process(int perffs, int pid, FILE *out)
{
	int proof = perffs_open_proof(pid), error;

	if (proof < 0)
		return errno;
	error = copy_notes(ioctl(perffs, PTSNAP_IOC_SNAPSHOT, proof), out);
	close(proof);
	return error;
}
