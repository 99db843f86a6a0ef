/* SPDX-License-Identifier: GPL-2.0 */
/* Where a program and its libraries were, or a kernel and its modules; and which files they are. */
#ifndef PTSNAP_GDB_PROGRAMS_H
#define PTSNAP_GDB_PROGRAMS_H

#include "recording/recording.h"

struct loaded_file {
	char *path; /* absolute */
	Elf *elf;
	bool owns_elf;
	u64 bias;
	u64 *sections; /* of a kernel's module: see module_file_place() */
};

struct programs {
	ARRAY(struct loaded_file) files;
	const struct loaded_file *main; /* the program or the vmlinux; or NULL */
	bool is_kernel;
};

/* Files that are missing are left out, and become losses of @recording. */
void programs_find(struct programs *programs, struct recording *recording,
		   const struct stream *stream);
void programs_release(struct programs *programs);

/* Write the documents by which gdb finds them. */
void programs_put_auxv(const struct programs *programs, FILE *file);
void programs_put_libraries(const struct programs *programs, FILE *file);
void programs_put_modules(const struct programs *programs, FILE *file);

/* Returns where the first of @file's segments was loaded. */
u64 programs_first_address(const struct loaded_file *file);

/* gdb names a file by what it takes for the address of a struct link_map. */
static inline u64 programs_handle(const struct programs *programs, const struct loaded_file *file)
{
	return (file - programs->files.items + 1) * PAGE_BYTES;
}

/* Find how far from a thread's pointer the thread-local data of the file with @handle is. */
bool programs_find_tls(const struct programs *programs, struct memory *memory, u64 handle,
		       u64 *offset);

/* Write @text for an XML attribute, escaped as by put_text(). */
void put_xml(const char *text, FILE *file);

#endif
