/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_INPUT_ATTACHED_H
#define PTSNAP_INPUT_ATTACHED_H

#include "dump/spans.h"
#include "recording.h"

/* The name of the FILE notes that hold the kernel's log. */
#define LOG_NAME "log"

struct attached_module {
	u64 start;
	u64 end;
	char *name;
};

/* Zeroed, it is empty. */
struct attached {
	struct ptsnap_contents contents; /* zero if no note gave it */
	u64 size; /* of the notes that there were */
	struct spans code; /* places in the recording's map; a reader may take them */
	ARRAY(struct attached_module) modules;
	/* The file that is being put together */
	char file_name[sizeof(((struct ptsnap_file *)0)->name) + 1];
	u64 file_size;
	u64 file_offset;
	struct text pieces;
};

void attached_add_file(struct attached *attached, struct recording *recording,
		       const struct ptsnap_file *file, struct bytes piece);
void attached_add_code(struct attached *attached, const struct recording *recording,
		       const struct ptsnap_code *code, struct bytes payload);
void attached_add_symbols(struct recording *recording, const struct ptsnap_symbols *info,
			  struct bytes entries);
void attached_add_module(struct attached *attached, const struct ptsnap_mapping *info,
			 struct bytes name);

/* Say what is missing, and release @attached. */
void attached_finish(struct attached *attached, struct recording *recording);

#endif
