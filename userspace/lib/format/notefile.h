/* SPDX-License-Identifier: GPL-2.0 */
/* Writing an ELF file that holds only ptsnap's notes, such as a snapshot or an extract. */
#ifndef PTSNAP_FORMAT_NOTEFILE_H
#define PTSNAP_FORMAT_NOTEFILE_H

#include <linux/ptsnap.h>

#include "base/alloc.h"
#include "base/bytes.h"

/* Damage costs a whole note, so long files and tables are split into notes of about this size. */
#define NOTE_PIECE_SIZE (UINT64_C(256) << 10)

/* A file of notes that is being written.  @file must be able to seek. */
struct notefile {
	FILE *file;
	u64 size; /* of the notes so far */
	struct ptsnap_table table; /* the table whose unwritten rows are in @rows */
	struct text rows;
};

/* Write the ELF headers at the start of @file, for @size bytes of notes to follow them. */
void notefile_put_headers(FILE *file, u64 size);

/* Begin and end an extract.  These write the ELF headers and the CONTENTS note. */
void notefile_begin(struct notefile *out, FILE *file);
void notefile_end(struct notefile *out);

/*
 * Add a note.  @fixed is its structure of @size bytes, which starts with a struct
 * ptsnap_note; of that, only the stream need be set.
 */
void notefile_add(struct notefile *out, u32 type, const void *fixed, size_t size,
		  struct bytes payload);

/* Add @contents as FILE notes called @name. */
void notefile_add_file(struct notefile *out, const char *name, struct bytes contents);

/* Add a row to @table.  Rows of one table that follow each other share a note. */
void notefile_add_row(struct notefile *out, struct ptsnap_table table, const u64 *numbers,
		      const struct bytes *texts);

#define NUMBERS(...) ((const u64[]){ __VA_ARGS__ })
#define TEXTS(...) ((const struct bytes[]){ __VA_ARGS__ })

/* Add a row to the table PTSNAP_TABLE_@kind, from NUMBERS() and TEXTS(). */
#define notefile_row(out, stream, kind, numbers, texts)              \
	notefile_add_row(out,                                        \
			 (struct ptsnap_table){ { 0, 0, 0, stream }, \
						PTSNAP_TABLE_##kind, \
						ARRAY_SIZE(numbers), \
						ARRAY_SIZE(texts) }, \
			 numbers, texts)

/* As notefile_row(), for a table that has no texts. */
#define notefile_numbers(out, stream, kind, numbers)                                              \
	notefile_add_row(out,                                                                     \
			 (struct ptsnap_table){                                                   \
				 { 0, 0, 0, stream }, PTSNAP_TABLE_##kind, ARRAY_SIZE(numbers) }, \
			 numbers, NULL)

#endif
