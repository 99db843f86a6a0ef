/* SPDX-License-Identifier: GPL-2.0 */
/* The files in an archive, read through libarchive. */
#ifndef PTSNAP_READ_PACKING_MEMBERS_H
#define PTSNAP_READ_PACKING_MEMBERS_H

#include "read/packing/source.h"

struct archive;

/* One of libarchive's archive_read_support_*() functions. */
typedef int (*support_fn)(struct archive *archive);

/* Whether a file with this @start is a tar, zip, cpio, 7z or rar archive. */
bool is_archive(struct bytes start);

/* Returns a source that gives each file of @from in turn; or NULL if @from is no archive. */
struct source *members_open(struct source *from);

/*
 * Turn @source to the next regular file, and return its name, which lasts until the next
 * call.  Returns NULL after the last, with source->problem set if the archive broke off.
 */
const char *members_next(struct source *source);

/* Returns the source of what libarchive's @filter makes of @from. */
struct source *members_open_filtered(struct source *from, support_fn filter);

#endif
