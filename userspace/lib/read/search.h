/* SPDX-License-Identifier: GPL-2.0 */
/* A search of one file after another for dumps, through any compression and archives. */
#ifndef PTSNAP_READ_SEARCH_H
#define PTSNAP_READ_SEARCH_H

#include "read/packing/source.h"
#include "recording/recording.h"

/* A search stops at this many dumps, or at this many files of any kind. */
#define SEARCH_MAX_DUMPS 256
#define SEARCH_MAX_FILES 200000

struct found_dump {
	char *name; /* the name of its file; in an archive, ARCHIVE/MEMBER */
	char *path; /* the file on the disk that it is, or is in */
	u8 *part_start; /* from kdump_part_label(); NULL unless it is a part of a split vmcore */
	int fd; /* of its plain bytes, or -1 */
};

/* Set the first six members, and zero the rest. */
struct search {
	struct recording *recording; /* gets the losses, and the programs in the dump's archive */
	const char *wanted; /* the name of the file to take, dump or not; or of what holds it */
	const u8 *part_start; /* take only the other parts of this vmcore; or NULL */
	bool only_lists; /* unpack nothing */
	bool is_quiet; /* say nothing of the files that are passed over */
	bool skips_archives;
	ARRAY(struct found_dump) found;
	bool has_several; /* they are not all parts of one dump; only the first is unpacked */
	bool has_failed; /* the wanted file or the dump is unusable, and the user knows why */
	u64 files; /* how many were looked at */
	u64 passed; /* how many were named to the user as passed over */
	char *last_name; /* of the last file that was looked at */
	const char *path; /* of the file on the disk that is being searched */
};

/* Search the file that is open as @fd, which is at @path and is called @name in messages. */
void search_file(struct search *search, int fd, const char *path, const char *name);

/* Count the file @name, of a directory or an archive, as looked at. */
void search_count_file(struct search *search, const char *name);

/* Tell the user @why the file @name is passed over. */
void search_pass_over(struct search *search, const char *name, const char *why);

static inline bool search_is_over(const struct search *search)
{
	return search->has_failed || search->found.count >= SEARCH_MAX_DUMPS ||
	       search->files >= SEARCH_MAX_FILES;
}

/* This closes the descriptors of the dumps found. */
void search_release(struct search *search);

#endif
