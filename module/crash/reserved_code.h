/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Saving the kernel's code into reserved memory.  A panic calls
 * pts_reserved_code_list_modules() once, pts_reserved_code_mark_entered() for each
 * trace, and then pts_reserved_code_save().
 */
#ifndef PTSNAP_CRASH_RESERVED_CODE_H
#define PTSNAP_CRASH_RESERVED_CODE_H

#include "crash/reserved_writer.h"
#include "record/span.h"

/* The order in which modules' code is saved. */
enum pts_code_priority {
	PTS_CODE_AT_FAULT, /* the module ran just before the crash, in the stream that crashed */
	PTS_CODE_RECENT, /* the module ran near the end of some trace */
	PTS_CODE_OTHER,
};

int pts_reserved_code_init(void);
void pts_reserved_code_exit(void);
void pts_reserved_code_list_modules(struct pts_reserved_writer *writer);
void pts_reserved_code_mark_entered(const struct pts_span *trace, enum pts_code_priority priority);
bool pts_reserved_code_save(struct pts_reserved_writer *writer);

#endif
