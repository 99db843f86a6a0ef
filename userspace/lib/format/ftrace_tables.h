/* SPDX-License-Identifier: GPL-2.0 */
/* The texts that explain ftrace's events, which both trace.dat and a copy of tracefs hold. */
#ifndef PTSNAP_FORMAT_FTRACE_TABLES_H
#define PTSNAP_FORMAT_FTRACE_TABLES_H

#include "base/set.h"
#include "binary/symbols.h"
#include "recording/ftrace.h"

/* Each writes to @file what the kernel's file of the same name would hold. */
void ftrace_tables_header_page(FILE *file, u32 page_size);
void ftrace_tables_header_event(FILE *file);
void ftrace_tables_kallsyms(FILE *file, const struct symbols *symbols);
void ftrace_tables_printk_formats(FILE *file, const struct ftrace *ftrace);

/*
 * Write saved_cmdlines, or one more line of it.  @listed has the tids that are written
 * already, so that each is listed once, under the first name that is offered for it.
 */
void ftrace_tables_saved_cmdlines(FILE *file, const struct ftrace *ftrace, struct set *listed);
void ftrace_tables_add_task(FILE *file, struct set *listed, int tid, const char *name);

#endif
