/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_CRASH_RESERVED_CODE_H
#define PTSNAP_CRASH_RESERVED_CODE_H

#include "crash/reserved_writer.h"
#include "record/span.h"

/* How much a module's code is needed, most first. */
enum pts_code_priority {
	PTS_CODE_AT_FAULT, /* it ran just before the crash, on that CPU */
	PTS_CODE_RECENT, /* it ran near the end of some trace */
	PTS_CODE_OTHER,
};

int pts_reserved_code_init(void);
void pts_reserved_code_exit(void);
void pts_reserved_code_list_modules(struct pts_reserved_writer *writer);
void pts_reserved_code_mark_entered(const struct pts_span *trace, enum pts_code_priority priority);
bool pts_reserved_code_save(struct pts_reserved_writer *writer);

#endif
