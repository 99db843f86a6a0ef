/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ftrace half of a recording: the pages of each ring buffer, and the tables that give
 * its events their formats, strings and task names.
 */
#ifndef PTSNAP_RECORDING_FTRACE_H
#define PTSNAP_RECORDING_FTRACE_H

#include "base/alloc.h"
#include "base/bytes.h"

/* A page of a ring buffer starts with a timestamp and a commit word. */
struct ftrace_page_header {
	u64 time;
	u64 commit;
};

#define FTRACE_COMMIT_LOST (UINT64_C(1) << 31) /* events were lost before this page */
#define FTRACE_COMMIT_LOST_COUNT (UINT64_C(1) << 30) /* their count follows the data */
#define FTRACE_COMMIT_SIZE (FTRACE_COMMIT_LOST_COUNT - 1)

/* Limits on what an untrusted dump can make us allocate */
#define FTRACE_MAX_PAGE_SIZE (PAGE_BYTES << 10)
#define FTRACE_MAX_BUFFERS 1024

/* The largest CONFIG_NR_CPUS that x86 allows */
#define MAX_CPUS 8192

/* The kernel's TASK_COMM_LEN, and a NUL in case an untrusted name fills it */
#define COMM_SIZE 17

/* An event's header has 5 bits of type or length, and 27 of time since the last event. */
#define FTRACE_TYPE_BITS 5
#define FTRACE_TYPE_MAX_SHORT 28

/* The start of every event, as its format has it */
#define FTRACE_COMMON_FIELDS                                                           \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"         \
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"         \
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n" \
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n"

#define FTRACE_NO_EVENT UINT32_MAX
#define FTRACE_LOST_UNCOUNTED UINT64_MAX

/* The unread events of one page.  They stay in the dump until they are written out. */
struct ftrace_page {
	u64 address; /* of the first event; an offset, if the buffer has storage */
	u32 size; /* 0 if it is unchecked, or its check found no events */
	bool is_inherited; /* this boot did not write it; only for the reader of a vmcore */
	bool is_unchecked; /* see struct page_checker */
	u64 time; /* to which the first event's time delta is added */
	u64 lost; /* how many events were lost before these, or FTRACE_LOST_UNCOUNTED */
};

struct ftrace_cpu {
	u32 cpu;
	ARRAY(struct ftrace_page) pages; /* oldest first */
};

/*
 * To check a page, its reader must unpack it.  So for a command that begins by writing every
 * page, the check is left until then.  A CPU's first page is always checked.
 */
struct page_checker {
	/* Fill in @cpu's page @index, and note any loss.  @scratch has @page_size bytes. */
	void (*check)(struct page_checker *checker, const struct ftrace_cpu *cpu, size_t index,
		      u8 *scratch, u32 page_size);
};

struct ftrace_buffer {
	char *name; /* empty for the top instance */
	char *snapshot_of; /* for a snapshot buffer, the name of its instance; else NULL */
	char *clock;
	u8 *storage; /* holds the pages if they are in no dump; else NULL */
	struct page_checker *checker; /* NULL if no page is left unchecked */
	u32 page_size;
	ARRAY(struct ftrace_cpu) cpus; /* only those that have pages */
};

struct ftrace_format {
	u32 id;
	char *system;
	char *name;
	char *text; /* the event's format file, as tracefs shows it */
	bool is_transient; /* it is a module's or a probe's, whose id differs from boot to boot */
};

/* A format string or other constant that events refer to by address. */
struct ftrace_string {
	u64 address;
	char *text;
};

struct task_name {
	int tid;
	char name[COMM_SIZE];
};

struct ftrace {
	ARRAY(struct ftrace_buffer) buffers;
	ARRAY(struct ftrace_format) formats;
	ARRAY(struct ftrace_string) strings;
	ARRAY(struct task_name) names; /* from saved_cmdlines */
};

/* Returns NULL if no buffer has that name. */
const struct ftrace_buffer *ftrace_find_buffer(const struct ftrace *ftrace, const char *name);
bool ftrace_has_events(const struct ftrace *ftrace);
void ftrace_release(struct ftrace *ftrace);

/* Returns the clock of the first buffer that has events, or else "local". */
const char *ftrace_main_clock(const struct ftrace *ftrace);

/* Whether @clock is the processor's own counter: x86's TSC, or ppc64's time base. */
bool ftrace_clock_is_processors(const char *clock);

/* Whether the times of @clock are plain numbers, and not nanoseconds. */
bool ftrace_clock_counts_ticks(const char *clock);

/* Returns @name, with a number before it if a buffer has that name.  The caller frees it. */
char *ftrace_unused_name(const struct ftrace *ftrace, const char *name);

/* Add an empty buffer, copying @name and @clock.  The result is valid until the next is added. */
struct ftrace_buffer *ftrace_add_buffer(struct ftrace *ftrace, const char *name, const char *clock,
					u32 page_size);

/*
 * Add @cpu to the buffer, with the pages from offset @start to @end of the buffer's
 * storage.  They are laid out as trace_pipe_raw gives them.  Returns false if some were
 * corrupt, and so were left out.
 */
bool ftrace_add_pages(struct ftrace_buffer *buffer, u32 cpu, u64 start, u64 end);

/*
 * Parse the text of a tracefs file: an event's format, printk_formats and saved_cmdlines
 * respectively.  The last two overwrite @text.
 */
void ftrace_add_format(struct ftrace *ftrace, const char *system, const char *text);
void ftrace_add_strings(struct ftrace *ftrace, char *text);
void ftrace_add_names(struct ftrace *ftrace, char *text);

/*
 * Returns the length of the first of @events, or 0 if it is not whole.  @id is set to the
 * id of its format, or to FTRACE_NO_EVENT for padding and timestamps.
 */
size_t ftrace_next_event(struct bytes events, u32 *id);
bool ftrace_events_are_whole(struct bytes events);

#endif
