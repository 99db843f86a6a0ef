/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The container of trace.dat: sections of tables, buffers of pages, and the options that
 * point to them.  Call dat_begin(), write sections and buffers in any order, and call
 * dat_end() for version 7 or dat_rewrite_as_old() for version 6.
 */
#ifndef PTSNAP_FORMAT_DAT_V7_H
#define PTSNAP_FORMAT_DAT_V7_H

#include "base/alloc.h"

#define DAT_MAGIC "\x17\x08\x44tracing"
#define DAT_VERSION 7
#define DAT_OLD_VERSION 6

/* A section's header ends with the size of what follows it. */
#define DAT_SECTION_HEADER_SIZE 16

/* Sections, and the options that point at them, share these numbers. */
enum dat_id {
	DAT_OPTIONS = 0,
	DAT_BUFFER = 3,
	DAT_TRACE_CLOCK = 4,
	DAT_CPU_COUNT = 8,
	DAT_STRINGS = 15,
	DAT_HEADER_INFO = 16,
	DAT_FTRACE_EVENTS = 17,
	DAT_EVENT_FORMATS = 18,
	DAT_KALLSYMS = 19,
	DAT_PRINTK = 20,
	DAT_CMDLINES = 21,
};

struct dat_cpu {
	u32 cpu;
	u64 offset;
	u64 size;
};

struct dat_buffer {
	char *name;
	char *clock;
	u32 page_size;
	ARRAY(struct dat_cpu) cpus;
};

struct dat_section {
	u64 offset; /* of its contents */
	u64 size;
};

/* A trace.dat being written.  The caller checks @file for errors at the end. */
struct datfile {
	FILE *file;
	u32 version;
	struct text options;
	off_t options_pointer; /* where the file's header has the offset of the options */
	off_t section; /* the offset of the open section's header */
	ARRAY(struct dat_section) tables; /* the sections that are not buffers */
	ARRAY(struct dat_buffer) buffers;
	u32 nr_cpus;
};

void dat_begin(struct datfile *dat, FILE *file, u32 version);
void dat_end(struct datfile *dat, const char *top_clock);
void dat_release(struct datfile *dat);

/*
 * Write version 6 to @file.  dat->file is then only a draft, whose sections must have come
 * in the order of their ids.  Returns false if the draft could not be written or read.
 */
bool dat_rewrite_as_old(struct datfile *dat, const char *top_clock, FILE *file);

/* Returns the page size for the file's header.  Call it once all buffers are written. */
u32 dat_file_page_size(const struct datfile *dat);

/* Between these two calls, write the section's contents to dat->file. */
void dat_begin_section(struct datfile *dat, enum dat_id id);
void dat_end_section(struct datfile *dat);

/* Between the first and last of these, name each CPU and write its pages to dat->file. */
void dat_begin_buffer(struct datfile *dat, u32 page_size);
void dat_begin_cpu(struct datfile *dat, u32 cpu);
void dat_end_buffer(struct datfile *dat, const char *name, const char *clock);

/* Write the start of the file's header, which is the same in every version. */
void dat_put_start(FILE *file, u32 version, u32 page_size);

/* Write @value as @size little-endian bytes. */
void dat_put_number(FILE *file, u64 value, size_t size);

/* Write @string and its NUL. */
void dat_put_string(FILE *file, const char *string);

/* Write the length of @text in @size bytes, and then @text with no NUL. */
void dat_put_text(FILE *file, const char *text, size_t size);

#endif
