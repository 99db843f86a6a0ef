/* SPDX-License-Identifier: GPL-2.0 */
/* Helpers for input files, directories and temporary files. */
#ifndef PTSNAP_BASE_FILE_H
#define PTSNAP_BASE_FILE_H

#include <sys/stat.h>

#include "base/base.h"

/* Returns false unless the file has all @size bytes at @offset. */
bool file_read_at(int fd, u64 offset, void *buffer, size_t size);

/* Open the input @path.  Returns -1 unless it is a regular file: another kind could block. */
int file_open_regular(const char *path);

/* The same, for a file that may turn out to be no input, and so is not noted as one. */
int file_probe_regular(const char *path);

/* Note that @fd, which was opened as @path and may be -1, is an input.  No output replaces one. */
void file_note_input(const char *path, int fd);

bool file_is_input(const struct stat *info);

/* Whether both paths exist and name one file. */
bool file_is_same(const char *path, const char *other);

bool is_directory(const char *path);

/* Make the directory @path and its parents, all with @mode.  Complains on failure. */
bool make_directory(const char *path, mode_t mode);

/* The directory for temporary files.  They may be as large as a dump. */
const char *scratch_directory(void);

/* Open a private, nameless file in scratch_directory().  Returns -1 and sets errno on failure. */
int scratch_open(void);

#endif
