// SPDX-License-Identifier: GPL-2.0
/*
 * The instance's live buffer is swapped with its snapshot buffer, which we then read.  Reading
 * consumes events, but the live buffer goes on recording.
 */
#include <errno.h>
#include <sys/file.h>
#include <tracefs.h>
#include <unistd.h>

#include "base/message.h"
#include "binary/symbol_list.h"
#include "format/dat_save.h"
#include "ftrace_snapshot.h"
#include "instance.h"

/* What can be written to tracefs's "snapshot" file. */
#define SNAPSHOT_FREE "0"
#define SNAPSHOT_SWAP "1"
#define SNAPSHOT_CLEAR "2"

struct ftrace_snapshot {
	struct tracefs_instance *instance;
	int lock; /* flock()ed, since another ptsnap's swap would take our events back */
	struct ftrace ftrace;
};

static bool write_command(struct ftrace_snapshot *snapshot, const char *what)
{
	return tracefs_instance_file_write(snapshot->instance, "snapshot", what) > 0;
}

/* The snapshot buffer becomes the live one, so it is cleared first. */
static bool swap(struct ftrace_snapshot *snapshot)
{
	snapshot->lock = tracefs_instance_file_open(snapshot->instance, "trace_clock",
						    O_RDONLY | O_CLOEXEC);
	return !flock(snapshot->lock, LOCK_EX) && write_command(snapshot, SNAPSHOT_CLEAR) &&
	       write_command(snapshot, SNAPSHOT_SWAP);
}

/* Tasks' names are read right after the swap, since ftrace keeps only the latest few. */
static void read_names(struct ftrace_snapshot *snapshot)
{
	char *text = tracefs_instance_file_read(NULL, "saved_cmdlines", NULL);

	ftrace_add_names(&snapshot->ftrace, text);
	free(text);
}

struct ftrace_snapshot *ftrace_snapshot_begin(void)
{
	struct ftrace_snapshot *snapshot = xzalloc(sizeof(*snapshot));

	snapshot->instance = tracefs_instance_alloc(NULL, INSTANCE_NAME);
	snapshot->lock = -1;
	if (snapshot->instance && swap(snapshot)) {
		read_names(snapshot);
		return snapshot;
	}
	complain("cannot take a snapshot of the ftrace instance " INSTANCE_NAME ": %m; %s",
		 errno == ENOENT ? "the kernel needs CONFIG_TRACER_SNAPSHOT" :
		 errno == EBUSY	 ? "turn off the tracer or reader that is using it" :
				   "it takes root, and memory for a second buffer");
	ftrace_snapshot_end(snapshot);
	return NULL;
}

void ftrace_snapshot_end(struct ftrace_snapshot *snapshot)
{
	if (!snapshot)
		return;
	if (snapshot->lock >= 0) {
		write_command(snapshot, SNAPSHOT_FREE);
		close(snapshot->lock);
	}
	tracefs_instance_free(snapshot->instance);
	ftrace_release(&snapshot->ftrace);
	free(snapshot);
}

/* Append a CPU's pages to the buffer's storage, and add their size to @used. */
static bool read_cpu(struct ftrace_snapshot *snapshot, struct ftrace_buffer *buffer, u32 cpu,
		     size_t *used)
{
	char *name = xasprintf("per_cpu/cpu%u/snapshot_raw", cpu);
	int fd = tracefs_instance_file_open(snapshot->instance, name, O_RDONLY | O_NONBLOCK);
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

static bool read_buffer(struct ftrace_snapshot *snapshot)
{
	char *clock = tracefs_get_clock(snapshot->instance);
	long count = sysconf(_SC_NPROCESSORS_CONF);
	struct ftrace_buffer *buffer;
	long long kilobytes;
	bool whole = true;
	size_t used = 0;

	if (tracefs_instance_file_read_number(snapshot->instance, "buffer_subbuf_size_kb",
					      &kilobytes))
		kilobytes = PAGE_BYTES >> 10;
	buffer = ftrace_add_buffer(&snapshot->ftrace, "", clock ?: "local", kilobytes << 10);
	for (u32 cpu = 0; cpu < count; cpu++)
		whole &= read_cpu(snapshot, buffer, cpu, &used);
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

	/* libtracefs lists only the systems that can be turned on, and "ftrace" cannot. */
	read_system(ftrace, "ftrace");
	for (char **system = systems; system && *system; system++)
		if (strcmp(*system, "ftrace") != 0)
			read_system(ftrace, *system);
	ftrace_add_strings(ftrace, strings);
	if (kallsyms) {
		symbol_list_parse(symbols, kallsyms, true);
		fclose(kallsyms);
	}
	tracefs_list_free(systems);
	free(strings);
}

bool ftrace_snapshot_save(struct ftrace_snapshot *snapshot, FILE *file)
{
	struct symbols symbols = {};
	bool whole = read_buffer(snapshot);

	if (!whole)
		complain("cannot read all of the snapshot of the ftrace instance " INSTANCE_NAME
			 ": %m");
	read_tables(&snapshot->ftrace, &symbols);
	if (!symbols.table.count) {
		complain(
			"the kernel hides its symbols, so addresses will have no names; set kernel.kptr_restrict to 1");
		whole = false;
	}
	dat_save(file, &snapshot->ftrace, NULL, &symbols);
	symbols_release(&symbols);
	return whole;
}
