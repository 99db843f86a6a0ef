// SPDX-License-Identifier: GPL-2.0
/*
 * The instance's live buffer is swapped with its snapshot buffer, which we then read.  Reading
 * consumes events, but the live buffer goes on recording.  A persistent instance has no snapshot
 * buffer, so its live one is read.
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
#include "persistent.h"
#include "unsaved_events.h"

/* What can be written to tracefs's "snapshot" file. */
#define SNAPSHOT_FREE "0"
#define SNAPSHOT_SWAP "1"
#define SNAPSHOT_CLEAR "2"

struct ftrace_snapshot {
	struct tracefs_instance *instance;
	int lock; /* flock()ed, since another ptsnap's swap would take our events back */
	bool is_live; /* there is no snapshot buffer */
	char *clock;
	u32 page_size;
	struct unsaved_events unsaved;
};

static bool write_command(struct ftrace_snapshot *snapshot, const char *what)
{
	return tracefs_instance_file_write(snapshot->instance, "snapshot", what) > 0;
}

/* Reading a live buffer makes events too, so stop after as many pages as it holds. */
static u64 count_pages(const struct ftrace_snapshot *snapshot, u32 cpu)
{
	char *name = xasprintf("per_cpu/cpu%u/buffer_size_kb", cpu);
	long long kilobytes = 0;

	tracefs_instance_file_read_number(snapshot->instance, name, &kilobytes);
	free(name);
	/* The size leaves out the pages' headers, and the page that a reader has. */
	return (kilobytes << 10) / (snapshot->page_size - sizeof(struct ftrace_page_header)) + 2;
}

/* Take a CPU's pages out of the buffer.  @page has room for one. */
static bool drain_cpu(struct ftrace_snapshot *snapshot, u32 cpu, u8 *page)
{
	char *name = xasprintf("per_cpu/cpu%u/%s_raw", cpu,
			       snapshot->is_live ? "trace_pipe" : "snapshot");
	int fd = tracefs_instance_file_open(snapshot->instance, name, O_RDONLY | O_NONBLOCK);
	u64 left = snapshot->is_live ? count_pages(snapshot, cpu) : UINT64_MAX;
	ssize_t size = 0;
	bool whole;

	free(name);
	if (fd < 0)
		return errno == ENOENT || errno == ENODEV;
	while (left-- && (size = read(fd, page, snapshot->page_size)) > 0) {
		memset(page + size, 0, snapshot->page_size - size);
		unsaved_add(&snapshot->unsaved, cpu, (struct bytes){ page, snapshot->page_size });
	}
	whole = size >= 0 || errno == EAGAIN;
	close(fd);
	return whole;
}

static bool drain(struct ftrace_snapshot *snapshot)
{
	long count = sysconf(_SC_NPROCESSORS_CONF);
	u8 *page = xzalloc(snapshot->page_size);
	bool whole = true;

	for (u32 cpu = 0; cpu < count; cpu++)
		whole &= drain_cpu(snapshot, cpu, page);
	free(page);
	return whole;
}

static void open_unsaved(struct ftrace_snapshot *snapshot)
{
	long long kilobytes;
	char *settings;

	if (tracefs_instance_file_read_number(snapshot->instance, "buffer_subbuf_size_kb",
					      &kilobytes))
		kilobytes = getpagesize() >> 10;
	snapshot->page_size = kilobytes << 10;
	snapshot->clock = tracefs_get_clock(snapshot->instance) ?: xstrdup("local");
	settings = xasprintf("%s %u", snapshot->clock, snapshot->page_size);
	unsaved_open(&snapshot->unsaved, settings);
	free(settings);
}

/*
 * The snapshot buffer becomes the live one, so it is emptied first.  It has events if an earlier
 * ptsnap was killed before it had read them.
 */
static bool swap(struct ftrace_snapshot *snapshot)
{
	snapshot->lock = tracefs_instance_file_open(snapshot->instance, "trace_clock",
						    O_RDONLY | O_CLOEXEC);
	if (flock(snapshot->lock, LOCK_EX))
		return false;
	open_unsaved(snapshot);
	if (snapshot->is_live)
		return true;
	drain(snapshot);
	return write_command(snapshot, SNAPSHOT_CLEAR) && write_command(snapshot, SNAPSHOT_SWAP);
}

/* Tasks' names are read right after the swap, since ftrace keeps only the latest few. */
static void read_names(struct ftrace_snapshot *snapshot)
{
	char *text = tracefs_instance_file_read(NULL, "saved_cmdlines", NULL);

	unsaved_add(&snapshot->unsaved, UNSAVED_NAMES, bytes_of_text(text));
	free(text);
}

/* Returns whether the copy in /run has all that was read. */
static bool destroy(struct ftrace_snapshot *snapshot)
{
	bool is_kept = unsaved_close(&snapshot->unsaved);

	if (snapshot->lock >= 0) {
		if (!snapshot->is_live)
			write_command(snapshot, SNAPSHOT_FREE);
		close(snapshot->lock);
	}
	tracefs_instance_free(snapshot->instance);
	free(snapshot->clock);
	free(snapshot);
	return is_kept;
}

struct ftrace_snapshot *ftrace_snapshot_begin(void)
{
	struct ftrace_snapshot *snapshot = xzalloc(sizeof(*snapshot));

	snapshot->instance = tracefs_instance_alloc(NULL, INSTANCE_NAME);
	snapshot->lock = snapshot->unsaved.fd = -1;
	snapshot->is_live = snapshot->instance && persistent_is(snapshot->instance);
	if (snapshot->is_live && persistent_refuses(snapshot->instance, "take a snapshot")) {
		destroy(snapshot);
		return NULL;
	}
	if (snapshot->instance && swap(snapshot)) {
		read_names(snapshot);
		return snapshot;
	}
	complain("cannot take a snapshot of the ftrace instance " INSTANCE_NAME ": %m; %s",
		 errno == ENOENT ? "the kernel needs CONFIG_TRACER_SNAPSHOT" :
		 errno == EBUSY	 ? "turn off the tracer or reader that is using it" :
				   "it takes root, and memory for a second buffer");
	destroy(snapshot);
	return NULL;
}

void ftrace_snapshot_end(struct ftrace_snapshot *snapshot, bool is_saved)
{
	if (!snapshot)
		return;
	if (is_saved)
		unsaved_forget();
	else if (!snapshot->is_live)
		drain(snapshot);
	if (destroy(snapshot) && !is_saved)
		complain("ftrace's events are kept, and the next snapshot will have them");
	else if (!is_saved)
		complain("/run has no room to keep all of ftrace's events for the next snapshot");
}

/* Put each CPU's pages together in the buffer's storage, in the order in which they were read. */
static bool add_pages(const struct ftrace_snapshot *snapshot, struct ftrace *ftrace)
{
	struct ftrace_buffer *buffer = ftrace_add_buffer(ftrace, "", snapshot->clock,
							 snapshot->page_size);
	long count = sysconf(_SC_NPROCESSORS_CONF);
	size_t used = 0, start;
	bool whole = true;

	buffer->storage = xzalloc(snapshot->unsaved.pieces.count * snapshot->page_size);
	for (u32 cpu = 0; cpu < count; cpu++) {
		start = used;
		array_for_each(piece, &snapshot->unsaved.pieces) {
			if ((*piece)->cpu != cpu)
				continue;
			memcpy(buffer->storage + used, (*piece)->data, snapshot->page_size);
			used += snapshot->page_size;
		}
		whole &= ftrace_add_pages(buffer, cpu, start, used);
	}
	return whole;
}

/* The newest names go first, since a tid's first name is the one that is kept. */
static void add_names(const struct unsaved_events *unsaved, struct ftrace *ftrace)
{
	for (size_t i = unsaved->pieces.count; i--;)
		if (unsaved->pieces.items[i]->cpu == UNSAVED_NAMES)
			ftrace_add_names(ftrace, (char *)unsaved->pieces.items[i]->data);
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
	struct ftrace ftrace = {};
	bool whole = drain(snapshot);

	whole &= add_pages(snapshot, &ftrace);
	if (!whole)
		complain("cannot read all of the snapshot of the ftrace instance " INSTANCE_NAME
			 ": %m");
	add_names(&snapshot->unsaved, &ftrace);
	read_tables(&ftrace, &symbols);
	if (!symbols.table.count) {
		complain(
			"the kernel hides its symbols, so addresses will have no names; set kernel.kptr_restrict to 1");
		whole = false;
	}
	dat_save(file, &ftrace, NULL, &symbols);
	symbols_release(&symbols);
	ftrace_release(&ftrace);
	return whole;
}
