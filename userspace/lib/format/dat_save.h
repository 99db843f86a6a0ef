/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_FORMAT_DAT_SAVE_H
#define PTSNAP_FORMAT_DAT_SAVE_H

#include "base/memory.h"
#include "binary/symbols.h"
#include "format/dat_v7.h"
#include "recording/ftrace.h"

/* Of the FILE notes that hold what ftracedat_save() writes */
#define TRACEDAT_NAME "trace.dat"

/* With an empty top buffer if there is none.  Returns that one's clock. */
const char *ftracedat_write_buffers(struct datfile *dat, const struct ftrace *ftrace,
				    struct memory *memory);

/* Closes and frees the texts, which are as kallsyms and saved_cmdlines. */
void ftracedat_write_tables(struct datfile *dat, struct ftrace *ftrace, struct text *symbols,
			    struct text *tasks);

/*
 * A whole trace.dat of ftrace alone, as a FILE note holds it; format/dat_load.h reads it
 * back.  @file is empty, and can seek.  @memory may be NULL if no buffer is in it.
 */
void ftracedat_save(FILE *file, struct ftrace *ftrace, struct memory *memory,
		    const struct symbols *symbols);

#endif
