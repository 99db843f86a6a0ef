/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writing ftrace's buffers and tables into trace.dat.  ptconvert adds the events that it
 * makes from PT to these, and ptsnap saves them alone.
 */
#ifndef PTSNAP_FORMAT_DAT_SAVE_H
#define PTSNAP_FORMAT_DAT_SAVE_H

#include "base/memory.h"
#include "binary/symbols.h"
#include "format/dat_v7.h"
#include "recording/ftrace.h"

/* The name of the FILE notes that hold what dat_save() writes */
#define TRACEDAT_NAME "trace.dat"

/* Write the buffers that have events, and the top one even if it has none.  Returns its clock. */
const char *dat_save_buffers(struct datfile *dat, const struct ftrace *ftrace,
			     struct memory *memory);

/*
 * Write the event formats and the other tables.  @symbols and @tasks are open texts in the
 * formats of kallsyms and saved_cmdlines, and are closed and freed.
 */
void dat_save_tables(struct datfile *dat, struct ftrace *ftrace, struct text *symbols,
		     struct text *tasks);

/*
 * Write a whole trace.dat of ftrace alone, which format/dat_load.h can read back.  @file is
 * empty, and can seek.  @memory may be NULL if every buffer has storage of its own.
 */
void dat_save(FILE *file, struct ftrace *ftrace, struct memory *memory,
	      const struct symbols *symbols);

#endif
