/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ftrace instance named "ptsnap", where the kernel's command line has put it in memory that
 * survives a warm reboot.  The kernel keeps its events, but not what gives them their meaning.
 * So a panic saves the formats and the tasks' names, and the next boot adds the events to those.
 */
#ifndef PTSNAP_CRASH_FTRACE_INSTANCE_H
#define PTSNAP_CRASH_FTRACE_INSTANCE_H

#include <linux/ptsnap.h>
#include <linux/types.h>

struct file;
struct pts_reserved_writer;
struct trace_event_file;

/* Bytes in memory from kvmalloc(), which grows as needed.  Zeroed, it is empty. */
struct pts_bytes {
	u8 *data;
	size_t size;
	size_t capacity;
};

#ifdef HAVE_EVENT_ORIGINS
/* ftrace_instance.c */
int pts_ftrace_init(void);
void pts_ftrace_exit(void);
struct trace_event_file *pts_ftrace_event_file(void);
struct file *pts_ftrace_open(const char *name, int flags);
int pts_ftrace_read(struct file *file, struct pts_bytes *out);
void *pts_bytes_extend(struct pts_bytes *bytes, size_t size);
bool pts_ftrace_has_last_boot(void);
int pts_ftrace_forget_last_boot(void);

/* ftrace_tables.c */
void pts_ftrace_save_tables(struct pts_reserved_writer *writer, char *scratch, size_t size);
int pts_ftrace_add_formats(struct pts_bytes *out, const unsigned long *ids);

/* ftrace_notes.c */
int pts_ftrace_add_notes(struct pts_bytes *out);
#else
/* This kernel has no trace events, or is far too old to keep them across a reboot. */
static inline int pts_ftrace_init(void)
{
	return 0;
}

static inline void pts_ftrace_exit(void)
{
}

static inline struct trace_event_file *pts_ftrace_event_file(void)
{
	return NULL;
}

static inline bool pts_ftrace_has_last_boot(void)
{
	return false;
}

static inline int pts_ftrace_forget_last_boot(void)
{
	return 0;
}

static inline void pts_ftrace_save_tables(struct pts_reserved_writer *writer, char *scratch,
					  size_t size)
{
}

static inline int pts_ftrace_add_notes(struct pts_bytes *out)
{
	return 0;
}
#endif

#endif
