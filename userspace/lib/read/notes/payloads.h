/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The notes that stand in for a dump's memory where there is none: files (the vDSO, the log
 * and trace.dat), and the kernel's code, symbols and modules.
 */
#ifndef PTSNAP_READ_NOTES_PAYLOADS_H
#define PTSNAP_READ_NOTES_PAYLOADS_H

#include "base/spans.h"
#include "read/notes/next_boot.h"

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
	u64 size; /* of the note segments that were read */
	struct spans code; /* where the recording's map has code; a reader may take these */
	ARRAY(struct payloads_module) modules;
	struct next_boot next_boot;
	/* The file that is being put together from its pieces */
	char file_name[sizeof(((struct ptsnap_file *)0)->name) + 1];
	u64 file_size;
	u64 file_offset;
	struct text pieces;
};

/* These take a FILE, CODE or SYMBOLS note, or the MAPPING note of a kernel module. */
void payloads_add_file(struct payloads *payloads, struct recording *recording,
		       const struct ptsnap_file *file, struct bytes piece);
void payloads_add_code(struct payloads *payloads, const struct recording *recording,
		       const struct ptsnap_code *code, struct bytes payload);
void payloads_add_symbols(struct recording *recording, const struct ptsnap_symbols *info,
			  struct bytes entries);
void payloads_add_module(struct payloads *payloads, const struct ptsnap_mapping *info,
			 struct bytes name);

/* Report what the CONTENTS note says is missing, and release @payloads. */
void payloads_finish(struct payloads *payloads, struct recording *recording);

/* Append the lines of @contents, which are as "dmesg -r" prints them. */
void payloads_read_log(struct log *log, struct bytes contents);

#endif
