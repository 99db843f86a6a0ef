/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_NOTES_PAYLOADS_H
#define PTSNAP_READ_NOTES_PAYLOADS_H

#include "base/spans.h"
#include "recording/recording.h"

/* The name of the FILE notes that hold the kernel's log. */
#define LOG_NAME "log"

struct payloads_module {
	u64 start;
	u64 end;
	char *name;
};

/* Zeroed, it is empty. */
struct payloads {
	struct ptsnap_contents contents; /* zero if no note gave it */
	u64 size; /* of the notes that there were */
	struct spans code; /* places in the recording's map; a reader may take them */
	ARRAY(struct payloads_module) modules;
	/* The file that is being put together */
	char file_name[sizeof(((struct ptsnap_file *)0)->name) + 1];
	u64 file_size;
	u64 file_offset;
	struct text pieces;
};

void payloads_add_file(struct payloads *payloads, struct recording *recording,
		       const struct ptsnap_file *file, struct bytes piece);
void payloads_add_code(struct payloads *payloads, const struct recording *recording,
		       const struct ptsnap_code *code, struct bytes payload);
void payloads_add_symbols(struct recording *recording, const struct ptsnap_symbols *info,
			  struct bytes entries);
void payloads_add_module(struct payloads *payloads, const struct ptsnap_mapping *info,
			 struct bytes name);

/* Say what is missing, and release @payloads. */
void payloads_finish(struct payloads *payloads, struct recording *recording);

#endif
