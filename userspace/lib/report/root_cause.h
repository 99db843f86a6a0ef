/* SPDX-License-Identifier: GPL-2.0 */
/* A report's account of where the bad value came from.  The files of cause/ fill it in. */
#ifndef PTSNAP_REPORT_ROOT_CAUSE_H
#define PTSNAP_REPORT_ROOT_CAUSE_H

#include "base/json.h"
#include "binary/source_lines.h"

/* One step of the program's own, on the way from the cause to the crash. */
struct hop {
	char *function;
	struct source_line line;
	char *place; /* such as "f+0x12" */
	char *action; /* such as "stored it in c->next" */
	const char *confidence;
	bool has_value;
	u64 value;
	int tid; /* or -1 */
	int cpu; /* or -1 */
	bool is_elsewhere; /* it is not in the thread or on the CPU that crashed */
};

struct root_cause {
	const char *kind; /* or NULL if the cause is not known */
	const char *confidence;
	ARRAY(struct hop) hops; /* from the crash back; the last is the cause, if that is known */
	char *ending; /* if it is not, why; or NULL if there was no bad value to follow */
};

void root_cause_release(struct root_cause *cause);
void root_cause_add_json(const struct root_cause *cause, struct json_object *parent);

/* Print what is known, with an empty line after it; or nothing. */
struct printer;
void root_cause_print(const struct root_cause *cause, const struct printer *printer);

#endif
