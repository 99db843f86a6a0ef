// SPDX-License-Identifier: GPL-2.0
/* misuse CASE: make one bad request of the module, and print the error's name. */
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <linux/ptsnap.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *wanted;

static int is(const char *name)
{
	return !strcmp(wanted, name);
}

static int open_event(pid_t pid)
{
	FILE *file = fopen("/sys/bus/event_source/devices/intel_pt/type", "r");
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.disabled = !is("enabled"),
		.inherit = is("inherited"),
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	char type[16];
	int fd;

	if (!file || !fgets(type, sizeof(type), file))
		exit(1);
	fclose(file);
	if (!is("not-pt"))
		attr.type = strtoul(type, NULL, 10);
	fd = (int)syscall(SYS_perf_event_open, &attr, pid, -1, -1, 0);
	if (fd < 0)
		exit(1);
	return fd;
}

/* An event on a child that then exits, or runs the setuid program @path. */
static int open_stale_event(const char *path)
{
	int fd, go[2], done[2];
	pid_t child;
	char byte;

	if (pipe(go) || pipe2(done, O_CLOEXEC))
		exit(1);
	child = fork();
	if (!child) {
		close(go[1]);
		if (read(go[0], &byte, 1) == 0 && path)
			execl(path, path, "idle", "0", NULL);
		_exit(0);
	}
	fd = open_event(child);
	close(go[1]);
	close(done[1]);
	if (read(done[0], &byte, 1) != 0)
		exit(1);
	if (!path)
		wait(NULL);
	return fd;
}

int main(int argc, char **argv)
{
	int perffs = open("/sys/kernel/perf", O_RDONLY | O_DIRECTORY);
	struct ptsnap_detach request = {};

	wanted = argc > 1 ? argv[1] : "";
	if (is("not-perf"))
		request.fd = perffs;
	else
		request.fd = is("stale") ? open_stale_event(argv[2]) : open_event(0);
	request.pages = is("odd-size") ? 3 : 4;
	request.flags = is("unknown-flag") ? 1U << 31 : 0;
	if (is("mapped") && mmap(NULL, 4096, PROT_READ, MAP_SHARED, request.fd, 0) == MAP_FAILED)
		return 1;
	if (is("twice") && ioctl(perffs, PTSNAP_IOC_DETACH, &request))
		return 1;
	if (is("filtered")) {
		char filter[300];

		snprintf(filter, sizeof(filter), "filter 0/4096@%s", argv[0]);
		if (ioctl(request.fd, PERF_EVENT_IOC_SET_FILTER, filter))
			return 1;
	}

	if (ioctl(perffs, PTSNAP_IOC_DETACH, is("bad-pointer") ? NULL : &request))
		puts(strerrorname_np(errno));
	else
		puts("OK");
	return 0;
}
