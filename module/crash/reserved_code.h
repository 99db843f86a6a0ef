/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_CRASH_RESERVED_CODE_H
#define PTSNAP_CRASH_RESERVED_CODE_H

#include "crash/reserved_write.h"
#include "record/span.h"

/* How much a module's code is needed, most first. */
enum pts_need {
	PTS_NEED_FAULT, /* it ran just before the crash, on that CPU */
	PTS_NEED_RECENT, /* it ran near the end of some trace */
	PTS_NEED_NONE,
};

int pts_reserved_code_init(void);
void pts_reserved_code_exit(void);
void pts_reserved_code_list_modules(struct pts_reserved_writer *writer);
void pts_reserved_code_mark_entered(const struct pts_span *trace, enum pts_need need);
bool pts_reserved_code_save(struct pts_reserved_writer *writer);

#endif
