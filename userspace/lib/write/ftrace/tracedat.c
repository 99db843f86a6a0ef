// SPDX-License-Identifier: GPL-2.0
/* This file chooses what goes into trace.dat; format/ knows how that is laid out. */
#include "base/file.h"
#include "base/message.h"
#include "base/outfile.h"
#include "format/dat_save.h"
#include "format/ftrace_tables.h"
#include "recording/clock.h"
#include "recording/previous_boot.h"
#include "write/common/log_events.h"
#include "write/ftrace/function_graph.h"
#include "write/ftrace/tracedat.h"

#define PT_INSTANCE "pt"

/* PT's calls go on the clock of ftrace's events, if PT's time can be converted to that. */
static const char *choose_clock(const struct recording *recording)
{
	const char *clock = ftrace_main_clock(&recording->ftrace);

	if (!recording->clock.mult)
		return "x86-tsc";
	if (clock_is_known(clock))
		return clock;
	complain(
		"%s: ftrace's clock is '%s', on which PT cannot be placed; its calls are on 'local'",
		recording->name, clock);
	return "local";
}

/*
 * Write ftrace's buffers, and then PT's calls as an instance; or as the top buffer, if the
 * recording has no buffers.  Returns the top buffer's clock.
 */
static const char *write_buffers(struct datfile *dat, struct recording *recording, u64 limit,
				 struct graph_names *names)
{
	const struct ftrace *ftrace = &recording->ftrace;
	const char *top_clock = NULL, *clock;
	char *name;

	log_events_add(recording);
	if (ftrace->buffers.count || !recording_has_trace(recording))
		top_clock = dat_save_buffers(dat, ftrace, recording->memory);
	if (!recording_has_trace(recording))
		return top_clock;

	name = top_clock ? ftrace_unused_name(ftrace, PT_INSTANCE) : xstrdup("");
	clock = choose_clock(recording);
	dat_begin_buffer(dat, PAGE_BYTES);
	function_graph_write(dat, recording, clock, limit, names);
	dat_end_buffer(dat, name, clock);
	free(name);
	return top_clock ?: clock;
}

static void list_tasks(FILE *file, const struct recording *recording,
		       const struct graph_names *names)
{
	struct set listed = {};

	ftrace_tables_saved_cmdlines(file, &recording->ftrace, &listed);
	array_for_each(stream, &recording->streams)
		ftrace_tables_add_task(file, &listed, (*stream)->info.tid, (*stream)->comm);

	/* Name only the tasks in the graph: others would change how the kernel's events print. */
	for (size_t i = recording->tasks.count; i--;) {
		const struct task_name *task = &recording->tasks.items[i];

		if (set_has(&names->tids, task->tid))
			ftrace_tables_add_task(file, &listed, task->tid, task->name);
	}
	set_release(&listed);
}

/* Write the buffers and the tables.  Returns the top buffer's clock. */
static const char *write_contents(struct datfile *dat, struct recording *recording, u64 limit)
{
	struct graph_names names = {};
	struct text symbols, tasks;
	/* The buffers come first, since decoding finds what the tables must name. */
	const char *clock = write_buffers(dat, recording, limit, &names);

	ftrace_tables_kallsyms(text_open(&symbols), &recording->kernel_symbols);
	ftrace_tables_kallsyms(symbols.file, &names.functions);
	list_tasks(text_open(&tasks), recording, &names);
	dat_save_tables(dat, &recording->ftrace, &symbols, &tasks);
	symbols_release(&names.functions);
	set_release(&names.tids);
	return clock;
}

/* Version 6 has its tables before its buffers, so it is rewritten from a draft. */
static bool write_old_version(struct recording *recording, FILE *file, u64 limit)
{
	FILE *draft = fdopen(scratch_open(), "w+");
	struct datfile dat;
	bool whole = draft;

	if (draft) {
		dat_begin(&dat, draft, DAT_OLD_VERSION);
		whole = dat_rewrite_as_old(&dat, write_contents(&dat, recording, limit), file);
		dat_release(&dat);
	}
	if (!whole)
		complain("cannot draft trace.dat in %s: %m; set TMPDIR to a place with room",
			 scratch_directory());
	if (draft)
		fclose(draft);
	return whole;
}

static bool write_file(struct recording *recording, struct output *output, const char *name,
		       u64 limit, u32 version)
{
	struct datfile dat;
	struct outfile out;

	if (!outfile_open(&out, output, name))
		return false;
	if (version == DAT_VERSION) {
		dat_begin(&dat, out.file, version);
		dat_end(&dat, write_contents(&dat, recording, limit));
		dat_release(&dat);
	} else if (!write_old_version(recording, out.file, limit)) {
		outfile_discard(&out);
		return false;
	}
	return outfile_commit(&out);
}

bool tracedat_write(struct recording *recording, struct output *output, u64 limit, u32 version)
{
	return write_file(recording, output, output->name, limit, version);
}

bool tracedat_write_previous_boot(struct recording *recording, struct output *output, u32 version)
{
	if (recording->previous_boot && output->stream)
		recording_miss(
			recording,
			"the events of another boot are left out, since they need a file of their own; give -o a directory");
	return !recording->previous_boot || output->stream ||
	       write_file(recording->previous_boot, output, PREVIOUS_BOOT_FILE, 0, version);
}
