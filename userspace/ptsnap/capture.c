// SPDX-License-Identifier: GPL-2.0
/* Reading our ftrace instance through its snapshot buffer, which only we consume. */
#include <errno.h>
#include <sys/file.h>
#include <tracefs.h>
#include <unistd.h>

#include "base/message.h"
#include "binary/symbol_list.h"
#include "capture.h"
#include "format/dat_save.h"
#include "instance.h"

#define SNAPSHOT_FREE "0"
#define SNAPSHOT_SWAP "1"
#define SNAPSHOT_CLEAR "2"

struct capture {
	struct tracefs_instance *instance;
	int lock; /* since a second swap would hand our events back */
	struct ftrace ftrace;
};

static bool command(struct capture *capture, const char *what)
{
	return tracefs_instance_file_write(capture->instance, "snapshot", what) > 0;
}

/* The spare becomes the live buffer, so it must be empty. */
static bool swap(struct capture *capture)
{
	capture->lock = tracefs_instance_file_open(capture->instance, "trace_clock",
						   O_RDONLY | O_CLOEXEC);
	return !flock(capture->lock, LOCK_EX) && command(capture, SNAPSHOT_CLEAR) &&
	       command(capture, SNAPSHOT_SWAP);
}

/* Names are read at once, since ftrace keeps only the latest few. */
static void read_names(struct capture *capture)
{
	char *text = tracefs_instance_file_read(NULL, "saved_cmdlines", NULL);

	ftrace_add_names(&capture->ftrace, text);
	free(text);
}

struct capture *capture_begin(void)
{
	struct capture *capture = xzalloc(sizeof(*capture));

	capture->instance = tracefs_instance_alloc(NULL, INSTANCE_NAME);
	capture->lock = -1;
	if (capture->instance && swap(capture)) {
		read_names(capture);
		return capture;
	}
	complain("cannot take a snapshot of the ftrace instance " INSTANCE_NAME ": %m; %s",
		 errno == ENOENT ? "the kernel needs CONFIG_TRACER_SNAPSHOT" :
		 errno == EBUSY	 ? "turn off the tracer or reader that is using it" :
				   "it takes root, and memory for a second buffer");
	capture_end(capture);
	return NULL;
}

void capture_end(struct capture *capture)
{
	if (!capture)
		return;
	if (capture->lock >= 0) {
		command(capture, SNAPSHOT_FREE);
		close(capture->lock);
	}
	tracefs_instance_free(capture->instance);
	ftrace_release(&capture->ftrace);
	free(capture);
}

/* Appends to the buffer's storage, of which @used bytes are. */
static bool read_cpu(struct capture *capture, struct ftrace_buffer *buffer, u32 cpu, size_t *used)
{
	char *name = xasprintf("per_cpu/cpu%u/snapshot_raw", cpu);
	int fd = tracefs_instance_file_open(capture->instance, name, O_RDONLY | O_NONBLOCK);
	size_t start = *used;
	ssize_t size;
	bool whole;

	free(name);
	if (fd < 0)
		return errno == ENOENT || errno == ENODEV;
	do {
		buffer->storage = must(realloc(buffer->storage, *used + buffer->page_size));
		memset(buffer->storage + *used, 0, buffer->page_size);
		size = read(fd, buffer->storage + *used, buffer->page_size);
		*used += size > 0 ? buffer->page_size : 0;
	} while (size > 0);
	whole = !size || errno == EAGAIN;
	close(fd);
	return ftrace_add_pages(buffer, cpu, start, *used) && whole;
}

static bool read_buffer(struct capture *capture)
{
	char *clock = tracefs_get_clock(capture->instance);
	long count = sysconf(_SC_NPROCESSORS_CONF);
	struct ftrace_buffer *buffer;
	long long kilobytes;
	bool whole = true;
	size_t used = 0;

	if (tracefs_instance_file_read_number(capture->instance, "buffer_subbuf_size_kb",
					      &kilobytes))
		kilobytes = PAGE_BYTES >> 10;
	buffer = ftrace_add_buffer(&capture->ftrace, "", clock ?: "local", kilobytes << 10);
	for (u32 cpu = 0; cpu < count; cpu++)
		whole &= read_cpu(capture, buffer, cpu, &used);
	free(clock);
	return whole;
}

static void read_system(struct ftrace *ftrace, const char *system)
{
	char **events = tracefs_system_events(NULL, system);

	for (char **event = events; event && *event; event++) {
		char *text = tracefs_event_file_read(NULL, system, *event, "format", NULL);

		if (text)
			ftrace_add_format(ftrace, system, text);
		free(text);
	}
	tracefs_list_free(events);
}

static void read_tables(struct ftrace *ftrace, struct symbols *symbols)
{
	char *strings = tracefs_instance_file_read(NULL, "printk_formats", NULL);
	char **systems = tracefs_event_systems(NULL);
	FILE *kallsyms = fopen("/proc/kallsyms", "re");

	/* libtracefs lists only the systems that can be turned on. */
	read_system(ftrace, "ftrace");
	for (char **system = systems; system && *system; system++)
		if (strcmp(*system, "ftrace") != 0)
			read_system(ftrace, *system);
	ftrace_add_strings(ftrace, strings);
	if (kallsyms) {
		symbols_parse(symbols, kallsyms, true);
		fclose(kallsyms);
	}
	tracefs_list_free(systems);
	free(strings);
}

bool capture_save(struct capture *capture, FILE *file)
{
	struct symbols symbols = {};
	bool whole = read_buffer(capture);

	if (!whole)
		complain("cannot read all of the snapshot of the ftrace instance " INSTANCE_NAME
			 ": %m");
	read_tables(&capture->ftrace, &symbols);
	if (!symbols.table.count) {
		complain(
			"the kernel hides its symbols, so addresses will have no names; set kernel.kptr_restrict to 1");
		whole = false;
	}
	ftracedat_save(file, &capture->ftrace, NULL, &symbols);
	symbols_release(&symbols);
	return whole;
}
