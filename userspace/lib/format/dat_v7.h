/* SPDX-License-Identifier: GPL-2.0 */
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

/* The container of trace.dat.  Check @file for errors at the end. */
struct datfile {
	FILE *file;
	u32 version;
	struct text options;
	off_t options_pointer;
	off_t section; /* the one that is open */
	ARRAY(struct dat_section) tables; /* the sections that are not buffers */
	ARRAY(struct dat_buffer) buffers;
	u32 nr_cpus;
};

void dat_begin(struct datfile *dat, FILE *file, u32 version);
void dat_end(struct datfile *dat, const char *top_clock);
void dat_release(struct datfile *dat);

/*
 * For version 6, dat->file is only a draft, and this takes the place of dat_end().  The
 * sections must have come in the order of their ids.  Fails if the draft is not whole.
 */
bool dat_rewrite_as_old(struct datfile *dat, const char *top_clock, FILE *file);

/* The one that the file's header gives, once all buffers are written. */
u32 dat_file_page_size(const struct datfile *dat);

/* Between these, write the section's contents to dat->file. */
void dat_begin_section(struct datfile *dat, enum dat_id id);
void dat_end_section(struct datfile *dat);

/* Between these, write whole pages to dat->file, after naming their CPU. */
void dat_begin_buffer(struct datfile *dat, u32 page_size);
void dat_begin_cpu(struct datfile *dat, u32 cpu);
void dat_end_buffer(struct datfile *dat, const char *name, const char *clock);

/* How every version starts. */
void dat_put_start(FILE *file, u32 version, u32 page_size);

/* Little-endian, in @size bytes. */
void dat_put_number(FILE *file, u64 value, size_t size);

/* With its NUL. */
void dat_put_string(FILE *file, const char *string);

/* With no NUL, after its length in @size bytes. */
void dat_put_text(FILE *file, const char *text, size_t size);

#endif
