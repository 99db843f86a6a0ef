/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_TEXT_H
#define PTSNAP_TEXT_H

#include "scribe.h"
#include "span.h"

/* How much a module's code is needed, most first. */
enum pts_need {
	PTS_NEED_FAULT, /* it ran just before the crash, on that CPU */
	PTS_NEED_RECENT, /* it ran near the end of some trace */
	PTS_NEED_NONE,
};

int pts_text_init(void);
void pts_text_exit(void);
void pts_text_list_modules(struct pts_scribe *scribe);
void pts_text_mark_entered(const struct pts_span *trace, enum pts_need need);
bool pts_text_save(struct pts_scribe *scribe);

#endif
